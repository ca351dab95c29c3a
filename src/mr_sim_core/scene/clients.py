"""The entries of a scene's ``clients``: the software under test."""

import math
from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, model_validator
from typing_extensions import Self

from mr_sim_core.scene.fields import Section, Topic, at_key

_ONLY_PROGRAMS = ("answers", "pace", "timeout", "folder")


def _words(given: Any) -> Any:
    if isinstance(given, str):
        raise ValueError("should be a list of words, such as [ros2, run, my_robot, my_node]")
    if not isinstance(given, list):
        return given
    if any(isinstance(word, bool) for word in given):
        raise ValueError("YAML reads a word such as true or no as a truth value. Put it in quotes")
    if any("\0" in str(word) for word in given):
        raise ValueError("a word cannot hold a NUL character")
    return [str(word) if isinstance(word, int | float) else word for word in given]


class ClientSpec(Section):
    """Software that knows nothing of mr_sim, wired by remapping. It has a `command` or a
    `controller`."""

    command: Annotated[list[str], BeforeValidator(_words)] | None = Field(
        None,
        min_length=1,
        description="A program and its arguments, such as `[ros2, run, my_robot, my_node]`. "
        "There is no shell.",
    )
    controller: str | None = Field(
        None,
        pattern=r"^[^:]+:\w+$",
        description="A Python class that needs no ROS: `module:Class`, or `file.py:Class` beside "
        "the scene.",
    )
    remap: dict[Topic, Topic] = Field({}, description="Its own topic names, and the graph's.")
    params: dict[str, Any] = Field(
        {}, description="A program's ROS parameters, or the keyword arguments of the class."
    )
    answers: dict[Topic, Topic] = Field(
        {},
        description="The graph's topics: after each input, time waits for that output. The input "
        "`clock` stands for a timer on sim time.",
    )
    pace: float | None = Field(
        None,
        ge=0.01,
        le=1000,
        description="Time runs at most so many times as fast as the wall clock. By default 1, or "
        "no limit with `answers`.",
    )
    timeout: float = Field(
        30,
        gt=0,
        le=1e5,
        description="Seconds by the wall clock that a program may take to subscribe or to answer.",
    )
    folder: str | None = Field(None, description="Where a program runs. By default the scene's.")

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.command is None) == (self.controller is None):
            raise ValueError("give exactly one of 'command' and 'controller'")
        for key in _ONLY_PROGRAMS if self.controller else ():
            if key in self.model_fields_set:
                raise at_key(key, f"'{key}' goes with a 'command'. A controller is always in step")
        for given, output in self.answers.items():
            if given.lstrip("/") == output.lstrip("/"):
                raise at_key("answers", f"'{given}' cannot be its own answer")
        if self.command:
            dict(_flat("", self.params))
        return self

    @property
    def ros_parameters(self) -> dict[str, Any]:
        """With dotted names."""
        return dict(_flat("", self.params))


def _flat(prefix: str, params: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in params.items():
        name = f"{prefix}{key}"
        if isinstance(value, dict):
            yield from _flat(f"{name}.", value)
            continue
        items = value if isinstance(value, list) else [value]
        kinds = {type(item) for item in items}
        if kinds == {int, float}:
            value, kinds = [float(item) for item in items], {float}
        endless = kinds == {float} and not all(map(math.isfinite, items))
        if len(kinds) != 1 or not kinds <= {bool, int, float, str} or endless:
            text = "a finite number, a text, true or false, or a list of one of those kinds"
            raise at_key("params", f"the ROS parameter '{name}' must be {text}")
        yield name, value
