"""The path of one tf frame in another, over a whole recording."""

from dataclasses import dataclass, field

import numpy as np

from mr_sim_core.errors import InputError, choices
from mr_sim_core.geometry.pose import Floats, Pose
from mr_sim_core.geometry.rotations import as_pose
from mr_sim_core.tables.trajectory import Trajectory, interpolate


@dataclass
class RecordedTf:
    """By child frame: its parent, and its poses there. A static frame's have no times."""

    parents: dict[str, str] = field(default_factory=dict)
    poses: dict[str, Trajectory] = field(default_factory=dict)

    def moving(self) -> list[str]:
        """The frames that have a path in the root of their tree."""
        return [name for name in self.parents if self._clocks(self._chain(name)[:-1])]

    def path(self, frame: str, target: str | None, what: str) -> Trajectory:
        """``frame`` in ``target`` or else its root, at the stamps of its nearest moving link."""
        up = self._chain(frame)
        down = self._chain(target or up[-1])
        common = next((name for name in up if name in down), None)
        if common is None:
            others = {name for name in self.parents if self._chain(name)[-1] == up[-1]} | {up[-1]}
            hint = choices(target or "", others - {frame})
            raise InputError(f"{what}: tf does not connect '{frame}' to '{target}'. {hint}")
        up, down = up[: up.index(common)], down[: down.index(common)]
        clocks = self._clocks(up + down)
        if not clocks:
            raise InputError(f"{what}: '{frame}' does not move in '{target}'.")
        # As in tf, nothing is known of a link before its first pose or after its last.
        first, last = max(clock[0] for clock in clocks), min(clock[-1] for clock in clocks)
        times = clocks[0][(clocks[0] >= first) & (clocks[0] <= last)]
        if not len(times):
            raise InputError(f"{what}: the links from '{frame}' are never all known at one time.")
        poses = np.column_stack(self._climb(down, times).inverse() @ self._climb(up, times))
        return Trajectory(poses[:, :3], times, poses[:, 3:])

    def _chain(self, frame: str) -> list[str]:
        chain = [frame]
        while (parent := self.parents.get(chain[-1])) is not None and parent not in chain:
            chain.append(parent)
        return chain

    def _clocks(self, links: list[str]) -> list[Floats]:
        clocks = (self.poses[link].times for link in links)
        return [times for times in clocks if times is not None and len(times) > 1]

    def _climb(self, links: list[str], times: Floats) -> Pose:
        from scipy.spatial.transform import Rotation, Slerp

        pose = Pose()
        for link in map(self.poses.__getitem__, links):
            assert link.quaternions is not None
            knots, rows = np.unique([] if link.times is None else link.times, return_index=True)
            if len(knots) < 2:
                xyz, turns = link.xyz[-1], Rotation.from_quat(link.quaternions[[-1] * len(times)])
            else:
                xyz = interpolate(times, knots, link.xyz[rows])
                turns = Slerp(knots, Rotation.from_quat(link.quaternions[rows]))(times)
            pose = as_pose(turns.as_quat(), xyz) @ pose
        return pose
