"""The entries of a scene's ``expect`` list."""

from typing import Literal

from pydantic import Field, field_validator, model_validator
from typing_extensions import Self

from mr_sim_core.commands.events import pattern
from mr_sim_core.errors import InputError, choices
from mr_sim_core.scene.fields import Duration, Length, Section, Topic, at_key
from mr_sim_core.scene.tree import Scene

_KINDS = (
    *("reach", "touch", "keep_distance", "max_speed"),
    *("clearance", "time_to_collision", "event", "topic"),
)
_BY_SURFACES = ("touch", "clearance", "time_to_collision")
_OF_THE_RUN = ("event", "topic")  # These are about no entity.
_OPTIONS = {  # each field's key, and the kinds that it goes with
    "entity": ("entity", tuple(kind for kind in _KINDS if kind not in _OF_THE_RUN)),
    "within": ("within", ("reach", *_OF_THE_RUN)),
    "after": ("after", _OF_THE_RUN),
    "allowed": ("except", _BY_SURFACES),
    "others": ("from", ("keep_distance", "clearance", "time_to_collision")),
    **{key: (key, ("topic",)) for key in ("field", "min", "max", "equals")},
}


class ExpectationSpec(Section):
    """Exactly one of `reach`, `touch`, `keep_distance`, `max_speed`, `clearance`,
    `time_to_collision`, `event` and `topic`."""

    name: str = Field("", max_length=200, description="In reports. By default it is made up.")
    entity: str = Field("", description="Whom it is about. By default the scene's one robot.")
    reach: str | None = Field(None, description="A zone that the entity's origin must come into.")
    within: Duration | None = Field(
        None,
        description="For `reach`, `event` and `topic`: the seconds in which it must come true, "
        "from `after` or else from the start.",
    )
    touch: Literal["nothing"] | None = Field(
        None, description="No part of the entity may touch a body, other than the floor."
    )
    allowed: list[str] = Field(
        [],
        alias="except",
        description="For `touch`, `clearance` and `time_to_collision`: entities to leave out.",
    )
    keep_distance: Length | None = Field(
        None, description="Metres from its origin to every person's, seen from above."
    )
    others: str = Field(
        "person",
        alias="from",
        description="The `class` to keep away from. Unless it is given, `clearance` and "
        "`time_to_collision` are about every body.",
    )
    max_speed: float | None = Field(
        None, ge=0, le=1e6, description="Metres per second that its origin must not exceed."
    )
    clearance: float | None = Field(
        None, ge=0, le=1e3, description="Metres from its surface to every other body's."
    )
    time_to_collision: float | None = Field(
        None,
        gt=0,
        le=60,
        description="The least seconds to a collision, if all bodies kept their velocities.",
    )
    event: str | None = Field(None, description="A regular expression that an event must match.")
    topic: Topic | None = Field(None, description="A topic whose messages are judged.")
    field: str | None = Field(
        None,
        pattern=r"^\w+(\.\w+|\[-?\d+\])*$",
        description="For `topic`: a field, such as `linear.x`, `ranges[90]` or all of `ranges`.",
    )
    min: float | None = Field(None, description="For `topic`: the field's least value.")
    max: float | None = Field(None, description="For `topic`: the field's greatest value.")
    equals: bool | int | float | str | None = Field(
        None, description="For `topic`: the field's one right value."
    )
    after: Duration | str | None = Field(
        None,
        description="For `event` and `topic`: judged from each event that matches this regular "
        "expression, or from this many seconds.",
    )

    @field_validator("event", "after")
    @classmethod
    def _is_pattern(cls, given: float | str) -> float | str:
        try:
            pattern(given if isinstance(given, str) else "")
        except InputError as error:
            raise ValueError(str(error).rstrip(".")) from None
        return given

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(getattr(self, kind) is not None for kind in _KINDS) != 1:
            raise ValueError(f"give exactly one of {_listed(_KINDS, 'and')}")
        for field, (key, kinds) in _OPTIONS.items():
            if field in self.model_fields_set and self.kind not in kinds:
                raise at_key(key, f"'{key}' goes with {_listed(kinds, 'or')}, not with {self.kind}")
        if bool(self.field) != bool(self.wanted):
            raise ValueError("'field' goes together with 'min', 'max' or 'equals'")
        if self.equals is not None and (self.min, self.max) != (None, None):
            raise at_key("equals", "give 'equals', or else 'min' and 'max'")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise at_key("min", "'min' is above 'max', so no value could pass")
        return self

    @property
    def label(self) -> str | None:
        """The class that was asked for, if any was."""
        return self.others if "others" in self.model_fields_set else None

    @property
    def wanted(self) -> str:
        """What the field must be, in words."""
        bounds = (("at least", self.min), ("at most", self.max))
        words = [f"{word} {bound:g}" for word, bound in bounds if bound is not None]
        return " and ".join(words) if self.equals is None else repr(self.equals)

    @property
    def kind(self) -> str:
        return next(kind for kind in _KINDS if getattr(self, kind) is not None)


def expectations(scene: Scene) -> list[ExpectationSpec]:
    """The scene's, each with its entity and a name of its own. A bad one raises ``InputError``."""
    found: dict[str, ExpectationSpec] = {}
    for number, given in enumerate(scene.spec.expect):
        spec = scene.document.validate(ExpectationSpec, given, ("expect", number))
        if not spec.entity and spec.kind not in _OF_THE_RUN:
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


def _listed(words: tuple[str, ...], last: str) -> str:
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def _describe(spec: ExpectationSpec) -> str:
    if spec.event is not None:
        return f"the event {spec.event} happens"
    if spec.topic is not None:
        return (
            f"{spec.topic} {spec.field} is {spec.wanted}" if spec.field else f"{spec.topic} comes"
        )
    of = f" from every {spec.label}" if spec.label else ""
    wish = {
        "reach": f"reaches {spec.reach}",
        "touch": "touches nothing",
        "keep_distance": f"keeps its distance from every {spec.others}",
        "clearance": f"keeps its clearance{of}",
        "time_to_collision": f"keeps its time to collision{of}",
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
    if spec.kind in _OF_THE_RUN:
        return []
    for key, path in [("entity", spec.entity), *(("except", path) for path in spec.allowed)]:
        try:
            scene[path]
        except InputError as error:
            return [(key, str(error))]
    zones = [entity.path for entity in scene.entities if entity.region]
    if spec.reach is not None and spec.reach not in zones:
        offer = choices(spec.reach, zones) if zones else "Give an entity 'zone: true'."
        return [("reach", f"'{spec.reach}' is not a zone. {offer}")]
    if spec.kind in _BY_SURFACES and not any(part.solids for part in scene[spec.entity].subtree()):
        return [(spec.kind, f"'{spec.entity}' has no shape, so it could never touch anything")]
    return []
