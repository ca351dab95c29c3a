"""The inner loop of every sensor: a run of rays from one origin, against one part."""

import math
from typing import Any

import numpy as np

from mr_sim_core.geometry.pose import Vector
from mr_sim_core.kernels import inlined, reads, routine
from mr_sim_core.rays.hits import (
    hit_box,
    hit_capsule,
    hit_cylinder,
    hit_plane,
    hit_sphere,
    hit_tree,
)
from mr_sim_core.rays.tables import BOX, CAPSULE, CYLINDER, MESH, PART, SPHERE
from mr_sim_core.rays.vectors import (
    Array,
    Frame,
    outward,
    triple,
)

# The first arguments of a kernel that casts: the four tables, the poses and what is visible.
WORLD = (
    *(reads(PART), reads(PART), reads("f8", 2), reads("f8", 2)),
    *(reads("f8", 2), reads("?")),
)
BANDS = (2.0, 4.0, 8.0, 16.0, math.inf)  # metres. Near parts go first, since they hide far ones.


@inlined
def _ray(view: Frame, rays: Array, i: Any) -> Vector:
    return outward(view, (rays[0, i], rays[1, i], rays[2, i]))


@inlined
def keep(t: float, label: int, best: Array, labels: Array, i: Any) -> None:
    if t < best[i]:
        best[i], labels[i] = t, label


@routine
def sweep_primitive(
    part: Array, view: Frame, rays: Array, start: int, end: int, label: int, found: Array
) -> None:
    """Shortens the rays from ``start`` to ``end`` that meet a primitive, and labels them.

    ``view`` is the sensor's frame in the part's, ``rays`` holds (3, R) directions in the sensor's
    frame, and ``found`` is the distances and the labels so far.
    """
    best, labels = found
    half, o = triple(part.half), view[3]
    run = range(np.uint64(start), np.uint64(end))  # Unsigned indices need no test for wrapping.
    if part.kind == BOX:
        for i in run:
            keep(hit_box(half, o, _ray(view, rays, i)), label, best, labels, i)
    elif part.kind == SPHERE:
        for i in run:
            keep(hit_sphere(half[0], o, _ray(view, rays, i)), label, best, labels, i)
    elif part.kind == CYLINDER:
        for i in run:
            keep(hit_cylinder(half[0], half[2], o, _ray(view, rays, i)), label, best, labels, i)
    elif part.kind == CAPSULE:
        for i in run:
            keep(hit_capsule(half, o, _ray(view, rays, i)), label, best, labels, i)
    else:
        for i in run:
            keep(hit_plane(o, _ray(view, rays, i)), label, best, labels, i)


@inlined
def sweep(
    part: Array,
    trees: Array,
    view: Frame,
    rays: Array,
    start: int,
    end: int,
    near: float,
    found: Array,
) -> None:
    """``sweep_primitive`` for any part, labelled by body. None of it is nearer than ``near``."""
    best, labels = found
    if part.kind < MESH:
        sweep_primitive(part, view, rays, start, end, np.int64(part.body), found)
        return
    for i in range(start, end):
        if best[i] > near:
            t = hit_tree(part, trees, view[3], _ray(view, rays, i), best[i])
            keep(t, part.body, best, labels, i)


@inlined
def begin(limits: Array, best: Array, labels: Array) -> None:
    for i in range(len(best)):
        best[i], labels[i] = limits[i], -1


@inlined
def finish(best: Array, labels: Array) -> None:
    for i in range(len(best)):
        best[i] = best[i] if labels[i] >= 0 else math.inf
