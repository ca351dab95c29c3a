"""The console on a lockstep run, for where there is no ROS."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from mr_sim._offline import simulate
from mr_sim.console.opening import announce, preflight
from mr_sim_bridge.offline.lockstep import Lockstep
from mr_sim_bridge.supervision import StopFlag
from mr_sim_bridge.web.console.app import Console
from mr_sim_bridge.web.console.sources.stepped import SteppedSource
from mr_sim_core.scene.tree import Scene


@contextmanager
def watching(
    run: Lockstep,
    address: str | None,
    *,
    wait: bool = False,
    save_in: Path | None = None,
    lock: "threading.Lock | None" = None,
) -> Iterator[SteppedSource]:
    """Serves the console, and gives a ``run(duration)`` that keeps to the wall clock.

    With ``wait``, it first waits until someone has opened the page.
    """
    access, stop, opened = preflight(address), StopFlag(), threading.Event()
    with closing(SteppedSource(run, lock)) as source, Console(source, access, save_in) as console:
        thread = threading.Thread(target=console.serve, args=(stop,), name="mr_sim_console")
        console.server.on_client_connect(lambda _: opened.set())
        thread.start()
        try:
            announce(console.server.link)
            if wait:
                print("The run begins when the page is opened.", flush=True)
                opened.wait()
            yield source
        finally:
            stop.set()
            thread.join()


@contextmanager
def until_interrupted(
    run: Lockstep, address: str | None, *, wait: bool, save_in: Path | None
) -> Iterator[SteppedSource]:
    """As ``watching``. Ctrl-C ends the run in good order, so that what it recorded is kept."""
    with watching(run, address, wait=wait, save_in=save_in) as source:
        before = signal.signal(signal.SIGINT, lambda *_: source.ended.set())
        try:
            yield source
        finally:
            signal.signal(signal.SIGINT, before)


def watch_once(scene: Scene, seconds: float, address: str) -> None:
    """Shows one run of a demo that makes many."""
    print("The console shows one run first. Ctrl-C ends it early.", flush=True)
    watch = partial(until_interrupted, address=address, wait=sys.stdin.isatty(), save_in=None)
    simulate(scene, seconds, _watch=watch)
