"""Draws bodies through a lens. The result lists only the pixels that they touch."""

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.geometry.pose import Pose, Vector
from mr_sim_core.geometry.solids import Gait
from mr_sim_core.rays.bundle import TILE, Bundle
from mr_sim_core.rays.geometry import Geometry
from mr_sim_core.rays.tables import PLANE
from mr_sim_core.vision.blend import blend
from mr_sim_core.vision.edges import list_colours
from mr_sim_core.vision.images import Overlay
from mr_sim_core.vision.lens import Lens
from mr_sim_core.vision.shade import shade
from mr_sim_core.vision.shadows import UNSHADED, cast_shadows, directions, soften
from mr_sim_core.vision.skin import NOTES
from mr_sim_core.vision.surfaces import surfaces_of
from mr_sim_core.vision.trace import ABSENT, DRAWN, HIDING, list_hits, trace

_NO_SHADOWS = np.empty((0, 2), np.uint8)
_LONGEST_SHADOW = 6.0  # metres from the view, beyond which a walker casts none into it


class Light(NamedTuple):
    """A distant light. A surface's colour is multiplied by ambient + direct * cos(incidence)."""

    direction: Vector = (0.4, 0.3, -0.85)  # The way that it shines, in the world.
    ambient: Vector = (0.45, 0.45, 0.45)
    direct: Vector = (0.6, 0.6, 0.6)

    @property
    def towards(self) -> Vector:
        """The unit vector to it."""
        (x, y, z), length = self.direction, math.hypot(*self.direction)
        return -x / length, -y / length, -z / length


class Seen(NamedTuple):
    """The pixels whose centres see a drawn body."""

    pixels: NDArray[np.int32]  # y * width + x
    depths: NDArray[np.float64]  # Metres along z.
    bodies: NDArray[np.int32]


class Renderer:
    """One camera's buffers. ``look`` fills them; ``seen`` and ``overlay`` then read them."""

    def __init__(self, lens: Lens) -> None:
        self.lens = lens
        rays = lens.rays()
        self._pitch = 1 / math.sqrt(lens.fx * lens.fy)
        # Each cone takes in the next pixel too, which an edge may colour.
        steps = (np.abs(np.diff(rays[:, ::4], axis=2)), np.abs(np.diff(rays[:, :, ::4], axis=1)))
        step = max(np.fmax.reduce(s, axis=None, initial=self._pitch) for s in steps)
        self._bundle = Bundle.grid(rays, 1.5 * min(step, 4 * self._pitch))
        self._camera = lens.packed, lens.width, lens.height, *self._bundle
        slots = len(self._bundle.order)
        self._opened = np.zeros(slots // TILE, np.bool_)
        indices = np.zeros((2, slots), np.int32)
        self._found = np.zeros(slots), indices[0], indices[1], np.zeros((slots, 2), np.float32)
        self._shaded = np.zeros(slots, np.int32), np.zeros(slots, np.uint32)
        self._listed = np.zeros(slots + 1, np.int32), np.zeros(slots + 1, np.uint32)
        self._points = np.empty((0, 5))
        self.look(Geometry([]), np.empty((0, 7)), np.empty(0, np.bool_), Pose())

    def look(
        self,
        geometry: Geometry,
        poses: NDArray[np.float64],
        drawn: NDArray[np.bool_],
        camera: Pose,
        hiding: NDArray[np.bool_] | None = None,
        depths: NDArray[Any] | None = None,
        whole: bool = False,
    ) -> None:
        """Traces the ``drawn`` bodies from an optical frame at ``camera``.

        They are hidden by the ``hiding`` bodies, and by ``depths``: (H, W) metres along z, with 0
        or NaN for unknown. ``whole`` traces what hides in every pixel, as ``shadows`` needs.
        """
        self._poses, drawn = geometry.state(poses, drawn)
        others = ABSENT if hiding is None else np.where(hiding, HIDING, ABSENT)
        self._roles = np.where(drawn, DRAWN, others).astype(np.uint8)
        self._origin = camera @ Pose(self.lens.baseline)
        self._geometry, self._surfaces = geometry, surfaces_of(geometry)
        self._lost, self.whole = _NO_SHADOWS, whole
        tables, looks, skins, _ = self._surfaces
        if depths is not None and depths.shape != (self.lens.height, self.lens.width):
            raise ValueError(f"Depths of shape {depths.shape} do not fit the lens.")
        limits = np.ascontiguousarray(() if depths is None else depths, np.float32).reshape(-1)
        if len(self._points) < len(skins.vertices):
            self._points = np.empty((len(skins.vertices), 5))
        for part in self._surfaces.walkers:
            body = int(tables.parts["body"][part])
            if self._roles[body] != ABSENT and self._distance_from_view(part) < 0:
                self._surfaces.pose(part, geometry.gaits.get(body, Gait()))
        world = tables.parts, looks, skins.vertices, skins.faces, self._poses, self._roles
        self._views = np.zeros((len(looks), 12))
        buffers = self._points, self._views, self._opened, *self._found
        self._most = TILE * trace(*world, self._origin, *self._camera, limits, whole, *buffers)

    @property
    def empty(self) -> bool:
        """Whether no drawn body came near the picture."""
        return not self._most

    def seen(self) -> Seen:
        most, (rays, order, _, _) = self._most, self._bundle
        lists = np.empty(most, np.int32), np.empty(most), np.empty(most, np.int32)
        traced = rays, order, self._opened, *self._found[:2]
        count = list_hits(self._surfaces.tables.parts, self._roles, *traced, *lists)
        return Seen(lists[0][:count], lists[1][:count], lists[2][:count])

    def shadows(self, light: Light) -> Overlay:
        """The darkening of real surfaces by drawn bodies. ``overlay`` then has their own shadows.

        It needs a ``look`` at the ``whole`` picture.
        """
        import cv2

        parts, casting = self._surfaces.tables.parts, self._roles == DRAWN
        casting[parts["body"][parts["kind"] == PLANE]] = False
        walks = np.zeros(len(casting), np.bool_)
        walks[[walker.body for walker in self._geometry.walkers]] = True
        for part in self._surfaces.walkers:
            casting[parts["body"][part]] &= self._distance_from_view(part) < _LONGEST_SHADOW
        tables, (width, height) = self._geometry.posed(casting), (self.lens.width, self.lens.height)
        lost = np.zeros((-(-height // 8) * 4, -(-width // 8) * 4, 4), np.uint8)
        seen = parts, self._roles, walks, self._origin, lost.shape[1] // 4, self._bundle.rays
        lamp = directions(light.towards), sum(light.direct) / max(sum(light.ambient), 1e-6)
        room = np.empty((len(tables.parts), 16)), np.empty((2, len(tables.parts) + 1), np.int32)
        (best, labels), bodies = self._found[:2], np.full(lost.shape[:2], UNSHADED, np.int32)
        cast_shadows(*tables, self._poses, casting, *seen, best, labels, *lamp, *room, lost, bodies)
        self._lost = np.zeros((width * height, 2), np.uint8)
        mean = cv2.blur(lost, (4, 4))
        soften(parts, self._roles, labels, self._bundle.order, lost, mean, bodies, self._lost)
        # The mean of the real samples alone goes on under an insert, whose edge is partly clear.
        _, _, drawn, real = cv2.split(mean)
        dark = cv2.GaussianBlur(cv2.divide(real, cv2.bitwise_not(drawn), scale=255), (3, 3), 0)
        dark = cv2.resize(dark, None, fx=2, fy=2)[:height, :width]
        pixels = np.flatnonzero(dark.astype(bool)).astype(np.int32)
        colours = dark.ravel()[pixels].astype("<u4") << 24
        return Overlay(pixels, colours.view(np.uint8).reshape(-1, 4))

    def overlay(self, light: Light = Light(), smooth: bool = True) -> Overlay:  # noqa: B008
        """The colours, with anti-aliased edges if ``smooth``. They last until the next call."""
        (tables, looks, skins, _), (rays, order, _, _) = self._surfaces, self._bundle
        lamp = (*light.towards, *light.ambient, *light.direct)
        world = tables.parts, looks, *skins[2:], self._poses, self._roles, self._origin
        traced = self._opened, *self._found, order, self._lost
        room = np.empty((NOTES, TILE), np.float32), np.empty((TILE, 3), np.int64)
        shade(*world, lamp, self._pitch, rays, *traced, *room, *self._shaded)
        pixels, colours = self._listed
        shapes = tables.parts, looks, skins.vertices, skins.faces, self._views
        image = self.lens.width, rays, order, self._opened, self._found[2], *self._shaded
        count = list_colours(*shapes, smooth, *image, pixels, colours)
        return Overlay(pixels[:count], colours[:count].view(np.uint8).reshape(-1, 4))

    def _distance_from_view(self, part: int) -> float:
        """Metres from the cone round all the rays to the sphere round a part. Negative within."""
        record, (*axis, cosine, sine) = self._surfaces.tables.parts[part], self._bundle.cones[1]
        body = Pose(*self._poses[record["body"]].tolist())
        centre = (Pose(*self._origin).inverse() @ body @ Pose(*record["middle"].tolist())).xyz
        ahead = float(np.dot(centre, axis))
        aside = math.sqrt(max(math.hypot(*centre) ** 2 - ahead**2, 0.0))
        return float(aside * cosine - ahead * sine - record["radius"]) if cosine > 0 else -1.0


@cache
def load_renderer(colour: bool = True, shadows: bool = False) -> None:
    """Loads or compiles the kernels of ``look`` and ``seen``, and those that are asked for."""
    renderer = Renderer(Lens(8, 8, 8.0, 8.0, 3.5, 3.5))
    renderer.seen()
    if colour:
        renderer.overlay()
        blend.load()
    if shadows:
        cast_shadows.load()
        soften.load()
