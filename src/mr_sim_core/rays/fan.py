"""The kernel of a planar scan.

Each part is tried only on the beams within its angle. Near parts go first, so that most of those
behind them are found to be hidden before any beam is tried.
"""

import math

import numpy as np

from mr_sim_core.kernels import FLOAT, POSE, inlined, kernel, reads, routine, seldom, writes
from mr_sim_core.rays.section import sweep_tree
from mr_sim_core.rays.sweep import BANDS, WORLD, begin, finish, sweep_primitive
from mr_sim_core.rays.tables import MESH
from mr_sim_core.rays.vectors import (
    ANGLE_ERROR,
    Array,
    Frame,
    body_frame,
    dot,
    extent,
    inward,
    least,
    middle_of,
    minus,
    most,
    point_in,
    pose_frame,
    rough_angle,
    seen_from,
    triple,
)

# The rows of ``sectors``, which has a column for each part that the scan's plane cuts.
_PART, _X, _Y, _RADIUS, _NEAR, _EDGE, _WIDTH, _BAND = range(8)


@routine
def _list_cut(parts: Array, poses: Array, visible: Array, sensor: Frame, sectors: Array) -> int:
    """Lists the parts whose spheres the plane cuts, with a circle round each, and counts them."""
    count = 0
    for index in range(len(parts)):
        part = parts[index]
        body = body_frame(poses, part.body)
        x, y, z = point_in(sensor, middle_of(part, body))
        k = np.uint64(count)
        sectors[_PART, k], sectors[_X, k], sectors[_Y, k] = index, x, y
        # A part that stands square to the plane, as most do, is narrower than its sphere.
        up = inward(body, sensor[2])
        lean = math.sqrt(most(1 - up[2] * up[2], 0.0))
        sectors[_RADIUS, k] = least(part.girth + part.radius * lean, part.radius) + 1e-9
        count += visible[np.uint64(part.body)] & (abs(z) <= part.radius + 1e-9)
    return count


@routine
def _measure(sectors: Array, count: int, first: float, sign: float) -> None:
    """Gives each circle its distance, its width, and its far edge as an angle past ``first``."""
    for k in range(np.uint64(count)):
        x, y, radius = sectors[_X, k], sectors[_Y, k], sectors[_RADIUS, k]
        square = x * x + y * y
        spread = rough_angle(radius, math.sqrt(most(square - radius * radius, 0.0)))
        spread += 3 * ANGLE_ERROR
        edge = (rough_angle(y, x) - first) * sign + spread
        sectors[_NEAR, k] = math.sqrt(square) - radius
        sectors[_EDGE, k] = edge - np.floor(edge * (1 / math.tau)) * math.tau
        sectors[_WIDTH, k] = 2 * spread


@inlined
def _list_between(sectors: Array, count: int, low: float, high: float) -> int:
    listed = 0
    for k in range(np.uint64(count)):
        sectors[_BAND, np.uint64(listed)] = k
        listed += (low <= sectors[_NEAR, k]) & (sectors[_NEAR, k] < high)
    return listed


@seldom
@kernel(
    *WORLD,
    *(POSE, FLOAT, FLOAT, reads("f8", 2), reads("f8")),
    *(writes("f8", 2), writes("f8"), writes("f8"), writes("i4")),
)
def cast_fan(
    parts: Array,
    members: Array,
    nodes: Array,
    triangles: Array,
    poses: Array,
    visible: Array,
    origin: tuple[float, ...],
    first: float,
    step: float,
    rays: Array,
    limits: Array,
    sectors: Array,
    scratch: Array,
    ranges: Array,
    bodies: Array,
) -> None:
    begin(limits, ranges, bodies)
    sensor, trees, beams = pose_frame(origin), (members, nodes, triangles), float(len(ranges))
    per_step, span = 1.0 / abs(step), (beams - 1) * abs(step)
    regular = 1e-12 < abs(step) < 1 and abs(first) < 1e6  # Else angles are no help in culling.
    side, found = int(least(0.785 * per_step, beams)) if regular else 0, (ranges, bodies)
    count = _list_cut(parts, poses, visible, sensor, sectors)
    _measure(sectors, count, first, math.copysign(1.0, step))
    low = -math.inf
    for high in BANDS:
        for listed in range(_list_between(sectors, count, low, high)):
            k = np.uint64(sectors[_BAND, listed])
            near, edge, width = sectors[_NEAR, k], sectors[_EDGE, k], sectors[_WIDTH, k]
            whole = near <= 0 or not regular
            while whole or edge - width <= span:  # The part comes round again in each turn.
                start = 0 if whole else int(most((edge - width) * per_step + 1, 0.0))
                end = int(beams if whole else least(edge * per_step + 1, beams))
                while start < end and not ranges[np.uint64(start)] > near:
                    start += 1
                if start < end:
                    part = parts[np.uint64(sectors[_PART, k])]
                    view = seen_from(part, poses, sensor)
                    height = dot(minus(triple(part.centre), view[3]), view[2])
                    if not abs(height) <= extent(triple(part.half), view[2]) + 1e-9:
                        pass
                    elif part.kind < MESH:
                        sweep_primitive(part, view, rays, start, end, np.int64(part.body), found)
                    else:
                        for at in range(start, end, 2 * side + 1):
                            to = min(at + 2 * side + 1, end)
                            sector = at, (at + to) // 2, to
                            sweep_tree(part, trees, view, rays, sector, step, scratch, found)
                whole, edge = False, math.inf if whole else edge + math.tau
        low = high
    finish(ranges, bodies)


@inlined
def _no_tree(*_: Array) -> None:
    return


cast_fan_among_primitives = cast_fan.replacing(sweep_tree=_no_tree)  # It compiles in half the time.
