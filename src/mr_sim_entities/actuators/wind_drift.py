"""``wind_drift``: lets a virtual wind move a real vehicle, by way of its commands."""

import math

from pydantic import Field

from mr_sim_core.api import (
    UNCHANGED,
    Behaviour,
    Failed,
    Input,
    Outcome,
    Output,
    Parameters,
    Stimulus,
    Topic,
    Vector,
)
from mr_sim_core.api.fields import Fraction
from mr_sim_core.api.messages import Message, Twist, TwistStamped, header
from mr_sim_entities.ambient.sources import at_stamp
from mr_sim_entities.ambient.wind.air import Air


class WindDrift(Behaviour):
    """Adds a share of the `wind` to each velocity command. It sends none of its own."""

    class Params(Parameters):
        input: Topic = Field(description="Twist or TwistStamped, along the vehicle's own axes.")
        output: Topic = Field(description="Twist or TwistStamped, with the drift.")
        windage: Fraction = Field(0.2, description="The share of the wind's velocity to add.")
        max_drift: float = Field(1.0, gt=0, le=100, description="The most that it adds, in m/s.")

    params: Params

    def ports(self) -> dict[str, Input | Output]:
        return {
            "input": Input(self.params.input, Twist, TwistStamped, required=False),
            "output": Output(self.params.output, Twist, TwistStamped, guards="input"),
        }

    def setup(self) -> None:
        self._air = Air(self.world.scene)

    def process(self, stimulus: Stimulus) -> tuple[Message, Vector]:
        world, now = self.world, self.world.now
        world.require()
        if stale := world.stale([self.entity.path]):
            raise Failed(stale)
        pose, time = world.pose(now, exact=False), world.time(now)
        wind = None if time is None else self._air.at(time, pose.xyz, at_stamp(world, now))
        return stimulus.message, pose.inverse().rotate(wind or (0.0, 0.0, 0.0))

    def respond(self, given: tuple[Message, Vector]) -> Outcome | None:
        command, wind = given
        if not (speed := math.hypot(*wind)):
            self._send(command, changed=False)
            return None
        share = min(self.params.windage, self.params.max_drift / speed)
        linear = (command.twist if isinstance(command, TwistStamped) else command).linear
        linear.x += share * wind[0]
        linear.y += share * wind[1]
        linear.z += share * wind[2]
        self._send(command, changed=True)
        return Outcome.full("the wind is added to commands")

    def fail(self, stimulus: Stimulus, failure: Failed) -> None:
        self._send(stimulus.message, changed=False)

    def _send(self, command: Message, changed: bool) -> None:
        """As the type that the vehicle takes."""
        if isinstance(command, self.output_type("output") or type(command)):
            self.publish("output", command if changed else UNCHANGED)
        elif isinstance(command, TwistStamped):
            self.publish("output", command.twist)
        else:
            frame = self.world.frame_of(self.entity.path) or ""
            self.publish("output", TwistStamped(header(self.world.now, frame), command))
