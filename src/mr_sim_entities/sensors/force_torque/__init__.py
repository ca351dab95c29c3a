"""``force_torque``: adds virtual contact to a real wrench, or makes that of a virtual sensor."""

import math
from typing import Literal, NamedTuple

from pydantic import Field

from mr_sim_core.api import (
    UNCHANGED,
    Behaviour,
    Contact,
    Failed,
    Input,
    InputError,
    Mount,
    Outcome,
    Output,
    Pose,
    Scene,
    Stimulus,
    StreamParameters,
    Topic,
    Vector,
    WorldHandle,
    default_frame,
    mount_ports,
)
from mr_sim_core.api.fields import Frame, Rate
from mr_sim_core.api.messages import Header, Vector3, WrenchStamped, header, ros, vector_of
from mr_sim_entities.shared.handling import felt_by
from mr_sim_entities.shared.springs import ZERO, cross, plus

from .loads import ContactLoads, Load


class _Felt(NamedTuple):
    stimulus: Stimulus
    sensor: Pose  # its origin, with the axes of its readings
    loads: list[Load]


class ForceTorque(Behaviour):
    """Feels what virtual bodies exert on its shapes and its children's, or on its whole link."""

    class Params(StreamParameters):
        input: Topic | None = Field(None, description="WrenchStamped. A virtual sensor ignores it.")
        output: Topic = Field(description="WrenchStamped: the reading plus virtual contact.")
        virtual_output: Topic | None = Field(
            None, description="The virtual part alone. By default `output` + `/virtual`."
        )
        stiffness: float = Field(5000, gt=0, le=1e9, description="N/m, for each pair of bodies.")
        damping: float = Field(0.0, ge=0, le=1e9, description="N·s/m. A contact never pulls.")
        friction: float = Field(0.0, ge=0, le=10, description="Coulomb coefficient.")
        max_force: float = Field(
            100, gt=0, le=1e9, description="Newtons. A larger virtual wrench is scaled down to it."
        )
        frame: Frame | None = Field(
            None,
            description="The tf frame that readings are really in, whatever their label. "
            "For a virtual sensor, their label: by default its path.",
        )
        axes: Frame | None = Field(
            None,
            description="An entity or tf frame along whose axes readings are given, while "
            "torque is still about the sensor.",
        )
        sign: Literal[1, -1] = Field(
            1, description="-1 for a driver that reports what the tool exerts on its surroundings."
        )
        rate: Rate = Field(100, description="Readings per second of a virtual sensor.")
        noise: float = Field(0.0, ge=0, le=1e6, description="A virtual sensor's deviation, in N.")
        torque_noise: float = Field(0.0, ge=0, le=1e6, description="The same, in N·m.")

    params: Params
    waits = False

    def ports(self) -> dict[str, Input | Output]:
        params = self.params
        if self.entity.real and not params.input:
            raise InputError("a real force_torque needs an 'input', or make it 'reality: virtual'")
        return {
            "input": Input(params.input if self.entity.real else None, WrenchStamped),
            "output": Output(params.output, WrenchStamped, like="input"),
            "virtual_output": Output(
                params.virtual_output or f"{params.output}/virtual", WrenchStamped
            ),
            **mount_ports(self.entity),
        }

    def rate(self) -> float | None:
        return None if self.entity.real else self.params.rate

    def warnings(self, scene: Scene) -> list[str]:
        if not any(part.solids for part in felt_by(self.entity).subtree()):
            return ["it feels nothing: give it, or a child, the tool's shape"]
        above = (attached for entity in self.entity.lineage for attached in entity.behaviours)
        if self.entity.real and not any(getattr(a.params, "command_output", None) for a in above):
            return ["no actuator_array vets its arm's commands, so nothing holds the arm"]
        return []

    def setup(self) -> None:
        self._mount = Mount(self, self.params.frame or default_frame(self.entity))
        self._touch = ContactLoads(self)
        self.world.prepare(contacts=True)

    def process(self, stimulus: Stimulus) -> _Felt:
        world, stamp, params = self.world, stimulus.stamp, self.params
        label = stimulus.message.header.frame_id if stimulus.message else self._mount.frame
        sensor = world.sensor_pose(stamp, params.frame or label)
        if params.axes == world.frame:
            sensor = Pose(*sensor.xyz)
        elif params.axes and params.axes in world.scene:
            sensor = world.pose(stamp, params.axes).moved_to(sensor.xyz)
        elif params.axes:
            sensor @= world.lookup(stamp, params.frame or label, params.axes).moved_to(ZERO)
        if not self.entity.spec.pose:
            world.pose(stamp)  # tf placed the sensor, but its shapes go by the scene's poses.
        return _Felt(stimulus, sensor, self._touch.loads(stamp))

    def model(self, felt: _Felt) -> _Felt:
        force = torque = ZERO
        for load in felt.loads:
            lever = plus(load.point, felt.sensor.xyz, -1)
            force = plus(force, load.force)
            torque = plus(plus(torque, load.torque), cross(lever, load.force))
        self.state["wrench"] = None
        if felt.loads:
            most, into = self.params.max_force, felt.sensor.inverse()
            scale = self.params.sign * most / max(math.hypot(*force), most)
            self.state["wrench"] = [plus(ZERO, into.rotate(v), scale) for v in (force, torque)]
        return felt

    def respond(self, felt: _Felt) -> Outcome | None:
        if not self.entity.real:
            self._mount.broadcast(felt.stimulus.stamp)
        self._send(felt.stimulus)
        if not felt.loads:
            return None
        return Outcome.full("in contact", *sorted({load.other for load in felt.loads}))

    def fail(self, stimulus: Stimulus, failure: Failed) -> None:
        """In contact it keeps its last wrench: one that vanished would drive a controller on."""
        if self.state.get("wrench") or (stimulus.message and self.params.unplaced == "pass"):
            self._send(stimulus)

    def on_contact(self, contact: Contact, world: WorldHandle) -> Outcome | None:
        if world.scene[contact.other].assembly.dynamic:
            return None
        return Outcome.full("the force is felt")

    def _send(self, stimulus: Stimulus) -> None:
        reading, added = stimulus.message or self._blank(stimulus.stamp), self.state.get("wrench")
        if added:
            force = plus(vector_of(reading.wrench.force), added[0])
            torque = plus(vector_of(reading.wrench.torque), added[1])
            self.publish("output", _wrench(reading.header, force, torque))
        else:
            self.publish("output", UNCHANGED if stimulus.message else reading)
        if self.wanted("virtual_output"):
            self.publish("virtual_output", _wrench(reading.header, *(added or (ZERO, ZERO))))

    def _blank(self, stamp: int) -> WrenchStamped:
        force = self.rng.normal(0, self.params.noise, 3).tolist()
        torque = self.rng.normal(0, self.params.torque_noise, 3).tolist()
        return _wrench(header(stamp, self._mount.frame), force, torque)


def _wrench(head: Header, force: Vector, torque: Vector) -> WrenchStamped:
    return WrenchStamped(head, ros.geometry_msgs__msg__Wrench(Vector3(*force), Vector3(*torque)))
