"""Cuts polygons, fans and strips into triangles."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_MOST_CORNERS = 200  # of a concave polygon; a larger one is cut as a fan


def triangulate(
    points: NDArray[np.float64], at: NDArray[Any], sizes: NDArray[Any], kind: str
) -> NDArray[Any]:
    """Triangles of corners, where corner ``n`` is at ``points[at[n]]``.

    ``sizes`` divides the corners into polygons, or into "trifans" or "tristrips".
    """
    counts, starts = np.maximum(sizes - 2, 0), sizes.cumsum() - sizes
    owner, firsts = np.repeat(np.arange(len(sizes)), counts), counts.cumsum() - counts
    step, start = np.arange(len(owner)) - firsts[owner], starts[owner]
    if kind == "tristrips":
        odd = step % 2
        return np.stack([step + odd, step + 1 - odd, step + 2], axis=1) + start[:, None]
    faces = np.stack([start, start + step + 1, start + step + 2], axis=1)
    if kind == "trifans" or not (sizes > 3).any():
        return faces
    a, b, c = points[at[faces.T]]
    normals, whole = np.cross(b - a, c - a), np.zeros((len(sizes), 3))
    np.add.at(whole, owner, normals)
    folded = (normals * whole[owner]).sum(axis=1) < -1e-6 * (whole[owner] ** 2).sum(axis=1)
    for n in np.unique(owner[folded & (sizes[owner] <= _MOST_CORNERS)]):
        outline = points[at[starts[n] : starts[n] + sizes[n]]]
        faces[firsts[n] : firsts[n] + counts[n]] = starts[n] + _clip_ears(outline, whole[n])
    return faces


def _clip_ears(outline: NDArray[np.float64], normal: NDArray[np.float64]) -> NDArray[Any]:
    """A fan would cover the notch of a concave polygon."""
    axis = int(np.abs(normal).argmax())
    flat = outline[:, (axis + 1) % 3] + 1j * np.sign(normal[axis]) * outline[:, (axis + 2) % 3]
    corners, left, faces = flat.tolist(), list(range(len(outline))), []

    def side(a: int, b: int, c: int) -> float:
        return ((corners[b] - corners[a]).conjugate() * (corners[c] - corners[a])).imag

    def is_ear(a: int, b: int, c: int) -> bool:
        others = (p for p in left if corners[p] not in (corners[a], corners[b], corners[c]))
        inside = (min(side(a, b, p), side(b, c, p), side(c, a, p)) >= 0 for p in others)
        return side(a, b, c) > 0 and not any(inside)

    while len(left) > 2:
        triples = [(left[n - 2], left[n - 1], left[n]) for n in range(len(left))]
        faces.append(next((triple for triple in triples if is_ear(*triple)), triples[0]))
        left.remove(faces[-1][1])
    return np.array(faces)
