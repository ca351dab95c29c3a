"""The control loop's own thread, which waits on the data subscriptions and on nothing else.

An rclpy executor rebuilds its wait set from every service of every node at each message, and takes
one message per wake. This waits on the subscriptions alone, and drains them.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from typing import Any

from rclpy.callback_groups import CallbackGroup
from rclpy.context import Context

from mr_sim_bridge.ros.rclpy_compat import Taken, Waiter, take

_MOST_PER_WAKE = 200


class UnservedGroup(CallbackGroup):
    """Keeps a node's subscription out of the executor that serves the node's services."""

    def can_execute(self, entity: Any) -> bool:
        return False

    def beginning_execution(self, entity: Any) -> bool:
        return False

    def ending_execution(self, entity: Any) -> None:
        return None


def take_all(subscription: Any) -> list[Taken]:
    """What waits on a subscription that no data thread and no executor serves."""
    return list(islice(iter(partial(take, subscription), None), 10 * _MOST_PER_WAKE))


class DataThread:
    """At each wake it hands messages to their handlers, then calls ``cycle``, holding ``lock``.

    ``cycle`` returns the nanoseconds until it must be called again.
    """

    def __init__(
        self, context: Context, before: Callable[[], None], cycle: Callable[[], int]
    ) -> None:
        self.lock = threading.RLock()
        self.group = UnservedGroup()
        self.error: BaseException | None = None
        self._before, self._cycle = before, cycle
        self._waiter = Waiter(context, self.group)
        self._handlers: dict[Any, tuple[int, Callable[[Taken], None]]] = {}
        self._retired: list[Callable[[], Any]] = []
        self._changed, self._running = True, True
        self._thread = threading.Thread(target=self._run, name="mr_sim_data", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._running = False
        self.wake()
        if self._thread.is_alive():
            self._thread.join(5)

    @contextmanager
    def running_meanwhile(self) -> Iterator[None]:
        """Lets go of the lock, however often the caller holds it. The data thread keeps it."""
        depth = 0
        with suppress(RuntimeError):  # It is no longer held.
            while threading.current_thread() is not self._thread:
                self.lock.release()
                depth += 1
        try:
            yield
        finally:
            for _ in range(depth):
                self.lock.acquire()

    def wake(self) -> None:
        self._waiter.wake()

    def add(self, subscription: Any, rank: int, handler: Callable[[Taken], None]) -> None:
        """Subscriptions of lower rank are drained first."""
        with self.lock:
            subscription.callback_group = self.group
            self._handlers[subscription] = rank, handler
            self._changed = True
        self.wake()

    def remove(self, subscription: Any, node: Any) -> None:
        """Destroys a subscription, once the thread is no longer waiting on it."""
        with self.lock:
            del self._handlers[subscription]
        self.later(lambda: node.destroy_subscription(subscription))

    def later(self, action: Callable[[], Any]) -> None:
        """Runs an action once the thread no longer waits on what has been removed so far."""
        with self.lock:
            self._retired.append(action)
            self._changed = True
        self.wake()

    def _run(self) -> None:
        try:
            timeout = 0
            while self._running:
                if self._changed:
                    self._rebuild()
                ready = self._waiter.wait(timeout)
                with self.lock:
                    self._before()
                    for subscription in ready:
                        if subscription in self._handlers:
                            self._drain(subscription)
                    timeout = self._cycle()
        except BaseException as error:
            self.error = error

    def _rebuild(self) -> None:
        with self.lock:
            self._changed = False
            while self._retired:
                self._retired.pop(0)()
            subscriptions = sorted(self._handlers, key=lambda s: self._handlers[s][0])
        self._waiter.watch(subscriptions)

    def _drain(self, subscription: Any) -> None:
        handler = self._handlers[subscription][1]
        for _ in range(_MOST_PER_WAKE):
            taken = take(subscription)
            if taken is None:
                return
            handler(taken)
