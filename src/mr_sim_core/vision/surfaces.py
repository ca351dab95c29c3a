"""What cameras need of a world beyond its shape: colours, normals and textures, as flat arrays."""

from functools import lru_cache
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.geometry.solids import Gait, Mesh
from mr_sim_core.rays.geometry import Geometry
from mr_sim_core.rays.tables import Tables, flatten
from mr_sim_core.vision.normals import smooth_normals
from mr_sim_core.vision.topology import corner_normals, is_closed, neighbours, weld

_SKIN = ("first_vertex", "vertices", "first_face", "faces", "first_level", "levels", "closed")
LOOK = np.dtype([("colour", "f8", 4), ("gloss", "f8"), *((n, "i8") for n in _SKIN)], align=True)


class Skins(NamedTuple):
    """One mesh, or several end to end. A ``LOOK`` says where each starts."""

    vertices: NDArray[np.float64]  # (V, 3)
    faces: NDArray[np.int32]  # (F, 6): three vertices, then the face opposite each, or -1
    corners: NDArray[np.float32]  # (F, 25): see ``_skin``
    levels: NDArray[np.int64]  # (L, 3): the start, width and height of each size of a texture
    texels: NDArray[np.uint32]  # (T,): red in the lowest byte


class Surfaces(NamedTuple):
    tables: Tables  # With one part for each solid.
    looks: NDArray[np.void]  # One for each part.
    skins: Skins
    walkers: dict[int, Mesh]  # by part

    def pose(self, part: int, gait: Gait) -> None:
        """Rewrites a walker's vertices and normals."""
        mesh, look = self.walkers[part], self.looks[part]
        vertices = self.skins.vertices[look["first_vertex"] :][: look["vertices"]]
        faces = slice(look["first_face"], look["first_face"] + look["faces"])
        vertices[:] = mesh.at(gait)[_SKINS[mesh].kept]
        room = np.zeros_like(vertices)
        smooth_normals(vertices, self.skins.faces[faces], room, self.skins.corners[faces])


class _Skin(NamedTuple):
    arrays: Skins
    closed: bool
    kept: NDArray[np.intp]  # the mesh's vertices that are left after welding


_SURFACES: WeakKeyDictionary[Geometry, Surfaces] = WeakKeyDictionary()
_SKINS: WeakKeyDictionary[Mesh, _Skin] = WeakKeyDictionary()
_NO_SKIN = Skins(
    np.empty((0, 3)),
    np.empty((0, 6), np.int32),
    np.empty((0, 25), np.float32),
    np.empty((0, 3), np.int64),
    np.empty(0, np.uint32),
)


def surfaces_of(geometry: Geometry) -> Surfaces:
    """Made at the first call for a geometry, and kept as long as it is."""
    if (surfaces := _SURFACES.get(geometry.still)) is None:
        solids, tables = flatten(geometry.bodies)
        skins, places = _join(tuple(dict.fromkeys(s.mesh for s in solids if s.mesh is not None)))
        looks = np.array([(s.colour, s.gloss, *places.get(s.mesh, (0,) * 7)) for s in solids], LOOK)
        walkers = {part: s.mesh for part, s in enumerate(solids) if s.mesh and s.mesh.walk}
        if walkers:
            smooth_normals.load()
        surfaces = _SURFACES[geometry.still] = Surfaces(tables, looks, skins, walkers)
    return surfaces


@lru_cache(maxsize=1)
def _join(meshes: tuple[Mesh, ...]) -> tuple[Skins, dict[Any, Any]]:
    """Meshes that share a texture, as the copies of one actor do, share its texels."""
    skins, places, starts = [_NO_SKIN], {}, dict[int, int]()
    vertex = face = level = texel = 0
    for mesh in meshes:
        if mesh not in _SKINS:
            _SKINS[mesh] = _skin(mesh)
        skin, closed, _ = _SKINS[mesh]
        sizes = vertex, len(skin.vertices), face, len(skin.faces), level, len(skin.levels)
        places[mesh] = *sizes, closed
        if len(skin.levels) and id(mesh.texture) in starts:
            skin = skin._replace(texels=_NO_SKIN.texels)
        start = starts.setdefault(id(mesh.texture), texel) if len(skin.levels) else 0
        skins.append(skin._replace(levels=skin.levels + np.array([start, 0, 0])))
        vertex, face = vertex + len(skin.vertices), face + len(skin.faces)
        level, texel = level + len(skin.levels), texel + len(skin.texels)
    return Skins(
        *(np.ascontiguousarray(np.concatenate(a)) for a in zip(*skins, strict=True))
    ), places


def _skin(mesh: Mesh) -> _Skin:
    """A face's row of ``corners`` has the normal, the colour and the uv of its first corner.

    Then come how those of the other two differ from them, and the face's texels per metre.
    """
    kept, faces = weld(mesh.vertices, mesh.faces)
    vertices = np.asarray(mesh.vertices[kept], np.float64)
    a, b, c = vertices[faces.T]
    areas = np.cross(b - a, c - a)
    corners, density = np.zeros((len(faces), 3, 8), np.float32), np.zeros(len(faces), np.float32)
    corners[..., :3] = corner_normals(faces, areas)
    corners[..., 3:6] = 1 if mesh.colours is None else mesh.colours[mesh.faces]
    levels, texels = _NO_SKIN.levels, _NO_SKIN.texels
    if mesh.texture is not None and mesh.uv is not None:
        levels, texels = _pyramid(mesh.texture)
        corners[..., 6:] = uv = mesh.uv[mesh.faces]
        p, q = uv[:, 1] - uv[:, 0], uv[:, 2] - uv[:, 0]
        covered = np.abs(p[:, 0] * q[:, 1] - p[:, 1] * q[:, 0]) * levels[0, 1] * levels[0, 2]
        density[:] = np.sqrt(covered / np.maximum(np.linalg.norm(areas, axis=1), 1e-30))
    corners[:, 1:] -= corners[:, :1]
    beside = neighbours(faces)
    tables = np.c_[faces, beside], np.c_[corners.reshape(-1, 24), density]
    return _Skin(Skins(vertices, *tables, levels, texels), is_closed(vertices, faces, beside), kept)


def _pyramid(texture: NDArray[np.uint8]) -> tuple[NDArray[np.int64], NDArray[np.uint32]]:
    """The texture at every half of its size, so that it does not shimmer from afar."""
    from PIL import Image

    images = [Image.fromarray(np.ascontiguousarray(texture)).convert("RGBX")]
    while max(size := images[-1].size) > 1:
        half = max(size[0] // 2, 1), max(size[1] // 2, 1)
        images.append(images[-1].resize(half, Image.Resampling.BOX))
    words = (np.frombuffer(i.tobytes(), np.uint32).reshape(i.height, i.width) for i in images)
    bordered = [np.pad(level, 1, "wrap").ravel() & 0xFFFFFF for level in words]
    starts = np.cumsum([0, *map(len, bordered)])
    levels = np.array([(starts[i], *image.size) for i, image in enumerate(images)], np.int64)
    return levels, np.concatenate(bordered)
