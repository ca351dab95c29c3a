"""An executor that costs little while nothing is asked of its nodes.

rclpy's own builds its wait set anew in Python at every spin, which takes half a millisecond.
"""

import time
from collections.abc import Sequence
from typing import Any

from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor

from mr_sim_bridge.ros.data_thread import UnservedGroup
from mr_sim_bridge.ros.rclpy_compat import Waiter

_EVENTS = 1.0  # seconds between looks at all else, such as the middleware's warnings


class QuietExecutor:
    """It serves subscriptions and services promptly, for nodes that have no timers or clients."""

    def __init__(self, context: Context) -> None:
        self._executor = SingleThreadedExecutor(context=context)
        self._waiter, self._spun = Waiter(context, UnservedGroup()), 0.0
        self._watched: tuple[list[Any], list[Any]] = [], []
        self.add_node, self.remove_node = self._executor.add_node, self._executor.remove_node
        self.shutdown = self._executor.shutdown

    def wake(self) -> None:
        """Ends a spin, from any thread."""
        self._waiter.wake()

    def spin_once(self, timeout: float, also: Sequence[Any] = ()) -> None:
        """A message on one of the subscriptions in ``also`` ends it too."""
        nodes = self._executor.get_nodes()
        served = _served([each for node in nodes for each in node.subscriptions])
        services = _served([each for node in nodes for each in node.services])
        if (watched := ([*served, *also], services)) != self._watched:
            self._watched = watched
            self._waiter.watch(watched[0], (), services)
        ready = self._waiter.wait(int(max(timeout, 0) * 1e9))
        if self._waiter.asked or set(ready) - set(also) or time.monotonic() > self._spun + _EVENTS:
            self._spun = time.monotonic()
            self._executor.spin_once(timeout_sec=0)


def _served(entities: list[Any]) -> list[Any]:
    return [each for each in entities if not isinstance(each.callback_group, UnservedGroup)]
