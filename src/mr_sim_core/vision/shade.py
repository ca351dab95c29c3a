"""The kernel that colours traced pixels: a surface under one distant light.

A colour is a 32-bit word of red, green, blue and opacity, with the opacity multiplied in.
"""

import math

import numpy as np

from mr_sim_core.geometry.pose import Vector
from mr_sim_core.kernels import FLOAT, POSE, floats, inlined, kernel, reads, writes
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
def _shine(gloss: float, normal: Vector, ray: Vector, ways: Array) -> tuple[float, float]:
    """The shares of the direct and of the ambient light that a surface mirrors into a ray.

    Ambient light comes mostly from above, and more of it is mirrored at a grazing angle.
    """
    facing = -dot(normal, ray)
    mirrored, grazing = along(ray, normal, 2 * facing), (1 - least(abs(facing), 1.0)) ** 4
    miss = 1 - dot(mirrored, ways[0])
    highlight = 1 / (1 + miss * (4 + 60 * gloss * gloss)) ** 3
    sky = 1 + most(least(6 * dot(mirrored, ways[1]), 0.8), -0.8)
    return gloss * highlight, gloss * sky * (0.07 + 0.5 * grazing)


@inlined
def _lit(
    look: Array, tint: Vector, normal: Vector, ray: Vector, ways: Array, light: Array, left: Array
) -> int:
    """``ways`` go to the light and up. ``left`` is what shadows leave of the two lights."""
    scale, glint, sheen = 1 / math.sqrt(dot(normal, normal) + 1e-300), 0.0, 0.0
    sun, sky = left[0] * most(dot(normal, ways[0]) * scale, 0.0), left[1]
    if look[4]:
        glint, sheen = _shine(look[4], along(normal, normal, scale - 1), ray, ways)
    glint, sheen, word = glint * left[0], sheen * left[1], _byte(look[3]) << 24
    red = _channel(look[0] * tint[0], light[3], light[6], (sky, sun, sheen, glint), look[3])
    green = _channel(look[1] * tint[1], light[4], light[7], (sky, sun, sheen, glint), look[3])
    blue = _channel(look[2] * tint[2], light[5], light[8], (sky, sun, sheen, glint), look[3])
    return word | red | green << 8 | blue << 16


@inlined
def _channel(own: float, ambient: float, direct: float, shares: Array, opacity: float) -> np.int32:
    sky, sun, sheen, glint = shares
    return _byte(least(ambient * (own * sky + sheen) + direct * (own * sun + glint), 1.0) * opacity)


@inlined
def _left(shadows: Array, order: Array, slot: np.uint64) -> tuple[float, float]:
    if not len(shadows):
        return 1.0, 1.0
    pixel = np.uint64(max(order[slot], 0))
    return 1 - shadows[pixel, 0] * (1 / 255), 1 - shadows[pixel, 1] * (1 / 255)


@inlined
def _shade_primitive(
    part: Array,
    label: int,
    look: Array,
    view: Array,
    traced: Array,
    run: range,
    lit: Array,
    plain: bool,
) -> None:
    (rays, best, order, shadows), (ways, light, patches, colours) = traced, lit
    kind, half = part.kind, triple(part.half)
    for slot in run:
        ray = outward(view, ray_at(rays, slot))
        normal, facet = normal_at(kind, half, along(view[3], ray, best[slot]))
        normal = along(normal, normal, -2.0 if dot(normal, ray) > 0 else 0.0)
        left = (1.0, 1.0) if plain else _left(shadows, order, slot)
        patches[slot] = 4 * label + facet
        colours[slot] = _lit(look, (1.0, 1.0, 1.0), normal, ray, ways, light, left)


@kernel(
    *(reads(PART), reads(LOOK), reads("f4", 2), reads("i8", 2), reads("u4"), reads("f8", 2)),
    *(reads("u1"), POSE, floats(9), FLOAT, reads("f8", 2), reads("?"), reads("f8"), reads("i4")),
    *(reads("i4"), reads("f4", 2), reads("i4"), reads("u1", 2), writes("f4", 2), writes("i8", 2)),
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
    order: Array,
    shadows: Array,
    notes: Array,
    aims: Array,
    patches: Array,
    colours: Array,
) -> None:
    """Fills ``colours``, and ``patches`` with 4 * part + facet, or -1 where there is no part.

    ``light`` is the direction to it in the world, then the ambient and the direct colour.
    ``pitch`` is the angle between pixels. ``shadows`` is empty, or has for each pixel the 255ths
    of the direct and of the ambient light that it loses.
    """
    eye, skins = pose_frame(origin), (corners, levels, texels)
    label, view, ways = -1, eye, (eye[0], eye[0])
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
                body, frame = body_frame(poses, part.body), part_frame(part)
                to_light, up = inward(body, triple(light)), inward(body, (0.0, 0.0, 1.0))
                ways = inward(frame, to_light), inward(frame, up)
            colour = look.colour[0], look.colour[1], look.colour[2], look.colour[3], look.gloss
            if part.kind != MESH:
                traced, lit = (rays, best, order, shadows), (ways, light, patches, colours)
                if look.gloss or len(shadows):
                    _shade_primitive(part, own, colour, view, traced, run, lit, False)
                else:  # Compiled apart, this takes several pixels at a time.
                    matt = colour[0], colour[1], colour[2], colour[3], 0.0
                    _shade_primitive(part, own, matt, view, traced, run, lit, True)
                continue
            read_skin(look, skins, view, (rays, best, faces, weights), run, pitch, (notes, aims))
            for k in range(np.uint64(len(run))):
                at = np.uint64(run.start) + k
                normal, tint = column(notes, NORMAL, k), column(notes, TINT, k)
                ray, left = outward(view, ray_at(rays, at)), _left(shadows, order, at)
                patches[at] = 4 * own
                colours[at] = _lit(colour, tint, normal, ray, ways, light, left)
