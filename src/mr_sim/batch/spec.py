"""The experiment file, version 1."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field, field_validator, model_validator
from typing_extensions import Self

from mr_sim_core.scene.fields import Duration, File, Section, Topic, at_key

VERSION = 1
MOST_RUNS = 100_000
MOST_SEARCHED = 10_000
_MOST_RANGES = 20


def _listed(given: Any) -> Any:
    return given if isinstance(given, list) else [given]


def _counted(given: Any) -> Any:
    if isinstance(given, list):
        return given
    if type(given) is not int or not 1 <= given <= MOST_RUNS:
        raise ValueError(f"should be a list of seeds, or their number, from 1 to {MOST_RUNS:,}")
    return list(range(given))


Seed = Annotated[int, Field(ge=0, lt=2**63, strict=True)]
Seconds = Annotated[float, Field(gt=0, le=1e6)]


class ExperimentSpec(Section):
    version: int = Field(VERSION, description="The version of this format.")
    scenes: Annotated[list[File], BeforeValidator(_listed)] = Field(
        description="One scene file or a list."
    )
    bags: Annotated[list[str], BeforeValidator(_listed)] = Field(
        [], description="Bags or patterns to replay. Without any, the scenes run in lockstep."
    )
    seeds: Annotated[list[Seed], BeforeValidator(_counted)] = Field(
        [], description="A list, or a number N for 0 to N - 1. By default each scene's own."
    )
    sweep: dict[str, Any] = Field({}, description="Scene paths, each with a list of values.")
    set: dict[str, Any] = Field({}, description="Scene paths, each with a value for every run.")
    search: dict[str, Any] = Field({}, description="Scene paths, each with [low, high].")
    budget: int | None = Field(
        None, ge=2, le=MOST_SEARCHED, strict=True, description="The most runs of a search."
    )
    duration: Seconds | None = Field(None, description="Seconds to simulate or replay.")
    start: Duration = Field(0.0, description="Seconds of each bag to skip.")
    take_over: Seconds | None = Field(
        None, description="Seconds of each bag after which the clients drive a twin of the robot."
    )
    remap: dict[Topic, str] = Field({}, description="The scenes' topics, and the bags'.")
    record: bool = Field(False, description="Keep each run's bag.")
    timeout: Seconds = Field(3600, description="Seconds by the wall clock that one run may take.")

    @model_validator(mode="before")
    @classmethod
    def _known_version(cls, given: Any) -> Any:
        """Comes first, since a later version has keys that this one lacks."""
        if isinstance(given, dict) and given.get("version") not in (None, VERSION, str(VERSION)):
            text = f"this mr_sim reads experiments of version {VERSION}, not {given['version']}"
            raise at_key("version", text)
        if isinstance(given, dict) and "entities" in given:
            raise at_key("entities", "this is a scene. An experiment names it under 'scenes'")
        return given

    @field_validator("scenes", "bags", "seeds")
    @classmethod
    def _distinct(cls, items: list[Any]) -> list[Any]:
        if not items:
            raise ValueError("the list is empty")
        seen = set()
        for item in items:
            if item in seen:
                raise ValueError(f"{item} is given twice")
            seen.add(item)
        return items

    @field_validator("sweep")
    @classmethod
    def _has_values(cls, sweep: dict[str, Any]) -> dict[str, Any]:
        for path, values in sweep.items():
            if not isinstance(values, list) or not values:
                raise at_key(path, "should be a list of values to try, such as [1, 2, 3]")
            if ".params." in path and {type(value) for value in values} == {int, float}:
                sweep[path] = [float(value) for value in values]  # A ROS parameter has one type.
        return sweep

    @field_validator("search")
    @classmethod
    def _has_ranges(cls, search: dict[str, Any]) -> dict[str, Any]:
        if len(search) > _MOST_RANGES:
            raise ValueError(f"a search has at most {_MOST_RANGES} ranges")
        for path, ends in search.items():
            is_pair = isinstance(ends, list) and len(ends) == 2
            if not (
                is_pair and all(type(end) in (int, float) and abs(end) < 1e100 for end in ends)
            ):
                raise at_key(path, "should be [low, high], two numbers")
            if not ends[0] < ends[1]:
                raise at_key(path, f"{ends[0]} is not below {ends[1]}. It should be [low, high]")
        return {path: [float(end) for end in ends] for path, ends in search.items()}

    @field_validator("sweep", "set", "search")
    @classmethod
    def _leaves_the_seed(cls, values: dict[str, Any]) -> dict[str, Any]:
        if "world.seed" in values:
            raise at_key("world.seed", "give seeds under 'seeds'")
        return values

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.bags and self.duration is None:
            raise ValueError("give a 'duration' to simulate, or 'bags' to replay")
        for key in ("start", "take_over", "remap"):
            if getattr(self, key) and not self.bags:
                raise at_key(key, "applies only to 'bags'")
        for key, other in (("set", "sweep"), ("set", "search"), ("sweep", "search")):
            for path in sorted(getattr(self, key).keys() & getattr(self, other)):
                raise at_key(key, f"'{path}' is under '{other}' too. Remove one")
        if self.search and self.budget is None:
            raise at_key("search", "give it a 'budget': the most runs that it may take")
        if self.budget and not self.search:
            raise at_key("budget", "applies only to a 'search'")
        return self
