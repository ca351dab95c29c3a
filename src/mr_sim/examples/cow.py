"""A stand-in aircraft follows a virtual cow by its camera, in a virtual wind."""

import json
import math
from bisect import bisect_left
from pathlib import Path
from statistics import median_high
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from mr_sim.examples._demo import Demo, Verdict
from mr_sim.examples._drawing import PATH, REAL_BODY, VIRTUAL, draw_bodies, picture
from mr_sim_core.geometry.pose import Pose
from mr_sim_core.messages import SECOND, Image, Message, Odometry, String, pose_of, stamp_of
from mr_sim_core.scene.tree import Scene
from mr_sim_core.vision.images import to_rgb

_RAW, _MIXED = "camera/image_raw", "mr/camera/image_raw"
_NEAR = 3.0  # metres over the ground, within which the aircraft must stay


class Cow(Demo):
    scene_file = "cow.yaml"
    topics = {"odom": Odometry, _RAW: Image, _MIXED: Image, "mr/truth": String}
    pictures = ("cow.png",)
    limit = 30.0

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._route: Any = scene["cow"].behaviours[-1].params
        self._wind: Any = scene["breeze"].behaviours[0].params
        self._stamps: list[int] = []
        self._poses: list[Pose] = []
        self._images: dict[str, dict[int, Image]] = {_RAW: {}, _MIXED: {}}
        self._frames = 0
        self._sightings: list[tuple[int, float, float, float, float]] = []  # aircraft, then cow

    def see(self, topic: str, message: Message) -> None:
        if topic == "odom":
            self._stamps.append(stamp_of(message))
            self._poses.append(pose_of(message))
        elif topic in self._images:
            self._images[topic][stamp_of(message)] = message
        elif self._poses:
            self._locate(json.loads(message.data))

    def finished(self) -> bool:
        end = self._route.points[-1]
        return bool(self._sightings) and math.dist(self._sightings[-1][3:], end) < 0.5

    def judge(self) -> Verdict:
        if not self._sightings:
            return Verdict(False, ["The camera never saw the cow."])
        seen = np.array(self._sightings)
        gaps = np.hypot(*(seen[:, 1:3] - seen[:, 3:]).T)
        flown = np.hypot(*np.diff(seen[:, 1:3], axis=0).T).sum()
        lines = [
            f"It flew {flown:.1f} m in {np.ptp(seen[:, 0]) / SECOND:.1f} s, in a wind of "
            f"{math.hypot(*self._wind.velocity):.1f} m/s with gusts.",
            f"The cow was in {len(seen)} of {self._frames} frames.",
            f"Over the ground it was {gaps.mean():.2f} m from the cow on average, "
            f"and {gaps.max():.2f} m at most.",
        ]
        kept = len(seen) == self._frames and gaps.max() < _NEAR
        return Verdict(bool(self.finished() and kept), lines)

    def draw(self, folder: Path) -> None:
        title = "A stand-in aircraft follows a cow that exists only in its augmented image"
        file, both = folder / self.pictures[0], self._images[_RAW].keys() & self._images[_MIXED]
        with picture(file, title, (10, 5.6), "PR;PM", width_ratios=(2.4, 1)) as (above, *views):
            self._draw_plan(above)
            for axes, (topic, images) in zip(views, self._images.items(), strict=True):
                axes.set_title(f"/{topic}")
                axes.set_axis_off()
                if both:
                    axes.imshow(to_rgb(images[median_high(both)]))

    def _locate(self, truth: dict[str, Any]) -> None:
        """Notes where the aircraft and the cow were, from the camera's ground truth."""
        self._frames += 1
        stamp = truth["stamp"]["sec"] * SECOND + truth["stamp"]["nanosec"]
        aircraft = self._poses[min(bisect_left(self._stamps, stamp), len(self._poses) - 1)]
        camera = aircraft @ self.scene["aircraft.camera"].pose
        for found in truth["objects"]:
            if found["entity"] == "cow":
                x, y, _ = camera.apply(found["box3d"]["centre"])
                self._sightings.append((stamp, aircraft.x, aircraft.y, x, y))

    def _draw_plan(self, axes: Axes) -> None:
        things = self.room["bales"], self.room["trough"]
        draw_bodies(axes, things, color=REAL_BODY, label="real things")
        seen = np.array(self._sightings).reshape(-1, 5)
        for _, x, y, cow_x, cow_y in seen[::10]:
            axes.plot([x, cow_x], [y, cow_y], color="#a0aec0", lw=0.8, label="same moment")
        axes.plot(*seen[:, 3:].T, color=VIRTUAL, lw=2, label="virtual cow")
        axes.plot(*seen[:, 1:3].T, color=PATH, label="aircraft")
        east, north, _ = self._wind.velocity
        arrow = {"arrowstyle": "->", "color": VIRTUAL}
        tip = 2 + east / 2, 8 + north / 2
        axes.annotate("virtual wind", tip, (2, 8), ha="center", arrowprops=arrow)


DEMO = Cow
