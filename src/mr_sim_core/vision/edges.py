"""The kernels that smooth edges and lay the result over an image.

Where two neighbouring pixels see different surfaces, a few more rays find where between them the
edge lies. The pixel that the edge cuts takes that share of its neighbour's colour.
"""

import math

import numpy as np

from mr_sim_core.pose import Vector
from mr_sim_core.rays.bundle import TILE
from mr_sim_core.rays.hits import hit_primitive, hit_tree
from mr_sim_core.rays.jit import BOOL, INT, POSE, inlined, kernel, reads, routine, writes
from mr_sim_core.rays.tables import MESH, PART
from mr_sim_core.rays.vectors import (
    Array,
    Frame,
    along,
    minus,
    outward,
    pose_frame,
    seen_from,
    triple,
)
from mr_sim_core.vision.raster import ray_at, slot_of
from mr_sim_core.vision.shade import normal_at


@inlined
def _reach(world: Array, patch: int, view: Frame, ray: Vector) -> float:
    """How far along the ray a patch's part is met."""
    if patch < 0:
        return math.inf
    part, trees, d = world[0][patch >> 2], world[1], outward(view, ray)
    if part.kind == MESH:
        return hit_tree(part, trees, view[3], d, math.inf)
    return hit_primitive(part.kind, triple(part.half), view[3], d)


@routine
def _share(world: Array, own: int, other: int, ray: Vector, beside: Vector) -> int:
    """How many 32nds of a pixel belong to the patch that its neighbour sees."""
    parts, _, poses, eye = world
    near = seen_from(parts[own >> 2], poses, eye) if own >= 0 else eye
    far = (
        seen_from(parts[other >> 2], poses, eye) if other >= 0 and other >> 2 != own >> 2 else near
    )
    step, at, stride = minus(beside, ray), 16, 16
    while stride > 1:  # Tries the pixel's border, then halves the distance to the edge.
        between = along(ray, step, at / 32)
        mine = _reach(world, own, near, between)
        if own >> 2 == other >> 2:
            part, point = parts[own >> 2], along(near[3], outward(near, between), mine)
            kept = normal_at(part.kind, triple(part.half), point)[1] == own & 3
        else:
            kept = mine <= _reach(world, other, far, between)
        if kept and stride == 16:
            return 0
        stride //= 2
        at += stride if kept else -stride
    if at == 1 and own < 0 and _reach(world, other, far, ray) < math.inf:
        return 0  # A real surface hides the part here, and its edge is known only to a pixel.
    return 16 - at


@inlined
def _spread(colour: int) -> int:
    """A colour with 16 bits for each channel, so that one multiplication weighs all four."""
    return (colour & 0x00FF00FF) | (colour & 0xFF00FF00) << 24


@routine
def _smooth(world: Array, image: Array, x: int, y: int) -> int:
    """A pixel's colour, mixed along whichever of its row and its column the edge cuts deeper."""
    width, height, rays, order, opened, patches, colours = image
    slot = slot_of(x, y, width)
    own, deepest, mixed = np.int64(patches[slot]), 0, 0
    for dx, dy in ((1, 0), (0, 1)):
        shares, total = 0, 0
        for sign in (-1, 1):
            u, v = x + sign * dx, y + sign * dy
            beside = slot_of(u, v, width)
            if 0 <= u < width and 0 <= v < height and opened[beside >> np.uint64(6)]:
                other = np.int64(patches[beside])
                if other != own and colours[beside] != colours[slot] and order[beside] >= 0:
                    share = _share(world, own, other, ray_at(rays, slot), ray_at(rays, beside))
                    shares, total = (
                        shares + share,
                        total + share * _spread(np.int64(colours[beside])),
                    )
        if shares > deepest:
            deepest, mixed = shares, total
    mixed = (mixed + (32 - deepest) * _spread(np.int64(colours[slot])) + 0x0010001000100010) >> 5
    return (mixed & 0x00FF00FF) | (mixed >> 24 & 0xFF00FF00)


@kernel(
    *(reads(PART), reads(PART), reads("f8", 2), reads("f8", 2), reads("f8", 2), POSE, BOOL, INT),
    *(INT, reads("f8", 2), reads("i4"), reads("?"), reads("i4"), reads("u4")),
    *(writes("i4"), writes("u4")),
)
def list_colours(
    parts: Array,
    members: Array,
    nodes: Array,
    triangles: Array,
    poses: Array,
    origin: tuple[float, ...],
    smooth: bool,
    width: int,
    height: int,
    rays: Array,
    order: Array,
    opened: Array,
    patches: Array,
    colours: Array,
    pixels: Array,
    listed: Array,
) -> int:
    """Lists the pixels that are not clear, with their colours, and counts them."""
    world = parts, (members, nodes, triangles), poses, pose_frame(origin)
    image, across, count = (
        (width, height, rays, order, opened, patches, colours),
        (width + 7) >> 3,
        0,
    )
    for tile in range(len(opened)):
        if not opened[tile]:
            continue
        left, top = tile % across * 8, tile // across * 8
        # How far from a slot its neighbour in the next tile lies, or 0 if that tile is shut.
        west = 7 - TILE if left and opened[tile - 1] else 0
        east = TILE - 7 if left + 8 < width and opened[tile + 1] else 0
        north = 56 - across * TILE if top and opened[tile - across] else 0
        south = across * TILE - 56 if top + 8 < height and opened[tile + across] else 0
        for y in range(8):
            up, down = -8 if y else north, 8 if y < 7 else south
            for x in range(8):
                i = tile * TILE + y * 8 + x
                own, pixel = patches[np.uint64(i)], order[np.uint64(i)]
                differs = patches[np.uint64(i + up)] ^ own | patches[np.uint64(i + down)] ^ own
                differs |= patches[np.uint64(i + (-1 if x else west))] ^ own
                differs |= patches[np.uint64(i + (1 if x < 7 else east))] ^ own
                colour = np.int64(colours[np.uint64(i)])
                if differs and smooth and pixel >= 0:
                    colour = _smooth(world, image, left + x, top + y)
                pixels[np.uint64(count)], listed[np.uint64(count)] = pixel, colour
                count += colour != 0
    return count


@kernel(reads("i4"), reads("u1", 2), INT, INT, INT, BOOL, writes("u1"))
def blend(
    pixels: Array, colours: Array, width: int, step: int, channels: int, bgr: bool, data: Array
) -> None:
    """Lays colours over 8-bit rows that are ``step`` bytes apart, of 1, 3 or 4 channels."""
    padding = step - width * channels
    for k in range(len(pixels)):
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
    data[i] = min(np.int64(value) + (np.int64(data[i]) * np.int64(clear) * 257 + 32896 >> 16), 255)
