"""The message part of a real actuator array: the command path to a real machine."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from mr_sim_core.api import UNCHANGED, ActionEvent, Behaviour, Failed, Hold, Outcome, StopCommand
from mr_sim_core.api.messages import SECOND, JointState, JointTrajectory, Message, header
from mr_sim_entities.shared.handling import Handling
from mr_sim_entities.shared.joint_states import joint_state

from .action_types import Block, action_of
from .arm import Arm, force_sensors, superseded
from .clearance import HORIZON, KEPT_OUT, ArmObstacles, Clearance
from .forwarding import Forwarding
from .joint_trajectory import (
    Command,
    array_of,
    joint_trajectory,
    whole_turns,
)
from .plan import Plan
from .streams import FreeSpace, VelocityGuard
from .twin import ArmTwin

PERIOD = 0.02  # seconds between checks
_RECHECK = 0.05  # seconds between two checks of a running plan
_STOPPING = 0.1  # seconds that a controller is given for a stop, or to catch up
_OVERDUE = 10.0  # seconds past its end for which an unfinished plan is still watched
_STREAMING = 0.2  # seconds between commands, up to which they count as a stream
_FORGOTTEN = 1.0  # seconds of staleness after which a measured position is no longer commanded
_ARRIVED, _STRAYED = 0.001, 0.01  # metres
_OFF_PATH = 0.05  # metres from a trajectory beyond which the arm is not following it
_ANGLE_ERROR = 0.05  # radians by which the controller's reading of a joint may differ from ours


@dataclass
class ArmState:
    """It lasts through edits and restarts of the world, and no snapshot may bring it back."""

    positions: dict[str, float] = field(default_factory=dict)  # without the jumps at ±π
    turns: dict[str, float] = field(default_factory=dict)  # radians added to the driver's for that
    velocities: dict[str, float] = field(default_factory=dict)
    heard: dict[str, float] = field(default_factory=dict)  # steady seconds, by joint
    plans: list[Plan] = field(default_factory=list)
    command: Message = None  # the last one
    came: float = -math.inf  # in steady seconds
    by_goal: bool = False  # whether it was an action's
    velocity: list[float] = field(default_factory=list)  # that a velocity controller was asked for
    factor: float = 1.0  # that the velocity was last sent with
    block: Block | None = None  # what ends the last plan early
    commanded: dict[str, float] = field(default_factory=dict)  # joints to stop, and their end times
    paced: dict[str, float] = field(default_factory=dict)  # the last setpoints of slowed joints
    checked: float = 0.0
    outcome: Outcome | None = None
    held: bool = False
    held_at: dict[str, float] = field(default_factory=dict)


class RealArm:
    """Plans are timed by the robot's clock, and holds by the steady one."""

    def __init__(self, arm: Arm, behaviour: Behaviour) -> None:
        self._arm, self._behaviour, self._world = arm, behaviour, behaviour.world
        self._params = params = behaviour.params
        self.memory: ArmState = behaviour.latest.setdefault("memory", ArmState())
        self._twin = ArmTwin(arm.linkage, behaviour)
        requires = params.requires
        if requires is None:
            sensors = [sensor.entity for sensor in force_sensors(behaviour.entity)]
            requires = [entity.path for entity in (behaviour.entity.robot, *sensors) if entity]
        timeouts = {"long_hold": params.long_hold, "timeout": params.watchdog}
        self._hold = Hold(self._world, requires, **timeouts, stale=self._stale_joint)
        self._goals = Forwarding(behaviour, action_of(params, arm.names), self.memory.positions)
        self._velocities = VelocityGuard(params, [arm.weights[name] for name in arm.names])
        self._free: FreeSpace | None = None

    def measure(self, state: JointState) -> None:
        memory, steady = self.memory, self._world.steady
        velocities = dict(zip(state.name, state.velocity.tolist(), strict=False))
        for name, position in zip(state.name, state.position.tolist(), strict=False):
            if name in self._arm.linkage.joints and math.isfinite(position):
                if name in self._arm.continuous:
                    memory.turns[name] = whole_turns(
                        memory.positions.get(name, position) - position
                    )
                    position += memory.turns[name]
                memory.positions[name], memory.heard[name] = position, steady
                velocity = velocities.get(name, 0.0)
                memory.velocities[name] = velocity if math.isfinite(velocity) else 0.0

    def request(self, event: ActionEvent) -> None:
        """From the action's client. A goal that is rejected leaves the one before it running."""
        memory, goals = self.memory, self._goals
        if event.kind == "cancel":
            goals.cancel(event.goal)
            self._forget_ended_goal()
            return
        try:
            message = goals.command_of(event)
            command = self._arm.controller.read(message, self._world.now)
            before = {
                key: getattr(memory, key) for key in ("plans", "command", "commanded", "by_goal")
            }
            goals.begin(event, lambda: vars(memory).update(before))
            memory.by_goal = True
            self._obey(command, message)
        except Exception:
            goals.reject(event)
            raise

    def hear(self, event: ActionEvent) -> None:
        """From the controller's action."""
        self._goals.hear(event)
        if event.kind != "succeeded":  # A controller may say so before the arm has arrived.
            self._forget_ended_goal()

    def command(self, message: Message) -> None:
        command = self._arm.controller.read(message, self._world.now)
        self.memory.by_goal, self._goals.goals.current = False, None
        self._obey(command, message)

    def _obey(self, command: Command, message: Message) -> None:
        memory, now = self.memory, self._world.now / SECOND
        memory.command, memory.came = message, self._world.steady
        if not command.points:  # The controller would discard it, and run on.
            arm = [name for name in self._arm.names if name not in self._params.gripper]
            names = command.names or arm or self._arm.names
            memory.commanded = memory.commanded or dict.fromkeys(names, now)
            self.halt()
            return
        # A controller that refuses a trajectory for fewer joints would refuse such a stop too.
        earlier = memory.commanded.items()
        memory.commanded = {n: end for n, end in earlier if end > now or not command.is_trajectory}
        memory.commanded |= dict.fromkeys(command.names, now + command.times[-1])
        if self._holding():
            self._send_hold()
            return
        if command.is_velocity:
            memory.velocity, memory.plans = command.points[0], []
            self._drive(fresh=True)
            return
        plan = self._plan(command, memory.positions)
        allowed, memory.outcome = self._vet(plan)
        memory.plans = [*superseded(memory.plans, command), allowed]
        memory.checked = self._world.steady
        twin = self._twin.positions(now, memory.positions)
        self._twin.rejoin(command)
        if self._kept_out():
            self._twin.play(self._plan(command, twin))
        if not command.is_trajectory:
            untouched = self._setpoint(allowed) == plan.points[-1]
        else:
            untouched = allowed == plan and not self._blocked_the_other_way(command, plan)
        self._refuse_if_stalled()
        if not untouched:
            self._send(allowed)
            return
        for name in plan.names:
            memory.paced.pop(name, None)
        self._publish(UNCHANGED)

    def watch(self) -> None:
        memory, now = self.memory, self._world.now / SECOND
        if self._holding():
            return
        memory.plans = [plan for plan in memory.plans if not self._finished(plan, now)]
        try:
            self._goals.watch(arrived=not memory.plans)
        except Failed:
            self._forget_ended_goal()
            raise
        try:
            if self._world.steady - memory.came < _STREAMING and not memory.by_goal:
                self._free = FreeSpace.around(
                    self._clearance(), memory.positions, self._world.steady
                )
            if any(memory.velocity):
                self._drive(fresh=False)
        except Exception:
            self.halt()
            raise
        if self._world.steady - memory.checked >= _RECHECK:
            memory.checked = self._world.steady
            try:
                memory.plans = [self._recheck(plan, now) for plan in memory.plans]
            except Exception:
                self.halt()
                raise
        for plan in memory.plans:
            if any(name in memory.paced for name in plan.names):
                self._refuse_if_stalled()
                self._send(plan)
        self._twin.show(memory.positions)

    def halt(self, reason: str = "it was told to stop") -> None:
        """Stops the arm where it was last measured."""
        memory = self.memory
        memory.plans, memory.paced, memory.velocity = [], {}, []
        self._goals.stop(reason)
        if not memory.held:
            memory.held_at = dict(memory.positions)
        self._send_hold()
        self._twin.rejoin()
        self._twin.show(memory.positions)

    def release(self) -> str:
        self._holding()
        return self._hold.release()

    def stop_command(self) -> StopCommand | None:
        """For the joints that have been commanded. The watchdog fills in their positions."""
        if not (names := list(self.memory.commanded)) or self.memory.by_goal:
            return None
        if self._is_velocity():
            return StopCommand("command_output", array_of(names, [0.0] * len(names)))
        stop = self._message(Plan(names, [0.0, 0.0], [[0.0] * len(names)] * 2), _STOPPING)
        return StopCommand("command_output", stop, joint_states="input")

    def _drive(self, fresh: bool) -> None:
        """A velocity controller keeps its last command, so that is checked while it runs."""
        memory, names, steady = self.memory, self._arm.names, self._world.steady
        path = self._velocities.path(names, [memory.positions[n] for n in names], memory.velocity)
        limits = {} if self._arm.unlimited else self._arm.limits(names, memory.positions)
        clearance = None if self._is_free(path) else self._clearance
        before, (memory.factor, memory.outcome) = (
            memory.factor,
            self._velocities.factor(path, limits, clearance, steady),
        )
        self._refuse_if_stalled()
        if fresh and memory.factor == 1:
            self._publish(UNCHANGED)
        elif fresh or memory.factor != before:
            self._publish(array_of(names, [memory.factor * speed for speed in memory.velocity]))

    def _is_velocity(self) -> bool:
        other = isinstance(self.memory.command, JointState | JointTrajectory)
        return self._params.array == "velocity" and not other

    def _is_free(self, plan: Plan) -> bool:
        """Fingers must also stop at bodies that give way, which free space leaves out."""
        if self._free is None or not set(self._params.gripper).isdisjoint(plan.names):
            return False
        return self._free.holds(plan, self.memory.positions, self._world.steady)

    def _forget_ended_goal(self) -> None:
        """The controller holds the arm where it is, so nothing is left to check."""
        if self.memory.by_goal and self._goals.goals.current is None:
            self.memory.plans = []

    def _plan(self, command: Command, positions: Mapping[str, float], bias: float = 0.0) -> Plan:
        """What the controller would make of a command now."""
        arm, memory = self._arm, self.memory
        reported = {name: at - memory.turns.get(name, 0.0) for name, at in positions.items()}
        plan = command.plan(0.0, reported, memory.velocities, arm.weights, arm.wraparound, bias)
        if len(plan.times) > 2 and plan.times[1] == 0:  # It steps onto a path that has begun.
            on_it = math.dist(*plan.points[:2]) < _ARRIVED / 1000
            plan = plan.after(0.0) if on_it else plan._replace(times=[-PERIOD, *plan.times[1:]])
        return plan.moved(memory.turns).shifted(self._world.now / SECOND)

    def _blocked_the_other_way(self, command: Command, plan: Plan) -> bool:
        """The controller may turn a joint either way to a point that is about half a turn off."""
        positions = self.memory.positions
        first = plan.at(plan.times[0] + max(command.times[0], PERIOD))
        turns = (abs(first[n] - positions[n]) for n in plan.names if n in self._arm.wraparound)
        if max(turns, default=0.0) < math.pi - _ANGLE_ERROR:
            return False
        ways = (self._plan(command, positions, bias) for bias in (-_ANGLE_ERROR, _ANGLE_ERROR))
        return any(way != plan and self._vet(way)[1] for way in ways)

    def _vet(self, plan: Plan) -> tuple[Plan, Outcome | None]:
        memory, is_trajectory = self.memory, isinstance(self.memory.command, JointTrajectory)
        memory.block = None
        if self._arm.unlimited and self._is_free(plan):
            return plan, None
        limits, clearance = self._arm.limits(plan.names, memory.positions), self._clearance()
        clamped = plan.clamped(limits)
        allowed, stop = clearance.vet(clamped)
        if stop:
            memory.block = Block(stop.reason, clearance.touching, *stop.others[:1])
        elif clamped.points[-1] != plan.points[-1]:
            memory.block = Block("outside an effector's range")
        if not is_trajectory:  # Its setpoint is paced, however the arm lags.
            start = memory.positions.copy()
            for running in memory.plans:
                start |= running.at(plan.times[0])
            allowed = allowed.starting(plan.times[0], start)
        slowed = allowed.slowed(limits)
        limited = clamped != plan or slowed.times[-1] > allowed.times[-1] + PERIOD
        if is_trajectory and allowed.times[-1] < clamped.times[-1]:
            slowed = slowed.braked(self._params.deceleration)
        return slowed, stop or (Outcome.full("limited by an effector") if limited else None)

    def _recheck(self, plan: Plan, now: float) -> Plan:
        """Bodies move, and so may the base or the arm: looks a short way ahead from where it is."""
        positions = self.memory.positions
        reached, off_path = now, 0.0
        if isinstance(self.memory.command, JointTrajectory):
            reached, off_path = plan.progress(now, positions, self._arm.weights)
        ahead = plan.starting(reached, positions, now + HORIZON)
        if self._is_free(ahead):
            return plan
        clearance = self._clearance()
        if not (outcome := clearance.vet(ahead, now + HORIZON)[1]):
            return plan
        rest = plan.starting(reached, positions).shifted(now - reached)
        if now - reached > HORIZON or off_path > _OFF_PATH:
            # The controller may have dropped the trajectory, and a new one would set the arm off.
            allowed, self.memory.outcome = rest.cut(0, 0.0), outcome
            self._goals.stop(str(Block(outcome.reason, clearance.touching, *outcome.others[:1])))
            self._send_stop(positions, _STOPPING)
        else:
            allowed, self.memory.outcome = self._vet(rest)
            self._refuse_if_stalled()
            self._send(allowed, _STOPPING if plan.times[-1] <= now else PERIOD)
        if self._kept_out() and not self._twin.plans:
            self._twin.play(rest)
        return allowed

    def _kept_out(self) -> bool:
        return bool(self.memory.outcome and self.memory.outcome.reason == KEPT_OUT)

    def _finished(self, plan: Plan, now: float) -> bool:
        if now < plan.times[-1] + PERIOD or any(n in self.memory.paced for n in plan.names):
            return False
        return self._distance(plan.at(now)) < _ARRIVED or now > plan.times[-1] + _OVERDUE

    def _clearance(self) -> Clearance:
        world, now, zones = self._world, self._world.now, self._params.keep_out
        obstacles = ArmObstacles(
            world.scene,
            lambda path: world.pose(now, path, exact=False),
            lambda within, poses, top: world.closest(now, within, poses, top, zones=zones),
            Handling.gather(world.shares(now)),
        )
        return self._arm.clearance(obstacles, self.memory.positions)

    def _holding(self) -> bool:
        """Begins, keeps or ends a hold."""
        memory, held = self.memory, self._hold.check()
        if held and not memory.held:
            self.halt(f"it is {held.reason}")
        elif held:
            self._goals.stop(f"it is {held.reason}")
        if held and not memory.commanded:
            memory.held_at = dict(memory.positions)
        if held or memory.held:
            memory.outcome = Outcome("failed", held.reason) if held else None
        memory.held = held is not None
        return memory.held

    def _refuse_if_stalled(self) -> None:
        """Call it between working a motion out and sending it."""
        if self._hold.outdated and (held := self._hold.check()):
            self._holding()
            raise held

    def _stale_joint(self) -> str:
        oldest = self._world.steady - self._world.scene.world.stale_after
        stale = (n for n in self._arm.names if self.memory.heard.get(n, -math.inf) < oldest)
        return next((f"the position of '{name}' is stale" for name in stale), "")

    def _send_hold(self) -> None:
        """The arm may have left an old position, and must not be made to leap back to it."""
        memory, names = self.memory, list(self.memory.commanded)
        memory.held_at = memory.positions | memory.held_at
        if names and self._is_velocity():
            self._publish(array_of(names, [0.0] * len(names)))
            return
        if not names or any(name not in memory.held_at for name in names):
            return
        age = self._world.steady - min(memory.heard[name] for name in names)
        if age > self._world.scene.world.stale_after + _FORGOTTEN:
            return
        if self._distance({name: memory.held_at[name] for name in names}) > _STRAYED:
            memory.held_at = dict(memory.positions)
        self._send_stop(memory.held_at, max(_STOPPING, 2 * age))

    def _send_stop(self, positions: Mapping[str, float], seconds: float) -> None:
        """Tells the controller to be at these positions in so many seconds, and to stay there."""
        now, names = self._world.now / SECOND, list(self.memory.commanded)
        if not self.memory.by_goal:  # A goal is stopped by cancelling it.
            self._send(Plan(names, [now, now], [[positions[name] for name in names]] * 2), seconds)

    def _distance(self, goal: Mapping[str, float]) -> float:
        """The most metres that any part of the arm is from where it would be at a goal."""
        sweeps, positions = self._arm.linkage.sweeps(), self.memory.positions
        return sum(abs(at - positions[name]) * sweeps[name] for name, at in goal.items())

    def _send(self, plan: Plan, soonest: float = PERIOD) -> None:
        memory, time = self.memory, self._world.now / SECOND + PERIOD
        if not (memory.by_goal or isinstance(memory.command, JointTrajectory)):
            for name in plan.names:
                memory.paced.pop(name, None)
            memory.paced |= plan.at(time) if time < plan.times[-1] else {}
        self._publish(self._message(plan, soonest))

    def _publish(self, message: Message) -> None:
        memory = self.memory
        if not memory.by_goal:
            self._behaviour.publish("command_output", message)
        elif self._goals.goals.current:
            self._goals.send(message, memory.block)
        elif message is not UNCHANGED:  # Its goal has ended, and the arm is still on its way.
            self._goals.send_alone(message)

    def _setpoint(self, plan: Plan) -> list[float]:
        """A stream's is paced. A goal has only its end."""
        if self.memory.by_goal:
            return plan.points[-1]
        return list(plan.at(self._world.now / SECOND + PERIOD).values())

    def _message(self, plan: Plan, soonest: float) -> Message:
        """Of the type that the client sends, and in the driver's own angles."""
        memory, now = self.memory, self._world.now
        reported = plan.moved({name: -turns for name, turns in memory.turns.items()})
        if isinstance(memory.command, JointTrajectory):
            return joint_trajectory(reported, soonest, self._arm.continuous)
        if not isinstance(memory.command, JointState):
            return array_of(plan.names, self._setpoint(reported))
        message = joint_state(header(now, ""), plan.names, self._setpoint(reported))
        if list(memory.command.name) != plan.names:
            return message
        still = np.zeros(len(memory.command.velocity))  # An effort may be a gripper's force.
        return replace(message, velocity=still, effort=memory.command.effort)
