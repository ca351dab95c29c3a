"""Three camera robots share a ball's position through the tree. One is killed, and rejoins."""

import math
from itertools import pairwise
from pathlib import Path

import numpy as np

from mr_sim.examples._demo import Demo, Verdict
from mr_sim.examples._drawing import draw_bodies, mark, picture
from mr_sim_core.geometry.pose import Pose
from mr_sim_core.messages import SECOND, Message, Odometry, PoseStamped, String, pose_of, stamp_of
from mr_sim_core.scene.tree import Scene

PLAYERS, VICTIM = ("red", "green", "blue"), "red"
_KILLED_AFTER = 2.0  # seconds of play


class Soccer(Demo):
    scene_file = "soccer.yaml"
    topics = {
        "mr/ball": PoseStamped,
        **{f"mr/{name}/odom": Odometry for name in PLAYERS},
        **{f"{name}/state": String for name in PLAYERS},
    }
    pictures = ("soccer.png",)
    limit = 90.0

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._now = 0.0
        self._paths: dict[str, list[Pose]] = {name: [] for name in (*PLAYERS, "ball")}
        self._states: dict[str, list[tuple[float, str]]] = {name: [] for name in PLAYERS}
        self._goals: list[float] = []
        self._killed: tuple[float, Pose] | None = None

    def see(self, topic: str, message: Message) -> None:
        if topic.endswith("state"):
            self._states[topic.partition("/")[0]].append((self._now, message.data))
            return
        self._now = stamp_of(message) / SECOND
        path, pose = self._paths[topic.split("/")[1]], pose_of(message)
        in_goal = topic == "mr/ball" and path and path[-1].x > 2.3 and abs(path[-1].y) < 1.2
        if in_goal and pose.x < 1:
            self._goals.append(self._now)
        path.append(pose)

    def victims(self) -> list[str]:
        playing = all(self._states.values()) and self._paths[VICTIM]
        if self._killed or not playing:
            return []
        if self._now < max(states[0][0] for states in self._states.values()) + _KILLED_AFTER:
            return []
        self._killed = self._now, self._paths[VICTIM][-1]
        return [VICTIM]

    def finished(self) -> bool:
        absence = self._absence()
        return absence is not None and any(goal > absence[1] for goal in self._goals)

    def judge(self) -> Verdict:
        told = [n for n, states in self._states.items() if any(s == "was told" for _, s in states)]
        lines = [f"Goals: {len(self._goals)}. Told of the ball: {', '.join(told) or 'nobody'}."]
        absence = self._absence()
        if absence is None:
            return Verdict(False, [*lines, f"The client of {VICTIM} did not leave and rejoin."])
        meanwhile = [
            sum(absence[0] < t < absence[1] for t, _ in self._states[n])
            for n in PLAYERS
            if n != VICTIM
        ]
        lines.append(
            f"The client of {VICTIM} was killed, and rejoined {absence[1] - absence[0]:.1f} s on. "
            f"Meanwhile the others made {' and '.join(map(str, meanwhile))} moves."
        )
        return Verdict(self.finished() and bool(told) and min(meanwhile) > 3, lines)

    def draw(self, folder: Path) -> None:
        title = "Three camera robots share the ball through the tree"
        with picture(folder / self.pictures[0], title, (8.5, 6.4)) as (axes,):
            for name, shade in (("pitch", "#e6f4ea"), ("goal", "#b7e1c1")):
                draw_bodies(axes, [self.scene[name]], color=shade, label=name)
            for name, poses in self._paths.items():
                entity, points = self.scene[name], np.reshape(poses, (-1, 7))[:, :2]
                points[1:][np.linalg.norm(np.diff(points, axis=0), axis=1) > 1] = math.nan
                colour, style = entity.solids[0].colour, ":" if name == "ball" else "-"
                axes.plot(*points.T, style, color=colour, lw=2, label=name)
                for pose in poses[:1]:
                    draw_bodies(axes, [entity], pose, color=colour, alpha=0.6)
            if self._killed:
                mark(axes, self._killed[1][:2], "client killed")

    def _absence(self) -> tuple[float, float] | None:
        """From the victim's last word before a long silence to its first after it."""
        times = [time for time, _ in self._states[VICTIM]]
        gaps = ((a, b) for a, b in pairwise(times) if b - a > 0.9)
        return next((gap for gap in gaps if self._killed and gap[1] > self._killed[0]), None)


DEMO = Soccer
