"""The kernels of a ``Bundle``: building its tree of cones, walking it, and casting."""

import math

import numpy as np

from mr_sim_core.geometry.pose import Vector
from mr_sim_core.kernels import FLOAT, POSE, inlined, kernel, reads, routine, writes
from mr_sim_core.rays.sweep import BANDS, WORLD, sweep
from mr_sim_core.rays.tables import TILE
from mr_sim_core.rays.vectors import (
    Array,
    Frame,
    along,
    body_frame,
    dot,
    extent,
    least,
    middle_of,
    minus,
    most,
    outward,
    pose_frame,
    row_of,
    seen_from,
    triple,
)

BUNDLE = reads("f8", 2), reads("i4"), reads("f8", 2), reads("i4")
_EMPTY = 2.0


@routine
def _set_cone(cones: Array, node: int, axis: Vector, angle: float) -> None:
    cones[node, 0], cones[node, 1], cones[node, 2] = axis
    cones[node, 3], cones[node, 4] = (
        math.cos(least(angle, math.pi)),
        math.sin(least(angle, math.pi)),
    )


@inlined
def _unit(v: Vector) -> Vector:
    length = math.sqrt(dot(v, v))
    return (v[0] / length, v[1] / length, v[2] / length) if length > 1e-9 else (1.0, 0.0, 0.0)


@routine
def _angle(cosine: float) -> float:
    return math.acos(most(least(cosine, 1.0), -1.0))


@kernel(reads("f8", 2), FLOAT, writes("f8", 2), writes("i4"), writes("f8", 2), reads("i4"))
def arrange(
    given: Array, margin: float, rays: Array, order: Array, cones: Array, tiles: Array
) -> None:
    """Copies the rays into their tiles, strikes out those that are NaN, and builds the cones."""
    cones[:, 3] = _EMPTY
    for leaf in range(len(tiles)):
        first, total, count = tiles[leaf] * TILE, (0.0, 0.0, 0.0), 0
        for slot in range(first, first + TILE if first >= 0 else first):
            i = order[slot]
            ray = (given[0, i], given[1, i], given[2, i]) if i >= 0 else (0.0, 0.0, 0.0)
            if 0.5 < dot(ray, ray) < 2:
                total, count = along(total, ray, 1.0), count + 1
            else:
                ray, order[slot] = (0.0, 0.0, 1.0), -1
            rays[0, slot], rays[1, slot], rays[2, slot] = ray
        if count:
            axis, cosine = _unit(total), 1.0
            for slot in range(first, first + TILE):
                if order[slot] >= 0:
                    cosine = least(dot(axis, (rays[0, slot], rays[1, slot], rays[2, slot])), cosine)
            _set_cone(cones, len(tiles) + leaf, axis, _angle(cosine - 2e-7) + margin)
    for node in range(len(tiles) - 1, 0, -1):
        left = 2 * node + (cones[2 * node, 3] == _EMPTY)
        right = 2 * node + (cones[2 * node + 1, 3] != _EMPTY)
        if cones[left, 3] != _EMPTY:
            a, b = row_of(cones, left, 0), row_of(cones, right, 0)
            axis = _unit(along(a, b, 1.0))
            one = _angle(dot(axis, a)) + _angle(cones[left, 3])
            other = _angle(dot(axis, b)) + _angle(cones[right, 3])
            _set_cone(cones, node, axis, most(one, other) + 1e-7)


@inlined
def after(node: int) -> int:
    """The next node of a walk that skips this one's children, or 0 at the end."""
    while node & 1:
        node >>= 1
    return node + 1 if node else 0


@inlined
def _misses(axis: Vector, cosine: float, sine: float, centre: Vector, half: Vector) -> bool:
    """Whether a plane parts a cone at the origin from a box that is square to the axes."""
    ahead = dot(centre, axis)
    aside = along(centre, axis, -ahead)
    side = aside[0] * cosine, aside[1] * cosine, aside[2] * cosine
    normal = along(side, axis, -sine * math.sqrt(dot(aside, aside)))
    apart = (dot(normal, centre) > extent(half, normal)) | (ahead < -extent(half, axis))
    for k in (0, 1, 2):
        apart |= (abs(centre[k]) > half[k]) & (axis[k] * math.copysign(1.0, centre[k]) < -sine)
    return apart


@inlined
def _may_reach(cones: Array, node: int, part: Array, view: Frame) -> bool:
    centre, half = minus(triple(part.centre), view[3]), triple(part.half)
    _, cosine, sine = row_of(cones, node, 2)
    axis = outward(view, row_of(cones, node, 0))
    return not (cosine == _EMPTY or (cosine > 0 and _misses(axis, cosine, sine, centre, half)))


@routine
def next_leaf(cones: Array, node: int, part: Array, view: Frame) -> int:
    """The first leaf from ``node`` on whose cone may reach the part's box, or 0."""
    while node:
        if not _may_reach(cones, node, part, view):
            node = after(node)
        elif 2 * node < len(cones):
            node *= 2
        else:
            break
    return node


@inlined
def placed(view: Frame) -> bool:
    return math.isfinite(dot(view[3], view[0]))


@inlined
def _shorten(longest: Array, node: int, best: Array, first: int) -> None:
    """Notes the longest ray of a leaf, and of each cone above it."""
    a = b = c = d = 0.0  # Four at a time, since each comparison waits for the one before.
    for slot in range(first, first + TILE, 4):
        w, x, y, z = best[slot], best[slot + 1], best[slot + 2], best[slot + 3]
        a, b, c, d = most(w, a), most(x, b), most(y, c), most(z, d)
    length = most(most(a, b), most(c, d))
    while node and length < longest[node]:
        longest[node], length = length, most(length, longest[node ^ 1])
        node >>= 1


@inlined
def _begin_tile(order: Array, limits: Array, first: int, best: Array, labels: Array) -> None:
    for slot in range(np.uint64(first), np.uint64(first + TILE)):
        i = order[slot]
        best[slot], labels[slot] = limits[i] if 0 <= i < len(limits) else 0.0, -1


@kernel(
    *(*WORLD, POSE, *BUNDLE, reads("f8")),
    *(writes("f8"), writes("?"), writes("f8"), writes("i4"), writes("f8"), writes("i4")),
)
def cast_bundle(
    parts: Array,
    members: Array,
    nodes: Array,
    triangles: Array,
    poses: Array,
    visible: Array,
    origin: tuple[float, ...],
    rays: Array,
    order: Array,
    cones: Array,
    tiles: Array,
    limits: Array,
    longest: Array,
    opened: Array,
    best: Array,
    labels: Array,
    ranges: Array,
    bodies: Array,
) -> None:
    """``longest`` bounds the rays of each cone, so that a hidden part costs few steps."""
    sensor, trees, low = pose_frame(origin), (members, nodes, triangles), -math.inf
    for high in BANDS:
        for index in range(len(parts)):
            part = parts[index]
            body = body_frame(poses, part.body)
            offset = minus(middle_of(part, body), sensor[3])
            near = math.sqrt(dot(offset, offset)) - part.radius - 1e-9
            if not (visible[part.body] and low <= near < high):
                continue
            view = seen_from(part, poses, sensor)
            node = 1 if placed(view) else 0
            while node:
                if not (longest[node] > near and _may_reach(cones, node, part, view)):
                    node = after(node)
                elif node < len(tiles):
                    node *= 2
                else:
                    tile = tiles[node - len(tiles)]
                    first = tile * TILE
                    if not opened[tile]:
                        opened[tile] = True
                        _begin_tile(order, limits, first, best, labels)
                    sweep(part, trees, view, rays, first, first + TILE, near, (best, labels))
                    _shorten(longest, node, best, first)
                    node = after(node)
        low = high
    for tile in range(len(opened)):
        for slot in range(tile * TILE, (tile + opened[tile]) * TILE):
            if labels[slot] >= 0:
                ranges[order[slot]], bodies[order[slot]] = best[slot], labels[slot]
