"""The kernel that colours traced pixels: a matt surface under one distant light.

A colour is a 32-bit word of red, green, blue and opacity, with the opacity multiplied in.
"""

import math

import numpy as np

from mr_sim_core.geometry.jit import FLOAT, POSE, floats, inlined, kernel, reads, writes
from mr_sim_core.geometry.pose import Vector
from mr_sim_core.rays.bundle import TILE
from mr_sim_core.rays.tables import BOX, CAPSULE, CYLINDER, MESH, PART, SPHERE
from mr_sim_core.rays.vectors import (
    Array,
    along,
    body_frame,
    dot,
    inward,
    least,
    most,
    outward,
    part_frame,
    pose_frame,
    seen_from,
    triple,
)
from mr_sim_core.vision.raster import ray_at
from mr_sim_core.vision.skin import NORMAL, TINT, column, read_skin
from mr_sim_core.vision.surfaces import LOOK
from mr_sim_core.vision.trace import DRAWN


@inlined
def normal_at(kind: int, half: Vector, p: Vector) -> tuple[Vector, int]:
    """A primitive's normal, of any length or sign, and which of its smooth facets has the point."""
    if kind == BOX:
        x, y, z = abs(p[0]) - half[0], abs(p[1]) - half[1], abs(p[2]) - half[2]
        if x >= y and x >= z:
            return (1.0, 0.0, 0.0), 0
        return ((0.0, 1.0, 0.0), 1) if y >= z else ((0.0, 0.0, 1.0), 2)
    if kind == SPHERE:
        return p, 0
    if kind == CAPSULE:
        reach = half[2] - half[0]
        return (p[0], p[1], p[2] - most(least(p[2], reach), -reach)), 0
    if kind == CYLINDER and abs(p[2]) < half[2] - 1e-9:
        return (p[0], p[1], 0.0), 0
    return (0.0, 0.0, 1.0), 2


@inlined
def _byte(value: float) -> np.int32:
    return np.int32(value * 255 + 0.5)


@inlined
def _lit(
    colour: Array, tint: Vector, normal: Vector, side: float, to_light: Vector, light: Array
) -> int:
    direct = most(side * dot(normal, to_light) / math.sqrt(dot(normal, normal)), 0.0)
    red = least(colour[0] * tint[0] * (light[3] + light[6] * direct), 1.0) * colour[3]
    green = least(colour[1] * tint[1] * (light[4] + light[7] * direct), 1.0) * colour[3]
    blue = least(colour[2] * tint[2] * (light[5] + light[8] * direct), 1.0) * colour[3]
    return _byte(red) | _byte(green) << 8 | _byte(blue) << 16 | _byte(colour[3]) << 24


@kernel(
    *(reads(PART), reads(LOOK), reads("f4", 2), reads("i8", 2), reads("u4"), reads("f8", 2)),
    *(reads("u1"), POSE, floats(9), FLOAT, reads("f8", 2), reads("?"), reads("f8"), reads("i4")),
    *(reads("i4"), reads("f4", 2), writes("f4", 2), writes("i8", 2)),
    *(writes("i4"), writes("u4")),
)
def shade(
    parts: Array,
    looks: Array,
    corners: Array,
    levels: Array,
    texels: Array,
    poses: Array,
    roles: Array,
    origin: tuple[float, ...],
    light: tuple[float, ...],
    pitch: float,
    rays: Array,
    opened: Array,
    best: Array,
    labels: Array,
    faces: Array,
    weights: Array,
    notes: Array,
    aims: Array,
    patches: Array,
    colours: Array,
) -> None:
    """Fills ``colours``, and ``patches`` with 4 * part + facet, or -1 where there is no part.

    ``light`` is the direction to it in the world, then the ambient and the direct colour.
    ``pitch`` is the angle between pixels.
    """
    eye, skins = pose_frame(origin), (corners, levels, texels)
    label, view, to_light = -1, eye, eye[0]
    for tile in range(len(opened)):
        start, end = tile * TILE, (tile + opened[tile]) * TILE
        while start < end:
            stop = start + 1
            while stop < end and labels[np.uint64(stop)] == labels[np.uint64(start)]:
                stop += 1
            run, own, start = range(np.uint64(start), np.uint64(stop)), labels[start], stop
            if own < 0 or roles[parts[own].body] != DRAWN:
                for slot in run:
                    patches[slot], colours[slot] = max(4 * own, -1), 0
                continue
            part, look = parts[own], looks[own]
            if own != label:
                label, view = own, seen_from(part, poses, eye)
                in_body = inward(body_frame(poses, part.body), (light[0], light[1], light[2]))
                to_light = inward(part_frame(part), in_body)
            kind, half = part.kind, triple(part.half)
            colour = look.colour[0], look.colour[1], look.colour[2], look.colour[3]
            if kind != MESH:
                for slot in run:
                    ray = outward(view, ray_at(rays, slot))
                    normal, facet = normal_at(kind, half, along(view[3], ray, best[slot]))
                    side, patches[slot] = -1.0 if dot(normal, ray) > 0 else 1.0, 4 * own + facet
                    colours[slot] = _lit(colour, (1.0, 1.0, 1.0), normal, side, to_light, light)
                continue
            read_skin(look, skins, view, (rays, best, faces, weights), run, pitch, (notes, aims))
            for k in range(np.uint64(len(run))):
                normal, tint = column(notes, NORMAL, k), column(notes, TINT, k)
                at = np.uint64(run.start) + k
                patches[at], colours[at] = (
                    4 * own,
                    _lit(colour, tint, normal, 1.0, to_light, light),
                )
