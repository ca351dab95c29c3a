"""The kernel that smooths edges.

Where two neighbouring pixels see different surfaces, a few more rays find where between them the
edge lies. The pixel that the edge cuts takes that share of its neighbour's colour.
"""

import math

import numpy as np

from mr_sim_core.geometry.pose import Vector
from mr_sim_core.kernels import BOOL, INT, inlined, kernel, reads, writes
from mr_sim_core.kernels.intrinsics import trailing_zeros
from mr_sim_core.rays.bundle import TILE
from mr_sim_core.rays.hits import hit_primitive
from mr_sim_core.rays.tables import MESH, PART
from mr_sim_core.rays.vectors import (
    Array,
    Frame,
    along,
    cross,
    dot,
    least,
    minus,
    outward,
    row_of,
    triple,
)
from mr_sim_core.vision.raster import ray_at
from mr_sim_core.vision.shade import normal_at
from mr_sim_core.vision.skin import spread
from mr_sim_core.vision.surfaces import LOOK


@inlined
def _walk_to(look: Array, mesh: Array, face: int, o: Vector, d: Vector) -> float:
    """How far a ray goes to a mesh, found by stepping from a face that a ray beside it met.

    It is infinity once the steps pass the mesh's outline.
    """
    (vertices, faces), facing, spare = mesh, 0.0, -1
    for _ in range(24):
        i, j, k = row_of(faces, face, 0)
        a = minus(row_of(vertices, look.first_vertex + i, 0), o)
        b = minus(row_of(vertices, look.first_vertex + j, 0), o)
        c = minus(row_of(vertices, look.first_vertex + k, 0), o)
        volume, across = dot(a, cross(b, c)), -1
        if volume * facing >= 0:
            facing = math.copysign(1.0, volume)
            u, v, w = dot(cross(b, c), d), dot(cross(c, a), d), dot(cross(a, b), d)
            distance, u, v, w = abs(volume / (u + v + w)), u * facing, v * facing, w * facing
            if least(least(u, v), w) >= 0:
                return distance
            beside = row_of(faces, face, 3)
            across = beside[0] if u < 0 else beside[1] if v < 0 else beside[2]
            other = beside[2] if w < 0 else beside[1] if v < 0 else across
            spare = other if other != across else spare  # A second way, if this one leads off.
        if across < 0:
            across, spare = spare, -1
        if across < 0:
            break
        face = look.first_face + across
    return math.inf


@inlined
def _reach(world: Array, patch: int, face: int, view: Frame, ray: Vector) -> float:
    """How far along the ray a patch's part is met."""
    if patch < 0:
        return math.inf
    part, d = world[0][np.uint64(patch >> 2)], outward(view, ray)
    if part.kind == MESH:
        return _walk_to(world[1][np.uint64(patch >> 2)], world[2], face, view[3], d)
    return hit_primitive(part.kind, triple(part.half), view[3], d)


@inlined
def _view(views: Array, patch: int) -> Frame:
    i = max(patch >> 2, 0)
    return row_of(views, i, 0), row_of(views, i, 3), row_of(views, i, 6), row_of(views, i, 9)


@inlined
def _share(world: Array, traced: Array, slot: np.uint64, beside: np.uint64) -> int:
    """How many 16ths of a pixel belong to the patch that its neighbour sees."""
    rays, patches, faces = traced
    own, other, ray = np.int64(patches[slot]), np.int64(patches[beside]), ray_at(rays, slot)
    near, far = _view(world[3], own), _view(world[3], other)
    step, at, stride = minus(ray_at(rays, beside), ray), 8, 8
    while stride:  # Tries the pixel's border, then halves the distance to the edge.
        between = along(ray, step, at / 16)
        mine = _reach(world, own, np.int64(faces[slot]), near, between)
        if own >> 2 == other >> 2:
            part, point = world[0][own >> 2], along(near[3], outward(near, between), mine)
            kept = normal_at(part.kind, triple(part.half), point)[1] == own & 3
        else:
            theirs = _reach(world, other, np.int64(faces[beside]), far, between)
            kept = mine < theirs or (own < 0 and theirs == math.inf)
        if kept and stride == 8:
            return 0
        if at == 0:  # If the part is here too, a real surface hides it, with an edge of its own.
            return 7 if kept or own >= 0 else 0
        stride >>= 1
        at += stride if kept else -stride
        if stride == 1 and at == 1:
            at = 0
        elif stride == 1:
            break
    return 8 - at


@inlined
def _smooth(world: Array, traced: Array, colours: Array, slot: np.uint64, sides: Array) -> int:
    """A pixel's colour, mixed along whichever of its row and its column the edge cuts deeper."""
    deepest, mixed, shares, total = 0, 0, 0, 0
    for side in range(4):
        beside = np.uint64(np.int64(slot) + sides[side])
        if traced[1][beside] != traced[1][slot] and colours[beside] != colours[slot]:
            share = _share(world, traced, slot, beside)
            shares, total = shares + share, total + share * spread(np.int64(colours[beside]))
        if side & 1:
            if shares > deepest:
                deepest, mixed = shares, total
            shares, total = 0, 0
    mixed = (mixed + (16 - deepest) * spread(np.int64(colours[slot])) + 0x0008000800080008) >> 4
    return (mixed & 0x00FF00FF) | (mixed >> 24 & 0xFF00FF00)


@kernel(
    *(reads(PART), reads(LOOK), reads("f8", 2), reads("i4", 2), reads("f8", 2), BOOL, INT),
    *(reads("f8", 2), reads("i4"), reads("?"), reads("i4"), reads("i4"), reads("u4")),
    *(writes("i4"), writes("u4")),
)
def list_colours(
    parts: Array,
    looks: Array,
    vertices: Array,
    triangles: Array,
    views: Array,
    smooth: bool,
    width: int,
    rays: Array,
    order: Array,
    opened: Array,
    faces: Array,
    patches: Array,
    colours: Array,
    pixels: Array,
    listed: Array,
) -> int:
    """Lists the pixels that are not clear, with their colours, and counts them."""
    world, traced = (parts, looks, (vertices, triangles), views), (rays, patches, faces)
    across, count = (width + 7) >> 3, 0
    for tile in range(len(opened)):
        if not opened[tile]:
            continue
        # How far from a slot its neighbour in the next tile lies, or 0 if that tile is shut.
        west = 7 - TILE if tile % across and opened[tile - 1] else 0
        east = TILE - 7 if (tile + 1) % across and opened[tile + 1] else 0
        north = 56 - across * TILE if tile >= across and opened[tile - across] else 0
        south = across * TILE - 56 if tile + across < len(opened) and opened[tile + across] else 0
        first = tile * TILE
        edges = _edges_of(patches, first, (west, east, north, south)) if smooth else np.uint64(0)
        plain = _differing(colours, first, -1) & ~edges
        while plain:
            slot, plain = np.uint64(first) + trailing_zeros(plain), plain & (plain - np.uint64(1))
            pixels[np.uint64(count)], listed[np.uint64(count)] = order[slot], colours[slot]
            count += 1
        while edges:
            bit, edges = np.int64(trailing_zeros(edges)), edges & (edges - np.uint64(1))
            i, x, y = first + bit, bit & 7, bit >> 3
            row = _if_ray(order, i, -1 if x else west), _if_ray(order, i, 1 if x < 7 else east)
            column = _if_ray(order, i, -8 if y else north), _if_ray(order, i, 8 if y < 7 else south)
            colour = _smooth(world, traced, colours, np.uint64(i), row + column)
            pixels[np.uint64(count)], listed[np.uint64(count)] = order[np.uint64(i)], colour
            count += (colour != 0) & (order[np.uint64(i)] >= 0)
    return count


@inlined
def _differing(values: Array, first: int, step: int) -> np.uint64:
    """A bit for each slot of a tile that differs from the one ``step`` on, or if -1 from zero."""
    bits = np.uint64(0)
    for bit in range(np.uint64(TILE - max(step, 0))):
        slot = np.uint64(first) + bit
        other = values[slot + np.uint64(step)] if step > 0 else 0
        bits |= np.uint64(values[slot] != other) << bit
    return bits


@inlined
def _edges_of(patches: Array, first: int, steps: tuple[int, int, int, int]) -> np.uint64:
    """A bit for each pixel of a tile that sees another patch than a neighbour does."""
    right = _differing(patches, first, 1) & np.uint64(0x7F7F7F7F7F7F7F7F)
    down = _differing(patches, first, 8)
    bits, (west, east, north, south) = (
        right | right << np.uint64(1) | down | down << np.uint64(8),
        steps,
    )
    for k in range(8):
        bits |= _across(patches, first, 8 * k, west) | _across(patches, first, 8 * k + 7, east)
        bits |= _across(patches, first, k, north) | _across(patches, first, 56 + k, south)
    return bits


@inlined
def _across(patches: Array, first: int, bit: int, step: int) -> np.uint64:
    differs = patches[np.uint64(first + bit)] != patches[np.uint64(first + bit + step)]
    return np.uint64(differs) << np.uint64(bit)


@inlined
def _if_ray(order: Array, slot: int, step: int) -> int:
    return step if order[np.uint64(slot + step)] >= 0 else 0
