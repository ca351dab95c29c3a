"""What a real and a virtual actuator array have in common."""

import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, ValidationError

from mr_sim_core.api import (
    Attached,
    Entity,
    InputError,
    Limits,
    StreamParameters,
    Topic,
    choices,
    find_effector,
)
from mr_sim_core.api.fields import Duration, Length, Rate
from mr_sim_entities.sensors.force_torque import ForceTorque
from mr_sim_entities.shared.handling import felt_by, paths_under

from .clearance import ArmObstacles, Clearance
from .grip import Gripper
from .joint_trajectory import Command, Controller, whole_turns
from .linkage import Linkage
from .plan import Plan

_CLOCK_ERROR = 0.1  # seconds by which a real controller's clock may be behind ours
_LEAST_LEVER = 0.1  # metres per radian, so that a joint which moves no shape keeps its path too


def _effector(given: dict[str, Any]) -> dict[str, Any]:
    try:
        find_effector(given.get("type")).Params.model_validate(given)
    except InputError as error:
        raise ValueError(str(error)) from None
    except ValidationError as error:
        first = error.errors()[0]
        text = first["msg"].removeprefix("Value error, ")
        raise ValueError(": ".join([*map(str, first["loc"]), text])) from None
    return given


class ArmParameters(StreamParameters):
    input: Topic | None = Field(
        None, description="JointState. A virtual array on a real robot adds its joints to these."
    )
    output: Topic | None = Field(None, description="JointState, for the client.")
    command_input: Topic | None = Field(
        None, description="From the client: JointTrajectory, JointState or Float64MultiArray."
    )
    command_output: Topic | None = Field(
        None, description="The same type, to the real controller. A virtual array ignores it."
    )
    array: Literal["position", "velocity"] | None = Field(
        None, description="What a Float64MultiArray command holds, in the order of `joints`."
    )
    action_input: Topic | None = Field(None, description="The action that it serves to the client.")
    action_output: Topic | None = Field(
        None, description="The real controller's action. A virtual array ignores it."
    )
    action_type: Literal["FollowJointTrajectory", "GripperCommand", "ParallelGripperCommand"] = (
        Field("FollowJointTrajectory", description="Of both actions. A gripper's is for one joint.")
    )
    allow_stalling: bool = Field(
        False, description="As the gripper controller's: a goal that stalls succeeds."
    )
    deceleration: float = Field(
        3.0, gt=0, le=1e4, description="Of any joint before a touch, in rad/s² or m/s²."
    )
    latency: float = Field(
        0.1, ge=0.01, le=5, description="Seconds until a velocity command shows in `input`."
    )
    joints: list[str] | None = Field(
        None, min_length=1, description="Those that it drives. By default all that move."
    )
    gripper: list[str] = Field([], description="Those of `joints` that close the fingers.")
    grip_tolerance: Length = Field(
        0.0015, description="Metres of play at which a body is gripped. Twice that lets it go."
    )
    effectors: list[Annotated[dict[str, Any], AfterValidator(_effector)]] = Field(
        [], description="Each has a `type`, such as `speed_limit` or `range_limit`, and its keys."
    )
    keep_out: list[str] = Field([], description="Zones that no link may enter, by path.")
    ghost: Topic = Field(
        "~/ghost_joints", description="JointState of the virtual twin, while a zone holds the arm."
    )
    requires: list[str] | None = Field(
        None,
        description="Entities whose staleness holds a real arm. By default, the robot that "
        "carries it and its force sensors.",
    )
    long_hold: Duration = Field(
        2.0, description="Seconds of holding after which a real arm waits for `release`."
    )
    angle_wraparound: bool = Field(
        True, description="The controller turns a continuous joint the short way to a first point."
    )
    allow_partial_joints_goal: bool = Field(
        True, description="As the controller's: a trajectory may leave out joints, which then stop."
    )
    allow_nonzero_velocity_at_trajectory_end: bool | None = Field(
        None,
        description="As the controller's. By default a real array passes such a trajectory on, "
        "and a virtual one refuses it.",
    )
    watchdog: float = Field(
        0.5,
        ge=0.15,
        le=10,
        description="Seconds of its silence after which the watchdog stops a real arm.",
    )
    rate: Rate = Field(50, description="A virtual array's states per second.")
    delay: Duration = Field(0.0, description="Seconds before a virtual array obeys a command.")


def driven_joints(entity: Entity, params: ArmParameters) -> list[str]:
    """Raises ``InputError`` if the parameters name joints that the URDF cannot give them."""
    if not entity.links:
        raise InputError("an actuator_array needs its entity to have one 'urdf' shape")
    if not entity.rest:
        raise InputError("its URDF has no joint that moves")
    names = list(dict.fromkeys(params.joints or entity.rest))
    if params.array and not params.joints:
        raise InputError("an 'array' needs 'joints', in the order of the controller's")
    if params.action_type != "FollowJointTrajectory" and len(names) != 1:
        raise InputError(f"{params.action_type} moves one joint. Name it alone in 'joints'")
    limited = [name for given in params.effectors for name in given.get("joints") or ()]
    for wanted, known in ((names, list(entity.rest)), (params.gripper + limited, names)):
        for name in wanted:
            if name not in known:
                raise InputError(f"it cannot drive a joint '{name}'. {choices(name, known)}")
    for other in (attached.params for attached in entity.behaviours):
        rival = isinstance(other, ArmParameters) and other is not params
        if rival and (both := set(names) & set(getattr(other, "joints", None) or entity.rest)):
            raise InputError(f"two arrays drive '{min(both)}'. Give each its own 'joints'")
    return names


def force_sensors(entity: Entity) -> list[Attached]:
    """Those that bear a part of an arm, or all of it."""
    parts = paths_under([entity])
    return [
        attached
        for other in entity.assembly.subtree()
        for attached in other.behaviours
        if issubclass(attached.kind, ForceTorque) and parts & paths_under([felt_by(other)])
    ]


class Arm:
    def __init__(self, entity: Entity, params: ArmParameters) -> None:
        self.names = driven_joints(entity, params)
        self.linkage = Linkage(entity, self.names)
        self.weights = {name: max(m, _LEAST_LEVER) for name, m in self.linkage.sweeps().items()}
        self.continuous = {name for name in self.names if self.linkage.joints[name].continuous}
        self.wraparound = self.continuous if params.angle_wraparound else set()
        end_velocity = params.allow_nonzero_velocity_at_trajectory_end
        self.controller = Controller(
            self.names,
            params.allow_partial_joints_goal,
            end_velocity=entity.real if end_velocity is None else end_velocity,
            effort=entity.real,
            lateness=_CLOCK_ERROR if entity.real else 0.0,
            array=params.array,
        )
        self.gripper = None
        if params.gripper:
            self.gripper = Gripper(self.linkage, params.gripper, params.grip_tolerance)
        kinds = [(find_effector(given["type"]), given) for given in params.effectors]
        self._effectors = [kind(kind.Params.model_validate(given)) for kind, given in kinds]
        self._real, self.unlimited = entity.real, entity.real and not params.effectors
        self._gives: dict[str, float] = {}
        for sensor in force_sensors(entity):
            assert isinstance(sensor.params, ForceTorque.Params)
            depth = sensor.params.max_force / sensor.params.stiffness
            for path in paths_under([felt_by(sensor.entity)]):
                self._gives[path] = min(depth, self._gives.get(path, depth))

    def limits(self, names: Sequence[str], positions: Mapping[str, float]) -> dict[str, Limits]:
        """The effectors'. A virtual arm has its URDF's too; a real one's controller keeps those."""
        found = {}
        for name in names:
            joint = self.linkage.joints[name]
            every = [Limits() if self._real else Limits(joint.lower, joint.upper, joint.speed)]
            for effector in self._effectors:
                if effector.params.joints is None or name in effector.params.joints:
                    every.append(effector.limits(name, positions))
            lowers, uppers, speeds = zip(*every, strict=True)
            found[name] = Limits(max(lowers), min(uppers), max(min(speeds), 1e-9))
            if self._real and name in self.continuous:
                found[name] = _on_same_turn(found[name], positions[name])
        return found

    def clearance(self, world: ArmObstacles, positions: Mapping[str, float]) -> Clearance:
        return Clearance(self.linkage, self.gripper, self._gives, world, positions)


def _on_same_turn(limits: Limits, angle: float) -> Limits:
    """A continuous joint's range, on the turn nearest to an angle that a driver may wrap."""
    lower, upper, speed = limits
    if lower <= angle <= upper or upper - lower > 2 * math.tau:
        return limits
    turns = whole_turns(angle - (lower + upper) / 2)
    return Limits(lower + turns, upper + turns, speed)


def superseded(plans: list[Plan], new: Command) -> list[Plan]:
    """The plans that run on beside a new setpoint: what they say of other joints."""
    if new.is_trajectory or not new.points:
        return []
    left = (plan.only(set(plan.names) - set(new.names)) for plan in plans)
    return [plan for plan in left if plan.names]
