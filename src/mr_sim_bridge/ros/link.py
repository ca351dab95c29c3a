"""The private topics that join the processes of a graph."""

import json
import logging
import secrets
import struct
import time
from typing import Any

from mr_sim_bridge.ros.endpoints import advertise, qos, subscribe
from mr_sim_bridge.ros.pump import Pump, Taken
from mr_sim_core.host import Note
from mr_sim_core.runtime import Runtime
from mr_sim_core.state import WorldState

log = logging.getLogger("mr_sim")

PRIVATE = "_v1"  # The underscore hides the topics from ROS's listings.
HEARTBEAT = 50_000_000  # nanoseconds
_BYTES = "std_msgs/msg/UInt8MultiArray"
_HEAD = struct.Struct("<4s3I")  # CDR's header, an empty layout, and the length


def wrap(payload: bytes) -> bytes:
    return _HEAD.pack(b"\0\1\0\0", 0, 0, len(payload)) + payload


def unwrap(raw: bytes) -> bytes:
    return raw[_HEAD.size : _HEAD.size + _HEAD.unpack_from(raw)[3]]


class Link:
    """The world streams its states, and any process may send notes to all the others."""

    def __init__(self, node: Any, pump: Pump, runtime: Runtime, has_world: bool) -> None:
        self._runtime, self._me = runtime, secrets.token_hex(8)
        self._digest = runtime.scene.digest.encode()
        self._sent, self._complained = 0, False
        names = runtime.wiring.names
        notes, states = names.own(f"{PRIVATE}/notes"), names.own(f"{PRIVATE}/state")
        self._notes = advertise(node, notes, _BYTES)
        self._states: Any = advertise(node, states, _BYTES) if has_world else None
        pump.add(subscribe(node, notes, _BYTES, qos(_BYTES), pump.group), 1, self._take_note)
        if not has_world:
            pump.add(subscribe(node, states, _BYTES, qos(_BYTES), pump.group), 0, self._take_state)

    def send_note(self, note: Note) -> None:
        if self._notes.get_subscription_count() > 1:
            self._notes.publish(wrap(json.dumps([self._me, note]).encode()))

    def send_state(self, state: WorldState) -> None:
        self._sent = time.monotonic_ns()
        if self._runtime.world_active and self._states.get_subscription_count():
            self._states.publish(wrap(self._digest + state.pack()))

    def beat(self) -> None:
        """Repeats the state if none has been sent lately, as when sim time is paused."""
        world = self._runtime.world
        if world and self._runtime.world_active and time.monotonic_ns() - self._sent >= HEARTBEAT:
            world.publish()

    def _take_note(self, taken: Taken) -> None:
        try:
            sender, note = json.loads(unwrap(taken[0]))
            if sender != self._me:
                self._runtime.hear(note)
        except (ValueError, TypeError, struct.error) as error:
            self._complain(f"A note from another process cannot be read: {error}.")

    def _take_state(self, taken: Taken) -> None:
        try:
            payload = unwrap(taken[0])
            if not payload.startswith(self._digest):
                raise ValueError("the world runs another scene, or has other meshes")
            self._runtime.accept(WorldState.unpack(payload[len(self._digest) :]))
        except (ValueError, struct.error) as error:
            self._complain(f"The world's states are ignored: {error}.")

    def _complain(self, text: str) -> None:
        if not self._complained:
            self._complained = True
            log.error(text)
