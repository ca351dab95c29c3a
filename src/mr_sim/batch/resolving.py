"""Turns a job's scene and settings into the scene that it runs."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

from mr_sim._descriptions import from_bag
from mr_sim.batch.draws import drawn
from mr_sim.batch.job import Job, Setting
from mr_sim.batch.recorded_path import Clip, OnPath, locate
from mr_sim_core.errors import InputError, choices
from mr_sim_core.geometry.pose import Pose
from mr_sim_core.scene import paths, yaml_text
from mr_sim_core.scene.document import Document
from mr_sim_core.scene.tree import Scene

_POSES = ("pose", "origin")


def is_on_path(value: Any) -> bool:
    return isinstance(value, dict) and "on_path" in value


def resolve(job: Job, *, trial: bool = False) -> tuple[Scene, dict[str, Any]]:
    """The scene, and each setting's value. A ``trial`` takes medians, and reads no path."""
    seed = None if trial else job.seed
    settings = [s._replace(value=drawn(s.value, seed, s.path)) for s in job.settings]
    with from_bag(job.clip.bag, job.clip.names) if job.clip else nullcontext():
        placed = [s._replace(value=_placed(s, None, None)) for s in settings]
        scene = _scene(job, placed)
        # From the top down, since a child's pose is relative to its parent's.
        for number, setting in sorted(enumerate(settings), key=lambda n: n[1].path.count(".")):
            if placed[number] != setting:
                value = _placed(setting, scene, None if trial else job.clip)
                placed[number] = setting._replace(value=value)
                scene = _scene(job, placed)
    return scene, {setting.path: setting.value for setting in placed}


def _scene(job: Job, settings: Sequence[Setting]) -> Scene:
    """An error is laid at the setting without which it goes away, if there is one."""
    try:
        return _changed(job, settings)
    except InputError as error:
        for suspect in reversed(settings):
            try:
                _changed(job, [setting for setting in settings if setting is not suspect])
            except InputError as other:
                if str(other) == str(error):
                    continue
            raise suspect.refusal(error) from None
        raise


def _changed(job: Job, settings: Sequence[Setting]) -> Scene:
    for setting in settings:
        _check_parameter(job.document, setting.path)
    changes = [f"{setting.path}={yaml_text.dump(setting.value)}" for setting in settings]
    return Scene(job.document.overridden([*changes, f"world.seed={job.seed}"]))


def _check_parameter(document: Document, path: str) -> None:
    """A parameter that nothing declares would be swept to no effect."""
    section, _, rest = path.partition(".")
    written = document.unexpanded[0] if document.unexpanded else document.data
    if section == "parameters" and rest and isinstance(written, dict) and "include" not in written:
        name, known = rest.partition(".")[0], written.get("parameters") or {}
        if name not in known:
            raise InputError(f"{document.name} has no parameter '{name}'. {choices(name, known)}")


def _placed(setting: Setting, scene: Scene | None, clip: Clip | None) -> Any:
    """The value with a pose or a point for each ``on_path``. Without a scene, for the origin."""

    def walk(value: Any, path: str) -> Any:
        if is_on_path(value):
            wanted = Document(None, setting.origin.source.folder, "on_path").validate(
                OnPath, value["on_path"]
            )
            pose = _frame(scene, path).inverse() @ locate(wanted, scene, clip) if scene else Pose()
            xyz, rpy = ([round(n, 6) + 0.0 for n in part] for part in (pose.xyz, pose.rpy))
            return {"xyz": xyz, "rpy": rpy} if path.rpartition(".")[2] in _POSES else xyz
        if isinstance(value, dict):
            return {key: walk(item, f"{path}.{key}") for key, item in value.items()}
        if isinstance(value, list):
            return [walk(item, f"{path}.{number}") for number, item in enumerate(value)]
        return value

    try:
        return walk(setting.value, setting.path)
    except InputError as error:
        raise setting.refusal(error) from None


def _frame(scene: Scene, path: str) -> Pose:
    """Where, in the world, the parent of the entity that a path leads into starts."""
    place = paths.locate(scene.document.data, path)
    owners = [e for e in scene.entities if e.place and place[: len(e.place)] == e.place]
    pose, parent = Pose(), max(owners, key=lambda e: len(e.place)).parent if owners else None
    while parent:
        pose, parent = parent.pose @ pose, parent.parent
    return pose
