"""``drive``: moves a virtual robot by velocity commands, and publishes what a driver would."""

import math
from typing import Any

import numpy as np
from pydantic import Field

from mr_sim_core.api import (
    TF,
    Behaviour,
    Contact,
    Failed,
    Input,
    Outcome,
    Output,
    Pose,
    Stimulus,
    Topic,
    Vector,
    Velocity,
    WorldHandle,
    default_frame,
)
from mr_sim_core.api.fields import Duration, Frame, Rate
from mr_sim_core.api.messages import (
    Odometry,
    TFMessage,
    Twist,
    TwistStamped,
    header,
    pose_message,
    ros,
    tf_message,
    twist_message,
    velocity_of,
)
from mr_sim_entities.ambient.wind.air import Air
from mr_sim_entities.shared.motion import STILL, Blockers, Motion, arc, extent, velocity

from .vehicles import KINDS, VehicleParameters

_CALM = (0.0, 0.0, 0.0)
_UNKNOWN = np.zeros(36)
_MOST_PENDING = 10_000

_Reading = tuple[int, Pose, Velocity | None]


class Drive(Behaviour):
    """Moves a virtual robot. Fixed bodies and proxies stop it, and it pushes dynamic ones."""

    class Params(VehicleParameters):
        input: Topic = Field(description="Twist or TwistStamped, along the robot's own axes.")
        output: Topic | None = Field(None, description="Odometry, in the world frame.")
        rate: Rate = Field(50, description="Odometry messages per second.")
        frame: Frame | None = Field(None, description="The robot's frame. By default, its path.")
        tf: bool = Field(True, description="Broadcasts the odometry on tf.")
        timeout: Duration = Field(
            0.5, description="Seconds that a command lasts. With 0 it lasts until the next."
        )
        delay: Duration = Field(0.0, description="Seconds before a command takes effect.")
        drift: float = Field(
            0.0, ge=0, le=1, description="Odometry's standard error after 1 m, in m and in rad."
        )

    params: Params
    writes_pose = "moves"
    makes_robot = True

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

    def setup(self) -> None:
        self._frame = self.params.frame or default_frame(self.entity)

    def process(self, stimulus: Stimulus) -> _Reading | None:
        if stimulus.message is None:
            world, stamp = self.world, stimulus.stamp
            world.require()
            return (
                stamp,
                world.pose(stamp),
                world.velocity(stamp) if self.wanted("output") else None,
            )
        linear, angular = velocity_of(stimulus.message)
        if not all(map(math.isfinite, linear + angular)):
            self.stop()
            raise Failed("a command is not finite")
        self.tell([*linear, angular[2]])
        return None

    def model(self, truth: _Reading | None) -> _Reading | None:
        """What odometry believes, with the velocity along the robot's own axes."""
        if truth is None:
            return None
        (stamp, pose, moving), params = truth, self.params
        own = moving and moving.rotated(pose.inverse())
        if own and params.wheel_odometry:
            ahead, turn = own.linear[0] / (1 - params.slip), own.angular[2] / (1 - params.turn_slip)
            own = Velocity((ahead, 0.0, 0.0), (0.0, 0.0, turn))
        return stamp, self._reckon(pose) if params.drift or params.wheel_odometry else pose, own

    def respond(self, believed: _Reading | None) -> None:
        if believed is None:
            return
        stamp, pose, own = believed
        if self.params.tf:
            self.publish("tf", tf_message(stamp, self.world.frame, self._frame, pose))
        if own:
            place = ros.geometry_msgs__msg__PoseWithCovariance(pose_message(pose), _UNKNOWN)
            twist = ros.geometry_msgs__msg__TwistWithCovariance(twist_message(own), _UNKNOWN)
            head = header(stamp, self.world.frame)
            self.publish("output", Odometry(head, self._frame, place, twist))

    def stop(self) -> None:
        self.tell(list(STILL))

    def begin(self, world: WorldHandle) -> None:
        self.state = {"pending": [], "command": [0.0, *STILL], "motion": STILL} | self.state
        self._vehicle = KINDS[self.params.kind](self.params, world.dt)
        self._obstacles, self._air = Blockers(world, self.entity), Air(world.scene)
        flies = self.params.kind == "aircraft" and world.scene.world.ground
        self._floor = -extent(self.entity)[1] if flies else None
        self._written = world.local_pose()
        world.move(self._written, velocity(self.state["motion"], self._written))

    def hear(self, data: Any, world: WorldHandle) -> None:
        pending = self.state["pending"]
        del pending[_MOST_PENDING if self.params.delay else 0 :]
        pending.append([world.time + self.params.delay, *data])

    def step(self, world: WorldHandle) -> None:
        start, dt = world.local_pose(), world.dt
        if start is not self._written:
            self._obstacles.forget()
        motion = self._vehicle.answer(self.state["motion"], self._command(world), self._wind(world))
        x, y, z, turn = motion = self._possible(motion, world)
        self._written = pose = start @ arc(motion, dt)
        world.move(pose, velocity(motion, pose))
        if self._vehicle.floats and turn:
            cosine, sine = math.cos(turn * dt), math.sin(turn * dt)
            motion = x * cosine + y * sine, y * cosine - x * sine, z, turn
        self.state["motion"] = motion

    def on_contact(self, contact: Contact, world: WorldHandle) -> Outcome | None:
        other = world.scene[contact.other].assembly
        return (
            None if other.dynamic or other.mobile_itself else Outcome.full("the robot is stopped")
        )

    def _command(self, world: WorldHandle) -> Motion:
        state, start = self.state, world.time - world.dt + 1e-9
        pending = state["pending"]
        while pending and pending[0][0] <= start:
            state["command"] = pending.pop(0)
        given, x, y, z, turn = state["command"]
        return STILL if 0 < self.params.timeout < start - given else (x, y, z, turn)

    def _wind(self, world: WorldHandle) -> Vector:
        """The velocity that the wind adds, along the robot's own axes."""
        if not ((share := self._vehicle.windage) and self._air.winds):
            return _CALM
        pose = world.pose()
        x, y, z = self._air.at(world.time, pose.xyz, world.pose) or _CALM
        return pose.inverse().rotate((x * share, y * share, z * share))

    def _possible(self, motion: Motion, world: WorldHandle) -> Motion:
        """As much of a motion as the floor and obstacles allow."""
        x, y, z, turn = motion
        if self._floor is not None and z <= 0:
            height = world.pose().z - self._floor
            if height < 1e-9:  # It has landed.
                return STILL
            motion = x, y, max(z, -height / world.dt), turn
        share = self._obstacles.free_share(motion)
        if share < 1 and self._vehicle.floats:
            x, y, z, turn = self._obstacles.slide(motion)
            for other in (x, y, z if motion[2] else 0.0, turn), (x, y, 0.0, 0.0):
                if self._obstacles.free_share(other) == 1:
                    return other
        x, y, z, turn = motion
        return motion if share == 1 else (x * share, y * share, z * share, turn * share)

    def _reckon(self, pose: Pose) -> Pose:
        """Integrates the true motion, with slip and with errors that grow as a random walk."""
        params = self.params
        last, believed = (Pose(*p) for p in self.state.get("odometry", (pose, pose)))
        moved = last.inverse() @ pose
        if params.wheel_odometry:
            ahead, turn = math.copysign(math.hypot(moved.x, moved.y), moved.x), moved.rpy[2]
            moved = arc((ahead / (1 - params.slip), 0, 0, turn / (1 - params.turn_slip)), 1.0)
        spread = params.drift * math.sqrt(math.hypot(*moved.xyz) + 0.2 * abs(moved.rpy[2]))
        along, turn = self.rng.normal(0, spread, 2).tolist()
        believed = believed @ moved @ Pose.from_rpy((along, 0, 0), (0, 0, turn))
        self.state["odometry"] = [list(pose), list(believed)]
        return believed
