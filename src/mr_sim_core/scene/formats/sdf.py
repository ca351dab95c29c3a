"""An SDF world or model: as one shape, or as a scene with an entity for each model."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from mr_sim_core.errors import InputError, choices
from mr_sim_core.scene.formats.imported import Imported
from mr_sim_core.scene.formats.pictures import file_version
from mr_sim_core.scene.formats.sdf_models import Reader

_MOST_NAMED = 6
_MOST_CACHED = 16
_CACHE: dict[tuple[Path, str], tuple[Reader, list[tuple[int, int]]]] = {}


def load_sdf(file: Path, geometry: str = "visual", model: str | None = None) -> Imported:
    """All models where the file puts them, or else one, in its own frame."""
    read = _read(file, geometry)
    left_out = dict(read.left_out)
    models = {found.name: found for found in read.models if found.solids}
    if model is None:
        solids = [replace(s, pose=m.pose @ s.pose) for m in models.values() for s in m.solids]
        if loose := {name: None for name, found in models.items() if not found.static}:
            left_out["the models' own motion ('include' the file to keep it)"] = loose
    elif model in models:
        solids = models[model].solids
    else:
        raise InputError(f"{file}: there is no model '{model}'. {choices(model, models)}")
    notes = tuple(_note(kind, list(names)) for kind, names in left_out.items())
    if not solids:
        reason = f" It leaves out {'; '.join(notes)}." if notes else ""
        raise InputError(f"{file}: it has no shapes to import.{reason}")
    return Imported(tuple(solids), notes)


def sdf_scene(file: Path, reserved: set[str]) -> dict[str, Any]:
    """A scene's data. A model that is not static has a mass, so physics moves it."""
    load_sdf(file)
    entities: dict[str, Any] = {}
    for model in (model for model in _read(file, "visual").models if model.solids):
        name = re.sub(r"\W|^(?=\d)", "_", model.name, flags=re.ASCII)[:80]
        while name in entities or name in reserved:
            name += "_"
        entities[name] = {
            "shape": {"sdf": {"file": str(file), "model": model.name}},
            "pose": {"xyz": list(model.pose.xyz), "rpy": list(model.pose.rpy)},
        }
        if model.mass and not model.static:
            entities[name]["mass"] = model.mass
    return {"entities": entities}


def _read(file: Path, geometry: str) -> Reader:
    """Cached until the file changes, or one that it uses does."""
    with suppress(KeyError, InputError):
        read, versions = _CACHE[file, geometry]
        if versions == [file_version(used) for used in read.files]:
            return read
    read = Reader(file, geometry)
    if len(_CACHE) >= _MOST_CACHED:
        _CACHE.clear()
    _CACHE[file, geometry] = read, [file_version(used) for used in read.files]
    return read


def _note(kind: str, names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return f"{kind}: {', '.join(name or 'unnamed' for name in names[:_MOST_NAMED])}{more}"
