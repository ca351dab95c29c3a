"""The path of one tf frame in another, over a whole recording."""

from dataclasses import dataclass, field

import numpy as np

from mr_sim.analysis import rotations
from mr_sim.analysis.trajectory import Floats, Trajectory, interpolate
from mr_sim_core.errors import InputError, choices


@dataclass
class Frames:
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
        (xyz, q), (origin, turn) = self._climb(up, times), self._climb(down, times)
        back = rotations.inverse(turn)
        return Trajectory(rotations.rotate(back, xyz - origin), times, rotations.multiply(back, q))

    def _chain(self, frame: str) -> list[str]:
        chain = [frame]
        while (parent := self.parents.get(chain[-1])) is not None and parent not in chain:
            chain.append(parent)
        return chain

    def _clocks(self, links: list[str]) -> list[Floats]:
        clocks = (self.poses[link].times for link in links)
        return [times for times in clocks if times is not None and len(times) > 1]

    def _climb(self, links: list[str], times: Floats) -> tuple[Floats, Floats]:
        xyz, q = np.zeros((len(times), 3)), np.tile([0.0, 0.0, 0.0, 1.0], (len(times), 1))
        for link in map(self.poses.__getitem__, links):
            assert link.quaternions is not None
            if link.times is None:
                offset, turn = link.xyz[-1], link.quaternions[-1]
            else:
                offset = interpolate(times, link.times, link.xyz)
                turn = rotations.blend(times, link.times, link.quaternions)
            xyz, q = offset + rotations.rotate(turn, xyz), rotations.multiply(turn, q)
        return xyz, q
