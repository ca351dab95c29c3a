"""Triggers, which run commands at a time or on an event, so that a scenario needs no code."""

import re
from typing import Any

from pydantic import Field, model_validator
from typing_extensions import Self

from mr_sim_core.commands.events import Event, matches, pattern
from mr_sim_core.errors import InputError
from mr_sim_core.scene.fields import Duration, Section
from mr_sim_core.scene.tree import Scene


class When(Section):
    """Exactly one of `time`, `enters`, `leaves`, `touches` and `event`."""

    time: Duration | None = Field(None, description="Seconds of scenario time.")
    entity: str | None = Field(
        None, description="Who enters, leaves or touches. By default anyone."
    )
    enters: str | None = Field(None, description="A zone that the entity's origin comes into.")
    leaves: str | None = Field(None, description="A zone that the entity's origin goes out of.")
    touches: str | None = Field(None, description="An entity that it, or a part of it, touches.")
    event: str | None = Field(None, description="A regular expression for an event's label.")

    @model_validator(mode="after")
    def _one_condition(self) -> Self:
        given = (self.time, self.enters, self.leaves, self.touches, self.event)
        if sum(condition is not None for condition in given) != 1:
            raise ValueError("give exactly one of time, enters, leaves, touches and event")
        return self

    @property
    def labels(self) -> str | None:
        """The regular expression for the events that meet it."""
        who = re.escape(self.entity) if self.entity else "[^/]+"
        if zone := self.enters or self.leaves:
            return f"^{'entered' if self.enters else 'left'}/{re.escape(zone)}/{who}$"
        if self.touches:
            one, other = (f"{name}(\\.[^/]+)?" for name in (who, re.escape(self.touches)))
            return f"^contact/({one}/{other}|{other}/{one})$"
        return self.event


class Trigger(Section):
    when: When
    do: list[Any] = Field(min_length=1, description="Commands, such as `{set: {PATH: VALUE}}`.")
    delay: Duration = Field(0.0, description="Seconds between the condition and the commands.")
    repeat: bool = Field(False, description="Runs at every matching event, not only the first.")


class Triggers:
    """``state`` is plain data: how often each has fired, and what is due when."""

    def __init__(self, scene: Scene) -> None:
        document = scene.document
        self.triggers = [
            document.validate(Trigger, given, ("triggers", number))
            for number, given in enumerate(scene.document.data.get("triggers") or ())
        ]
        self._labels = [trigger.when.labels for trigger in self.triggers]
        self.state: dict[str, Any] = {"fired": [], "due": []}
        for number, trigger in enumerate(self.triggers):
            try:
                pattern(trigger.when.labels or "")
            except InputError as error:
                raise document.error(("triggers", number), str(error)) from None

    @property
    def watched(self) -> set[str]:
        return {trigger.when.entity for trigger in self.triggers if trigger.when.entity}

    def due(self, time: float, events: list[Event]) -> list[tuple[int, Trigger]]:
        """Takes in a step's events, and gives the triggers whose commands must run now."""
        fired = self.state["fired"]
        for number, (trigger, labels) in enumerate(zip(self.triggers, self._labels, strict=True)):
            if number in fired and not (trigger.repeat and labels is not None):
                continue
            if labels is None:
                met = time + 1e-9 >= (trigger.when.time or 0)
            else:
                met = any(matches(labels, event.label) for event in events)
            if met:
                fired += [] if number in fired else [number]
                self.state["due"].append([time + trigger.delay, number])
        ripe = [number for when, number in self.state["due"] if when <= time + 1e-9]
        if ripe:
            self.state["due"] = [item for item in self.state["due"] if item[0] > time + 1e-9]
        return [(number, self.triggers[number]) for number in ripe if number < len(self.triggers)]
