"""The kernels that smooth edges and lay the result over an image.

Where two neighbouring pixels see different surfaces, a few more rays find where between them the
edge lies. The pixel that the edge cuts takes that share of its neighbour's colour.
"""

import math

import numpy as np

from mr_sim_core.pose import Vector
from mr_sim_core.rays.bundle import TILE
from mr_sim_core.rays.hits import hit_primitive
from mr_sim_core.rays.jit import BOOL, INT, inlined, kernel, reads, writes
from mr_sim_core.rays.tables import MESH, PART
from mr_sim_core.rays.vectors import Array, Frame, along, minus, outward, row_of, triple
from mr_sim_core.vision.raster import ray_at, walk_to
from mr_sim_core.vision.shade import normal_at
from mr_sim_core.vision.skin import spread
from mr_sim_core.vision.surfaces import LOOK


@inlined
def _reach(world: Array, patch: int, face: int, view: Frame, ray: Vector) -> float:
    """How far along the ray a patch's part is met."""
    if patch < 0:
        return math.inf
    part, d = world[0][np.uint64(patch >> 2)], outward(view, ray)
    if part.kind == MESH:
        return walk_to(world[1][np.uint64(patch >> 2)], world[2], face, view[3], d)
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
    *(writes("i4"), writes("i4"), writes("u4")),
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
    plain: Array,
    pixels: Array,
    listed: Array,
) -> int:
    """Lists the pixels that are not clear, with their colours, and counts them."""
    world, traced = (parts, looks, (vertices, triangles), views), (rays, patches, faces)
    across, count = (width + 7) >> 3, 0
    _find_plain(opened, patches, plain)
    for tile in range(len(opened)):
        if not opened[tile]:
            continue
        if not smooth or _inland(plain, tile, across):
            for slot in range(
                np.uint64(tile * TILE), np.uint64((tile + (plain[tile] != -1)) * TILE)
            ):
                pixels[np.uint64(count)], listed[np.uint64(count)] = order[slot], colours[slot]
                count += colours[slot] != 0
            continue
        # How far from a slot its neighbour in the next tile lies, or 0 if that tile is shut.
        west = 7 - TILE if tile % across and opened[tile - 1] else 0
        east = TILE - 7 if (tile + 1) % across and opened[tile + 1] else 0
        north = 56 - across * TILE if tile >= across and opened[tile - across] else 0
        south = across * TILE - 56 if tile + across < len(opened) and opened[tile + across] else 0
        for y in range(8):
            up, down = -8 if y else north, 8 if y < 7 else south
            for x in range(8):
                i = tile * TILE + y * 8 + x
                left, right = -1 if x else west, 1 if x < 7 else east
                own, pixel = patches[np.uint64(i)], order[np.uint64(i)]
                differs = patches[np.uint64(i + up)] ^ own | patches[np.uint64(i + down)] ^ own
                differs |= patches[np.uint64(i + left)] ^ own | patches[np.uint64(i + right)] ^ own
                colour = np.int64(colours[np.uint64(i)])
                if differs and pixel >= 0:
                    left, right = _if_ray(order, i, left), _if_ray(order, i, right)
                    sides = left, right, _if_ray(order, i, up), _if_ray(order, i, down)
                    colour = _smooth(world, traced, colours, np.uint64(i), sides)
                pixels[np.uint64(count)], listed[np.uint64(count)] = pixel, colour
                count += colour != 0
    return count


@inlined
def _find_plain(opened: Array, patches: Array, plain: Array) -> None:
    """Gives each tile the one patch that fills it, or -2. A shut tile is empty."""
    for tile in range(len(opened)):
        first, differs = patches[tile * TILE] if opened[tile] else np.int32(-1), np.int32(0)
        for slot in range(np.uint64(tile * TILE), np.uint64((tile + opened[tile]) * TILE)):
            differs |= patches[slot] ^ first
        plain[tile] = -2 if differs else first


@inlined
def _inland(plain: Array, tile: int, across: int) -> bool:
    """Whether one patch fills a tile and the four beside it, so that it has no edge."""
    own, last = plain[tile], len(plain) - 1
    beside = plain[max(tile - 1, 0)] == own and plain[min(tile + 1, last)] == own
    above = plain[tile - across if tile >= across else tile] == own
    below = plain[tile + across if tile + across <= last else tile] == own
    return own != -2 and beside and above and below


@inlined
def _if_ray(order: Array, slot: int, step: int) -> int:
    return step if order[np.uint64(slot + step)] >= 0 else 0


@kernel(reads("i4"), reads("u1", 2), INT, INT, INT, BOOL, writes("u1"))
def blend(
    pixels: Array, colours: Array, width: int, step: int, channels: int, bgr: bool, data: Array
) -> None:
    """Lays colours over 8-bit rows that are ``step`` bytes apart, of 1, 3 or 4 channels."""
    padding = step - width * channels
    for k in range(np.uint64(len(pixels))):
        at = pixels[k] * channels + (pixels[k] // width * padding if padding else 0)
        red, green, blue, clear = colours[k, 0], colours[k, 1], colours[k, 2], 255 - colours[k, 3]
        first, third = (blue, red) if bgr else (red, blue)
        if channels == 1:
            first = (77 * red + 150 * green + 29 * blue + 128) >> 8
        _lay(data, at, first, clear)
        if channels > 1:
            _lay(data, at + 1, green, clear)
            _lay(data, at + 2, third, clear)
        if channels > 3:
            _lay(data, at + 3, 255 - clear, clear)


@inlined
def _lay(data: Array, at: int, value: int, clear: int) -> None:
    i = np.uint64(at)
    under = np.int64(data[i]) * np.int64(clear) * 257 + 32896 >> 16 if clear else 0
    data[i] = min(np.int64(value) + under, 255)
