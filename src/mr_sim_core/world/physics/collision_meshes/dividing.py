"""Cuts a mesh into convex parts, which cover its surface and keep its hollows.

V-HACD would leave wedges of 25 mm in the corners of a 40 cm bin, and hold the GIL for seconds.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial import ConvexHull

from mr_sim_core.geometry.pose import Floats
from mr_sim_core.geometry.pose_arrays import Flags
from mr_sim_core.geometry.solids import Mesh
from mr_sim_core.world.physics.collision_meshes import hollows
from mr_sim_core.world.physics.collision_meshes.hollows import Space

_TOLERANCE = 0.0003  # metres by which a part may fall short of a curved surface
_MANY_VERTICES = 500  # after which a part gains no more, whatever the tolerance
_SLACK = 0.004  # metres, or else two voxels, by which a part may reach into open space
_TRIED = 600  # points by which a cut is judged
_WAYS = np.random.default_rng(0).normal(size=(3, 60))


class _Part(NamedTuple):
    triangles: Floats
    hull: ConvexHull
    space: Space  # within its hull

    @property
    def excess(self) -> float:
        """How much open space its hull takes up."""
        return float((self.space.clearance - max(_SLACK, 2 * self.space.voxel)).clip(0).sum())


def divide(triangles: Floats, most: int) -> tuple[list[Mesh], float]:
    """The parts of (N, 3, 3) triangles, and the metres by which they may reach into open space."""
    whole = _part(triangles, hollows.space_round(triangles))
    parts = _cut_up(whole, most, rounded=False)
    if any(part.excess for part in parts):
        parts = min(parts, _cut_up(whole, most, rounded=True), key=_reach)
    return [Mesh(p.hull.points, p.hull.simplices.astype(np.int32)) for p in parts], _reach(parts)


def _reach(parts: list[_Part]) -> float:
    return float(max(part.space.clearance.max(initial=part.space.voxel) for part in parts))


def _cut_up(whole: _Part, most: int, rounded: bool) -> list[_Part]:
    parts = [whole]
    for _ in range(most - 1):
        parts.sort(key=lambda part: part.excess)
        if not parts[-1].excess:
            break
        worst = parts.pop()
        parts += _halves(worst, *_best_cut(worst, rounded))
    return parts


def _part(triangles: Floats, round_it: Space) -> _Part:
    hull = _small_hull(np.vstack([triangles.reshape(-1, 3), round_it.inner]))
    taken = _within(hull, round_it.free)
    space = round_it._replace(free=round_it.free[taken], clearance=round_it.clearance[taken])
    return _Part(triangles, hull, space)


def _halves(part: _Part, normal: Floats, offset: float) -> list[_Part]:
    halves = []
    for side in 1, -1:
        kept = _clipped(part.triangles, side * (part.triangles @ normal - offset))
        inner = part.space.inner[side * (part.space.inner @ normal - offset) > 0]
        if len(kept):
            halves.append(_part(kept, part.space._replace(inner=inner)))
    return halves


def _best_cut(part: _Part, rounded: bool) -> tuple[Floats, float]:
    """Of the planes through the middle of its open space and along that space's sides.

    The one that leaves the least space in the hulls suits flat walls, but pares a bowl into rings.
    With ``rounded``, space counts for more the wider it is spread.
    """
    surface = np.vstack([hollows.scattered(part.triangles, 3 * _TRIED), part.hull.points])
    free, weights = part.space.free[:_TRIED], part.space.clearance[:_TRIED]

    def taken(cut: tuple[Floats, float]) -> float:
        ahead = surface @ cut[0] > cut[1]
        if min(ahead.sum(), (~ahead).sum()) < 4:
            return np.inf
        hulls = (
            _hull(half[(half @ _WAYS).argmax(axis=0)]) for half in (surface[ahead], surface[~ahead])
        )
        inside = [rows for hull in hulls if (rows := _within(hull, free)).any()]
        return sum(weights[rows].sum() * free[rows].var(axis=0).sum() ** rounded for rows in inside)

    cuts = [(way, offset) for way in _axes(part.triangles) for offset in _offsets(part, way)]
    return min(cuts, key=taken)


def _offsets(part: _Part, normal: Floats) -> list[float]:
    """A cut along a side goes just clear of the wall there, so that the wall's part is flat."""
    middle, low, high = np.quantile(part.space.free @ normal, (0.5, 0, 1))
    heights, near = part.triangles @ normal, 3 * part.space.voxel
    below = heights[(low - near < heights) & (heights < low)]
    above = heights[(high < heights) & (heights < high + near)]
    low, high = below.max() if len(below) else low, above.min() if len(above) else high
    return [middle, low + _TOLERANCE / 10, high - _TOLERANCE / 10]


def _axes(triangles: Floats) -> Floats:
    """Along its largest flat side and across it, if it has one, or else those of its frame."""
    normals, areas = hollows.normals(triangles), hollows.areas(triangles) + 1e-30
    units = normals / areas[:, None]
    ways = units[np.searchsorted(areas.cumsum(), np.linspace(0.01, 0.99, 40) * areas.sum())]
    alike = np.abs(ways @ ways.T)
    votes = (alike > 0.999).sum(axis=1)
    across = votes * (alike[first := votes.argmax()] < 0.05)
    if votes[first] < 6 or not across.any():
        return np.eye(3)
    second = ways[across.argmax()]
    return np.array([ways[first], second, np.cross(ways[first], second)])


def _clipped(triangles: Floats, heights: Floats) -> Floats:
    """What is above a plane, given each corner's height over it."""
    count = (heights > 0).sum(axis=1)
    kept = [triangles[count == 3]]
    for above, rows in (1, count == 1), (2, count == 2):
        lone = heights[rows].argmax(axis=1) if above == 1 else heights[rows].argmin(axis=1)
        order = np.flatnonzero(rows)[:, None], (lone[:, None] + np.arange(3)) % 3
        (a, b, c), (ha, hb, hc) = triangles[order].swapaxes(0, 1), heights[order].T[..., None]
        ab, ac = a + (b - a) * ha / (ha - hb), a + (c - a) * ha / (ha - hc)
        corners = [(a, ab, ac)] if above == 1 else [(ab, b, c), (ab, c, ac)]
        kept += [np.stack(triangle, axis=1) for triangle in corners]
    return np.vstack(kept)


def _hull(points: Floats) -> ConvexHull:
    return ConvexHull(points, qhull_options="QJ")  # Flat points have one too.


def _beyond(hull: ConvexHull, points: Floats) -> Floats:
    """By [point, face], how far the point is in front of the face."""
    return points @ hull.equations[:, :3].T + hull.equations[:, 3]


def _within(hull: ConvexHull, points: Floats) -> Flags:
    blocks = np.array_split(points, len(points) // 2000 + 1)
    return np.concatenate([(_beyond(hull, block) < 0).all(axis=1) for block in blocks])


def _small_hull(points: Floats) -> ConvexHull:
    """From a few extremes on, each face gains the point that is furthest out."""
    cells = np.unique(points @ _WAYS[:, 0], return_index=True)[1]
    kept, points = points[[*points.argmin(axis=0), *points.argmax(axis=0)]], points[cells]
    while len((hull := _hull(kept)).vertices) < _MANY_VERTICES:
        blocks = np.array_split(points, len(points) // 5000 + 1)
        beyond = (_beyond(hull, block) for block in blocks)
        faces, heights = map(
            np.concatenate, zip(*((b.argmax(1), b.max(1)) for b in beyond), strict=True)
        )
        outside = np.argsort(-heights)[: np.count_nonzero(heights > _TOLERANCE)]
        if not len(outside):
            break
        points = points[outside]
        kept = np.vstack(
            [kept[hull.vertices], points[np.unique(faces[outside], return_index=True)[1]]]
        )
    return hull
