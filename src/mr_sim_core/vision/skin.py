"""The normal and the colour of a mesh at traced pixels: smooth shading and textures."""

import math

import numpy as np

from mr_sim_core.pose import Vector
from mr_sim_core.rays.jit import inlined
from mr_sim_core.rays.vectors import Array, along, cross, dot, minus, most, outward, row_of
from mr_sim_core.vision.raster import ray_at


@inlined
def _mix(corners: Array, face: int, column: int, weights: Vector) -> Vector:
    a, b = row_of(corners, face, column), row_of(corners, face, column + 8)
    c = row_of(corners, face, column + 16)
    x, y = dot((a[0], b[0], c[0]), weights), dot((a[1], b[1], c[1]), weights)
    return x, y, dot((a[2], b[2], c[2]), weights)


@inlined
def _texel(texels: Array, index: int) -> Vector:
    red, green, blue = row_of(texels, index, 0)
    return np.float64(red), np.float64(green), np.float64(blue)


@inlined
def _sample(levels: Array, texels: Array, level: int, u: float, v: float) -> Vector:
    """Interpolates between four texels of a texture that repeats, from 0 to 255."""
    start, width, height = row_of(levels, level, 0)
    x = most(u - np.floor(u), 0.0) * width + 0.5
    y = most(np.ceil(v) - v, 0.0) * height + 0.5
    right, below = int(x), int(y)
    across, down = x - right, y - below
    left, above = right - 1 if right else width - 1, below - 1 if below else height - 1
    right, below = right if right < width else 0, below if below < height else 0
    a, b = (
        _texel(texels, start + above * width + left),
        _texel(texels, start + above * width + right),
    )
    c, d = (
        _texel(texels, start + below * width + left),
        _texel(texels, start + below * width + right),
    )
    top, bottom = along(a, minus(b, a), across), along(c, minus(d, c), across)
    return along(top, minus(bottom, top), down)


@inlined
def _on_face(look: Array, skins: Array, face: int, point: Vector, ray: Vector) -> Array:
    """Two weights of a face's corners at a point, and the cosine of incidence times its size."""
    vertices, faces = skins[0], skins[1]
    i, j, k = row_of(faces, face, 0)
    a = row_of(vertices, look.first_vertex + i, 0)
    first = minus(row_of(vertices, look.first_vertex + j, 0), a)
    second = minus(row_of(vertices, look.first_vertex + k, 0), a)
    flat, offset = cross(first, second), minus(point, a)
    scale, facing = 1 / dot(flat, flat), dot(flat, ray)
    v, w = dot(cross(offset, second), flat) * scale, dot(cross(first, offset), flat) * scale
    return v, w, facing * abs(facing) * scale


@inlined
def read_skin(
    look: Array, skins: Array, view: Array, traced: Array, run: range, pitch: float, notes: Array
) -> None:
    """Gives each pixel of a run a row of ``notes``: its normal, turned to the eye, and its colour.

    Short loops let the processor fetch for several pixels at once.
    """
    (_, _, corners, levels, texels), (rays, best, faces) = skins, traced
    rows = range(np.uint64(len(run)))
    for k in rows:
        slot = run.start + k
        ray = outward(view, ray_at(rays, slot))
        point = along(view[3], ray, best[slot])
        notes[k, 0], notes[k, 1], notes[k, 2] = _on_face(look, skins, faces[slot], point, ray)
    for k in rows:
        slot, (v, w, slant) = run.start + k, row_of(notes, k, 0)
        face, weights, side = faces[slot], (1 - v - w, v, w), math.copysign(1.0, -slant)
        x, y, z = _mix(corners, face, 0, weights)
        notes[k, 0], notes[k, 1], notes[k, 2] = x * side, y * side, z * side
        notes[k, 3], notes[k, 4], notes[k, 5] = _mix(corners, face, 3, weights)
        _, notes[k, 6], notes[k, 7] = _mix(corners, face, 5, weights)
        across = best[slot] * pitch * corners[np.uint64(face), 24]  # Texels, if seen square on.
        notes[k, 8] = across * across * across * across / abs(slant)
    for k in rows if look.levels else range(np.uint64(0)):
        u, v, fourth = row_of(notes, k, 6)
        exponent = (np.float32(fourth).view(np.int32) >> 23) - 127  # A logarithm, for nothing.
        level = min(max((exponent + 1) >> 2, 0), look.levels - 1)
        red, green, blue = _sample(levels, texels, look.first_level + level, u, v)
        notes[k, 3] *= red * (1 / 255)
        notes[k, 4] *= green * (1 / 255)
        notes[k, 5] *= blue * (1 / 255)
