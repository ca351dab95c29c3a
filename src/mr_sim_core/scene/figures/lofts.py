"""Makes a body of lofts: closed skins drawn through a row of oval cross-sections."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.interpolate import PchipInterpolator

from mr_sim_core.geometry.solids import Mesh, Walk

Points = NDArray[np.floating]
Paint = Callable[[Points, Points, Points], ArrayLike]
"""Gives red, green and blue for arrays of x, y and z."""

PHASES = np.arange(24)[:, None] * (2 * np.pi / 24)  # of a walk's frames, as a column


class Part(NamedTuple):
    """``grid`` is painted where it is. ``posed`` is where it stands, and then each frame."""

    grid: Points  # (rings, sides + 1, 3)
    paint: Paint
    posed: Points | None = None  # (1 + frames, points, 3)


def loft(axis: str, sections: ArrayLike, sides: int, steps: int = 2, square: float = 2) -> Points:
    """Each section is its place along the axis, then its centre and its radii on the next two.

    After z come x and y. ``steps`` rings lie between two sections. ``square`` is the exponent of
    the ovals, which 2 makes ellipses and more makes boxy.
    """
    given = np.asarray(sections, float)
    between = np.linspace(0, len(given) - 1, (len(given) - 1) * steps + 1)
    rings = PchipInterpolator(np.arange(len(given)), given)(between)
    poles = rings[[0, -1]] * (1, 1, 1, 0, 0)
    along, first, second, wide, high = np.vstack([poles[0], rings, poles[1]]).T[..., None]
    turn = np.arange(sides + 1) % sides * (2 * np.pi / sides) + np.pi
    cosine, sine = (np.sign(v) * np.abs(v) ** (2 / square) for v in (np.cos(turn), np.sin(turn)))
    grid = np.stack(np.broadcast_arrays(along, first + wide * cosine, second + high * sine), -1)
    return np.roll(grid, "xyz".index(axis), axis=-1)


def blob(centre: Sequence[float], radii: Sequence[float], sides: int = 8) -> Points:
    """An ellipsoid."""
    latitudes = np.linspace(-1.25, 1.25, 5)
    (x, y, z), (a, b, c) = centre, radii
    rings = [(z + c * np.sin(t), x, y, a * np.cos(t), b * np.cos(t)) for t in latitudes]
    return loft("z", rings, sides, 1)


def mirrored(grid: Points) -> Points:
    """The same part on the other side of y = 0."""
    return grid[:, ::-1] * (1, -1, 1)


def turned(points: Points, axis: str, pivot: ArrayLike, angles: ArrayLike) -> Points:
    """Points turned about an axis through a pivot. ``angles`` may differ by frame and by point."""
    first, second = ("xyz".index(axis) + 1) % 3, ("xyz".index(axis) + 2) % 3
    cosine, sine, offset = np.cos(angles), np.sin(angles), points - np.asarray(pivot)
    a, b = offset[..., first], offset[..., second]
    axes = {first: a * cosine - b * sine, second: a * sine + b * cosine}
    moved = np.broadcast_arrays(*(axes.get(k, offset[..., k]) for k in range(3)))
    return np.stack(moved, -1) + np.asarray(pivot)


def cycle(phases: Points, keys: dict[float, float]) -> Points:
    """A smooth curve through degrees at shares of a cycle, in radians at these phases."""
    shares = np.concatenate([np.array(list(keys)) + turn for turn in (-1, 0, 1)])
    return np.radians(PchipInterpolator(shares, [*keys.values()] * 3)(phases / (2 * np.pi) % 1))


def ramp(values: ArrayLike, start: float, end: float) -> Points:
    """Goes smoothly from 0 at ``start`` to 1 at ``end``."""
    share = np.clip((np.asarray(values) - start) / (end - start), 0, 1)
    return share * share * (3 - 2 * share)


def band(values: Points, middle: ArrayLike, half: float, soft: float = 0.002) -> Points:
    return ramp(np.abs(values - np.asarray(middle)), half + soft, half - soft)


def oval(a: Points, b: Points, radii: Sequence[float], soft: float = 0.25) -> Points:
    """1 within an ellipse about a = b = 0, and 0 outside."""
    return ramp(np.hypot(a / radii[0], b / radii[1]), 1 + soft, 1 - soft)


def over(under: ArrayLike, colour: ArrayLike, cover: Points) -> Points:
    return np.asarray(under) + (np.asarray(colour) - np.asarray(under)) * cover[..., None]


def shaded(colour: ArrayLike, factor: Points) -> Points:
    return np.asarray(colour) * factor[..., None]


def waves(seed: int, lengths: Sequence[float], *axes: Points) -> Points:
    """Smooth noise of unit deviation, with about these wavelengths along the axes."""
    rng, total = np.random.default_rng(seed), np.float32(0)
    for _ in range(7):
        numbers = (rng.normal(size=len(axes)) * 4 / lengths).astype(np.float32)
        angle = sum(number * axis for number, axis in zip(numbers, axes, strict=True))
        total = total + np.sin(angle + np.float32(rng.uniform(0, 7)))
    return np.asarray(total / np.sqrt(3.5))


def assemble(parts: Sequence[Part], scale: ArrayLike, stride: float = 0, texels: int = 128) -> Mesh:
    """One mesh with one texture, which has ``texels`` round each part.

    With a ``stride`` it walks, and its lowest point is on the ground in every frame.
    """
    patches, heights = zip(*(_painted(part, texels) for part in parts), strict=True)
    bottoms = np.cumsum([0, *map(len, patches)])
    uv, faces, poses, start = [], [], [], 0
    for (grid, _, posed), height, bottom in zip(parts, heights, bottoms, strict=False):
        across = np.linspace(0, 1, grid.shape[1])
        uv.append(np.stack(np.meshgrid(across, (bottom + height + 0.5) / bottoms[-1]), -1))
        faces.append(_faces(*grid.shape[:2]) + start)
        points = grid.reshape(1, -1, 3) if posed is None else posed
        start += points.shape[1]
        poses.append(np.broadcast_to(points, (1 + len(PHASES) * bool(stride), *points.shape[1:])))
    every = np.concatenate(poses, axis=1) * np.asarray(scale)
    if stride:
        every[..., 2] -= every[..., 2].min(axis=1, keepdims=True)
    ends = np.cumsum([pose.shape[1] for pose in poses])[:-1]
    grids = [
        p.reshape(part.grid.shape) for p, part in zip(np.split(every[0], ends), parts, strict=True)
    ]
    return Mesh(
        every[0].copy(),
        np.vstack(faces).astype(np.int32),
        np.vstack([each.reshape(-1, 2) for each in uv]).astype(np.float32),
        np.ascontiguousarray(np.vstack(patches)[::-1]),
        np.repeat(_skylight(grids)[:, None], 3, axis=1).astype(np.float32),
        Walk(every[1:].astype(np.float32), stride) if stride else None,
    )


def _faces(rings: int, columns: int) -> NDArray[np.intp]:
    """Two triangles for each cell, but one where a side of it has shrunk to a pole."""
    corner = np.arange(rings * columns).reshape(rings, columns)[:-1, :-1, None]
    lower = corner[1:] + np.array([0, 1, columns + 1])
    upper = corner[:-1] + np.array([0, columns + 1, columns])
    return np.vstack([lower.reshape(-1, 3), upper.reshape(-1, 3)])


def _painted(part: Part, texels: int) -> tuple[NDArray[np.uint8], Points]:
    """A part's patch of the texture, from the bottom up, and the row of each of its rings."""
    grid = part.grid.astype(np.float32)
    lengths = np.cumsum(np.r_[0, np.linalg.norm(np.diff(grid, axis=0), axis=2).mean(axis=1)])
    girth = np.linalg.norm(np.diff(grid, axis=1), axis=2).sum(axis=1).max()
    count = int(np.clip(texels * lengths[-1] / max(girth, 0.5), 8, 2 * texels))
    rows = lengths / lengths[-1] * (count - 1)
    ring = np.interp(np.arange(count), rows, np.arange(len(grid)))
    side = (np.arange(texels) + 0.5) / texels * (grid.shape[1] - 1)
    across, up = np.meshgrid(side.astype(np.float32), ring.astype(np.float32))
    points = cv2.remap(grid, across, up, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    colours = np.broadcast_to(part.paint(*np.moveaxis(points, -1, 0)), points.shape)
    return np.clip(colours * 255 + 0.5, 0, 255).astype(np.uint8), rows


def _skylight(grids: Sequence[Points]) -> Points:
    """How much light from all round reaches each vertex, with more from above than from below.

    The other parts stand in its way as a sphere for each ring.
    """
    centres = np.vstack([grid[1:-1:2, :-1].mean(axis=1) for grid in grids])
    radii = [np.linalg.norm(g - g[:, :-1].mean(1, keepdims=True), axis=2).min(1) for g in grids]
    radius = np.concatenate([each[1:-1:2] for each in radii])
    owners = np.concatenate([np.full(len(each[1:-1:2]), k) for k, each in enumerate(radii)])
    light = []
    for number, grid in enumerate(grids):
        around = np.roll(grid[:, :-1], -1, axis=1) - np.roll(grid[:, :-1], 1, axis=1)
        normals = np.cross(np.hstack([around, around[:, :1]]), np.gradient(grid, axis=0))
        normals[0], normals[-1] = normals[1].mean(axis=0), normals[-2].mean(axis=0)
        normals = (normals / (np.linalg.norm(normals, axis=2, keepdims=True) + 1e-12)).reshape(
            -1, 3
        )
        offsets = centres[owners != number] - grid.reshape(-1, 1, 3)
        distance = np.maximum(np.linalg.norm(offsets, axis=2), radius[owners != number] + 1e-9)
        facing = np.maximum(np.einsum("vsk,vk->vs", offsets, normals) / distance, 0)
        hidden = (facing * (radius[owners != number] / distance) ** 2).sum(axis=1)
        light.append((0.55 + 0.45 * np.exp(-0.9 * hidden)) * (0.96 + 0.14 * normals[:, 2]))
    return np.concatenate(light)
