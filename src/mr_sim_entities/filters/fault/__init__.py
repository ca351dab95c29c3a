"""``fault``: noise, drop-outs, delay and freezes on any stream, on a schedule."""

import copy
import math
from dataclasses import replace
from typing import NamedTuple

from pydantic import Field, model_validator
from typing_extensions import Self

from mr_sim_core.api import UNCHANGED, InputError, Outcome, Scene, Stimulus, choices
from mr_sim_core.api.clouds import load_clouds
from mr_sim_core.api.fields import Duration, Fraction, Section, at_key
from mr_sim_core.api.messages import Message
from mr_sim_entities.filters.relay import LONGEST_DELAY, Relay, RelayParameters

from .noise import add_noise

_EFFECTS = ("freeze", "noise", "drop", "delay")


class Episode(Section):
    """A time, or a place, and what goes wrong in it."""

    start: Duration = Field(0.0, description="Seconds of scenario time.")
    duration: float | None = Field(None, gt=0, description="Seconds. By default it never ends.")
    every: float | None = Field(None, gt=0, description="Repeats with this period, in seconds.")
    zone: str | None = Field(None, description="Holds only while the entity is in this zone.")
    noise: float = Field(0.0, ge=0, le=1e9, description="Standard deviation, in the data's unit.")
    fields: list[str] = Field(
        [], description="Where noise goes, as in twist.twist.linear.x. By default, the measurement."
    )
    drop: Fraction = Field(0.0, description="The chance that a message is lost.")
    delay: float = Field(0.0, ge=0, le=LONGEST_DELAY, description="Seconds. Stamps are kept.")
    freeze: bool = Field(False, description="Repeats one reading, under each new header.")

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if not self.model_fields_set.intersection(_EFFECTS):
            raise ValueError(f"an episode needs one or more of {', '.join(_EFFECTS)}")
        if self.every and not (self.duration and self.duration < self.every):
            raise at_key("every", "'every' needs a 'duration' that is shorter")
        if self.fields and "noise" not in self.model_fields_set:
            raise at_key("fields", "'fields' says where 'noise' goes, but there is none")
        return self

    def holds_at(self, time: float) -> bool:
        since = time - self.start + 1e-10  # So that rounding moves no edge past a message.
        phase = since % self.every if self.every else since
        return since >= 0 and phase < (self.duration or math.inf)


class _Case(NamedTuple):
    stimulus: Stimulus
    episodes: list[Episode]
    message: Message = UNCHANGED


class Fault(Relay):
    """Spoils a stream during its episodes, and otherwise passes it on bit for bit."""

    class Params(RelayParameters):
        schedule: list[Episode] = Field(
            max_length=10_000, description="The episodes. Those that overlap all apply."
        )

    params: Params

    def setup(self) -> None:
        super().setup()
        if any(episode.noise for episode in self.params.schedule):
            load_clouds()

    def delays(self) -> bool:
        return any(episode.delay for episode in self.params.schedule)

    def validate(self, scene: Scene) -> None:
        zones = {zone.path for zone in scene.zones}
        for episode in self.params.schedule:
            if episode.zone and episode.zone not in zones:
                text = f"there is no zone '{episode.zone}'. {choices(episode.zone, zones)}"
                raise InputError(text)

    def process(self, stimulus: Stimulus) -> _Case:
        world, now = self.world, self.world.now
        world.require()
        if (time := world.time(now)) is None:
            return _Case(stimulus, [])
        due = [episode for episode in self.params.schedule if episode.holds_at(time)]
        if any(episode.zone for episode in due):
            point = world.pose(now, exact=False).xyz
            due = [e for e in due if not e.zone or world.inside(now, e.zone, point)]
        return _Case(stimulus, due)

    def model(self, case: _Case) -> _Case:
        stimulus, episodes, message = case
        if not any(episode.freeze for episode in episodes):
            self.latest.pop("frozen", None)
        elif type(self.latest.get("frozen")) is not type(stimulus.message):
            self.latest["frozen"] = stimulus.message
        elif head := getattr(stimulus.message, "header", None):
            message = replace(self.latest["frozen"], header=head)
        else:
            message = copy.copy(self.latest["frozen"])
        for episode in episodes:
            if episode.noise:
                given = stimulus.message if message is UNCHANGED else message
                message = add_noise(given, episode.noise, episode.fields, self.rng)
        return _Case(stimulus, episodes, message)

    def respond(self, case: _Case) -> Outcome | None:
        stimulus, episodes, message = case
        if not any(episode.drop and self.rng.random() < episode.drop for episode in episodes):
            self.forward(stimulus, message, sum(episode.delay for episode in episodes))
        effects = [name for name in _EFFECTS if any(getattr(e, name) for e in episodes)]
        return Outcome.full(f"a fault: {', '.join(effects)}") if effects else None
