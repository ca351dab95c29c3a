"""``drive_guard``: stands between a client and a mobile base, and holds commands back."""

import time
from typing import Any

from mr_sim_core.api import (
    AT_REST,
    FULL,
    UNCHANGED,
    Behaviour,
    Contact,
    Failed,
    Hold,
    Input,
    InputError,
    Outcome,
    Output,
    Scene,
    Stimulus,
    StopCommand,
    Velocity,
    WorldHandle,
    heights,
    platforms,
)
from mr_sim_core.api.messages import (
    Message,
    PoseStamped,
    Twist,
    TwistStamped,
    header,
    pose_message,
    velocity_of,
)

from .contacts import GuardContacts
from .limiter import BaseState, Decision, Limiter
from .parameters import GuardParams
from .state import BURST, GuardState, command_message
from .sweep import scaled
from .twin import DISOBEYED

_ABSURD = 1e3  # m/s or rad/s
_BUSY = 0.01  # seconds of work on commands between two ticks, at most
_WATCH_PERIOD = 0.05  # seconds


class DriveGuard(Behaviour):
    """Stops a base at virtual bodies, by scaling each command by one factor from 0 to 1."""

    Params = GuardParams
    params: GuardParams
    own_process = True
    services = ("release",)
    _touches: GuardContacts | None = None

    def ports(self) -> dict[str, Input | Output]:
        params = self.params
        types = {None: (Twist, TwistStamped), False: (Twist,), True: (TwistStamped,)}
        rules = params.keep_out or params.max_speed or params.max_turn_rate
        parts = params.respond == "report" or rules
        return {
            "input": Input(params.input, Twist, TwistStamped, required=False),
            "output": Output(params.output, *types[params.stamped], guards="input"),
            "ghost": Output(params.ghost if parts else None, PoseStamped),
        }

    def rate(self) -> float:
        return 50.0

    def watch_period(self) -> float:
        return _WATCH_PERIOD

    def validate(self, scene: Scene) -> None:
        if sum(issubclass(attached.kind, DriveGuard) for attached in self.entity.behaviours) > 1:
            raise InputError("a base has one guard. Merge its clients' commands before it")
        if self.entity.real and not self.entity.followed:
            mend = "Put the guard on the entity that has the robot's 'position'"
            raise InputError(f"nothing places '{self.entity.path}'. {mend}")
        self.params.required(scene, self.entity)
        self.params.zones(scene, self.entity)

    def warnings(self, scene: Scene) -> list[str]:
        params, base, found = self.params, self.entity, []
        if not any(part.solids for part in base.subtree()):
            found.append("the robot has no shape, so no virtual body can stop it")
        for path in params.zones(scene, base) if params.kind != "aircraft" else ():
            (low, high), (bottom, top) = heights(scene[path]), heights(base)
            if high < bottom or low > top:
                found.append(f"the zone '{path}' is above or below the robot, which can cross it")
        if params.kind == "aircraft" and base.real and (names := platforms(scene, base)):
            found.append(f"the robot could try to land on {', '.join(names)}, and would fall")
        return found

    def setup(self) -> None:
        params = self.params
        required = params.required(self.world.scene, self.entity)
        self._hold = Hold(self.world, required, long_hold=params.long_hold, timeout=params.watchdog)
        self._limiter = Limiter(self.world, self.entity, self.params)
        self.world.prepare(contacts=True)

    @property
    def _memory(self) -> GuardState:
        if "memory" not in self.latest:
            self.latest["memory"] = GuardState()
        return self.latest["memory"]

    def stop(self) -> None:
        memory = self._memory
        memory.command, memory.twin.pose = None, None
        for _ in range(BURST if self._kind() else 0):
            self._send(AT_REST, 0.0)
            time.sleep(0.01)  # A base that keeps one message must get more than one chance.
        self._show_ghost()

    def stop_command(self) -> StopCommand | None:
        kind, now = self._kind(), self.world.now
        zero = command_message(kind, AT_REST, 0.0, now, self._memory.frame)
        return StopCommand("output", zero) if kind else None

    def release(self) -> str:
        self._check_hold()
        return self._hold.release()

    def watch(self) -> None:
        memory = self._memory
        try:
            self._check_hold()
        except Exception:
            self._halt()
            raise
        if memory.zeros:
            memory.zeros -= 1
            self._send(AT_REST, 0.0)
        self._show_ghost()

    def process(self, stimulus: Stimulus) -> tuple[Message, BaseState] | None:
        memory, message = self._memory, stimulus.message
        if message is not None:
            memory.kind = type(message)
            memory.frame = message.header.frame_id if memory.kind is TwistStamped else ""
        if held := self._check_hold():
            raise held
        if message is not None:
            command = velocity_of(message)
            if not all(abs(value) <= _ABSURD for value in command.linear + command.angular):
                raise Failed("a command is not finite, or is absurd", str(command))
            memory.command, memory.heard, memory.zeros = command, self.world.steady, 0
            memory.owed = True
            if memory.spent > _BUSY and command != AT_REST:
                return None  # In a flood the newest waits for the next tick, and poses get in.
        else:
            memory.spent = 0.0
        if memory.command is None and memory.twin.pose is None:
            return None
        return message, self._limiter.fix(self.world.now)

    def model(
        self, given: tuple[Message, BaseState] | None
    ) -> tuple[Message, BaseState, Decision] | None:
        if given is None:
            return None
        memory, (message, fix) = self._memory, given
        return message, fix, self._limiter.rule(fix, memory.command or AT_REST, memory.sent)

    def respond(self, response: tuple[Message, BaseState, Decision] | None) -> Outcome:
        if response is None:
            return self._memory.outcome if self._memory.command else FULL
        if self._hold.outdated and (held := self._check_hold()):
            raise held
        memory, (message, fix, decision) = self._memory, response
        if memory.command and (memory.owed or min(decision.scale, memory.scale) < 1):
            self._send(memory.command, decision.scale, message)
        if message is not None:
            memory.spent += self.world.steady - memory.heard
        memory.owed, memory.outcome = False, self._verify(fix, decision, message is None)
        return memory.outcome

    def fail(self, stimulus: Stimulus, failure: Failed) -> None:
        if stimulus.message is not None or self._memory.command is not None:
            self._halt()

    def hear(self, data: Any, world: WorldHandle) -> None:
        world.share({"ghost": data})

    def on_contact(self, contact: Contact, world: WorldHandle) -> Outcome | None:
        self._touches = self._touches or GuardContacts()
        return self._touches.outcome(contact, world, self.params.respond == "stop")

    def _check_hold(self) -> Failed | None:
        """The checks that go by the steady clock. Returns why the robot is held, if it is."""
        memory, params, world = self._memory, self.params, self.world
        held = self._hold.check()
        silent = memory.command is not None and world.steady - memory.heard > params.timeout
        driven = memory.kind or self._hold.latched
        was_held, memory.held = memory.held, bool(held and driven)
        if silent or (memory.held and not was_held):
            self._halt()
        if held:
            memory.twin.pose = None
        return held

    def _verify(self, fix: BaseState, decision: Decision, tick: bool) -> Outcome:
        """Checks the post-condition, and plays on the twin what the robot is spared."""
        memory, params, limiter = self._memory, self.params, self._limiter
        if tick:
            motion = limiter.motion(memory.command or AT_REST)
            held_back = decision.outcome.level == "partial"
            memory.twin.advance(limiter, fix, motion, held_back, params.respond == "report")
            if memory.twin.pose:
                pose = pose_message(memory.twin.pose @ fix.tilt)
                self.publish("ghost", PoseStamped(header(fix.now, self.world.frame), pose))
        if not memory.obedience.obeyed(fix, decision, memory.sent, limiter.brakes, params.latency):
            return Outcome.partial(DISOBEYED, *decision.outcome.others)
        spared = memory.twin.spared if memory.twin.pose and decision.scale >= 1 else None
        return spared or decision.outcome

    def _halt(self) -> None:
        """Drops the command, sends a zero now, and leaves the rest of a burst to ``watch``."""
        self._memory.command, self._memory.zeros = None, BURST - 1
        self._send(AT_REST, 0.0)

    def _kind(self) -> type | None:
        if self.params.stamped is not None:
            return TwistStamped if self.params.stamped else Twist
        return self.output_type("output") or self._memory.kind

    def _send(self, command: Velocity, scale: float, original: Message = None) -> None:
        memory, kind, now = self._memory, self._kind(), self.world.now
        if kind is None:  # Nothing subscribes, and nothing has been sent.
            return
        whole = scale == 1 and type(original) is kind
        self.publish(
            "output",
            UNCHANGED if whole else command_message(kind, command, scale, now, memory.frame),
        )
        memory.scale = scale
        memory.sent.add(now, scaled(self._limiter.motion(command), scale))

    def _show_ghost(self) -> None:
        memory = self._memory
        if memory.ghost or memory.twin.pose:
            memory.ghost = memory.twin.pose
            self.tell(memory.ghost)
