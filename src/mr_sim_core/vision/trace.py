"""The kernels that find which solid each pixel sees, and how far away.

Only the tiles that a drawn solid may reach are opened, so cost follows what is in view.
"""

import math

import numpy as np

from mr_sim_core.kernels import BOOL, INT, POSE, floats, inlined, kernel, reads, writes
from mr_sim_core.rays.bundle import TILE
from mr_sim_core.rays.cones import BUNDLE, after, next_leaf, placed
from mr_sim_core.rays.sweep import sweep_primitive
from mr_sim_core.rays.tables import MESH, PART
from mr_sim_core.rays.vectors import Array, dot, minus, pose_frame, seen_from, triple
from mr_sim_core.vision.raster import draw_mesh
from mr_sim_core.vision.surfaces import LOOK

ABSENT, DRAWN, HIDING = range(3)  # What a body does in a picture.


@inlined
def _open(tile: int, bundle: Array, depths: Array, found: Array) -> None:
    """Starts each ray of a tile at the real surface that limits it, if one is known."""
    (rays, order, _, _), (best, labels, _, _) = bundle, found
    run = range(np.uint64(tile * TILE), np.uint64((tile + 1) * TILE))
    for slot in run:
        best[slot], labels[slot] = math.inf if order[slot] >= 0 else 0.0, -1
    if len(depths):
        for slot in run:
            if order[slot] >= 0 and depths[order[slot]] > 0 and rays[2, slot] > 0:
                best[slot] = depths[order[slot]] / rays[2, slot]


@kernel(
    *(reads(PART), reads(LOOK), reads("f8", 2), reads("i4", 2), reads("f8", 2), reads("u1")),
    *(POSE, floats(14), INT, INT, *BUNDLE, reads("f4"), BOOL, writes("f8", 2), writes("f8", 2)),
    *(writes("?"), writes("f8"), writes("i4"), writes("i4"), writes("f4", 2)),
)
def trace(
    parts: Array,
    looks: Array,
    vertices: Array,
    triangles: Array,
    poses: Array,
    roles: Array,
    origin: tuple[float, ...],
    lens: tuple[float, ...],
    width: int,
    height: int,
    rays: Array,
    order: Array,
    cones: Array,
    tiles: Array,
    depths: Array,
    whole: bool,
    points: Array,
    views: Array,
    opened: Array,
    best: Array,
    labels: Array,
    faces: Array,
    weights: Array,
) -> int:
    """Labels pixels with their part, and gives the number of tiles opened.

    ``views`` gets the camera's frame in each part's. ``whole`` traces the shut tiles too.
    """
    eye, bundle = pose_frame(origin), (rays, order, cones, tiles)
    found = best, labels, faces, weights
    opened[:], count = False, 0
    for tile in range(len(opened) * whole):
        _open(tile, bundle, depths, found)
    for role in (DRAWN, HIDING):
        for index in range(len(parts) if role == DRAWN or count or whole else 0):
            part = parts[index]
            if roles[part.body] != role or (role == DRAWN and looks[index].colour[3] == 0):
                continue
            view, reached = seen_from(part, poses, eye), False
            for row in range(4):
                views[index, 3 * row], views[index, 3 * row + 1], views[index, 3 * row + 2] = view[
                    row
                ]
            leaf = next_leaf(cones, 1, part, view) if placed(view) else 0
            while leaf:
                tile = tiles[leaf - len(tiles)]
                if role == DRAWN and not opened[tile]:
                    opened[tile], count = True, count + 1
                    if not whole:
                        _open(tile, bundle, depths, found)
                reached |= opened[tile] | whole
                if (opened[tile] | whole) and part.kind != MESH:
                    first = tile * TILE
                    sweep_primitive(part, view, rays, first, first + TILE, index, (best, labels))
                leaf = next_leaf(cones, after(leaf), part, view)
            if reached and part.kind == MESH:
                camera = lens, width, height, bundle
                offset = minus(view[3], triple(part.centre))
                outside = dot(offset, offset) > part.radius * part.radius
                mesh = vertices, triangles, outside and looks[index].closed != 0
                draw_mesh(looks[index], mesh, view, camera, index, points, found)
    return count


@kernel(
    *(reads(PART), reads("u1"), reads("f8", 2), reads("i4"), reads("?"), reads("f8"), reads("i4")),
    *(writes("i4"), writes("f8"), writes("i4")),
)
def list_hits(
    parts: Array,
    roles: Array,
    rays: Array,
    order: Array,
    opened: Array,
    best: Array,
    labels: Array,
    pixels: Array,
    depths: Array,
    bodies: Array,
) -> int:
    """Lists the pixels that see a drawn body, with its z and its index, and counts them."""
    count = 0
    for tile in range(len(opened)):
        for slot in range(tile * TILE, (tile + opened[tile]) * TILE):
            if labels[slot] >= 0 and roles[parts[labels[slot]].body] == DRAWN:
                pixels[count], bodies[count] = order[slot], parts[labels[slot]].body
                depths[count] = best[slot] * rays[2, slot]
                count += 1
    return count
