"""Which messages a live process leaves out when it cannot keep up with them."""

import math

from mr_sim_core.messages import Message, type_name

_SETPOINTS = (
    "sensor_msgs/msg/JointState",
    "std_msgs/msg/Float64MultiArray",
    "trajectory_msgs/msg/JointTrajectory",
)
_RECOVERY = 2.0  # seconds of keeping up, after which a reader gets every message again


class Overload:
    """It begins once a queue of large messages is found full twice in a row. A burst is none."""

    def __init__(self, depth: int) -> None:
        self._depth = depth
        self._was_full, self._until = False, -math.inf

    def surplus(self, waiting: int, now: float) -> int:
        """How many of the messages that wait should be skipped."""
        full = waiting >= self._depth
        overloaded, self._was_full = now < self._until or (full and self._was_full), full
        if overloaded and waiting > 1:
            self._until = now + _RECOVERY
        return waiting - 1 if overloaded else 0


def replaces(later: Message, command: Message) -> bool:
    """Whether an arm's controller would forget a command on getting the later one."""
    alike = type(later) is type(command) and type_name(command) in _SETPOINTS
    same_joints = getattr(later, "name", None) == getattr(command, "name", None)
    return later is not command and alike and same_joints
