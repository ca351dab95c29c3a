"""What the parts of one viewer's page share, and the way between their threads.

The page's events arrive on viser's thread, and are handled on the console's own. Commands run on
others, so that a world that does not answer freezes nothing.
"""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from queue import SimpleQueue
from typing import Any

from mr_sim_bridge.web.console.moment import Moment, WorldSource
from mr_sim_bridge.web.console.tools import Sketch
from mr_sim_core.errors import InputError

log = logging.getLogger("mr_sim")

_MOST_EVENTS = 2000
_MOST_COMMANDS = 20  # that wait for the world

Then = Callable[[Any], None] | None


class Desk:
    """``notify`` tells the viewer of a refusal that nothing else has shown."""

    def __init__(self, source: WorldSource, notify: Callable[[str], None]) -> None:
        self.source, self.notify = source, notify
        self.moment: Moment | None = None
        self.selected: str | None = None
        self.sketch = Sketch()
        self._events: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._edits, self._stops = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._waiting = 0
        self._poses: dict[str, list[float]] = {}

    def later(self, handler: Callable[[Any], None]) -> Callable[[Any], Any]:
        """A callback for viser that runs ``handler`` on the console's thread, in order."""

        async def queue(event: Any) -> None:
            if self._events.qsize() < _MOST_EVENTS:
                self._events.put(partial(handler, event))

        return queue

    def work(self) -> None:
        """Handles the events that have come. One that makes no sense stops no other."""
        for _ in range(self._events.qsize()):
            try:
                self._events.get_nowait()()
            except InputError as error:
                self.notify(str(error))
            except (ValueError, TypeError, LookupError) as error:
                log.warning("The console ignored an event from a page: %r", error)
        if self._poses and not self._waiting:
            self.command({"move": self._poses}, refused=lambda _: None)

    def stream(self, poses: dict[str, list[float]]) -> None:
        """Moves bodies as often as the world can take it. Poses in between are left out."""
        self._poses |= poses

    def command(self, request: Any, then: Then = None, refused: Then = None) -> None:
        self._poses = {}
        self.start(partial(self.source.send, request), then, refused)

    def start(self, job: Callable[[], Any], then: Then = None, refused: Then = None) -> None:
        """Runs a job in its turn. ``then`` gets its result, or ``refused`` the reason."""
        if self._waiting >= _MOST_COMMANDS:
            self.notify("Too many commands are waiting for the world.")
            return
        self._waiting += 1
        self._edits.submit(self._run, job, then, refused).add_done_callback(
            lambda _: self._events.put(self._count_off)
        )

    def hold(self) -> None:
        """Any thread may call it. It waits neither for the view nor behind other commands."""
        self._stops.submit(self._run, partial(self.source.send, "hold"), None, None)

    def close(self, *, wait: bool) -> None:
        """Commands that were given before the viewer left are still carried out."""
        self._edits.shutdown(wait, cancel_futures=wait)
        self._stops.shutdown(wait)

    def _count_off(self) -> None:
        self._waiting -= 1

    def _run(self, job: Callable[[], Any], then: Then, refused: Then) -> None:
        try:
            result = job()
        except InputError as error:
            self._events.put(partial(refused or self.notify, str(error)))
        except Exception as error:
            log.exception("A command of the console failed.")
            self._events.put(partial(refused or self.notify, f"The command raised {error!r}."))
        else:
            if then:
                self._events.put(partial(then, result))
