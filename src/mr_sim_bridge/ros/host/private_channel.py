"""The private topics that join the processes of a graph."""

import json
import logging
import struct
import threading
import time
from typing import Any

from mr_sim_bridge.ros.data_thread import DataThread, Taken
from mr_sim_bridge.ros.endpoints import advertise, qos, subscribe
from mr_sim_bridge.ros.host.peers import Peers
from mr_sim_bridge.ros.private_topics import BYTES, NOTES, SCENE, STATE, unwrap, wrap
from mr_sim_core.commands import snapshots
from mr_sim_core.errors import InputError
from mr_sim_core.runtime import notes
from mr_sim_core.runtime.notes import Memories, Note, Recall, Running
from mr_sim_core.runtime.reload import reload
from mr_sim_core.runtime.runtime import Runtime
from mr_sim_core.scene.tree import Scene
from mr_sim_core.world.state import WorldState

log = logging.getLogger("mr_sim")

_REPEAT = 40_000_000  # nanoseconds after which a state is sent again
_RECALL = 0.5  # seconds that a snapshot waits for the other processes
DIGEST = 16  # bytes


class Link:
    """The world serves its scene and streams its states, and any process may send notes to all.

    Each state begins with the digest of its scene. A mirror that has another scene takes the
    world's, when the first state that needs it arrives.
    """

    def __init__(
        self, node: Any, data_thread: DataThread, runtime: Runtime, has_world: bool, peers: Peers
    ) -> None:
        self._runtime, self._data_thread, self._peers = runtime, data_thread, peers
        self._sent, self._complaint = 0, ""
        self._served: bytes = b""  # the world's scene, until it is loaded
        self._next: Scene | None = None  # and then until a state needs it
        self.memories: dict[str, Any] = {}  # of the behaviours in other processes
        self._recalled = threading.Event()
        noted, states, scenes = map(runtime.wiring.names.own, (NOTES, STATE, SCENE))
        self._notes = advertise(node, noted, BYTES)
        data_thread.add(
            subscribe(node, noted, BYTES, qos(BYTES), data_thread.group), 1, self._take_note
        )
        self._states: Any = advertise(node, states, BYTES) if has_world else None
        self._scenes: Any = advertise(node, scenes, BYTES, latched=True) if has_world else None
        if not has_world:
            latched = qos(BYTES, latched=True)
            data_thread.add(
                subscribe(node, scenes, BYTES, latched, data_thread.group), -1, self._take_scene
            )
            data_thread.add(
                subscribe(node, states, BYTES, qos(BYTES), data_thread.group), 0, self._take_state
            )
        self.send_scene(runtime.scene)

    def send_note(self, note: Note) -> None:
        if self._notes.get_subscription_count() > 1:
            self._notes.publish(wrap(notes.pack(self._peers.sender, note)))

    def send_scene(self, scene: Scene) -> None:
        if self._scenes:
            self._scenes.publish(wrap((scene.digest + scene.text).encode()))

    def send_state(self, state: WorldState) -> None:
        self._sent = time.monotonic_ns()
        if self._runtime.world_active and self._states.get_subscription_count():
            self._states.publish(wrap(self._runtime.scene.digest.encode() + state.pack()))

    def beat(self) -> None:
        """Repeats the state if none has been sent lately, as when sim time is paused."""
        world = self._runtime.world
        if world and self._runtime.world_active and time.monotonic_ns() - self._sent >= _REPEAT:
            world.publish()

    def recall(self) -> None:
        """Asks the other processes for their behaviours' memory. Call it without the lock."""
        with self._data_thread.lock:
            self.memories = {}
            self._recalled.clear()
            if self._all_recalled():
                return
            self.send_note(Recall())
        self._recalled.wait(_RECALL)

    def load_scene(self) -> None:
        """Loads the last scene that the world has served, unless that is done."""
        served, self._served, before = self._served, b"", self._runtime.scene
        if not served:
            return
        self._next = None
        if served.startswith(before.digest.encode()):
            return
        try:
            data = json.loads(served[DIGEST:])
            with self._runtime.host.busy():
                self._next = Scene(before.document.edited(data, "the world's scene"), before)
            self._next.text = served[DIGEST:].decode()
            if self._next.digest.encode() != served[:DIGEST]:
                raise InputError("a mesh or a map here has other content than the world's.")
        except (ValueError, TypeError, InputError) as error:
            self._complain(f"The world's states are ignored: {error}")

    def _all_recalled(self) -> bool:
        return not self._runtime.wiring.by_owner.keys() - {*self._runtime.stages, *self.memories}

    def _take_note(self, taken: Taken) -> None:
        try:
            sender, note = notes.unpack(unwrap(taken[0]))
        except ValueError as error:
            self._complain(f"A note from another process is ignored: {error}.")
            return
        if sender == self._peers.sender:
            return
        match note:
            case Running():
                self._peers.hear(sender, note)
            case Recall():
                self._send_memories()
            case Memories(parts) if self._states:
                self.memories |= parts
                if self._all_recalled():
                    self._recalled.set()
            case _:
                self._runtime.hear(note, sender)

    def _send_memories(self) -> None:
        try:
            self.send_note(Memories(snapshots.message_memories(self._runtime)))
        except InputError as error:
            self._complain(f"The snapshot lacks this process's behaviours: {error}")

    def _take_scene(self, taken: Taken) -> None:
        self._served = unwrap(taken[0])

    def _take_state(self, taken: Taken) -> None:
        runtime = self._runtime
        try:
            payload = unwrap(taken[0])
            digest, state = payload[:DIGEST], WorldState.unpack(payload[DIGEST:])
            last = runtime.mirror.history.latest
            if digest != runtime.scene.digest.encode():
                self.load_scene()
                if not (self._next and self._next.digest.encode() == digest):
                    return
                scene, self._next = self._next, None
                with runtime.host.busy():
                    reload(runtime, scene)
            runtime.accept(state)
            if last is None or last.epoch != state.epoch:
                snapshots.resume_message_parts(runtime, runtime.scene)
        except (ValueError, TypeError, struct.error, InputError) as error:
            self._complain(f"The world's states are ignored: {error}")

    def _complain(self, text: str) -> None:
        if text != self._complaint:
            self._complaint = text
            log.error(text)
