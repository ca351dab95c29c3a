"""A scene's bodies, seen from above."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from mr_sim.analysis.placing import standing
from mr_sim_core.errors import InputError
from mr_sim_core.geometry.pose import Floats

if TYPE_CHECKING:
    from mr_sim_core.geometry.solids import Solid
    from mr_sim_core.scene.tree import Scene

_MOST_TRIANGLES = 40_000  # in one page; further meshes are drawn as their hulls
_ANGLES = np.linspace(0, 2 * np.pi, 32, endpoint=False)
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


class Body(NamedTuple):
    name: str
    kind: str  # real, virtual, zone, or surface for floors and ceilings, which must hide nothing
    rings: list[Floats]  # all anticlockwise, so that they fill as their union


def bodies(scene: Scene) -> list[Body]:
    """What no behaviour moves, where the scene puts it. A stand-in's bodies count as real."""
    try:
        stand_in = scene.stand_in()
    except InputError:
        stand_in = None
    found: dict[tuple[str, str], list[Floats]] = {}
    budget = _MOST_TRIANGLES
    for each in filter(None, (stand_in, scene)):
        for entity, pose in standing(each):
            real = entity.real or each is stand_in
            kind = "zone" if entity.region else "real" if real else "virtual"
            owners = [above for above in entity.lineage if above.solids or above.spec.label]
            whole = owners[-1] if entity.solids else entity
            for solid in (*entity.solids, *entity.region):
                placed = pose @ solid.pose.matrix
                made = outlines(solid, placed, budget)
                budget -= len(made) * (solid.mesh is not None)
                flat = kind != "zone" and _is_surface(solid, placed)
                found.setdefault((whole.path, "surface" if flat else kind), []).extend(made)
    return [Body(*key, rings) for key, rings in found.items() if rings]


def _is_surface(solid: Solid, pose: Floats) -> bool:
    x, y, z = np.abs(pose[:3, :3]) @ solid.half
    return solid.mesh is None and min(x, y) > max(0.5, 15 * z)


def outlines(solid: Solid, pose: Floats, budget: int = 0) -> list[Floats]:
    """Of a solid at the matrix ``pose``. A mesh of more triangles than ``budget`` is its hull."""

    def project(points: Floats) -> Floats:
        return points @ pose[:2, :3].T + pose[:2, 3]

    radius, _, half = solid.half
    if solid.mesh is not None:
        points = project(solid.mesh.vertices)
        triangles = _triangles(points[solid.mesh.faces])
        return list(triangles) if 0 < len(triangles) <= budget else [_hull(points)]
    if solid.kind == "box":
        return [_hull(project(solid.corners()))]
    if solid.kind == "cylinder":
        ends = [np.column_stack([_CIRCLE * radius, np.full(32, z)]) for z in (-half, half)]
        return [_hull(project(np.vstack(ends)))]
    if solid.kind == "plane":
        return []
    centres = project(np.array([(0, 0, -half), (0, 0, half)]) * (solid.kind == "capsule"))
    return [_hull(np.vstack([centre + _CIRCLE * radius for centre in centres]))]


def _triangles(corners: Floats) -> Floats:
    """Those that cover some ground, turned anticlockwise."""
    u, v = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    area = u[:, 0] * v[:, 1] - u[:, 1] * v[:, 0]
    up, down = corners[area > 1e-12], corners[area < -1e-12, ::-1]
    closed = abs(area.sum()) <= 1e-6 * np.abs(area).sum()  # Then its top covers all that it does.
    return up if closed else np.concatenate([up, down])


def _hull(points: Floats) -> Floats:
    from scipy.spatial import ConvexHull, QhullError

    try:
        return points[ConvexHull(points).vertices]
    except QhullError:  # They lie on a line.
        return points[np.lexsort(points.T)[[0, -1]]]
