"""What the reader of a mesh format gives."""

from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.errors import InputError
from mr_sim_core.geometry.solids import Colour, Solid
from mr_sim_core.scene.files import first_found
from mr_sim_core.scene.formats.imported import Notes
from mr_sim_core.scene.formats.pictures import MOST_PIXELS

MOST_TEXELS = 4096  # A texture with a longer side is scaled down to this.
WHITE: Colour = (1.0, 1.0, 1.0, 1.0)
NO_TEXTURE = "textures that cannot be read, for which a plain colour stands"


class Part(NamedTuple):
    """Triangles of one material. Only one with a ``texture`` has ``uv``."""

    name: str
    vertices: NDArray[np.float64]
    faces: NDArray[Any]
    colour: Colour = Solid.colour
    texture: NDArray[np.uint8] | None = None
    uv: NDArray[Any] | None = None
    colours: NDArray[Any] | None = None

    def placed(self, transform: NDArray[np.float64]) -> "Part":
        """Moved by a 4x4 matrix, and without the vertices that no face uses."""
        if self.faces.min() < 0 or self.faces.max() >= len(self.vertices):
            raise InputError("a face of the mesh names a vertex that it does not have.")
        used = np.zeros(len(self.vertices), bool)
        used[self.faces] = True
        points = self.vertices[used] @ transform[:3, :3].T + transform[:3, 3]
        if not np.isfinite(points).all():
            raise InputError("the mesh has vertices that are not finite.")
        faces = (used.cumsum() - 1)[self.faces]
        return self._replace(
            vertices=points,
            faces=faces[:, ::-1] if np.linalg.det(transform[:3, :3]) < 0 else faces,
            uv=None if self.uv is None else self.uv[used],
            colours=None if self.colours is None else self.colours[used],
        )


class MeshContents(NamedTuple):
    parts: list[Part]
    left_out: Notes
    metres: float = 1.0  # in a unit of the file
    up: str = "Z_UP"


def check_triangles(count: int, most: int) -> None:
    if count > most:
        raise InputError(f"it has more triangles than the limit of {most:,}. Simplify it.")


def find_companion(written: str, mesh: Path) -> Path | None:
    """A texture, material or buffer: where the mesh says, beside it, or where Gazebo keeps it."""
    given = Path(unquote(written.strip().removeprefix("file://")).replace("\\", "/"))
    folders = mesh.parent, *(above / "materials" / "textures" for above in mesh.parents[1:3])
    candidates = [mesh.parent / given, *(folder / given.name for folder in folders)]
    return first_found(written, mesh.parent, filter(Path.is_file, candidates))


def texels_of(image: Any) -> NDArray[np.uint8]:
    """A PIL image as (H, W, 3) red, green and blue, within the size limit."""
    if image.width * image.height > MOST_PIXELS:
        raise InputError(f"a texture has more pixels than the limit of {MOST_PIXELS:,}.")
    image = image.convert("RGB")
    image.thumbnail((MOST_TEXELS, MOST_TEXELS))
    return np.array(image)
