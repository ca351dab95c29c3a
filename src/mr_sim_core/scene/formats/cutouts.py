"""Makes a photograph with alpha into a flat mesh that has holes where the photograph is clear."""

from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps
from scipy.ndimage import distance_transform_edt
from scipy.spatial import Delaunay

from mr_sim_core.errors import InputError
from mr_sim_core.geometry.solids import Mesh
from mr_sim_core.scene import sources
from mr_sim_core.scene.formats.pictures import MOST_PIXELS

_TEXELS = 1024  # A longer side is scaled down to this.
_OUTLINE = 400  # Pixels along the longer side of the mask that the outline is traced in.
_CELL = 16  # Of those pixels, between the vertices inside the outline.


@sources.cached(64)
def load_cutout(file: Path, height: float) -> Mesh:
    """It stands on z = 0, centred in the plane x = 0, and reads rightly from ahead of x.

    ``height`` is that of its opaque part.
    """
    sources.current().files.add(file)
    picture = _opaque_part(file)
    scale = _OUTLINE / max(picture.size)
    size = max(round(picture.width * scale), 2), max(round(picture.height * scale), 2)
    mask = np.asarray(picture.getchannel("A").resize(size, Image.Resampling.BILINEAR)) >= 128
    points, faces = _triangles(mask)
    if not len(faces):
        raise InputError(f"{file}: its opaque parts are too thin to make a cutout.")
    uv = points / (size[0] - 1, 1 - size[1]) + (0, 1)
    width = height * picture.width / picture.height
    vertices = np.c_[np.zeros(len(uv)), (uv[:, 0] - 0.5) * width, uv[:, 1] * height]
    pixels = np.asarray(picture)
    # A clear pixel takes the nearest opaque one's colour, so that no fringe shows from afar.
    clear = pixels[..., 3] < pixels[..., 3].max() * 0.9
    nearest = distance_transform_edt(clear, return_distances=False, return_indices=True)
    inset = 0.5 / np.array(picture.size)  # Textures repeat, so the outermost texels would mix.
    uv = (inset + uv * (1 - 2 * inset)).astype(np.float32)
    return Mesh(vertices, faces, uv, np.ascontiguousarray(pixels[..., :3][tuple(nearest)]))


def _opaque_part(file: Path) -> Image.Image:
    try:
        with Image.open(file) as image:
            if image.width * image.height > MOST_PIXELS:
                raise InputError(f"{file}: it has more pixels than the limit of {MOST_PIXELS:,}.")
            picture = (ImageOps.exif_transpose(image) or image).convert("RGBA")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"{file}: the picture cannot be read: {error}.") from None
    if (box := picture.getchannel("A").point(lambda alpha: alpha >= 128).getbbox()) is None:
        raise InputError(f"{file}: the whole picture is clear.")
    picture = picture.crop(box)
    picture.thumbnail((_TEXELS, _TEXELS))
    return picture


def _triangles(mask: NDArray[np.bool_]) -> tuple[NDArray[np.float64], NDArray[np.int32]]:
    """Every pixel of the outline is a vertex, so no triangle of Delaunay's crosses it."""
    outlines, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    rows, columns = np.nonzero(mask[::_CELL, ::_CELL])
    inner = np.c_[columns, rows] * _CELL
    points = np.unique(np.vstack([inner, *(line[:, 0] for line in outlines)]), axis=0).astype(float)
    if np.linalg.matrix_rank(points - points[:1]) < 2:
        return points, np.empty((0, 3), np.int32)
    faces = Delaunay(points).simplices
    x, y = points[faces].mean(axis=1).round().astype(int).T
    return points, faces[mask[y, x]].astype(np.int32)
