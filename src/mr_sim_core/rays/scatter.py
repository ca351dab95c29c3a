"""The kernel for rays that each have their own origin.

Neighbouring rays tend to be alike, so parts are culled against a cone round each long run of rays,
then round each short run within it.
"""

import math

from mr_sim_core.geometry.pose import Vector
from mr_sim_core.kernels import inlined, kernel, reads, routine, seldom, writes
from mr_sim_core.rays.hits import hit_primitive, hit_tree
from mr_sim_core.rays.sweep import WORLD, begin, finish, keep
from mr_sim_core.rays.tables import MESH
from mr_sim_core.rays.vectors import (
    Array,
    body_frame,
    cross,
    dot,
    inward,
    least,
    middle_of,
    minus,
    most,
    part_frame,
    point_in,
    row_of,
    triple,
)

_LONG, _SHORT = 128, 8


@routine
def _narrow(rays: Array, start: int, end: int, spheres: Array, given: Array, kept: Array) -> int:
    """Lists in ``kept`` those of the ``given`` parts that the rays might meet, and counts them."""
    origins, directions, limits = rays
    apex, axis = row_of(origins, (start + end) // 2, 0), row_of(directions, (start + end) // 2, 0)
    scatter, cosine, reach = 0.0, 1.0, 0.0
    for i in range(start, end):
        offset = minus(row_of(origins, i, 0), apex)
        scatter = most(dot(offset, offset), scatter)
        cosine = least(dot(row_of(directions, i, 0), axis), cosine)
        reach = most(limits[i], reach)
    cosine = most(cosine - 1e-6, -1.0)  # Directions may have been rounded to float32.
    scatter, sine = math.sqrt(scatter), math.sqrt(1 - cosine * cosine)
    count = 0
    for k in range(len(given)):
        offset, radius = minus(row_of(spheres, given[k], 0), apex), spheres[given[k], 3] + scatter
        square, ahead = dot(offset, offset), dot(offset, axis)
        aside = math.sqrt(most(square - ahead * ahead, 0.0)) * cosine - ahead * sine
        behind = (cosine > 0) & (ahead < -radius)
        kept[count] = given[k]
        count += not ((aside > radius) | behind | (square > (reach + radius) * (reach + radius)))
    return count


@inlined
def enclose(parts: Array, poses: Array, visible: Array, spheres: Array, listed: Array) -> int:
    """Lists the visible parts, and puts a sphere round each in the world."""
    count = 0
    for index in range(len(parts)):
        part = parts[index]
        if visible[part.body]:
            body = body_frame(poses, part.body)
            x, y, z = middle_of(part, body)
            spheres[index, 0], spheres[index, 1], spheres[index, 2] = x, y, z
            spheres[index, 3] = part.radius + 1e-9
            listed[count] = index
            count += math.isfinite(x + y + z)
    return count


@inlined
def _may_meet(offset: Vector, direction: Vector, up: Vector, girth: float) -> bool:
    """Whether a ray comes within ``girth`` of an axis that is ``offset`` from its origin."""
    across = cross(direction, up)
    aside = dot(offset, across)
    return math.isfinite(aside) and not aside * aside > girth * girth * dot(across, across) + 1e-18


@seldom
@kernel(
    *WORLD,
    *(reads("f8", 2), reads("f8", 2), reads("f8")),
    *(writes("f8", 2), writes("i4", 2), writes("f8"), writes("i4")),
)
def cast_scattered(
    parts: Array,
    members: Array,
    nodes: Array,
    triangles: Array,
    poses: Array,
    visible: Array,
    origins: Array,
    directions: Array,
    limits: Array,
    spheres: Array,
    lists: Array,
    ranges: Array,
    bodies: Array,
) -> None:
    begin(limits, ranges, bodies)
    rays, trees = (origins, directions, ranges), (members, nodes, triangles)
    shown = enclose(parts, poses, visible, spheres, lists[0])
    for first in range(0, len(ranges), _LONG):
        last = min(first + _LONG, len(ranges))
        some = _narrow(rays, first, last, spheres, lists[0][:shown], lists[1])
        for start in range(first, last, _SHORT):
            end = min(start + _SHORT, last)
            for k in range(_narrow(rays, start, end, spheres, lists[1][:some], lists[2])):
                part, middle = parts[lists[2, k]], row_of(spheres, lists[2, k], 0)
                own, body = part_frame(part), body_frame(poses, part.body)
                for i in range(start, end):
                    o, d = row_of(origins, i, 0), row_of(directions, i, 0)
                    if not _may_meet(minus(middle, o), d, body[2], part.girth + 1e-9):
                        continue
                    o, d = point_in(own, point_in(body, o)), inward(own, inward(body, d))
                    if part.kind < MESH:
                        t = hit_primitive(part.kind, triple(part.half), o, d)
                    else:
                        t = hit_tree(part, trees, o, d, ranges[i])
                    keep(t, part.body, ranges, bodies, i)
    finish(ranges, bodies)


@inlined
def _no_tree(*_: Array) -> float:
    return math.inf


cast_scattered_among_primitives = cast_scattered.replacing(hit_tree=_no_tree)  # It compiles sooner.
