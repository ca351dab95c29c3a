"""Draws a recorded run from above, frame by frame."""

import cv2
import numpy as np
from numpy.typing import NDArray

from mr_sim.analysis.readers import messages
from mr_sim.analysis.report.footprints import bodies, outlines
from mr_sim.export.topics import Frames
from mr_sim_bridge.bags import BagReader
from mr_sim_core.errors import InputError
from mr_sim_core.geometry.pose import IDENTITY, Floats, Pose
from mr_sim_core.messages import SECOND
from mr_sim_core.scene.entity import Entity
from mr_sim_core.scene.tree import load_scene

Picture = NDArray[np.uint8]
Ink = tuple[int, int, int]

_SIDE, _RATE = 960, 20  # pixels along the longer side, and frames a second
_MARGIN = 2.5  # metres round all that moves
_PARKED = -100.0  # metres: a walker without a track waits below this
_FINE = 4  # bits of a pixel that OpenCV is given
_FILLS = {
    "surface": (246, 246, 246),
    "zone": (254, 235, 235),
    "real": (160, 174, 192),
    "virtual": (251, 211, 141),
}
_REAL, _VIRTUAL, _INK = (43, 108, 176), (221, 107, 32), (26, 32, 44)


def frames_from_above(bag: BagReader) -> Frames:
    """Real things are grey or blue and virtual ones orange. A robot leaves a trail."""
    channels = [channel for channel in bag.channels if channel.topic.endswith("/mr/poses")]
    file = (bag.path if bag.path.is_dir() else bag.path.parent) / "scene.yaml"
    paths = messages.read_frames(bag, channels).poses if file.is_file() else {}
    if not paths:
        hint = "`sim -o` and `run --record` save them"
        raise InputError(f"{bag.path} has no scene and poses to draw from above. {hint}.")
    scene = load_scene(file)
    paths = {name: path for name, path in paths.items() if name in scene}
    places = np.vstack([path.xyz[path.xyz[:, 2] > _PARKED, :2] for path in paths.values()])
    plan = _Plan(places.min(axis=0) - _MARGIN, places.max(axis=0) + _MARGIN)
    for body in sorted(bodies(scene), key=lambda body: list(_FILLS).index(body.kind)):
        plan.fill(plan.ground, body.rings, _FILLS[body.kind])
    shapes = {name: _rings(scene[name], IDENTITY, set(paths)) for name in paths}
    timed = [path.times for path in paths.values() if path.times is not None]
    start, end, trails = min(t[0] for t in timed), max(t[-1] for t in timed), dict[str, Floats]()
    for time in np.arange(start, end + 0.5 / _RATE, 1 / _RATE):
        picture = plan.ground.copy()
        for (name, path), times in zip(paths.items(), timed, strict=True):
            row = np.searchsorted(times, time + 1e-6) - 1
            if row < 0 or path.quaternions is None or path.xyz[row, 2] < _PARKED:
                continue
            pose = Pose(*path.xyz[row], *path.quaternions[row]).matrix
            turn, place, ink = pose[:2, :2].T, pose[:2, 3], _REAL if scene[name].real else _VIRTUAL
            plan.fill(picture, [ring @ turn + place for ring in shapes[name]], ink)
            if scene[name].is_robot or not shapes[name]:
                plan.line(np.array([trails.get(name, place), place]), ink)
                trails[name] = place
        plan.annotate(picture, f"{time - start:.1f} s")
        yield round(time * SECOND), picture


def _rings(entity: Entity, pose: Pose, moving: set[str]) -> list[Floats]:
    """The outlines of an entity and of what is fixed to it, in its frame."""
    rings = [ring for each in entity.solids for ring in outlines(each, (pose @ each.pose).matrix)]
    for child in (child for child in entity.children if child.path not in moving):
        rings += _rings(child, pose @ child.pose, moving)
    return rings


class _Plan:
    def __init__(self, low: Floats, high: Floats) -> None:
        self._corner, self._scale = np.array([low[0], high[1]]), _SIDE / (high - low).max()
        width, height = np.maximum(np.rint((high - low) * self._scale), 120).astype(int)
        self.ground = np.full((height, width, 3), 255, np.uint8)

    def fill(self, picture: Picture, rings: list[Floats], ink: Ink) -> None:
        for ring in rings:
            cv2.fillPoly(picture, [self._pixels(ring)], ink, cv2.LINE_AA, _FINE)

    def line(self, points: Floats, ink: Ink) -> None:
        cv2.polylines(self.ground, [self._pixels(points)], False, ink, 1, cv2.LINE_AA, _FINE)

    def annotate(self, picture: Picture, title: str) -> None:
        """Adds a title and a scale bar."""
        metres, y = 10 ** np.floor(np.log10(300 / self._scale)), len(picture) - 14
        cv2.line(picture, (12, y), (12 + round(metres * self._scale), y), _INK, 2)
        for text, row in ((title, 28), (f"{metres:g} m", y - 8)):
            cv2.putText(
                picture, text, (12, row), cv2.FONT_HERSHEY_SIMPLEX, 0.6, _INK, 1, cv2.LINE_AA
            )

    def _pixels(self, points: Floats) -> NDArray[np.int32]:
        fine = (points - self._corner) * (self._scale, -self._scale) * (1 << _FINE)
        return np.rint(fine.clip(-1e8, 1e8)).astype(np.int32)
