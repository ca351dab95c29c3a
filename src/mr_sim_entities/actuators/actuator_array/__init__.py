"""``actuator_array``: a URDF arm or gripper, mirrored from a real one or wholly virtual."""

import math
from typing import Any

import numpy as np

from mr_sim_core.api import (
    PARENT,
    UNCHANGED,
    ActionEvent,
    Behaviour,
    Contact,
    Failed,
    Input,
    InputError,
    Outcome,
    Output,
    Scene,
    Stimulus,
    StopCommand,
    WorldHandle,
    action_client,
    action_server,
)
from mr_sim_core.api.messages import JointState, JointTrajectory, Message, header
from mr_sim_entities.shared.joint_states import joint_state

from .arm import Arm, ArmParameters, driven_joints
from .clearance import HELD_BACK
from .joint_trajectory import Command, Float64MultiArray
from .linkage import Linkage
from .real_arm import PERIOD, RealArm
from .serving import Serving
from .virtual_arm import VirtualArm

_COMMANDS = (JointTrajectory, JointState, Float64MultiArray)


class ActuatorArray(Behaviour):
    """Drives the joints of a `urdf` shape. Virtual bodies hold it back, and it can carry them."""

    Params = ArmParameters
    params: ArmParameters
    own_process = True
    services = ("release",)
    drives_joints = True

    def ports(self) -> dict[str, Input | Output]:
        params, real = self.params, self.entity.real
        driven_joints(self.entity, params)
        if real and not params.input:
            raise InputError("a real actuator_array needs an 'input', or make it virtual")
        if real and bool(params.command_input) != bool(params.command_output):
            raise InputError("a real arm needs both 'command_input' and 'command_output', or none")
        if real and bool(params.action_input) != bool(params.action_output):
            raise InputError("a real arm needs both 'action_input' and 'action_output', or none")
        action = f"control_msgs/action/{params.action_type}"
        joins = any(entity.real for entity in self.entity.lineage)
        return {
            "source": Input(params.input if real else None, JointState, role="pose"),
            "input": Input(params.input if joins else None, JointState, required=real),
            "output": Output(params.output, JointState, like="input"),
            "command_input": Input(params.command_input, *_COMMANDS, required=False),
            "command_output": Output(
                params.command_output if real else None, *_COMMANDS, guards="command_input"
            ),
            "ghost_joints": Output(params.ghost if real and params.keep_out else None, JointState),
            **action_server("action_input", params.action_input, action),
            **action_client(
                "action_output", params.action_output if real else None, action, "action_input"
            ),
        }

    def references(self) -> dict[str, list[str]]:
        return {"keep_out": self.params.keep_out, "requires": self.params.requires or []}

    def rate(self) -> float | None:
        return None if self.entity.real or not self.params.output else self.params.rate

    def watch_period(self) -> float | None:
        return PERIOD if self._guards or self.params.action_input else None

    @property
    def _guards(self) -> bool:
        return self.entity.real and bool(self.params.command_output or self.params.action_output)

    def warnings(self, scene: Scene) -> list[str]:
        found = [f"'{path}' is no zone" for path in self.params.keep_out if not scene[path].region]
        if self._guards and not (self.params.action_output or self.params.array):
            found.append(
                "trajectory actions (FollowJointTrajectory, as MoveIt sends, and GripperCommand) "
                f"bypass it: only commands on {self.params.command_input} are held back. Give it "
                "an 'action_input' and an 'action_output'"
            )
        elif self.entity.real and not self._guards:
            found.append("it is only mirrored: no command or trajectory action is held back")
        return found

    # In every process: a real arm's links.

    def follow(self) -> None:
        self._linkage = Linkage(self.entity, driven_joints(self.entity, self.params))
        for moved in self._linkage.moved if self.entity.real else ():
            self.world.follow(moved.link.path)

    def locate(self, port: str, message: Message, stamp: int) -> None:
        positions = dict(zip(message.name, message.position.tolist(), strict=False))
        for link, joint, *_ in self._linkage.moved:
            if math.isfinite(positions.get(joint.leader, math.nan)):
                pose = joint.pose(joint.position(positions))
                self.world.place(stamp, pose, PARENT, entity=link.path)

    # The message part.

    def setup(self) -> None:
        self._arm = Arm(self.entity, self.params)
        self._real = RealArm(self._arm, self) if self.entity.real else None
        self._joined = -math.inf  # when the robot's own states last came, in steady seconds
        self._server = None if self._real else Serving(self, self._arm)
        self.world.prepare(contacts=self._guards)

    def respond(self, stimulus: Stimulus) -> Outcome | None:
        if self._server and stimulus.port == "action_input":
            self._server.take(ActionEvent.of(stimulus.message))
            return None
        if self._real is None:
            self._answer_virtually(stimulus)
            return None
        if stimulus.port == "input":
            self._real.measure(stimulus.message)
            self.publish("output", UNCHANGED)
        elif stimulus.port == "action_input":
            self._real.request(ActionEvent.of(stimulus.message))
        elif stimulus.port == "action_output_replies":
            self._real.hear(ActionEvent.of(stimulus.message))
        else:
            self._real.command(stimulus.message)
        return self._real.memory.outcome

    def process(self, stimulus: Stimulus) -> Stimulus:
        return stimulus

    def watch(self) -> None:
        if self._real:
            self._real.watch()
        elif self._server:
            self._server.watch()

    def fail(self, stimulus: Stimulus, failure: Failed) -> None:
        # A virtual arm is its own controller, which runs on after a trajectory that it refuses.
        runs_on = not self._real and isinstance(stimulus.message, JointTrajectory)
        if stimulus.port == "command_input" and not runs_on:
            self.stop()
        super().fail(stimulus, failure)

    def stop(self) -> None:
        if self._real:
            self._real.halt("it was deactivated, or refused a command")
        elif self._server:
            self._server.stop()
            self.tell(Command([], [], []))

    def stop_command(self) -> StopCommand | None:
        return self._real.stop_command() if self._real else None

    def release(self) -> str:
        """Lets a real arm take commands again after a hold that does not end by itself."""
        return self._real.release() if self._real else "A virtual arm is never held."

    def _answer_virtually(self, stimulus: Stimulus) -> None:
        world, message = self.world, stimulus.message
        world.require()
        if stimulus.port == "command_input":
            command = self._arm.controller.read(message, world.now)
            if not command.points:
                raise Failed("a trajectory is empty", "to stop the arm, send its position")
            self.tell(command)
            return
        if (shared := world.shared(stimulus.stamp)) is None:
            raise Failed("the world has not moved the arm yet")
        age = (world.time(stimulus.stamp) or 0.0) - shared["time"]
        speeds, back = shared["speeds"], min(max(age, -1 / world.scene.world.rate), 0.0)
        positions = [at + speeds[name] * back for name, at in shared["positions"].items()]
        own = joint_state(header(stimulus.stamp, ""), list(speeds), positions)
        own.velocity = np.array(list(speeds.values()))
        if message is not None:
            self._joined = world.steady
            self.publish("output", _joined(message, own))
        elif world.steady - self._joined > world.scene.world.stale_after:
            self.publish("output", own)

    # The step part.

    def begin(self, world: WorldHandle) -> None:
        self._arm, self._virtual = Arm(self.entity, self.params), None
        if not self.entity.real:
            self._virtual = VirtualArm(self._arm, self.params, self.state, world)
        self._share(world)

    def hear(self, data: Any, world: WorldHandle) -> None:
        if self._virtual:
            self._virtual.take(Command(*data))
        else:
            self.latest["ghosts"] = data

    def step(self, world: WorldHandle) -> None:
        if self._virtual:
            self._virtual.step()
        if self._arm.gripper:
            self.state["carries"] = self._arm.gripper.grasp(world, self.state.get("carries"))
        self._share(world)

    def after_step(self, world: WorldHandle) -> Outcome | None:
        if self._arm.gripper and (held := self.state.get("carries")):
            self._arm.gripper.carry(world, held)
            return Outcome.full("carrying", held[0])
        return self._virtual.outcome if self._virtual else None

    def on_contact(self, contact: Contact, world: WorldHandle) -> Outcome | None:
        """What carries the arm must answer for its own motion."""
        carried = any(entity.mobile_itself for entity in self.entity.lineage)
        other = world.scene[contact.other].assembly
        vetted = not self.entity.real or (self._guards and not other.real)
        return Outcome.full(HELD_BACK) if vetted and not (carried or other.mobile_itself) else None

    def _share(self, world: WorldHandle) -> None:
        shared = {"carries": self.state.get("carries"), "ghosts": self.latest.get("ghosts")}
        if self._virtual:
            motion = {"positions": self.state["positions"], "speeds": self._virtual.speeds}
            shared |= motion | {"time": world.time, "ended": self._virtual.ended}
        if self._virtual or self._arm.gripper or self.params.keep_out:
            world.share(shared)


def _joined(real: JointState, own: JointState) -> JointState:
    """The robot's joints, then the virtual ones. An array that the robot leaves empty stays so."""
    kept = [index for index, name in enumerate(real.name) if name not in own.name]
    pairs = (
        (real.position, own.position),
        (real.velocity, own.velocity),
        (real.effort, np.zeros(len(own.name))),
    )
    arrays = [
        np.concatenate([theirs[kept], ours]) if len(theirs) == len(real.name) else np.zeros(0)
        for theirs, ours in pairs
    ]
    if not len(arrays[0]):
        return own
    return JointState(real.header, [*(real.name[index] for index in kept), *own.name], *arrays)
