"""Which messages a live process leaves out when it cannot keep up with them."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from mr_sim_core.messages import Message, type_name

_READINGS = (
    "geometry_msgs/msg/WrenchStamped",
    "sensor_msgs/msg/CompressedImage",
    "sensor_msgs/msg/Image",
    "sensor_msgs/msg/LaserScan",
    "sensor_msgs/msg/PointCloud2",
)
_SETPOINTS = (
    "sensor_msgs/msg/JointState",
    "std_msgs/msg/Float64MultiArray",
    "trajectory_msgs/msg/JointTrajectory",
)
_SEVERAL = 4  # messages. One that is slow, as the first often is, shows no overload.
# Seconds:
_BEHIND = 0.03  # of work on a queue, after which a guard goes on to its newest command
_SLOW = 0.2  # of work on one sensor's queue, after which that must have shrunk
_RECOVERY = 2.0  # of keeping up, after which a sensor's every message is answered again

Arrival = tuple[str, Message, bytes]


@dataclass
class _Load:
    """What a topic's last queue took."""

    began: float = -math.inf
    answered: int = 0
    seconds: float = 0.0
    overloaded_until: float = -math.inf

    def is_overloaded(self, waiting: int, now: float) -> bool:
        if now < self.overloaded_until:
            behind = waiting * self.seconds >= self.answered * (now - self.began) * 0.9
        else:
            behind = self.seconds >= _SLOW and waiting >= self.answered >= _SEVERAL
            behind &= now - self.began < 2 * self.seconds  # It has not rested since.
        if behind:
            self.overloaded_until = now + _RECOVERY
        return now < self.overloaded_until


class Backlog:
    """Old readings are worse than fewer, and a guard's long queue would silence its heartbeats."""

    def __init__(
        self,
        deliver: Callable[[str, Message, bytes], None],
        is_guarded: Callable[[str], bool],
        clock: Callable[[], float],
    ) -> None:
        self._deliver, self._is_guarded, self._clock = deliver, is_guarded, clock
        self._loads: defaultdict[str, _Load] = defaultdict(_Load)

    def work_off(self, queue: Sequence[Arrival]) -> list[str]:
        """Delivers the messages in order. Returns the topic of each that it left out."""
        if len(queue) == 1 and queue[0][0] not in self._loads:
            self._deliver(*queue[0])
            return []
        began, skipping, dropped = self._clock(), set(), []
        newest = {topic: message for topic, message, _ in queue}
        for topic, waiting in Counter(topic for topic, _, _ in queue).items():
            load = self._loads[topic]
            if type_name(newest[topic]) in _READINGS and load.is_overloaded(waiting, began):
                skipping.add(topic)
            load.began, load.answered, load.seconds = began, 0, 0.0
        for topic, message, raw in queue:
            start, load = self._clock(), self._loads[topic]
            replaced = start - began > _BEHIND and self._replaces(topic, newest[topic], message)
            if message is not newest[topic] and (topic in skipping or replaced):
                dropped.append(topic)
            else:
                self._deliver(topic, message, raw)
                load.answered += 1
                load.seconds += self._clock() - start
        for topic in newest.keys() - skipping:
            if self._loads[topic].seconds < _SLOW:
                del self._loads[topic]
        return dropped

    def _replaces(self, topic: str, later: Message, command: Message) -> bool:
        """Whether an arm's controller would forget a command on getting the later one."""
        alike = type(later) is type(command) and type_name(command) in _SETPOINTS
        same_joints = getattr(later, "name", None) == getattr(command, "name", None)
        return alike and same_joints and self._is_guarded(topic)
