"""Stops a robot whose guard has died or hangs, from a process of its own.

It loads no scene and none of the core's heavy parts: each guard's heartbeat says how to stop its
robot. Usage: python -m mr_sim_bridge.ros.watchdog [--confine NAME] [--ros-args ...]
"""

import argparse
import gc
import secrets
import sys
import time
from contextlib import suppress
from typing import Any

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions

from mr_sim_bridge.ros.arguments import RosArguments
from mr_sim_bridge.ros.claims import WATCHDOG, claim_process
from mr_sim_bridge.ros.data_thread import UnservedGroup, take_all
from mr_sim_bridge.ros.dds_profiles import udp_only
from mr_sim_bridge.ros.endpoints import advertise, qos, subscribe
from mr_sim_bridge.ros.goal_stopper import GoalStopper
from mr_sim_bridge.ros.private_topics import BYTES, HEARTBEATS, WATCHING, unwrap, wrap
from mr_sim_bridge.ros.quiet_executor import QuietExecutor
from mr_sim_bridge.ros.stopper import Stopper
from mr_sim_bridge.supervision import Supervised, stop_on_signals
from mr_sim_core.errors import InputError
from mr_sim_core.names import Names
from mr_sim_core.runtime import notes
from mr_sim_core.runtime.notes import Heartbeat, Watching

_ARRAY = "diagnostic_msgs/msg/DiagnosticArray"
_PERIOD, _CALM, _ANSWERS, _REPORTS = 0.02, 0.06, 0.08, 1.0  # seconds
_BURST, _LAST_WORD = 25, 5  # stops after a guard that fell silent, and after one that ended
_BACKUP_DELAY = 0.1  # seconds by which the backup acts later
_DISCOVERY = 5.0  # seconds that DDS may take to show a robot which its guard already drives
_OUTLAST = 3.0  # seconds that it waits at exit for the guards to end first
_WATCHING, _SILENT, _INACTIVE = "watching", "held: the guard is silent", "the guard is not active"


class _Guard:
    """What a watchdog knows of one guard."""

    def __init__(self, node: Any, sender: str, beat: Heartbeat) -> None:
        self._node, self.sender, self.beat = node, sender, beat
        self.entity = beat.key.partition(":")[0]
        self.condition, self.restarted = _WATCHING, False
        self.stopper: Stopper | None = None
        self._goals: GoalStopper | None = None
        self._heard = self._owed_until = 0.0

    def hear(self, sender: str, beat: Heartbeat) -> None:
        if sender != self.sender:
            self.sender, self.restarted = sender, self.beat.driving
        self.beat, self._heard = beat, time.monotonic()
        came_back = self.condition != _WATCHING
        if beat.free:
            self._owed_until = 0.0
        self.condition = _INACTIVE if beat.ended else _WATCHING
        if self._goals and self._goals.actions != list(beat.actions):
            self._goals.close()
            self._goals = None
        if beat.actions and not self._goals:
            self._goals = GoalStopper(self._node, beat.actions)
        if self.stopper and not self.stopper.fits(beat):
            self.stopper.close()
            self.stopper = None
        if beat.msgtype and not self.stopper:
            # While the topic changes its type, DDS refuses a publisher. The next beat tries again.
            with suppress(RuntimeError):
                self.stopper = Stopper(self._node, beat)
        if self.stopper:
            self.stopper.follow(beat.joint_states)
            if came_back or beat.free:
                self.stopper.left = 0
            if beat.ended:
                self.stopper.begin(_LAST_WORD)

    def tend(self, now: float, delay: float) -> None:
        """Stops the robot when the guard falls silent, and one that connects later too.

        A guard that is restarted knows nothing of the last one's commands, so that lasts until
        it is released, or DDS has had its time.
        """
        stopper, silence = self.stopper, now - self._heard
        fell_silent = self.condition == _WATCHING and silence > self.beat.timeout + delay
        if fell_silent:
            self.condition, self._owed_until = _SILENT, now + _DISCOVERY
        owed = self.condition == _SILENT or now < self._owed_until
        if self._goals:
            self._goals.cancelling &= owed
            self._goals.listen()
            if fell_silent:
                self._goals.cancel()
            if self.condition == _SILENT:
                self._goals.abort(self.beat.goals, self._heard)
        if stopper:
            joined = stopper.joined()
            if fell_silent or (joined and owed):
                stopper.begin(_BURST)
            if stopper.left:
                stopper.send(self.beat, max(silence, 0))

    @property
    def stopping(self) -> bool:
        stopper, goals = self.stopper, self._goals
        return bool((stopper and stopper.left) or (goals and goals.cancelling))

    def is_calm(self, until: float) -> bool:
        if self.stopping or self.condition == _SILENT:
            return False
        return self.condition == _INACTIVE or until < self._heard + self.beat.timeout

    def status(self, name: str) -> DiagnosticStatus:
        failed = self.condition == _SILENT
        values = {"outcome": "failed" if failed else "full", "entity": self.entity}
        values |= {"behaviour": "watchdog", "others": "", "reason": self.condition, "detail": ""}
        return DiagnosticStatus(
            level=DiagnosticStatus.ERROR if failed else DiagnosticStatus.OK,
            name=name,
            message=f"{values['outcome']}: {self.condition}",
            hardware_id=self.entity,
            values=[KeyValue(key=key, value=value) for key, value in values.items()],
        )


class Watchdog:
    """It reads every waiting heartbeat before it judges, so its own delays raise no alarm.

    The world's process runs a ``backup``, for when a guard and the watchdog are lost together.
    """

    def __init__(self, node: Any, names: Names, *, backup: bool) -> None:
        self._node, self._backup, self._sender = node, backup, secrets.token_hex(8)
        self.guards: dict[str, _Guard] = {}
        topic = names.own(HEARTBEATS)
        self.heartbeats = subscribe(node, topic, BYTES, qos(BYTES, False), UnservedGroup())
        self._answers, self._answered = advertise(node, names.own(WATCHING), BYTES, False), 0.0

    @property
    def needed(self) -> bool:
        return any(guard.condition == _WATCHING or guard.stopping for guard in self.guards.values())

    @property
    def calm(self) -> bool:
        """Whether nothing is due before the next heartbeat, or would be if that never came."""
        soon = time.monotonic() + _CALM
        return all(guard.is_calm(soon) for guard in self.guards.values())

    def tend(self) -> None:
        now = time.monotonic()
        for raw, _ in take_all(self.heartbeats):
            self._read(raw)
        for guard in self.guards.values():
            guard.tend(now, _BACKUP_DELAY * self._backup)
        if self.guards and now - self._answered >= _ANSWERS:
            self._answered = now
            names = {
                f"{guard.sender}/{key}": guard.restarted
                for key, guard in self.guards.items()
                if guard.stopper or not guard.beat.msgtype
            }
            answer = Watching(self._backup, list(names), [name for name in names if names[name]])
            self._answers.publish(wrap(notes.pack(self._sender, answer)))

    def _read(self, raw: bytes) -> None:
        try:
            sender, note = notes.unpack(unwrap(raw))
        except ValueError as error:
            self._node.get_logger().error(f"A heartbeat cannot be read: {error}.", once=True)
            return
        if isinstance(note, Heartbeat):
            if note.key not in self.guards:
                self.guards[note.key] = _Guard(self._node, sender, note)
            self.guards[note.key].hear(sender, note)


class _Reports:
    """Publishes each guard's condition when it changes, and once a second."""

    def __init__(self, node: Any, names: Names) -> None:
        self._node = node
        self._interactions = advertise(node, names.own("interactions"), _ARRAY)
        self._diagnostics = advertise(node, names.topic("/diagnostics"), _ARRAY)
        self._said: dict[str, str] = {}
        self._reported = 0.0

    def update(self, guards: dict[str, _Guard]) -> None:
        conditions = {key: guard.condition for key, guard in guards.items()}
        if not guards or (
            conditions == self._said and time.monotonic() < self._reported + _REPORTS
        ):
            return
        for key, condition in conditions.items():
            if condition == _SILENT != self._said.get(key):
                self._node.get_logger().error(f"The guard {key} is silent. Stopping its robot.")
        self._said, self._reported = conditions, time.monotonic()
        own = self._node.get_fully_qualified_name()
        for publisher, name in (
            (self._interactions, "{} watchdog"),
            (self._diagnostics, own + ": {}"),
        ):
            array = DiagnosticArray()
            array.header.stamp = self._node.get_clock().now().to_msg()
            array.status = [guard.status(name.format(guard.entity)) for guard in guards.values()]
            publisher.publish(array)


def watch(names: Names) -> int:
    """Runs until a signal, and then until the guards have ended. Returns 1 if one has not."""
    stop = stop_on_signals()
    context, (namespace, _, name) = rclpy.Context(), names.node("watchdog").rpartition("/")
    with udp_only():
        rclpy.init(args=[], context=context, signal_handler_options=SignalHandlerOptions.NO)
        node = rclpy.create_node(
            name,
            namespace=namespace,
            context=context,
            parameter_overrides=[Parameter("use_sim_time", value=False)],
        )
    executor = QuietExecutor(context)
    executor.add_node(node)
    watchdog, reports = Watchdog(node, names, backup=False), _Reports(node, names)
    supervised, deadline = Supervised.from_environment(), None
    gc.freeze()  # A full collection would delay a stop.
    while deadline is None or (watchdog.needed and time.monotonic() < deadline):
        if stop.is_set() and deadline is None:
            deadline = time.monotonic() + _OUTLAST
        due = time.monotonic() + _PERIOD
        executor.spin_once(_CALM if watchdog.calm else 0, [watchdog.heartbeats])
        if (rest := due - time.monotonic()) > 0:
            time.sleep(rest)
        watchdog.tend()
        reports.update(watchdog.guards)
        supervised.beat()
    executor.shutdown()
    node.destroy_node()
    rclpy.shutdown(context=context)
    return int(watchdog.needed)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--confine", metavar="NAME", help="keep every topic in this namespace")
    parser.add_argument("--ros-args", nargs=argparse.REMAINDER, default=[])
    options = parser.parse_args()
    try:
        ros = RosArguments.parse(options.ros_args)
        namespace = f"{ros.namespace.rstrip('/')}/{options.confine or ''}"
        names = Names(namespace, ros.remaps, confined=bool(options.confine))
        with claim_process(names, WATCHDOG):
            return watch(names)
    except InputError as error:
        print(f"mr-sim: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
