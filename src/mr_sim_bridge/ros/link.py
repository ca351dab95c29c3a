"""The private topics that join the processes of a graph."""

import json
import logging
import secrets
import struct
import threading
import time
from typing import Any

from mr_sim_bridge.ros.endpoints import advertise, qos, subscribe
from mr_sim_bridge.ros.pump import Pump, Taken
from mr_sim_core.control import snapshots
from mr_sim_core.errors import InputError
from mr_sim_core.host import Note
from mr_sim_core.reload import reload
from mr_sim_core.runtime import Runtime
from mr_sim_core.scene.document import Document
from mr_sim_core.scene.tree import Scene
from mr_sim_core.state import WorldState

log = logging.getLogger("mr_sim")

PRIVATE = "_v1"  # The underscore hides the topics from ROS's listings.
HEARTBEAT = 50_000_000  # nanoseconds
_RECALL = 0.5  # seconds that a snapshot waits for the other processes
DIGEST = 16  # bytes
BYTES = "std_msgs/msg/UInt8MultiArray"
_HEAD = struct.Struct("<4s3I")  # CDR's header, an empty layout, and the length


def wrap(payload: bytes) -> bytes:
    return _HEAD.pack(b"\0\1\0\0", 0, 0, len(payload)) + payload


def unwrap(raw: bytes) -> bytes:
    return raw[_HEAD.size : _HEAD.size + _HEAD.unpack_from(raw)[3]]


class Link:
    """The world serves its scene and streams its states, and any process may send notes to all.

    Each state begins with the digest of its scene. A mirror that has another scene takes the
    world's, when the first state that needs it arrives.
    """

    def __init__(self, node: Any, pump: Pump, runtime: Runtime, has_world: bool) -> None:
        self._runtime, self._pump, self._me = runtime, pump, secrets.token_hex(8)
        self._sent, self._complaint = 0, ""
        self._served: bytes = b""  # the world's scene, until it is loaded
        self._next: Scene | None = None  # and then until a state needs it
        self.memories: dict[str, Any] = {}  # of the behaviours in other processes
        self._recalled = threading.Event()
        notes, states, scenes = (
            runtime.wiring.names.own(f"{PRIVATE}/{name}") for name in ("notes", "state", "scene")
        )
        self._notes = advertise(node, notes, BYTES)
        pump.add(subscribe(node, notes, BYTES, qos(BYTES), pump.group), 1, self._take_note)
        self._states: Any = advertise(node, states, BYTES) if has_world else None
        self._scenes: Any = advertise(node, scenes, BYTES, latched=True) if has_world else None
        if not has_world:
            latched = qos(BYTES, latched=True)
            pump.add(subscribe(node, scenes, BYTES, latched, pump.group), -1, self._take_scene)
            pump.add(subscribe(node, states, BYTES, qos(BYTES), pump.group), 0, self._take_state)
        self.send_scene(runtime.scene)

    def send_note(self, note: Note) -> None:
        if self._notes.get_subscription_count() > 1:
            self._notes.publish(wrap(json.dumps([self._me, note]).encode()))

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
        if world and self._runtime.world_active and time.monotonic_ns() - self._sent >= HEARTBEAT:
            world.publish()

    def recall(self) -> None:
        """Asks the other processes for their behaviours' memory. Call it without the lock."""
        with self._pump.lock:
            self.memories = {}
            self._recalled.clear()
            if self._all_recalled():
                return
            self.send_note(["recall", ""])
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
            data, folder = json.loads(served[DIGEST:]), before.document.folder
            self._next = Scene(Document(data, folder, "the world's scene"), before)
            self._next.text = served[DIGEST:].decode()
            if self._next.digest.encode() != served[:DIGEST]:
                raise InputError("a mesh or a map here has other content than the world's.")
        except (ValueError, TypeError, InputError) as error:
            self._complain(f"The world's states are ignored: {error}")

    def _all_recalled(self) -> bool:
        return not self._runtime.wiring.by_owner.keys() - {*self._runtime.stages, *self.memories}

    def _take_note(self, taken: Taken) -> None:
        try:
            sender, note = json.loads(unwrap(taken[0]))
            if sender == self._me:
                return
            if note[0] == "recall":
                self.send_note(
                    ["memory", snapshots.plain(snapshots.message_memories(self._runtime))]
                )
            elif note[0] != "memory":
                self._runtime.hear(note)
            elif self._states:
                self.memories |= note[1]
                if self._all_recalled():
                    self._recalled.set()
        except (ValueError, TypeError, LookupError, struct.error, InputError) as error:
            self._complain(f"A note from another process cannot be read: {error}.")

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
