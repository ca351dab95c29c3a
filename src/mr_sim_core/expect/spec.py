"""The entries of a scene's ``expect`` list."""

from typing import Literal

from pydantic import Field, model_validator
from typing_extensions import Self

from mr_sim_core.errors import InputError, choices
from mr_sim_core.scene.fields import Duration, Length, Section, at_key
from mr_sim_core.scene.tree import Scene

_KINDS = ("reach", "touch", "keep_distance", "max_speed")
_OPTIONS = {
    "within": ("within", "reach"),
    "allowed": ("except", "touch"),
    "others": ("from", "keep_distance"),
}


class ExpectationSpec(Section):
    """Exactly one of `reach`, `touch`, `keep_distance` and `max_speed`."""

    name: str = Field("", max_length=200, description="In reports. By default it is made up.")
    entity: str = Field("", description="Whom it is about. By default the scene's one robot.")
    reach: str | None = Field(None, description="A zone that the entity's origin must come into.")
    within: Duration | None = Field(
        None, description="For `reach`: seconds of scenario time. By default the whole run."
    )
    touch: Literal["nothing"] | None = Field(
        None, description="No part of the entity may touch a body, other than the floor."
    )
    allowed: list[str] = Field(
        [], alias="except", description="For `touch`: entities that it may touch."
    )
    keep_distance: Length | None = Field(
        None, description="Metres from its origin to every person's, seen from above."
    )
    others: str = Field(
        "person", alias="from", description="For `keep_distance`: the `class` to keep away from."
    )
    max_speed: float | None = Field(
        None, ge=0, le=1e6, description="Metres per second that its origin must not exceed."
    )

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(getattr(self, kind) is not None for kind in _KINDS) != 1:
            raise ValueError("give exactly one of reach, touch, keep_distance and max_speed")
        for field, (key, kind) in _OPTIONS.items():
            if field in self.model_fields_set and kind != self.kind:
                raise at_key(key, f"'{key}' goes with {kind}, not with {self.kind}")
        return self

    @property
    def kind(self) -> str:
        return next(kind for kind in _KINDS if getattr(self, kind) is not None)


def expectations(scene: Scene) -> list[ExpectationSpec]:
    """The scene's, each with its entity and a name of its own. A bad one raises ``InputError``."""
    found: dict[str, ExpectationSpec] = {}
    for number, given in enumerate(scene.spec.expect):
        spec = scene.document.validate(ExpectationSpec, given, ("expect", number))
        if not spec.entity:
            spec = spec.model_copy(update={"entity": _the_robot(scene, number)})
        for key, text in [] if _may_change(scene) else _mistakes(spec, scene):
            raise scene.document.error(("expect", number, key), text)
        name = spec.name or _describe(spec)
        if spec.name in found:
            raise scene.document.error(("expect", number, "name"), f"'{name}' is used twice")
        while name in found:
            name += f" ({number + 1})"
        found[name] = spec.model_copy(update={"name": name})
    return list(found.values())


def _describe(spec: ExpectationSpec) -> str:
    wish = {
        "reach": f"reaches {spec.reach}",
        "touch": "touches nothing",
        "keep_distance": f"keeps its distance from every {spec.others}",
        "max_speed": "stays under its speed limit",
    }
    return f"{spec.entity} {wish[spec.kind]}"


def _the_robot(scene: Scene, number: int) -> str:
    steered = [entity.path for entity in scene.entities if entity.is_robot]
    robots = [entity.path for entity in scene.entities if entity.spec.label == "robot"]
    for candidates in (steered, robots):
        if len(candidates) == 1:
            return candidates[0]
    some = steered or robots
    has = f"several robots: {', '.join(some[:10])}" if some else "no robot"
    raise scene.document.error(("expect", number), f"'entity' is required: the scene has {has}")


def _may_change(scene: Scene) -> bool:
    """Whether a trigger adds entities, or may have removed some before a snapshot."""
    lists = [given.get("do") for given in scene.spec.triggers]
    requests = [request for each in lists if isinstance(each, list) for request in each]
    adds = any(isinstance(request, dict) and "add" in request for request in requests)
    return adds or scene.spec.snapshot is not None


def _mistakes(spec: ExpectationSpec, scene: Scene) -> list[tuple[str, str]]:
    """Each with the key that it is about."""
    for key, path in [("entity", spec.entity), *(("except", path) for path in spec.allowed)]:
        try:
            scene[path]
        except InputError as error:
            return [(key, str(error))]
    zones = [entity.path for entity in scene.entities if entity.region]
    if spec.reach is not None and spec.reach not in zones:
        offer = choices(spec.reach, zones) if zones else "Give an entity 'zone: true'."
        return [("reach", f"'{spec.reach}' is not a zone. {offer}")]
    if spec.touch and not any(part.solids for part in scene[spec.entity].subtree()):
        return [("touch", f"'{spec.entity}' has no shape, so it could never touch anything")]
    return []
