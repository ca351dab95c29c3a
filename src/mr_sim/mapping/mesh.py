"""Fuses a bag's depth images and clouds into one mesh, and colours it from its pictures."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mr_sim.mapping.survey import Sensor, Survey
from mr_sim_core.geometry.packed_mesh import unpack_mesh
from mr_sim_core.geometry.pose import IDENTITY, Floats
from mr_sim_core.geometry.solids import Mesh, Solid
from mr_sim_core.messages import SECOND, PointCloud2
from mr_sim_core.rays import Geometry
from mr_sim_core.vision.clouds import points_of
from mr_sim_core.vision.compressed import unpack
from mr_sim_core.vision.images import to_rgb
from mr_sim_entities.sensors.surroundings.fusion import Fusion
from mr_sim_entities.sensors.surroundings.jumps import Jumps
from mr_sim_entities.sensors.surroundings.returns import Placed, returns_of

_MOST_PICTURES = 200  # of one camera, evenly spread, that colour the mesh
_MOST_POINTS = 50_000  # of one coloured cloud
_GREY = 170


class MeshMapper:
    """What has moved away by the end of the bag is not in the mesh."""

    def __init__(self, survey: Survey, sensors: Sequence[Sensor]) -> None:
        self.survey, self.coloured = survey, set[str]()
        self._fusions = {s.topic: Fusion(s.params) for s in sensors if s.kind != "colour"}
        self._jumps = {topic: Jumps(survey.runtime.scene.world.max_jump) for topic in self._fusions}
        self.placed: Counter[str] = Counter()
        self.notes: dict[str, None] = {}
        self.since = -math.inf  # the stamp of the last jump

    def run(self) -> Iterator[int]:
        return self.survey.run(self._take, lambda topic, time: topic in self._fusions)

    def _take(self, topic: str, placed: Placed) -> None:
        fusion, replay = self._fusions[topic], self.survey.replay
        if self._jumps[topic].at(placed.stamp, placed.pose):
            fusion.restart({})
            self.since, at = placed.stamp, (self.survey.runtime.now - replay.first) / SECOND
            text = f"the pose of {topic} jumps at {at:.1f} s, so all that it saw before is left out"
            self.notes = {note: None for note in self.notes if topic not in note} | {text: None}
        fusion.add(returns_of(placed, fusion.params, self.placed[topic]))
        self.placed[topic] += 1
        if isinstance(placed.message, PointCloud2) and _colour_field(placed.message):
            self.coloured.add(topic)
        if fusion.cells and fusion.cells.dropped:
            self.notes["the mesh has reached its limit of cells: give a coarser --resolution"] = (
                None
            )

    def mesh(self) -> Mesh | None:
        solids = [
            unpack_mesh(t) for fusion in self._fusions.values() for t in fusion.update().values()
        ]
        vertices, faces, count = [], [], 0
        for solid in solids:
            assert solid.mesh
            vertices.append(solid.mesh.vertices + solid.pose.xyz)
            faces.append(solid.mesh.faces + count)
            count += len(vertices[-1])
        return Mesh(np.vstack(vertices), np.vstack(faces)) if solids else None


class Painter:
    """Gives each vertex the mean of the colours that it was seen in. Near views count for more."""

    def __init__(self, mesh: Mesh, size: float, since: float) -> None:
        self._vertices, self._size, self._since = mesh.vertices, size, since
        self._geometry = Geometry([[Solid("mesh", mesh=mesh)]])
        self._sums = np.zeros((len(mesh.vertices), 4))
        self._due: dict[str, float] = {}

    @property
    def share(self) -> float:
        """Of the vertices that have a colour."""
        return float((self._sums[:, 3] > 0).mean())

    def colours(self) -> NDArray[np.uint8]:
        weights = self._sums[:, 3:]
        means = self._sums[:, :3] / np.maximum(weights, 1e-12)
        return np.where(weights > 0, np.rint(means), _GREY).astype(np.uint8)

    def run(self, survey: Survey, topics: set[str]) -> Iterator[int]:
        gap = (survey.replay.last - survey.replay.first) / _MOST_PICTURES

        def is_due(topic: str, time: int) -> bool:
            if due := topic in topics and time >= self._due.get(topic, 0):
                self._due[topic] = time + gap
            return due

        return survey.run(self._take, is_due)

    def _take(self, topic: str, placed: Placed) -> None:
        if placed.stamp >= self._since:
            rows, colours = self._of_picture(placed) if placed.lens else self._of_cloud(placed)
            weights = 1 / (0.1 + np.square(self._vertices[rows] - placed.pose.xyz).sum(axis=1))
            self._sums[rows] += np.column_stack([colours, np.ones(len(rows))]) * weights[:, None]

    def _of_picture(self, placed: Placed) -> tuple[NDArray[np.intp], Floats]:
        lens, origin, picture = placed.lens, placed.pose.xyz, to_rgb(unpack(placed.message))
        assert lens
        offsets = self._vertices - origin
        local = offsets @ placed.pose.matrix[:3, :3] - (lens.baseline, 0, 0)
        pixels = np.rint(lens.project(local))
        inside = ((pixels >= 0) & (pixels < (lens.width, lens.height))).all(axis=1)
        rows = np.flatnonzero(inside)
        ranges = np.linalg.norm(offsets[rows], axis=1)
        rays = np.broadcast_to(origin, (len(rows), 3)), offsets[rows] / ranges[:, None]
        one = np.array([IDENTITY]), np.ones(1, bool)
        rows = rows[self._geometry.cast(*one, *rays, np.maximum(ranges - self._size, 0))[1] < 0]
        return rows, picture[pixels[rows, 1].astype(int), pixels[rows, 0].astype(int)]

    def _of_cloud(self, placed: Placed) -> tuple[NDArray[np.intp], Floats]:
        from scipy.spatial import cKDTree

        points = points_of(placed.message).ravel()
        points = points[:: -(-len(points) // _MOST_POINTS) or 1]
        xyz = np.column_stack([points[axis] for axis in "xyz"]).astype(float)
        valid = np.isfinite(xyz).all(axis=1) & xyz.any(axis=1)
        packed = points[_colour_field(placed.message)][valid]
        words = packed.astype(packed.dtype.newbyteorder("=")).view(np.uint32)
        local = (self._vertices - placed.pose.xyz) @ placed.pose.matrix[:3, :3]
        gaps, nearest = cKDTree(xyz[valid]).query(local, distance_upper_bound=self._size)
        rows = np.flatnonzero(np.isfinite(gaps))
        return rows, words[nearest[rows], None] >> np.array([16, 8, 0], np.uint32) & 255


def _colour_field(cloud: PointCloud2) -> str:
    fields: Any = points_of(cloud).dtype.fields or {}
    return next((n for n in ("rgb", "rgba") if n in fields and fields[n][0].itemsize == 4), "")
