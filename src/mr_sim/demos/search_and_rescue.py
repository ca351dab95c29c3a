"""A stand-in Pioneer finds a virtual casualty by sight, among real and virtual hazards."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from PIL import Image as Picture

from mr_sim.demos import _plan
from mr_sim.demos._demo import Demo, Verdict
from mr_sim_core.geometry.pose import Pose
from mr_sim_core.messages import Image, Message, Odometry, pose_of, ros, stamp_of
from mr_sim_core.scene.entity import Entity
from mr_sim_core.scene.tree import Scene
from mr_sim_core.vision.images import to_rgb

RAW, MIXED = "camera/image", "mr/camera/image"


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
        room = scene.stand_in()
        assert room
        self._real = [e for e in room.entities if not e.assembly.behaviours and e.path != "floor"]
        self._virtual = [entity for entity in scene.entities if not entity.real]
        self._path: list[Pose] = []
        self._unpaired: dict[int, dict[str, Any]] = {}
        self._found: tuple[float, float] | None = None
        self._vests: list[tuple[int, int]] = []  # its pixels in each pair, raw and mixed
        self._shown: tuple[float, dict[str, Any], Pose] | None = None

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
        real, virtual = self._clearance(self._real), self._clearance(self._virtual)
        lines = [
            f"It reported the casualty {error:.2f} m from the centre of the vest."
            if self._found
            else "It did not find the casualty.",
            f"The vest showed in {mixed} of {len(self._vests)} pictures on {MIXED}, "
            f"and in {raw} on {RAW}.",
            f"Its centre kept {real:.2f} m from real things and {virtual:.2f} m from virtual ones.",
        ]
        reach = math.hypot(*self.scene["pioneer"].solids[0].half[:2])
        return Verdict(
            bool(error < 0.4 and mixed and not raw and min(real, virtual) > reach), lines
        )

    def draw(self, folder: Path) -> None:
        figure = Figure(figsize=(10, 7.6), dpi=110, layout="constrained")
        axes = figure.subplot_mosaic([[RAW, MIXED], ["plan", "plan"]])
        self._draw_plan(axes["plan"])
        titles = "Before: the stand-in's camera", "After: what the searcher sees"
        for topic, title, name in zip((RAW, MIXED), titles, self.pictures[1:], strict=True):
            picture = self._shown[1][topic] if self._shown else np.zeros((480, 640, 3), np.uint8)
            Picture.fromarray(picture).save(folder / name)
            axes[topic].imshow(picture)
            axes[topic].set_title(title, loc="left")
            axes[topic].set_axis_off()
        _plan.legend(figure)
        figure.savefig(folder / self.pictures[0])

    def _compare(self, pair: dict[str, Any]) -> None:
        """Keeps the pair in which the virtual things in view are spread widest round the vest."""
        raw, mixed = pair[RAW][::4, ::4], pair[MIXED][::4, ::4]
        self._vests.append((_vest(raw), _vest(mixed)))
        score = (raw != mixed).any(axis=(0, 2)).mean() + bool(self._vests[-1][1])
        if self._shown is None or score > self._shown[0]:
            self._shown = score, pair, self._path[-1]

    def _draw_plan(self, axes: Any) -> None:
        axes.set(aspect="equal", xlabel="x (m)", ylabel="y (m)")
        axes.spines[["top", "right"]].set_visible(False)
        for entity in self._real:
            _plan.draw_body(axes, entity, color=_plan.REAL_BODY, label="real room")
        for entity in self._virtual:
            if entity.path == "casualty.vest":
                _plan.draw_body(axes, entity, color="#48bb78", label="virtual casualty")
            elif not entity.parent:
                _plan.draw_body(axes, entity, color=_plan.VIRTUAL_BODY, label="virtual hazard")
        x, y = [pose.x for pose in self._path], [pose.y for pose in self._path]
        axes.plot(x, y, color=_plan.PATH, label="path")
        if self._shown:
            style = {"fill": False, "color": _plan.PATH, "label": "where the pictures were taken"}
            _plan.draw_body(axes, self.scene["pioneer"], self._shown[2], **style)
        if self._found:
            axes.plot(*self._found, "x", color=_plan.PATH)
            axes.annotate("reported", self._found, (10, 6), textcoords="offset points")

    def _clearance(self, entities: list[Entity]) -> float:
        """The least distance in the plane from the path to the entities' boxes or circles."""
        path, gaps = np.array([(p.x, p.y, 0, 1) for p in self._path]).reshape(-1, 4), [math.inf]
        for entity in entities:
            for solid in entity.solids:
                pose = _plan.rest_pose(entity) @ solid.pose
                path[:, 2] = pose.z
                x, y, z, _ = np.abs(pose.inverse().matrix @ path.T)
                if solid.kind == "box":
                    over = np.maximum(np.array([x, y, z]).T - solid.half, 0)
                    gap = np.linalg.norm(over, axis=1)
                else:
                    spine = 0 if solid.kind == "sphere" else solid.half[2]
                    gap = np.sqrt(x * x + y * y + np.maximum(z - spine, 0) ** 2) - solid.half[0]
                gaps.append(gap.min(initial=math.inf))
        return float(min(gaps))


def _vest(rgb: np.ndarray) -> int:
    return int((rgb[..., 1] // 2 > np.maximum(rgb[..., 0], rgb[..., 2])).sum())


DEMO = SearchAndRescue
