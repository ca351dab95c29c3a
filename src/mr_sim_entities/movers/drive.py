"""``drive``: moves a virtual robot by velocity commands, and publishes what a driver would."""

import math
from typing import Any, Literal

import numpy as np
from pydantic import Field

from mr_sim_core.behaviour import Behaviour
from mr_sim_core.handle import WorldHandle
from mr_sim_core.interaction import Contact, Failed, Outcome
from mr_sim_core.messages import (
    Odometry,
    TFMessage,
    Twist,
    TwistStamped,
    header,
    pose_message,
    pose_of,
    ros,
    stamp_of,
    tf_message,
    twist_message,
    velocity_of,
)
from mr_sim_core.parameters import Parameters
from mr_sim_core.ports import Input, Output, Stimulus
from mr_sim_core.pose import AT_REST, Pose, Velocity
from mr_sim_core.scene.fields import Duration, Frame, Rate, Topic
from mr_sim_core.wiring import TF
from mr_sim_entities._frames import default_frame
from mr_sim_entities.movers._motion import approach, arc, free_share


class Drive(Behaviour):
    """Moves a virtual robot. Fixed bodies and proxies stop it, and it pushes dynamic ones."""

    class Params(Parameters):
        kind: Literal["differential"] = Field("differential", description="How it can move.")
        input: Topic = Field(description="Twist or TwistStamped.")
        output: Topic | None = Field(None, description="Odometry, in the world frame.")
        rate: Rate = Field(50, description="Odometry messages per second.")
        frame: Frame | None = Field(None, description="The robot's frame. By default, its path.")
        tf: bool = Field(True, description="Broadcasts the odometry on tf.")
        max_speed: float | None = Field(None, gt=0, description="Metres per second.")
        max_turn_rate: float | None = Field(None, gt=0, description="Radians per second.")
        acceleration: float | None = Field(None, gt=0, description="The limit, in m/s².")
        turn_acceleration: float | None = Field(None, gt=0, description="The limit, in rad/s².")
        timeout: Duration = Field(
            0.5, description="Seconds that a command lasts. With 0 it lasts until the next."
        )
        delay: Duration = Field(0.0, description="Seconds before a command takes effect.")
        drift: float = Field(
            0.0, ge=0, le=1, description="Odometry's standard error after 1 m, in m and in rad."
        )

    params: Params
    writes_pose = "moves"

    def ports(self) -> dict[str, Input | Output]:
        return {
            "input": Input(self.params.input, Twist, TwistStamped, required=False),
            "output": Output(self.params.output, Odometry),
            "tf": Output(TF if self.params.tf else None, TFMessage),
        }

    def rate(self) -> float:
        return self.params.rate

    def own_frame(self) -> str | None:
        return (self.params.frame or default_frame(self.entity)) if self.params.tf else None

    def process(self, stimulus: Stimulus) -> tuple[int, Pose, Velocity] | None:
        if stimulus.message is None:
            self.world.require()
            stamp = stimulus.stamp
            return stamp, self.world.pose(stamp), self.world.velocity(stamp)
        linear, angular = velocity_of(stimulus.message)
        if not math.isfinite(sum(linear) + sum(angular)):
            self.stop()
            raise Failed("a command is not finite")
        self.tell([linear[0], angular[2]])
        return None

    def model(self, given: tuple[int, Pose, Velocity] | None) -> Odometry | None:
        if given is None:
            return None
        stamp, pose, velocity = given
        own = twist_message(velocity.rotated(pose.inverse()))
        return Odometry(
            header(stamp, self.world.frame),
            self.params.frame or default_frame(self.entity),
            ros.geometry_msgs__msg__PoseWithCovariance(
                pose_message(self._drifted(pose)), np.zeros(36)
            ),
            ros.geometry_msgs__msg__TwistWithCovariance(own, np.zeros(36)),
        )

    def respond(self, odometry: Odometry | None) -> None:
        if odometry is not None:
            frames = odometry.header.frame_id, odometry.child_frame_id
            self.publish("tf", tf_message(stamp_of(odometry), *frames, pose_of(odometry)))
            self.publish("output", odometry)

    def stop(self) -> None:
        self.tell([0.0, 0.0])

    def begin(self, world: WorldHandle) -> None:
        self.state = {"pending": [], "command": [0.0, 0.0, 0.0], "speed": [0.0, 0.0]} | self.state
        world.move(world.local_pose(), AT_REST)

    def hear(self, data: Any, world: WorldHandle) -> None:
        pending = self.state["pending"] if self.params.delay else []
        self.state["pending"] = [*pending[-1000:], [world.time + self.params.delay, *data]]

    def step(self, world: WorldHandle) -> None:
        params, (speed, turn), dt = self.params, self._command(world), world.dt
        speed = approach(self.state["speed"][0], speed, params.max_speed, params.acceleration, dt)
        turn = approach(
            self.state["speed"][1], turn, params.max_turn_rate, params.turn_acceleration, dt
        )
        share = free_share(world, self.entity, Velocity((speed, 0, 0), (0, 0, turn)))
        self.state["speed"] = [speed * share, turn * share]
        own = Velocity((speed * share, 0.0, 0.0), (0.0, 0.0, turn * share))
        pose = world.local_pose() @ arc(own, dt)
        world.move(pose, own.rotated(pose))

    def on_contact(self, contact: Contact, world: WorldHandle) -> Outcome | None:
        other = world.scene[contact.other].assembly
        return (
            None if other.dynamic or other.mobile_itself else Outcome.full("the robot is stopped")
        )

    def _command(self, world: WorldHandle) -> tuple[float, float]:
        state, start = self.state, world.time - world.dt + 1e-9
        while state["pending"] and state["pending"][0][0] <= start:
            state["command"] = state["pending"].pop(0)
        given, speed, turn = state["command"]
        return (0.0, 0.0) if 0 < self.params.timeout < start - given else (speed, turn)

    def _drifted(self, pose: Pose) -> Pose:
        """Integrates the true motion with errors that grow as a random walk."""
        if not self.params.drift:
            return pose
        last, believed = (Pose(*p) for p in self.state.get("odometry", (pose, pose)))
        moved = last.inverse() @ pose
        spread = self.params.drift * math.sqrt(math.hypot(*moved.xyz) + 0.2 * abs(moved.rpy[2]))
        along, turn = self.rng.normal(0, spread, 2).tolist()
        believed = believed @ moved @ Pose.from_rpy((along, 0, 0), (0, 0, turn))
        self.state["odometry"] = [list(pose), list(believed)]
        return believed
