"""Looks at a scene along parallel rays, so that a metre is as long everywhere in the picture."""

from typing import NamedTuple

import numpy as np

from mr_sim_core.geometry.pose import Floats, Pose
from mr_sim_core.geometry.solids import CORNERS
from mr_sim_core.rays import Geometry
from mr_sim_core.scene.entity import Entity
from mr_sim_core.scene.tree import Scene
from mr_sim_core.world.kinematics import Kinematics

CEILING = 2.0  # metres above which a roof is taken off
_PIXELS = 640
_TALLEST_BUILDING = 20.0


class View(NamedTuple):
    """``axes`` are the directions to the right, up and towards the eye. Row 0 is the lowest."""

    axes: Floats
    extent: tuple[float, float, float, float]  # left, right, bottom and top, in metres
    entities: np.ndarray  # each pixel's index, or -1
    points: Floats

    def project(self, points: Floats) -> Floats:
        return points @ self.axes[:2].T


class StandingScene:
    """Every entity where the scene puts it, or where its route starts.

    A zone counts as a body, and the ground does not.
    """

    def __init__(self, scene: Scene) -> None:
        self.entities = scene.entities[:-1]
        kinematics, starts = Kinematics(scene, lambda clock: 0), dict[int, Pose]()
        self.poses, self.routes = kinematics.rest.poses[:-1], list[Floats]()
        for attached in scene.behaviours:
            if points := attached.declared.planned_path():
                entity = attached.entity
                parent = self.pose(entity.parent) if entity.parent else Pose()
                starts[entity.index] = parent @ entity.pose.moved_to(points[0])
                self.routes.append(np.array([parent.apply(point) for point in points]))
                self.poses = kinematics.arrange(0, (), instead=starts).poses[:-1]
        self.geometry = Geometry([entity.solids + entity.region for entity in self.entities])
        self.solid = np.array([not entity.region for entity in self.entities], bool)
        placed = [self.pose(e).xyz for e in self.entities if e.behaviours]
        extents = map(self.corners, self.entities)
        corners = np.vstack([np.reshape(placed, (-1, 3)), *self.routes, *extents])
        corners = corners if len(corners) else np.zeros((1, 3))
        self.low, self.high = corners.min(axis=0), corners.max(axis=0)
        self.size = float((self.high - self.low).max()) or 1.0
        self.top = float(self.high[2])
        self.unroofed = False
        if CEILING < self.top < _TALLEST_BUILDING and self._is_roofed():
            self.top, self.unroofed = CEILING, True

    def pose(self, entity: Entity) -> Pose:
        return Pose(*self.poses[entity.index].tolist())

    def corners(self, entity: Entity) -> Floats:
        """Points in the world that enclose its own solids."""
        found = [np.zeros((0, 3))]
        for solid in entity.solids + entity.region:
            points = solid.mesh.vertices if solid.mesh else solid.corners()
            points = (self.pose(entity) @ solid.pose).apply_rows(points)
            found += [points.min(axis=0, keepdims=True), points.max(axis=0, keepdims=True)]
        return np.vstack(found)

    def view(self, azimuth: float, elevation: float, shown: np.ndarray) -> View:
        """From a direction in degrees, of the entities that are ``shown``."""
        a, e = np.radians([azimuth, elevation])
        eye = np.array([np.cos(a) * np.cos(e), np.sin(a) * np.cos(e), np.sin(e)])
        right = np.array([-np.sin(a), np.cos(a), 0])
        axes = np.array([right, np.cross(eye, right), eye])
        box = np.where(CORNERS > 0, (*self.high[:2], self.top), self.low) @ axes[:2].T
        middle, half = (box.min(0) + box.max(0)) / 2, 0.56 * (np.ptp(box, axis=0).max() or 1.0)
        steps = (np.arange(_PIXELS) + 0.5) / _PIXELS * 2 * half - half
        starts = (np.dstack(np.meshgrid(steps, steps)) + middle).reshape(-1, 2) @ axes[:2]
        starts += eye * ((self.top + 1e-3 * self.size - starts[:, 2:]) / eye[2])
        ways, limits = np.tile(-eye, (len(starts), 1)), np.full(len(starts), np.inf)
        ranges, hit = self.geometry.cast(self.poses, shown, starts, ways, limits)
        points = starts + ways * np.where(hit < 0, 0, ranges)[:, None]
        extent = (middle[0] - half, middle[0] + half, middle[1] - half, middle[1] + half)
        return View(axes, extent, hit.reshape(_PIXELS, -1), points.reshape(_PIXELS, -1, 3))

    def _is_roofed(self) -> bool:
        """Whether something high covers most of it."""
        above = self.view(-90, 90, self.solid)
        high = (above.entities >= 0) & (above.points[..., 2] > CEILING)
        terrain = any(shape.heightmap for entity in self.entities for shape in entity.spec.shape)
        pixel = (above.extent[1] - above.extent[0]) / _PIXELS
        return not terrain and high.sum() * pixel**2 > np.prod((self.high - self.low)[:2]) / 2
