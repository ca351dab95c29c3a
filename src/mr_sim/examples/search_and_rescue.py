"""A stand-in Pioneer finds a virtual casualty by sight, among real and virtual hazards."""

import math
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from PIL import Image as Picture

from mr_sim.examples._demo import Demo, Verdict, clearance
from mr_sim.examples._drawing import (
    PATH,
    REAL_BODY,
    VIRTUAL_BODY,
    draw_bodies,
    draw_path,
    mark,
    picture,
)
from mr_sim_core.geometry.pose import Pose
from mr_sim_core.messages import Image, Message, Odometry, pose_of, ros, stamp_of
from mr_sim_core.scene.tree import Scene
from mr_sim_core.vision.images import to_rgb

RAW, MIXED = "camera/image", "mr/camera/image"
_TITLES = {RAW: "Before: the stand-in's camera", MIXED: "After: what the searcher sees"}


class SearchAndRescue(Demo):
    scene_file = "search_and_rescue.yaml"
    topics = {
        "odom": Odometry,
        RAW: Image,
        MIXED: Image,
        "found": ros.geometry_msgs__msg__PointStamped,
    }
    pictures = ("search_and_rescue.png", "before.png", "after.png")

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        still = (entity for entity in self.room.entities if not entity.assembly.behaviours)
        self._real = [entity for entity in still if entity.path != "floor"]
        self._virtual = [entity for entity in scene.entities if not entity.real]
        self._path: list[Pose] = []
        self._unpaired: dict[int, dict[str, np.ndarray]] = {}
        self._found: tuple[float, float] | None = None
        self._vests: list[tuple[int, int]] = []  # its pixels in each pair, raw and mixed
        self._shown: tuple[float, dict[str, np.ndarray], Pose] | None = None

    def see(self, topic: str, message: Message) -> None:
        if topic == "odom":
            self._path.append(pose_of(message))
        elif topic == "found":
            self._found = message.point.x, message.point.y
        else:
            pair = self._unpaired.setdefault(stamp_of(message), {})
            pair[topic] = to_rgb(message)
            if len(pair) == 2 and self._path:
                self._compare(self._unpaired.pop(stamp_of(message)))
            for stamp in sorted(self._unpaired)[:-20]:
                del self._unpaired[stamp]

    def finished(self) -> bool:
        return self._found is not None

    def judge(self) -> Verdict:
        error = math.dist(self._found or (math.inf, 0), self.scene["casualty"].pose.xyz[:2])
        raw, mixed = np.array(self._vests, bool).reshape(-1, 2).sum(axis=0)
        path = [pose[:2] for pose in self._path]
        real, virtual = clearance(path, self._real), clearance(path, self._virtual)
        lines = [
            f"It reported the casualty {error:.2f} m from the centre of the vest."
            if self._found
            else "It did not find the casualty.",
            f"The vest showed in {mixed} of {len(self._vests)} pictures on {MIXED}, "
            f"and in {raw} on {RAW}.",
            f"Its centre kept {real:.2f} m from real things and {virtual:.2f} m from virtual ones.",
        ]
        reach = math.hypot(*self.scene["pioneer"].solids[0].half[:2])
        seen = error < 0.4 and mixed and not raw
        return Verdict(bool(seen and min(real, virtual) > reach), lines)

    def draw(self, folder: Path) -> None:
        title = "A stand-in Pioneer finds a casualty who exists only in its augmented image"
        with picture(folder / self.pictures[0], title, (10, 7.6), "RM;PP") as (*views, above):
            self._draw_plan(above)
            for axes, topic, name in zip(views, _TITLES, self.pictures[1:], strict=True):
                image = self._shown[1][topic] if self._shown else np.zeros((480, 640, 3), np.uint8)
                Picture.fromarray(image).save(folder / name)
                axes.imshow(image)
                axes.set_title(_TITLES[topic])
                axes.set_axis_off()

    def _compare(self, pair: dict[str, np.ndarray]) -> None:
        """Keeps the pair in which the virtual things in view are spread widest round the vest."""
        raw, mixed = pair[RAW][::4, ::4], pair[MIXED][::4, ::4]
        self._vests.append((_vest(raw), _vest(mixed)))
        score = (raw != mixed).any(axis=(0, 2)).mean() + bool(self._vests[-1][1])
        if self._shown is None or score > self._shown[0]:
            self._shown = score, pair, self._path[-1]

    def _draw_plan(self, axes: Axes) -> None:
        hazards, vest = (e for e in self._virtual if not e.parent), self.scene["casualty.vest"]
        draw_bodies(axes, self._real, color=REAL_BODY, label="real room")
        draw_bodies(axes, hazards, color=VIRTUAL_BODY, label="virtual hazard")
        draw_bodies(axes, [vest], color="#48bb78", label="virtual casualty")
        draw_path(axes, self._path, label="path")
        if self._shown:
            robot, label = self.scene["pioneer"], "where the pictures were taken"
            draw_bodies(axes, [robot], self._shown[2], fill=False, color=PATH, label=label)
        if self._found:
            mark(axes, self._found, "reported")


def _vest(rgb: np.ndarray) -> int:
    return int((rgb[..., 1] // 2 > np.maximum(rgb[..., 0], rgb[..., 2])).sum())


DEMO = SearchAndRescue
