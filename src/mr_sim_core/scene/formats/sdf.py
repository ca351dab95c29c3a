"""An SDF world or model: as one shape, or as a scene with an entity for each model."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from mr_sim_core.errors import InputError, choices
from mr_sim_core.scene import sources
from mr_sim_core.scene.formats.imported import Imported, Notes
from mr_sim_core.scene.formats.sdf_models import Reader
from mr_sim_core.scene.formats.xacro_files import Args

_read = sources.cached(16)(Reader)


def load_sdf(
    file: Path, geometry: str = "visual", model: str | None = None, args: Args = ()
) -> Imported:
    """All models where the file puts them, or else one, in its own frame."""
    read, left_out = _read(file, geometry, args), Notes()
    left_out.add(read.left_out)
    models = {found.name: found for found in read.models if found.solids}
    if model is None:
        solids = [replace(s, pose=m.pose @ s.pose) for m in models.values() for s in m.solids]
        for name in (name for name, found in models.items() if not found.static):
            left_out("the models' own motion ('include' the file to keep it)", name)
        for name, _ in read.actors:
            left_out("actors ('include' the file to keep them)", name)
    elif model in models:
        solids = models[model].solids
    else:
        raise InputError(f"{file}: there is no model '{model}'. {choices(model, models)}")
    notes = left_out.lines()
    if not solids:
        reason = f" It leaves out {'; '.join(notes)}." if notes else ""
        raise InputError(f"{file}: it has no shapes to import.{reason}")
    return Imported(tuple(solids), notes, read.warnings.lines())


def sdf_scene(file: Path, reserved: set[str]) -> dict[str, Any]:
    """A scene's data. A model that is not static has a mass, so physics moves it."""
    read, entities = _read(file, "visual", ()), dict[str, Any]()
    if not read.actors:
        load_sdf(file)

    def free(given: str) -> str:
        name = re.sub(r"\W|^(?=\d)", "_", given, flags=re.ASCII)[:80]
        while name in entities or name in reserved:
            name += "_"
        return name

    for model in (model for model in read.models if model.solids):
        name = free(model.name)
        entities[name] = {
            "shape": {"sdf": {"file": str(file), "model": model.name}},
            "pose": {"xyz": list(model.pose.xyz), "rpy": list(model.pose.rpy)},
        }
        if model.mass and not model.static:
            entities[name]["mass"] = model.mass
    for given, actor in read.actors:
        entities[free(given)] = actor
    return {"entities": entities}
