"""Draws bodies through a lens. The result lists only the pixels that they touch."""

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.geometry.pose import Pose, Vector
from mr_sim_core.rays.bundle import TILE, Bundle
from mr_sim_core.rays.geometry import Geometry, floats
from mr_sim_core.vision.blend import blend
from mr_sim_core.vision.edges import list_colours
from mr_sim_core.vision.images import Overlay
from mr_sim_core.vision.lens import Lens
from mr_sim_core.vision.shade import shade
from mr_sim_core.vision.skin import NOTES
from mr_sim_core.vision.surfaces import surfaces_of
from mr_sim_core.vision.trace import ABSENT, DRAWN, HIDING, list_hits, trace


class Light(NamedTuple):
    """A distant light. A surface's colour is multiplied by ambient + direct * cos(incidence)."""

    direction: Vector = (0.4, 0.3, -0.85)  # The way that it shines, in the world.
    ambient: Vector = (0.45, 0.45, 0.45)
    direct: Vector = (0.6, 0.6, 0.6)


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
    ) -> None:
        """Traces the ``drawn`` bodies from an optical frame at ``camera``.

        They are hidden by the ``hiding`` bodies, and by ``depths``: (H, W) metres along z, with 0
        or NaN for unknown.
        """
        self._poses, drawn = geometry.state(poses, drawn)
        others = ABSENT if hiding is None else np.where(hiding, HIDING, ABSENT)
        self._roles = np.where(drawn, DRAWN, others).astype(np.uint8)
        self._origin = floats(camera @ Pose(self.lens.baseline))
        self._surfaces = tables, looks, skins = surfaces_of(geometry)
        if depths is not None and depths.shape != (self.lens.height, self.lens.width):
            raise ValueError(f"Depths of shape {depths.shape} do not fit the lens.")
        limits = np.ascontiguousarray(() if depths is None else depths, np.float32).reshape(-1)
        if len(self._points) < len(skins.vertices):
            self._points = np.empty((len(skins.vertices), 5))
        world = tables.parts, looks, skins.vertices, skins.faces, self._poses, self._roles
        self._views = np.zeros((len(looks), 12))
        buffers = self._points, self._views, self._opened, *self._found
        self._most = TILE * trace(*world, self._origin, *self._camera, limits, *buffers)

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

    def overlay(self, light: Light = Light(), smooth: bool = True) -> Overlay:  # noqa: B008
        """The colours, with anti-aliased edges if ``smooth``. They last until the next call."""
        (tables, looks, skins), (rays, order, _, _) = self._surfaces, self._bundle
        length = math.hypot(*light.direction)
        lamp = floats(
            (*(-part / length for part in light.direction), *light.ambient, *light.direct)
        )
        world = tables.parts, looks, *skins[2:], self._poses, self._roles, self._origin
        traced = self._opened, *self._found
        room = np.empty((NOTES, TILE), np.float32), np.empty((TILE, 3), np.int64)
        shade(*world, lamp, self._pitch, rays, *traced, *room, *self._shaded)
        pixels, colours = self._listed
        shapes = tables.parts, looks, skins.vertices, skins.faces, self._views
        image = self.lens.width, rays, order, self._opened, self._found[2], *self._shaded
        count = list_colours(*shapes, smooth, *image, pixels, colours)
        return Overlay(pixels[:count], colours[:count].view(np.uint8).reshape(-1, 4))


@cache
def warm_up(colour: bool = True) -> None:
    """Loads or compiles the kernels of ``look`` and ``seen``, and with ``colour`` the rest."""
    renderer = Renderer(Lens(8, 8, 8.0, 8.0, 3.5, 3.5))
    renderer.seen()
    if colour:
        renderer.overlay()
        blend.load()
