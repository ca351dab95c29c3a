"""Names the keys of a scene that have no effect on the way that it is run."""

from typing import Literal

from mr_sim_core.scene.tree import Scene

Mode = Literal["replay", "take-over", "sim", "run"]
_OFFLINE = ("room", "world.start", "world.process", "process", "qos")
_UNUSED: dict[str, tuple[str, ...]] = {
    "replay": ("stand_in", *_OFFLINE, "world.pose_wait", "world.max_extrapolation"),
    "take-over": ("stand_in", *_OFFLINE),
    "sim": _OFFLINE,
    "run": ("min_placed", "answers", "pace"),
}
_IN_STAND_IN = ("expect", "clients", "stand_in", "room", "min_placed")


def unused_keys(scene: Scene, mode: Mode, *also: str, stand_in: Scene | None = None) -> list[str]:
    """A sentence for the scene, and one for its stand-in, if they have such keys.

    ``also`` are the keys that this run leaves unused for want of a flag.
    """
    notes = []
    if keys := _written(scene, (*also, *_UNUSED[mode])):
        notes.append(f"these keys have no effect in this {mode}: {keys}")
    if stand_in and (keys := _written(stand_in, (*_IN_STAND_IN, *_UNUSED[mode]))):
        notes.append(f"these keys have no effect in the stand-in {stand_in.document.name}: {keys}")
    return notes


def _written(scene: Scene, keys: tuple[str, ...]) -> str:
    spec = scene.spec
    given = {key for key in spec.model_fields_set if getattr(spec, key)}
    given |= {f"world.{key}" for key in spec.world.model_fields_set}
    given |= {"process" for entity in scene.entities if entity.spec.process}
    for client in spec.clients.values():
        given |= client.model_fields_set & {"answers", "pace"}
    for attached in scene.behaviours:
        given |= attached.params.model_fields_set & {"qos", "min_placed"}
    return ", ".join(key for key in dict.fromkeys(keys) if key in given)
