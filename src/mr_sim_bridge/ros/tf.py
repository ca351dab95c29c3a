"""Listens to and broadcasts frames through ``tf2_ros``, wherever it is installed."""

import importlib.util
from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import TransformStamped
from rclpy.serialization import deserialize_message

from mr_sim_bridge.ros.data_thread import DataThread
from mr_sim_bridge.ros.rclpy_compat import Taken
from mr_sim_core.api.ports import TF, TF_STATIC
from mr_sim_core.messages import TFMessage
from mr_sim_core.runtime.wiring import Wiring

AVAILABLE = importlib.util.find_spec("tf2_ros") is not None


def remaps(wiring: Wiring) -> list[str]:
    """The arguments that point a node's listener and broadcasters at the graph's tf topics."""
    return ["--ros-args", "-r", f"{TF}:={wiring.tf}", "-r", f"{TF_STATIC}:={wiring.tf_static}"]


class Listener:
    """A ``TransformListener`` on the data thread, with our frame tree as its buffer."""

    def __init__(
        self, node: Any, data_thread: DataThread, add: Callable[[TFMessage, bool], None]
    ) -> None:
        from tf2_ros import TransformListener

        self._add = add
        self._heard: list[Any] = []
        self._listener = TransformListener(self, node)
        data_thread.add(self._listener.tf_static_sub, 0, self._take_static)
        data_thread.add(self._listener.tf_sub, 0, self._take)

    def set_transform(self, transform: Any, _authority: str) -> None:
        self._heard.append(transform)

    set_transform_static = set_transform

    def _take(self, taken: Taken) -> None:
        self._heard = []
        self._listener.callback(taken[0])
        self._add(TFMessage(self._heard), False)

    def _take_static(self, taken: Taken) -> None:
        self._heard = []
        self._listener.static_callback(taken[0])
        self._add(TFMessage(self._heard), True)


class Broadcaster:
    """A tf broadcaster that is used like a publisher of bytes.

    A static one sends the latest value of every frame that it has had. tf2_ros's own would keep a
    frame's first value on Jazzy, and forget the other frames on Humble.
    """

    def __init__(self, node: Any, static: bool) -> None:
        from tf2_ros import StaticTransformBroadcaster, TransformBroadcaster

        kind = StaticTransformBroadcaster if static else TransformBroadcaster
        self.publisher = kind(node).pub_tf
        self._static: dict[str, TransformStamped] | None = {} if static else None

    def publish(self, raw: bytes) -> None:
        if self._static is None:
            self.publisher.publish(raw)
            return
        message = deserialize_message(raw, self.publisher.msg_type)
        self._static.update((each.child_frame_id, each) for each in message.transforms)
        message.transforms = list(self._static.values())
        self.publisher.publish(message)

    def get_subscription_count(self) -> int:
        return self.publisher.get_subscription_count()
