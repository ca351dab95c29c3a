"""Where one ray meets one part, in the part's own frame.

Each function gives the distance in lengths of the direction ``d``, which need not be a unit
vector: 0 from inside a primitive, and infinity for a miss. The primitives have no branches, so
that loops over them run several rays at a time.
"""

import math
from typing import Any

from mr_sim_core.geometry.pose import Vector
from mr_sim_core.kernels import inlined, routine
from mr_sim_core.rays.tables import BOX, CAPSULE, CYLINDER, MESH, SPHERE
from mr_sim_core.rays.vectors import (
    Array,
    cross,
    dot,
    inward,
    least,
    minus,
    most,
    part_frame,
    point_in,
    row_of,
    triple,
)

_TINY = 1e-30
SEAM = 1e-9  # Triangles overlap by this fraction, so that no ray passes between two.


@inlined
def _inverse(d: float) -> float:
    return 1.0 / (d if abs(d) > _TINY else _TINY)


@inlined
def _slabs(half: Vector, o: Vector, inverse: Vector) -> float:
    x, y, z = -o[0] * inverse[0], -o[1] * inverse[1], -o[2] * inverse[2]
    i, j, k = half[0] * abs(inverse[0]), half[1] * abs(inverse[1]), half[2] * abs(inverse[2])
    near = most(most(x - i, y - j), most(z - k, 0.0))
    far = least(least(x + i, y + j), z + k)
    return near if (near <= far) & (far > 0) else math.inf


@inlined
def hit_box(half: Vector, o: Vector, d: Vector) -> float:
    return _slabs(half, o, (_inverse(d[0]), _inverse(d[1]), _inverse(d[2])))


@inlined
def hit_sphere(radius: float, o: Vector, d: Vector) -> float:
    b, c = dot(o, d), dot(o, o) - radius * radius
    square = b * b - dot(d, d) * c
    near = c / (math.sqrt(most(square, 0.0)) - b)
    return 0.0 if c < 0 else (near if (square >= 0) & (b < 0) else math.inf)


@inlined
def hit_cylinder(radius: float, half_height: float, o: Vector, d: Vector) -> float:
    a = most(d[0] * d[0] + d[1] * d[1], _TINY)
    b = o[0] * d[0] + o[1] * d[1]
    square = b * b - a * (o[0] * o[0] + o[1] * o[1] - radius * radius)
    root, per_a, per_z = math.sqrt(most(square, 0.0)), 1.0 / a, _inverse(d[2])
    z, k = -o[2] * per_z, half_height * abs(per_z)
    near = most(most((-b - root) * per_a, z - k), 0.0)
    far = least((root - b) * per_a, z + k)
    return near if (square >= 0) & (near <= far) & (far > 0) else math.inf


@inlined
def hit_capsule(half: Vector, o: Vector, d: Vector) -> float:
    radius, reach = half[0], half[2] - half[0]
    top = hit_sphere(radius, (o[0], o[1], o[2] - reach), d)
    bottom = hit_sphere(radius, (o[0], o[1], o[2] + reach), d)
    return least(hit_cylinder(radius, reach, o, d), least(top, bottom))


@inlined
def hit_plane(o: Vector, d: Vector) -> float:
    """A ray that starts on the plane does not meet it, whichever way rounding falls."""
    t = -o[2] / d[2]
    return t if (t > 0) & (abs(o[2]) > 1e-9) & (abs(d[2]) > 1e-12) else math.inf


@routine
def hit_primitive(kind: int, half: Vector, o: Vector, d: Vector) -> float:
    if kind == BOX:
        return hit_box(half, o, d)
    if kind == SPHERE:
        return hit_sphere(half[0], o, d)
    if kind == CYLINDER:
        return hit_cylinder(half[0], half[2], o, d)
    if kind == CAPSULE:
        return hit_capsule(half, o, d)
    return hit_plane(o, d)


@inlined
def meets_triangle(determinant: Any, u: Any, v: Any, t: Any, size: Any) -> tuple[Any, Any]:
    """Whether and where, by the terms of Cramer's rule. ``size`` is of both edges, squared."""
    scale = 1.0 / determinant
    u, v, t = u * scale, v * scale, t * scale
    inside = (u >= -SEAM) & (v >= -SEAM) & (u + v <= 1 + SEAM)
    return inside & (t >= 0) & (determinant * determinant > 1e-24 * size), t


@inlined
def _hit_triangle(triangles: Array, index: int, o: Vector, d: Vector) -> float:
    """Möller and Trumbore's test, from either side."""
    first, second = row_of(triangles, index, 3), row_of(triangles, index, 6)
    offset = minus(o, row_of(triangles, index, 0))
    p, q = cross(d, second), cross(offset, first)
    size = dot(first, first) * dot(second, second)
    meets, t = meets_triangle(dot(first, p), dot(offset, p), dot(d, q), dot(second, q), size)
    return t if meets else math.inf


@inlined
def _hit_node(nodes: Array, index: int, o: Vector, inverse: Vector) -> float:
    return _slabs(row_of(nodes, index, 3), minus(o, row_of(nodes, index, 0)), inverse)


@inlined
def _hit_member(member: Array, o: Vector, d: Vector) -> float:
    frame = part_frame(member)
    return hit_primitive(member.kind, triple(member.half), point_in(frame, o), inward(frame, d))


@routine
def hit_tree(part: Array, trees: Array, o: Vector, d: Vector, limit: float) -> float:
    """The nearest hit on a mesh or a group, or else ``limit``.

    The nearer child is walked first. ``trail`` has a bit for each level above the node, set where
    the other child is still to be walked.
    """
    members, nodes, triangles = trees
    inverse = _inverse(d[0]), _inverse(d[1]), _inverse(d[2])
    node, trail = 1, 0
    while True:
        if node < part.leaves:
            left = _hit_node(nodes, part.root + 2 * node, o, inverse)
            right = _hit_node(nodes, part.root + 2 * node + 1, o, inverse)
            if least(left, right) < limit:
                node = 2 * node + (right < left)
                trail = 2 * trail + (most(left, right) < limit)
                continue
        else:
            first = part.first + (node - part.leaves) * part.per_leaf
            for item in range(first, first + part.per_leaf):
                if part.kind == MESH:
                    limit = least(_hit_triangle(triangles, item, o, d), limit)
                else:
                    limit = least(_hit_member(members[item], o, d), limit)
        while True:
            if trail == 0:
                return limit
            while trail & 1 == 0:
                node, trail = node >> 1, trail >> 1
            node, trail = node ^ 1, trail ^ 1
            if _hit_node(nodes, part.root + node, o, inverse) < limit:
                break
