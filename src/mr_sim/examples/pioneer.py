"""A stand-in Pioneer crosses a room, and avoids three cylinders that exist only in /mr/scan."""

import math
from pathlib import Path

import numpy as np

from mr_sim.examples._demo import Demo, Verdict, clearance
from mr_sim.examples._drawing import (
    PATH,
    REAL,
    REAL_BODY,
    VIRTUAL,
    VIRTUAL_BODY,
    draw_bodies,
    draw_path,
    mark,
    picture,
)
from mr_sim_core.geometry.pose import Pose
from mr_sim_core.messages import SECOND, LaserScan, Message, Odometry, pose_of, stamp_of
from mr_sim_core.scene.entity import Entity
from mr_sim_core.scene.tree import Scene


class Pioneer(Demo):
    scene_file = "pioneer.yaml"
    topics = {"odom": Odometry, "scan": LaserScan, "mr/scan": LaserScan}
    pictures = ("pioneer.png",)

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._goal = scene.spec.clients["avoider"].params["goal"]
        self._cylinders = [entity for entity in scene.entities if not entity.real]
        self._path: dict[int, Pose] = {}
        self._scans: dict[str, dict[int, LaserScan]] = {"scan": {}, "mr/scan": {}}
        self._to_go = math.inf

    def see(self, topic: str, message: Message) -> None:
        if topic == "odom":
            pose = self._path[stamp_of(message)] = pose_of(message)
            self._to_go = math.dist(pose.xyz[:2], self._goal)
        else:
            self._scans[topic][stamp_of(message)] = message

    def finished(self) -> bool:
        return self._to_go < 0.15

    def judge(self) -> Verdict:
        real, virtual = self._returns()
        moved = [stamp for stamp, pose in self._path.items() if math.hypot(pose.x, pose.y) > 0.01]
        seconds = (moved[-1] - moved[0]) / SECOND if moved else 0.0
        gap = min(map(self._gap, self._cylinders))
        lines = [
            f"It drove for {seconds:.1f} s and ended {self._to_go:.2f} m from its goal.",
            f"Its body came no nearer than {gap:.2f} m to a virtual cylinder.",
            f"{len(self._scans['mr/scan'])} scans on mr/scan held {len(real):,} real returns "
            f"and {len(virtual):,} virtual ones.",
        ]
        return Verdict(self.finished() and gap > 0 and len(virtual) > 0, lines)

    def draw(self, folder: Path) -> None:
        title = "A stand-in Pioneer avoids cylinders that exist only in /mr/scan"
        with picture(folder / self.pictures[0], title, (10, 5.6)) as (axes,):
            walls = (each for each in self.room.entities[:-1] if not each.assembly.behaviours)
            draw_bodies(axes, walls, color=REAL_BODY, label="real room")
            draw_bodies(axes, self._cylinders, color=VIRTUAL_BODY, label="virtual cylinder")
            (real, virtual), poses = self._returns(), list(self._path.values())
            axes.plot(*real[::5].T, ".", ms=1.5, color=REAL, label="real returns")
            axes.plot(*virtual.T, ".", ms=1.5, color=VIRTUAL, label="virtual returns")
            draw_path(axes, poses, label="path")
            for pose in poses[:: -max(len(poses) // 7, 1)]:
                draw_bodies(axes, [self.scene["pioneer"]], pose, fill=False, color=PATH, lw=0.6)
            mark(axes, self._goal, "goal", "*", "#2f855a")

    def _gap(self, cylinder: Entity) -> float:
        """The least distance from the robot's box, in the plane."""
        seen = [pose.inverse().apply(cylinder.pose.xyz)[:2] for pose in self._path.values()]
        return clearance(seen, [self.scene["pioneer"]]) - cylinder.solids[0].half[0]

    def _returns(self) -> tuple[np.ndarray, np.ndarray]:
        """Points in the world. A beam is virtual where the augmented scan differs from the raw."""
        stamps, poses = np.array(list(self._path)), list(self._path.values())
        real, virtual = [np.zeros((0, 2))], [np.zeros((0, 2))]
        for stamp, scan in self._scans["mr/scan"].items():
            raw, after = self._scans["scan"].get(stamp), int(np.searchsorted(stamps, stamp))
            if raw is None or not 0 < after < len(stamps):
                continue
            share = (stamp - stamps[after - 1]) / (stamps[after] - stamps[after - 1])
            laser = poses[after - 1].towards(poses[after], share) @ self.scene["pioneer.laser"].pose
            first = laser.rpy[2] + scan.angle_min
            angles = first + scan.angle_increment * np.arange(len(scan.ranges))
            seen = np.isfinite(scan.ranges)
            ways = np.column_stack([np.cos(angles), np.sin(angles)])[seen]
            points = laser.xyz[:2] + ways * scan.ranges[seen, None]
            same = (scan.ranges == raw.ranges)[seen]
            real.append(points[same])
            virtual.append(points[~same])
        return np.vstack(real), np.vstack(virtual)


DEMO = Pioneer
