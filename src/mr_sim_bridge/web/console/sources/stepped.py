"""A lockstep run in this process, which is slowed to the wall clock while it is watched."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Any

from mr_sim_bridge.offline.bus import Sent
from mr_sim_bridge.offline.lockstep import LONGEST, Lockstep
from mr_sim_bridge.supervision import StopFlag
from mr_sim_bridge.web.console.moment import Moment, WorldSource
from mr_sim_bridge.web.console.sources.reports import Checkup, entry_of
from mr_sim_bridge.web.console.sources.world_mirror import WorldMirror
from mr_sim_core.errors import InputError
from mr_sim_core.interaction import Failed
from mr_sim_core.messages import SECOND, nanoseconds
from mr_sim_core.scene.entity import Attached

_BREATH = 0.002  # seconds that the run gives way for, every few steps, even when it is behind
_SLICE = SECOND // 25
_STUCK = 1.0  # seconds that one step may take before the page says so


class SteppedSource(WorldSource):
    editable = True
    title = "in lockstep, without ROS"

    def __init__(self, run: Lockstep, lock: "threading.Lock | None" = None) -> None:
        """``lock`` is held by whoever else advances the run."""
        self._run, self._lock = run, lock or threading.Lock()
        self._follower, self._checkup = WorldMirror(run.host.runtime), Checkup()
        self._listening: dict[str, Callable[[Sent], None]] = {}
        self.ended = StopFlag()  # Once it is set, the run ends early.
        self._last: object = None  # the newest interaction that is in the log

    def run(self, duration: float) -> Iterator[int]:
        """As ``Lockstep.run``. Commands and moments fall between its steps."""
        return self.paced(self.slices(duration))

    def slices(self, duration: float) -> Iterator[int]:
        """Runs in short stretches, so that a world with little to do is still seen to move."""
        run = self._run
        if not 0 < duration <= LONGEST:
            yield from run.run(duration)  # It says what is wrong.
        end = run.now + nanoseconds(duration)
        while run.now < end and not (run.clients.failure or self.ended.is_set()):
            yield from run.run(min(end - run.now, _SLICE) / SECOND)

    def paced(self, steps: Iterator[int]) -> Iterator[int]:
        """Takes each step under the lock, when the wall clock has reached it."""
        rested = time.monotonic()
        zero = rested - self._run.now / SECOND
        while True:
            with self._lock:
                now = next(steps, None)
            if now is None:
                return
            yield now
            clock = time.monotonic()
            zero = max(zero, clock - now / SECOND - 0.1)  # Lost time is not made up.
            if (ahead := zero + now / SECOND - clock) > _BREATH or clock - rested > 0.02:
                time.sleep(max(ahead, _BREATH))
                rested = time.monotonic()

    def moment(self, *, returns: bool, pictures: bool) -> Moment | None:
        if not self._lock.acquire(timeout=_STUCK):
            raise InputError("The run stands still: it waits for a client, or for an edit.")
        with ExitStack() as stack:
            stack.callback(self._lock.release)
            self._listen(set(self._follower.wanted(returns, pictures)))
            self._read_log()
            moment = self._follower.moment()
            if moment:
                moment.health = self._checkup.vitals(self._run.host.runtime)
            return moment

    def send(self, request: Any) -> Any:
        with self._lock:
            return self._run.execute(request)

    def release(self, guard: Attached) -> None:
        with self._lock:
            behaviour: Any = self._run.host.runtime.message_parts[guard.key].behaviour
            try:
                behaviour.release()
            except Failed as failure:
                raise InputError(str(failure)) from None

    def close(self) -> None:
        with self._lock:
            self._listen(set())

    def _listen(self, topics: set[str]) -> None:
        listeners = self._run.bus.listeners
        for topic in self._listening.keys() - topics:
            listeners[topic].remove(self._listening.pop(topic))
            if not listeners[topic]:
                del listeners[topic]
        for topic in topics - self._listening.keys():
            self._listening[topic] = lambda sent: self._follower.hear(sent.topic, sent.copy())
            listeners.setdefault(topic, []).append(self._listening[topic])

    def _read_log(self) -> None:
        fresh = []
        for item in reversed(self._run.host.interactions):
            if item is self._last:
                break
            fresh.append(item)
        now, follower = self._run.host.runtime.now, self._follower
        for item in reversed(fresh):
            self._last = item
            follower.log.add(entry_of(item, max(follower.time - (now - item.time) / SECOND, 0)))
