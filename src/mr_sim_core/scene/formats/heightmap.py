"""Terrain from a picture whose levels are heights."""

from pathlib import Path

import numpy as np

from mr_sim_core.errors import InputError
from mr_sim_core.geometry.pose import Vector
from mr_sim_core.geometry.solids import Mesh, Solid
from mr_sim_core.scene import sources
from mr_sim_core.scene.formats.imported import Imported
from mr_sim_core.scene.formats.pictures import read_grey

MOST_SAMPLES = 513  # along a side
_EARTH = (0.45, 0.5, 0.3, 1.0)


@sources.cached(8)
def load_heightmap(file: Path, size: Vector, *, stretch: bool = False) -> Imported:
    """Centred on x and y, with the picture's top towards +y. Black is at z = 0.

    White is at the size's z or, with ``stretch``, the lightest pixel is. The values of a picture
    of floats are multiplied by that z.
    """
    levels, notes = read_grey(file)[0], []
    if min(levels.shape) < 2:
        raise InputError(f"{file}: a height map needs at least 2 x 2 pixels.")
    rows, columns = (
        np.linspace(0, n - 1, min(n, MOST_SAMPLES)).round().astype(int) for n in levels.shape
    )
    if (len(rows), len(columns)) != levels.shape:
        whole = f"{levels.shape[1]} x {levels.shape[0]}"
        notes.append(f"fine detail: {len(columns)} x {len(rows)} of its {whole} pixels are used")
    x, y = np.meshgrid(columns / columns[-1] - 0.5, rows / rows[-1] - 0.5)
    z = levels[np.ix_(rows, columns)].astype(np.float64)
    known = np.abs(z) < 9000  # Elevation models mark a void with NaN, -9999 or less.
    if not known.all():
        notes.append(f"{np.count_nonzero(~known):,} samples without a height, which are holes")
        z[~known] = z[known].min(initial=0.0)
    if stretch and z.max() > 0:
        z /= z.max()
    at = np.arange(z.size, dtype=np.int32).reshape(z.shape)
    a, b, c, d = at[:-1, :-1], at[:-1, 1:], at[1:, 1:], at[1:, :-1]
    faces = np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
    faces = faces[known.ravel()[faces].all(axis=1)]
    if not len(faces):
        raise InputError(f"{file}: the height map has no heights.")
    points = np.stack([x, y, z], axis=-1).reshape(-1, 3)
    mesh = Mesh(points * size, faces, (points[:, :2] + 0.5).astype(np.float32))
    return Imported((Solid("mesh", mesh=mesh, colour=_EARTH),), tuple(notes))
