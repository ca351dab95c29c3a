"""Reads a skinned, animated glTF or DAE into meshes that stand and walk."""

from dataclasses import replace
from pathlib import Path

from mr_sim_core.errors import InputError, choices
from mr_sim_core.geometry.solids import Solid
from mr_sim_core.scene import sources
from mr_sim_core.scene.formats.actors.collada import read_collada
from mr_sim_core.scene.formats.actors.gltf import read_gltf
from mr_sim_core.scene.formats.actors.skeleton import Skeleton
from mr_sim_core.scene.formats.actors.walk import walking

MOST_BYTES = 256 * 2**20
_READERS = {".dae": read_collada, ".glb": read_gltf, ".gltf": read_gltf}


def load_actor(
    file: Path, walk: str | Path | None, scale: float, height: float | None, stride: float | None
) -> list[Solid]:
    """It faces along x, and stands on z = 0. Each call gives meshes of their own.

    ``walk`` names a clip of the file, or is another file with one clip for the same skeleton.
    """
    solids = _load(file, walk, scale, height, stride)
    return [replace(solid, mesh=replace(solid.mesh)) for solid in solids if solid.mesh]


@sources.cached(32)
def _load(
    file: Path,
    walk: str | Path | None,
    scale: float,
    height: float | None,
    stride: float | None,
) -> list[Solid]:
    skeleton = _read(file)
    if not skeleton.skins:
        raise InputError(f"{file}: it has no triangles.")
    if isinstance(walk, Path):
        skeleton, walk = skeleton.with_clips_of(_read(walk), walk), None
    try:
        return walking(skeleton, _clip(skeleton, walk), scale, height, stride)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None


def _read(file: Path) -> Skeleton:
    if (reader := _READERS.get(file.suffix.lower())) is None:
        raise InputError(f"{file}: not a format of actors. {choices(file.suffix, _READERS)}")
    sources.current().files.add(file)
    if file.stat().st_size > MOST_BYTES:
        raise InputError(f"{file}: an actor's file may hold {MOST_BYTES >> 20} MiB.")
    try:
        return reader(file)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    except Exception as error:  # A broken file fails in ways of its own.
        raise InputError(f"{file}: the actor cannot be read: {error!r}.") from error


def _clip(skeleton: Skeleton, named: str | None) -> str:
    names = list(skeleton.clips)
    if not names:
        raise InputError("it has no animation. Load it as a 'mesh', which stands still.")
    if named is not None and named not in names:
        raise InputError(f"there is no clip '{named}'. {choices(named, names)}")
    likely = [named] if named else [name for name in names if "walk" in name.lower()] or names
    if len(likely) > 1:
        raise InputError(f"name the clip that walks with 'walk'. It has {', '.join(names)}.")
    return likely[0]
