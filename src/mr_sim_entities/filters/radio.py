"""``radio``: carries a topic between two entities, and loses messages to range and walls."""

import math

from pydantic import Field

from mr_sim_core.api import UNCHANGED, Outcome, Stimulus
from mr_sim_core.api.fields import Length
from mr_sim_entities.filters.relay import LONGEST_DELAY, Relay, RelayParameters
from mr_sim_entities.shared.walls import walls_between


class Radio(Relay):
    """One direction of a link between its entity and `peer`, by a log-distance model."""

    class Params(RelayParameters):
        peer: str = Field(description="The path of the entity at the other end.")
        range: Length = Field(description="Metres in the open at which the signal runs out.")
        wall_loss: float = Field(6.0, ge=0, le=1e3, description="Decibels lost to each wall.")
        exponent: float = Field(2.0, ge=1, le=10, description="Of the path loss. Free space has 2.")
        fading: float = Field(
            0.0, ge=0, le=100, description="Each message's signal varies by so many dB, as a sigma."
        )
        delay: float = Field(0.0, ge=0, le=LONGEST_DELAY, description="Seconds on the way.")

    params: Params

    def delays(self) -> bool:
        return self.params.delay > 0

    def references(self) -> dict[str, list[str]]:
        return {"peer": [self.params.peer]}

    def setup(self) -> None:
        super().setup()
        self._ends = self.entity, self.world.scene[self.params.peer]
        self.world.prepare(rays=self.params.wall_loss > 0)

    def process(self, stimulus: Stimulus) -> tuple[Stimulus, float]:
        """Finds the decibels of signal that are to spare."""
        world, params, now = self.world, self.params, self.world.now
        world.require()
        here, there = (world.pose(now, end.path, exact=False).xyz for end in self._ends)
        margin = 10 * params.exponent * math.log10(params.range / (math.dist(here, there) or 1e-9))
        if params.wall_loss and margin > -6 * params.fading:
            margin -= params.wall_loss * walls_between(world, now, here, there, self._ends)
        return stimulus, margin

    def respond(self, given: tuple[Stimulus, float]) -> Outcome:
        (stimulus, margin), params = given, self.params
        if margin + self.rng.normal(0, params.fading) >= 0:
            self.forward(stimulus, UNCHANGED, params.delay)
        return Outcome.full("in reach" if margin >= 0 else "out of reach", params.peer)
