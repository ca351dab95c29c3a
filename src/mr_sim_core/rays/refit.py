"""The kernel that moves a mesh's triangles, and fits the boxes of its tree round them again."""

import math

from mr_sim_core.kernels import kernel, reads, writes
from mr_sim_core.rays.vectors import Array, least, most

_MARGIN = 1e-7


@kernel(reads("f8", 2), reads("i4", 2), writes("f8", 2), writes("f8", 2))
def refit(vertices: Array, faces: Array, nodes: Array, triangles: Array) -> None:
    leaves = len(nodes) // 2
    per_leaf = len(faces) // leaves
    for leaf in range(leaves):
        for axis in range(3):
            low, high = math.inf, -math.inf
            for item in range(leaf * per_leaf, (leaf + 1) * per_leaf):
                a = vertices[faces[item, 0], axis]
                b, c = vertices[faces[item, 1], axis], vertices[faces[item, 2], axis]
                triangles[item, axis] = a
                triangles[item, 3 + axis], triangles[item, 6 + axis] = b - a, c - a
                low, high = least(least(a, b), least(c, low)), most(most(a, b), most(c, high))
            nodes[leaves + leaf, axis] = (low + high) / 2
            nodes[leaves + leaf, 3 + axis] = (high - low) / 2 + _MARGIN
    for node in range(leaves - 1, 0, -1):
        for axis in range(3):
            left, right = nodes[2 * node, axis], nodes[2 * node + 1, axis]
            one, other = nodes[2 * node, 3 + axis], nodes[2 * node + 1, 3 + axis]
            low, high = least(left - one, right - other), most(left + one, right + other)
            nodes[node, axis], nodes[node, 3 + axis] = (low + high) / 2, (high - low) / 2
