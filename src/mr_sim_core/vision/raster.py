"""Finds the pixels of a mesh triangle by triangle, which for a camera beats a tree per ray.

A triangle's place in the image only chooses which pixels to try. Whether one is hit is decided by
its own ray, so the result is exact for any lens.
"""

import math

import numpy as np

from mr_sim_core.geometry.pose import Vector
from mr_sim_core.kernels import inlined, routine
from mr_sim_core.kernels.intrinsics import prefetch, trailing_zeros
from mr_sim_core.rays.bundle import TILE
from mr_sim_core.rays.cones import after
from mr_sim_core.rays.vectors import Array, Frame, cross, dot, least, minus, most, point_in, row_of

_SMALL = 16.0  # Pixels. Up to this size, no lens bends an edge by more than a fiftieth of it.


@inlined
def slot_of(x: int, y: int, width: int) -> np.uint64:
    """Where a pixel lies in buffers that are stored tile by tile."""
    return np.uint64(((y >> 3) * ((width + 7) >> 3) + (x >> 3)) * TILE + (y & 7) * 8 + (x & 7))


@inlined
def ray_at(rays: Array, slot: np.uint64) -> Vector:
    return rays[0, slot], rays[1, slot], rays[2, slot]


@inlined
def project(lens: tuple[float, ...], point: Vector) -> tuple[float, float]:
    """``Lens.project`` for one point."""
    fx, fy, cx, cy, k1, k2, p1, p2, k3, k4, k5, k6, fisheye, widest = lens
    if fisheye:
        aside = math.sqrt(point[0] * point[0] + point[1] * point[1]) + 1e-300
        angle = math.atan2(aside, point[2])
        s = angle * angle
        gain = angle / aside * (1 + s * (k1 + s * (k2 + s * (p1 + s * p2))))
        x, y, seen = point[0] * gain, point[1] * gain, angle < widest
    else:
        a, b = point[0] / point[2], point[1] / point[2]
        s = a * a + b * b
        gain = (1 + s * (k1 + s * (k2 + s * k3))) / (1 + s * (k4 + s * (k5 + s * k6)))
        x = a * gain + 2 * p1 * a * b + p2 * (s + 2 * a * a)
        y = b * gain + 2 * p2 * a * b + p1 * (s + 2 * b * b)
        seen = (point[2] > 0) & (s < widest * widest)
    return (x * fx + cx, y * fy + cy) if seen else (math.nan, math.nan)


@inlined
def _sides(a: Vector, b: Vector, c: Vector) -> tuple[Vector, Vector, Vector, float]:
    """The inward normals of the planes through the eye and each edge, and a . (b x c).

    That is negative where the eye sees the triangle's front.
    """
    volume = dot(a, cross(b, c))
    if volume < 0:
        return cross(c, b), cross(a, c), cross(b, a), volume
    return cross(b, c), cross(c, a), cross(a, b), volume


@inlined
def _try(sides: Array, rays: Array, slot: np.uint64, label: int, face: int, found: Array) -> None:
    """A hit's weights are of the second and third corners. The sign of one tells the side."""
    best, labels, faces, weights = found
    ray, volume = ray_at(rays, slot), abs(sides[3])
    u, v, w = dot(sides[0], ray), dot(sides[1], ray), dot(sides[2], ray)
    total = u + v + w
    if (least(least(u, v), w) >= -1e-7 * total) & (total > 0) & (volume < best[slot] * total):
        scale = 1 / total
        best[slot], labels[slot], faces[slot] = volume * scale, label, face
        weights[slot, 0], weights[slot, 1] = math.copysign(v * scale, -sides[3]), w * scale


@inlined
def _edge(u0: float, v0: float, u1: float, v1: float, turn: float, margin: float) -> Array:
    """The a, b and c for which a x + b y + c >= 0 on the inner side of an edge, and near it."""
    a, b = (v0 - v1) * turn, (u1 - u0) * turn
    return np.float32(a), np.float32(b), np.float32(margin * (abs(a) + abs(b)) - a * u0 - b * v0)


@inlined
def _near_triangle(flat: tuple[float, ...], margin: float) -> np.uint64:
    """A bit for each pixel of an 8 by 8 block that is within a margin of a triangle in the image.

    Small triangles differ so much that looping over their pixels would mostly be wrong guesses
    of the branch predictor.
    """
    ua, va, ub, vb, uc, vc = flat
    turn = math.copysign(1.0, (ub - ua) * (vc - va) - (vb - va) * (uc - ua))
    p, q = _edge(ua, va, ub, vb, turn, margin), _edge(ub, vb, uc, vc, turn, margin)
    r = _edge(uc, vc, ua, va, turn, margin)
    low = high = np.uint32(0)
    for bit in range(32):
        x, y, value = (
            np.float32(np.int32(bit & 7)),
            np.float32(np.int32(bit >> 3)),
            np.uint32(1 << bit),
        )
        low = np.uint32(low | (value if _within(p, q, r, x, y) else np.uint32(0)))
        high = np.uint32(high | (value if _within(p, q, r, x, y + np.float32(4)) else np.uint32(0)))
    return np.uint64(low) | np.uint64(high) << np.uint64(32)


@inlined
def _within(p: Vector, q: Vector, r: Vector, x: float, y: float) -> bool:
    one, other = p[0] * x + p[2] + p[1] * y, q[0] * x + q[2] + q[1] * y
    return (one >= 0) & (other >= 0) & (r[0] * x + r[2] + r[1] * y >= 0)


@inlined
def _block(across: int, down: int) -> np.uint64:
    """The bits of the first columns and rows of an 8 by 8 block."""
    columns = np.uint64((1 << min(across, 8)) - 1) * np.uint64(0x0101010101010101)
    return columns >> np.uint64(64 - 8 * min(down, 8))


@inlined
def _ask_for(x: int, y: int, width: int, rays: Array, found: Array) -> None:
    """Starts to fetch two rows of pixels, while it is worked out which of them to try."""
    slot = np.int64(slot_of(x, y, width))
    for row in (0, 8):
        for axis in (0, 1, 2):
            prefetch(rays, axis * rays.shape[1] + slot + row)
        prefetch(found[0], slot + row)
        prefetch(found[3], 2 * (slot + row))


@routine
def _draw_large(corners: Array, bundle: Array, label: int, face: int, found: Array) -> None:
    """Walks the cones, for a triangle that is large or that leaves the lens's field."""
    rays, _, cones, tiles = bundle
    a, b, c = corners
    sides = _sides(a, b, c)
    p, q, r, volume = sides
    lengths = math.sqrt(dot(p, p)), math.sqrt(dot(q, q)), math.sqrt(dot(r, r))
    radius = math.sqrt(most(dot(minus(b, a), minus(b, a)), dot(minus(c, a), minus(c, a))))
    node = 1 if abs(volume) > 0 else 0
    while node:
        axis, (_, cosine, sine) = row_of(cones, node, 0), row_of(cones, node, 2)
        ahead = dot(a, axis)
        apart = math.sqrt(most(dot(a, a) - ahead * ahead, 0.0)) * cosine - ahead * sine > radius
        apart |= (dot(p, axis) < -sine * lengths[0]) | (dot(q, axis) < -sine * lengths[1])
        apart |= (dot(r, axis) < -sine * lengths[2]) | (ahead < -radius)
        if cosine > 1 or (cosine > 0 and apart):
            node = after(node)
        elif node < len(tiles):
            node *= 2
        else:
            first = tiles[node - len(tiles)] * TILE
            for slot in range(np.uint64(first), np.uint64(first + TILE)):
                _try(sides, rays, np.uint64(slot), label, face, found)
            node = after(node)


@routine
def draw_mesh(
    look: Array, mesh: Array, view: Frame, camera: Array, label: int, points: Array, found: Array
) -> None:
    """Shortens and labels the rays that meet a mesh. ``points`` is room for its vertices."""
    (vertices, faces, fronts_only), (lens, width, height, bundle) = mesh, camera
    for i in range(np.uint64(look.vertices)):
        point = point_in(view, row_of(vertices, look.first_vertex + np.int64(i), 0))
        points[i, 0], points[i, 1], points[i, 2] = point
        points[i, 3], points[i, 4] = project(lens, point)
    for face in range(look.first_face, look.first_face + look.faces):
        i, j, k = row_of(faces, face, 0)
        corners = row_of(points, i, 0), row_of(points, j, 0), row_of(points, k, 0)
        if fronts_only and dot(corners[0], cross(corners[1], corners[2])) >= 0:
            continue
        (_, ua, va), (_, ub, vb) = row_of(points, i, 2), row_of(points, j, 2)
        _, uc, vc = row_of(points, k, 2)
        left, right = least(least(ua, ub), uc), most(most(ua, ub), uc)
        top, bottom = least(least(va, vb), vc), most(most(va, vb), vc)
        size = most(right - left, bottom - top)
        if not (size < _SMALL and abs(ua + ub + uc + va + vb + vc) < 1e9):
            _draw_large(corners, bundle, label, face, found)
            continue
        margin = 0.02 / _SMALL * size * size + 0.01  # A bend grows as the length squared.
        x0, x1 = max(math.ceil(left - margin), 0), min(math.floor(right + margin) + 1, width)
        y0, y1 = max(math.ceil(top - margin), 0), min(math.floor(bottom + margin) + 1, height)
        _ask_for(x0, y0, width, bundle[0], found)
        for y in range(y0, y1, 8):
            for x in range(x0, x1, 8):
                flat = ua - x, va - y, ub - x, vb - y, uc - x, vc - y
                near = _near_triangle(flat, margin) & _block(x1 - x, y1 - y)
                sides = _sides(corners[0], corners[1], corners[2])
                while near:
                    bit, near = np.int64(trailing_zeros(near)), near & (near - np.uint64(1))
                    slot = slot_of(x + (bit & 7), y + (bit >> 3), width)
                    _try(sides, bundle[0], slot, label, face, found)
