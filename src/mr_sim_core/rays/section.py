"""A planar scan in a mesh or a group, which walks its tree once for a quarter turn of beams.

A node is passed over if the scan's plane misses it, if no beam points at it, or if each beam that
does has already ended short of it. So the work goes by what is in sight, and not by the beams.
Each step takes the eight nodes three levels down at once, and a leaf's four triangles.
"""

import math
from typing import Any

import numpy as np

from mr_sim_core.kernels import in_lanes, inlined, routine
from mr_sim_core.kernels.intrinsics import trailing_zeros
from mr_sim_core.rays.hits import SEAM, meets_triangle
from mr_sim_core.rays.sweep import keep, sweep_primitive
from mr_sim_core.rays.tables import MESH
from mr_sim_core.rays.vectors import (
    ANGLE_ERROR,
    Array,
    Frame,
    along,
    cross,
    dot,
    extent,
    frame_in,
    minus,
    most,
    part_frame,
    rough_arctangent,
)

_LEVELS, _WIDTH = 3, 8
_NEAR, _START, _END, _STACK = 0, 8, 16, 32  # places in ``scratch``; the stack has rows of four
SCRATCH = _STACK + 4 * 80  # floats: enough for 2**31 leaves

Lanes = Any
Sector = tuple[Any, ...]
"""Beams within 45° of a middle one, with the part's axes in an order that puts the plane flat.

It has the sensor's place, the plane's normal, the two rows that turn a point on the first two axes
into its distances ahead and aside, the middle beam's number, and the beams in a radian.
"""


@inlined
def _sector(view: Frame, rays: Array, middle: int, step: float) -> tuple[Any, Sector]:
    """The order of the axes, and the sector. Beams turn from the first axis to the second."""
    cosine, sine, sign = rays[0, middle], rays[1, middle], math.copysign(1.0, step)
    ahead = along(along((0.0, 0.0, 0.0), view[0], cosine), view[1], sine)
    aside = along(along((0.0, 0.0, 0.0), view[0], -sine * sign), view[1], cosine * sign)
    x, y, z = normal = cross(ahead, aside)
    c = 0 if abs(x) > most(abs(y), abs(z)) else 1 if abs(y) > abs(z) else 2
    a = (c + 1 + (normal[c] < 0)) % 3
    b, origin = 3 - a - c, view[3]
    flat = (origin[a], origin[b], origin[c]), (normal[a], normal[b], normal[c])
    rows = aside[b], -aside[a], -ahead[b], ahead[a]
    return (a, b, c), (flat[0], flat[1], rows, float(middle), 1.0 / most(abs(step), 1e-12))


@inlined
def _slope(rows: Any, x: Lanes, y: Lanes) -> Lanes:
    """The tangent of a point's bearing from the middle beam, from -1 to 1."""
    ahead, aside = rows[0] * x + rows[1] * y, rows[2] * x + rows[3] * y
    aside = (abs(aside) > 0).where(aside, 1e-300)  # Straight behind is to one side.
    return aside / ahead.most(abs(aside))


@in_lanes(_WIDTH)
def _spans(nodes: Any, columns: Any, sector: Sector, low: Lanes, high: Lanes, out: Any) -> int:
    """Writes each node's squared distance and its beams. Gives those that have any."""
    origin, normal, rows, middle, per_angle = sector
    centre = minus([nodes.every(6, column) for column in columns], origin)
    half = [nodes.every(6, column, 3) for column in columns]
    x0, x1, y0, y1 = (centre[k] + side * half[k] for k in (0, 1) for side in (-1, 1))
    x, y = x0.most(x1.least(0)), y0.most(y1.least(0))
    # The corners at which the box begins and ends, going anticlockwise.
    above, below, right, left = y0 > 0, y1 < 0, x0 > 0, x1 < 0
    first = _slope(rows, above.where(x1, below.where(x0, x)), right.where(y0, left.where(y1, y)))
    last = _slope(rows, above.where(x0, below.where(x1, x)), right.where(y1, left.where(y0, y)))
    behind, inside = first > last + 1e-6, (near := x * x + y * y) <= 0
    first, last = (behind & (first >= 1)).where(-1, first), (behind & (first < 1)).where(1, last)
    start = middle + 1 + (rough_arctangent(first) - ANGLE_ERROR) * per_angle
    end = middle + 1 + (rough_arctangent(last) + ANGLE_ERROR) * per_angle
    start, end = inside.where(low, start.most(low)), inside.where(high, end.least(high))
    out[0], out[1], out[2] = near, start, end
    return ((abs(dot(centre, normal)) <= extent(half, normal)) & (start < end)).bits()


@in_lanes(4)
def _prepare(triangles: Any, first: int, view: Any, out: Any) -> int:
    """Writes the terms of Cramer's rule that all beams share. Gives those that the plane cuts."""
    corner, one, other = ([triangles.every(9, first, k + n) for n in range(3)] for k in (0, 3, 6))
    offset = minus(view[3], corner)
    reach = dot(other, q := cross(offset, one))
    sign = (reach < 0).where(-1, 1)
    for row, terms in enumerate((cross(other, one), cross(other, offset), q)):
        out[2 * row], out[2 * row + 1] = dot(terms, view[0]) * sign, dot(terms, view[1]) * sign
    out[6], out[7] = abs(reach), dot(one, one) * dot(other, other)
    level, a, b = dot(offset, view[2]), dot(one, view[2]), dot(other, view[2])
    low, high = a.least(b).least(0), a.most(b).most(0)
    return (abs(2 * level - low - high) <= (high - low) * (1 + 8 * SEAM) + 1e-9).bits()


@in_lanes(4)
def _may_meet(terms: Any, cosine: Lanes, sine: Lanes, limit: Lanes) -> int:
    """Passes over most beams without a division."""
    determinant, u, v = (terms[k] * cosine + terms[k + 1] * sine for k in (0, 2, 4))
    inside = u.least(v).least(determinant - u - v) >= -2 * SEAM * determinant
    return (inside & (terms[6] <= limit * determinant) | (terms[6] <= 0)).bits()


@in_lanes(4)
def _nearest(terms: Any, cosine: Lanes, sine: Lanes) -> float:
    determinant, u, v = (terms[k] * cosine + terms[k + 1] * sine for k in (0, 2, 4))
    meets, t = meets_triangle(determinant, u, v, terms[6], terms[7])
    return meets.where(t, math.inf).lowest()


@inlined
def _push(scratch: Array, top: int, node: int, lane: int, bottom: int) -> None:
    """Puts a node on the stack, under those from ``bottom`` on that are nearer."""
    near, k = scratch[np.uint64(_NEAR + lane)], np.uint64(top)
    while k > bottom and scratch[k - np.uint64(4)] < near:
        for n in range(np.uint64(4)):
            scratch[k + n] = scratch[k + n - np.uint64(4)]
        k -= np.uint64(4)
    scratch[k], scratch[k + np.uint64(1)] = near, node
    scratch[k + np.uint64(2)] = scratch[np.uint64(_START + lane)]
    scratch[k + np.uint64(3)] = scratch[np.uint64(_END + lane)]


@routine
def sweep_tree(
    part: Array,
    trees: Array,
    view: Frame,
    rays: Array,
    beams: tuple[int, int, int],
    step: float,
    scratch: Array,
    found: Array,
) -> None:
    """``beams`` are the first, the middle one and the end. Nearer nodes are walked first."""
    members, nodes, triangles = trees
    best, label = found[0], np.int64(part.body)
    leaves, root, per_leaf = np.int64(part.leaves), np.int64(part.root), np.int64(part.per_leaf)
    (a, b, c), sector = _sector(view, rays, beams[1], step)
    node, start, end, near, top = 1, beams[0], beams[2], 0.0, _STACK
    levels = (trailing_zeros(leaves) - 1) % _LEVELS + 1  # The first step is the short one.
    while True:
        while start < end and not best[np.uint64(start)] ** 2 > near:
            start += 1
        while start < end and not best[np.uint64(end - 1)] ** 2 > near:
            end -= 1
        if start >= end:
            pass
        elif node < leaves:
            first = node << levels & -_WIDTH
            at, bottom = 6 * (root + first), top
            live = _spans(nodes, (at + a, at + b, at + c), sector, 1.0 * start, 1.0 * end, scratch)
            if levels < _LEVELS:
                live, levels = live & (0b1100 if levels == 1 else 0b11110000), _LEVELS
            while live:
                lane, live = trailing_zeros(live), live & (live - 1)
                low, high = scratch[np.uint64(_START + lane)], scratch[np.uint64(_END + lane)]
                if int(low) < int(high):
                    _push(scratch, top, first + lane, lane, bottom)
                    top += 4
        elif part.kind == MESH:
            first = part.first + min((node - leaves) * per_leaf, leaves * per_leaf - 4)
            if _prepare(triangles, 9 * first, view, scratch):
                for i in range(np.uint64(start), np.uint64(end)):
                    if _may_meet(scratch, rays[0, i], rays[1, i], best[i]):
                        keep(_nearest(scratch, rays[0, i], rays[1, i]), label, best, found[1], i)
        else:
            member = members[np.uint64(part.first + node - leaves)]
            inside = frame_in(part_frame(member), view)
            sweep_primitive(member, inside, rays, start, end, label, found)
        if top == _STACK:
            return
        top -= 4
        near, node = scratch[np.uint64(top)], int(scratch[np.uint64(top + 1)])
        start, end = int(scratch[np.uint64(top + 2)]), int(scratch[np.uint64(top + 3)])
