"""What the runtime needs from whatever drives it."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from typing import Any

from mr_sim_core.interaction import Interaction
from mr_sim_core.messages import Message
from mr_sim_core.runtime.notes import Note
from mr_sim_core.runtime.wiring import Wire
from mr_sim_core.scene.tree import Scene
from mr_sim_core.world.state import WorldState


class Host:
    """The defaults suit a host that has the whole graph in one process."""

    live = False  # whether time runs on by itself
    looks_ahead = False  # whether later poses arrive before the messages that need them

    def steady(self) -> int:
        """Nanoseconds on a clock that never jumps, by which staleness and waits are judged."""
        raise NotImplementedError

    def publish(self, wire: Wire, message: Message, raw: Any) -> None:
        """Sends a message. If ``raw`` is not None, it holds the message's exact bytes."""
        raise NotImplementedError

    def wanted(self, wire: Wire) -> bool:
        return True

    def output_type(self, wire: Wire) -> str | None:
        """The type that an output's subscribers take, if that is known."""
        return None

    def report(self, interaction: Interaction) -> None:
        """Takes a change of outcome."""

    def send_note(self, note: Note) -> None:
        """Passes a note to ``Runtime.hear`` in the other processes."""

    def send_state(self, state: WorldState) -> None:
        """Passes a state to ``Runtime.accept`` in the other processes."""

    def propose_scene(self, data: dict[str, Any]) -> None:
        """Lets the other processes prepare an edited scene while this one does."""

    def await_scene(self, scene: Scene) -> None:
        """Returns once they have prepared it. Raises ``InputError`` if one of them cannot."""

    def scene_changed(self) -> None:
        """Learns that the runtime has another scene, and perhaps other entities and topics."""

    def wake(self) -> None:
        """Live, asks for ``Scenario.run_pending`` to be called soon, off the control loop."""

    def off_loop(self) -> AbstractContextManager[None]:
        """Surrounds slow work that changes nothing in use. The control loop runs meanwhile."""
        return nullcontext()

    def later(self, work: Callable[[], Any]) -> "Future[Any]":
        """Live, runs work in turn on a thread of its own. Offline it is done on return."""
        if self.live:
            return self._background.submit(work)
        done: Future[Any] = Future()
        try:
            done.set_result(work())
        except Exception as error:
            done.set_exception(error)
        return done

    @cached_property
    def _background(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(1, "mr_sim_background")

    def remote_memories(self) -> dict[str, Any]:
        """The memory of the message parts in other processes, for a snapshot."""
        return {}
