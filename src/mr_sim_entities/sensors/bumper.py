"""``bumper``: a switch that closes on contact with a virtual body."""

from typing import Any

from pydantic import Field

from mr_sim_core.api import (
    UNCHANGED,
    Behaviour,
    Entity,
    Input,
    Outcome,
    Output,
    Parameters,
    Scene,
    Stimulus,
    Topic,
)
from mr_sim_core.api.fields import Rate
from mr_sim_core.api.messages import Message, ros

Bool: Any = ros.std_msgs__msg__Bool


class Bumper(Behaviour):
    """Says whether its entity's shapes touch something. Without any, it feels its parent's."""

    class Params(Parameters):
        input: Topic | None = Field(None, description="Bool, from a real switch to combine with.")
        output: Topic = Field(description="Bool: true while it is pressed.")
        rate: Rate = Field(50, description="Messages per second.")
        reach: float = Field(0.005, ge=0, le=1, description="Metres of gap that press it.")

    params: Params

    def ports(self) -> dict[str, Input | Output]:
        real = self.params.input if self.entity.real else None
        return {
            "input": Input(real, Bool, required=False),  # A switch may speak only on a change.
            "output": Output(self.params.output, Bool, like="input"),
        }

    def rate(self) -> float:
        return self.params.rate

    def warnings(self, scene: Scene) -> list[str]:
        return (
            [] if self._shaped() else ["neither it nor what carries it has a shape to touch with"]
        )

    def setup(self) -> None:
        self._path = (self._shaped() or self.entity).path
        self.world.prepare(contacts=True)

    def process(self, stimulus: Stimulus) -> tuple[Message, list[str]]:
        if stimulus.message is not None:
            self.latest["input"] = stimulus.message
        scene = self.world.scene
        contacts = self.world.closest(stimulus.stamp, self.params.reach, entity=self._path)
        touched = {
            contact.other
            for contact in contacts
            if not (self.entity.real and scene[contact.entity].real and scene[contact.other].real)
            and not scene[contact.entity].region
            and contact.normal[2] < 0.9  # What it stands on does not press it.
        }
        return stimulus.message, sorted(touched)

    def respond(self, response: tuple[Message, list[str]]) -> Outcome | None:
        message, touched = response
        real = "input" in self.latest and bool(self.latest["input"].data)
        untouched = message is not None and (real or not touched)
        self.publish("output", UNCHANGED if untouched else Bool(real or bool(touched)))
        return Outcome.full("pressed", *touched) if touched else None

    def _shaped(self) -> Entity | None:
        shaped = (e for e in self.entity.lineage if any(part.solids for part in e.subtree()))
        return next(shaped, None)
