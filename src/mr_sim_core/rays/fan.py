"""The kernel of a planar scan: each part is tried only on the beams within its angle."""

import math

from mr_sim_core.rays.jit import FLOAT, POSE, kernel, reads, writes
from mr_sim_core.rays.sweep import WORLD, begin, finish, sector, sweep
from mr_sim_core.rays.vectors import (
    Array,
    extent,
    least,
    most,
    point_in,
    pose_frame,
    seen_from,
    triple,
)


@kernel(*WORLD, POSE, FLOAT, FLOAT, reads("f8", 2), reads("f8"), writes("f8"), writes("i4"))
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
    ranges: Array,
    bodies: Array,
) -> None:
    begin(limits, ranges, bodies)
    sensor, count = pose_frame(origin), len(ranges)
    sign, per_step = math.copysign(1.0, step), 1.0 / abs(step)
    span = (count - 1) * abs(step)
    regular = 1e-12 < abs(step) < 1 and abs(first) < 1e6  # Else angles are no help in culling.
    for index in range(len(parts)):
        part = parts[index]
        if not visible[part.body]:
            continue
        view = seen_from(part, poses, sensor)
        height = point_in(view, triple(part.centre))[2]
        if not abs(height) <= extent(triple(part.half), view[2]) + 1e-9:
            continue
        bearing, spread, near, _ = sector(part, view)
        whole = spread >= math.pi or not regular
        # The part's far edge, as an angle past the first beam. It comes round again each turn.
        edge = 0.0 if whole else (bearing - first) * sign + spread
        edge -= math.floor(edge / math.tau) * math.tau
        while True:
            start = 0 if whole else int(least(most((edge - 2 * spread) * per_step, 0.0), 1e15))
            end = count if whole else int(least(edge * per_step + 1, float(count)))
            sweep(part, (members, nodes, triangles), view, rays, start, end, near, (ranges, bodies))
            edge += math.tau
            if whole or not edge - 2 * spread <= span:
                break
    finish(ranges, bodies)
