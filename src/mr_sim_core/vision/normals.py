"""The kernel that gives a mesh smooth normals again once its vertices have moved."""

import math

from mr_sim_core.kernels import kernel, reads, writes
from mr_sim_core.rays.vectors import Array, cross, dot, minus, row_of


@kernel(reads("f8", 2), reads("i4", 2), writes("f8", 2), writes("f4", 2))
def smooth_normals(vertices: Array, faces: Array, normals: Array, corners: Array) -> None:
    """``normals`` is room for one for each vertex, and starts at zero."""
    for face in range(len(faces)):
        a = row_of(vertices, faces[face, 0], 0)
        b, c = row_of(vertices, faces[face, 1], 0), row_of(vertices, faces[face, 2], 0)
        x, y, z = cross(minus(b, a), minus(c, a))
        for corner in range(3):
            vertex = faces[face, corner]
            normals[vertex, 0] += x
            normals[vertex, 1] += y
            normals[vertex, 2] += z
    for vertex in range(len(normals)):
        x, y, z = row_of(normals, vertex, 0)
        scale = 1 / math.sqrt(dot((x, y, z), (x, y, z)) + 1e-300)
        normals[vertex, 0], normals[vertex, 1], normals[vertex, 2] = x * scale, y * scale, z * scale
    for face in range(len(faces)):
        for axis in range(3):
            first = corners[face, axis] = normals[faces[face, 0], axis]
            corners[face, 8 + axis] = normals[faces[face, 1], axis] - first
            corners[face, 16 + axis] = normals[faces[face, 2], axis] - first
