"""A stand-in base pushes a virtual ball and a virtual crate, and a virtual wall stops it."""

import math
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from mr_sim.examples._demo import Demo, Verdict
from mr_sim.examples._drawing import (
    PATH,
    REAL,
    REAL_BODY,
    VIRTUAL,
    VIRTUAL_BODY,
    draw_bodies,
    draw_path,
    picture,
)
from mr_sim_core.geometry.pose import Pose
from mr_sim_core.messages import (
    SECOND,
    Message,
    Odometry,
    PoseStamped,
    Twist,
    pose_of,
    ros,
    stamp_of,
)
from mr_sim_core.scene.tree import Scene

_BODIES = ("ball", "crate")


class Contact(Demo):
    scene_file = "contact.yaml"
    topics = {
        "odom": Odometry,
        "mr/cmd_vel": Twist,
        "mr/bumper": ros.std_msgs__msg__Bool,
        **{f"mr/{name}/pose": PoseStamped for name in _BODIES},
    }
    pictures = ("contact.png",)

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._last_stop = scene.spec.clients["courier"].params["stops"][-1]
        self._face = scene["wall"].pose.y - scene["wall"].solids[0].half[1]
        self._paths: dict[str, list[Pose]] = {name: [] for name in ("pioneer", *_BODIES)}
        self._log: list[tuple[float, float, float, bool]] = []  # time, asked, done, pressed
        self._asked, self._pressed, self._gap = 0.0, False, math.inf

    def see(self, topic: str, message: Message) -> None:
        if topic == "mr/cmd_vel":
            self._asked = message.linear.x
        elif topic == "mr/bumper":
            self._pressed = message.data
        elif topic == "odom":
            self._paths["pioneer"].append(pose_of(message))
            self._gap = min(self._gap, self._wall_gap(pose_of(message)))
            time, done = stamp_of(message) / SECOND, message.twist.twist.linear.x
            if self._log or done:
                self._log.append((time, self._asked, done, self._pressed))
        else:
            self._paths[topic.split("/")[1]].append(pose_of(message))

    def finished(self) -> bool:
        return self._gap < 0.2 and math.dist(self._paths["pioneer"][-1][:2], self._last_stop) < 0.1

    def judge(self) -> Verdict:
        ball, crate = (self._moved(name) for name in _BODIES)
        side = "short of" if self._gap >= 0 else "inside"
        lines = [
            f"It pushed the ball {ball:.2f} m and the crate {crate:.2f} m.",
            f"Told to drive through the wall, it stopped {abs(self._gap) * 1000:.1f} mm {side} it"
            + (", and backed away." if self.finished() else "."),
        ]
        stopped = -0.02 <= self._gap <= 0.05
        return Verdict(self.finished() and stopped and min(ball, crate) > 0.2, lines)

    def draw(self, folder: Path) -> None:
        title = "A stand-in base pushes a ball and a crate, and stops at a wall"
        with picture(folder / self.pictures[0], title, (11, 4.8), "PS") as (above, speeds):
            self._draw_plan(above)
            self._draw_speeds(speeds)

    def _draw_plan(self, axes: Axes) -> None:
        draw_bodies(axes, [self.scene["wall"]], color=VIRTUAL_BODY, label="virtual body")
        for name, path in self._paths.items():
            body, colour = [self.scene[name]], PATH if name == "pioneer" else VIRTUAL
            draw_path(axes, path, color=colour, lw=1)
            if path and name == "pioneer":
                for pose in (path[0], max(path, key=lambda p: p.x), min(path, key=self._wall_gap)):
                    draw_bodies(axes, body, pose, fill=False, color=colour, label="robot")
            elif path:
                draw_bodies(axes, body, fill=False, color=colour, ls=":", label="where it began")
                draw_bodies(axes, body, path[-1], color=VIRTUAL_BODY)

    def _draw_speeds(self, axes: Axes) -> None:
        axes.set(xlabel="time (s)", ylabel="forward speed (m/s)")
        stamps, asked, done, pressed = np.reshape(self._log, (-1, 4)).T
        times = stamps - stamps[:1]
        axes.fill_between(
            times, -0.55, 0.55, pressed, label="bumper pressed", color=REAL_BODY, lw=0
        )
        axes.plot(times, asked, "--", color=PATH, lw=1, label="the client asks")
        axes.plot(times, done, color=REAL, label="the base does")

    def _wall_gap(self, pose: Pose) -> float:
        box = self.scene["pioneer"].solids[0]
        across = (pose @ box.pose).matrix[1]
        return self._face - float(across[3] + np.abs(across[:2]) @ box.half[:2])

    def _moved(self, name: str) -> float:
        path = self._paths[name]
        return math.dist(path[-1][:2], self.scene[name].pose[:2]) if path else 0.0


DEMO = Contact
