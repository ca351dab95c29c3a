"""A mirror's side of a graph: it takes the world's states, and prepares the world's edits."""

import json
import struct
import time
from contextlib import suppress
from typing import Any

from mr_sim_bridge.ros.data_thread import DataThread
from mr_sim_bridge.ros.endpoints import qos, subscribe
from mr_sim_bridge.ros.host.note_channel import NoteChannel
from mr_sim_bridge.ros.private_topics import BYTES, DIGEST, STATE, unwrap
from mr_sim_bridge.ros.rclpy_compat import Taken
from mr_sim_bridge.ros.tools.world_files import fetch_world_files
from mr_sim_core.commands import snapshots
from mr_sim_core.errors import InputError
from mr_sim_core.runtime.notes import Memories, Recall, ScenePrepared, SceneProposed, SceneWanted
from mr_sim_core.runtime.runtime import Prepared, Runtime
from mr_sim_core.scene.difference import Difference
from mr_sim_core.scene.tree import Scene
from mr_sim_core.world.state import WorldState

_ASKING = 0.5  # seconds between two requests for the scene
_BEHIND = 0.5  # seconds that a proposal waits for the state of the edit before it


class WorldFollower:
    """A scene is prepared on the executor's thread, and swapped in with the first state of it."""

    def __init__(
        self, node: Any, data_thread: DataThread, channel: NoteChannel, runtime: Runtime
    ) -> None:
        self._lock, self._channel, self._runtime = data_thread.lock, channel, runtime
        self._proposal: tuple[SceneProposed, float] | None = None  # and when it came
        self._prepared: Prepared | None = None
        self._lacking, self._refused, self._asked = "", "", 0.0  # two digests, and a time
        topic = runtime.wiring.names.own(STATE)
        data_thread.add(
            subscribe(node, topic, BYTES, qos(BYTES), data_thread.group), 0, self._take_state
        )
        channel.handlers |= {SceneProposed: self._take_proposal, Recall: self._send_memories}

    def prepare(self) -> None:
        """Answers the newest proposal, if there is one. Call it without the lock."""
        if (waiting := self._proposal) is None:
            return
        (note, came), prepared = waiting, self._prepared
        answer = ScenePrepared(note.number)
        if note.base in ("", self._runtime.scene.digest):
            answer = self._load(note)
        elif (
            prepared
            and note.base == prepared.mirror.scene.digest
            and time.monotonic() < came + _BEHIND
        ):
            return
        if note.base:
            self._channel.send(answer)
        elif answer.digest != note.digest:
            self._refused = note.digest
            why = answer.refusal or "a mesh or a map here has other content than the world's."
            self._channel.complain(f"The world's states are ignored: {why}")
        with self._lock:
            self._proposal = None if self._proposal is waiting else self._proposal

    def _load(self, note: SceneProposed) -> ScenePrepared:
        runtime, self._prepared = self._runtime, None
        before = runtime.scene
        try:
            with runtime.host.off_loop():
                data = json.loads(note.difference)
                data = Difference(*data).applied_to(before.document.data) if note.base else data
                scene = self._scene(data, before, note.digest)
                digest = scene.digest
            with self._lock:
                self._prepared = runtime.prepare(scene) if digest != before.digest else None
        except (ValueError, TypeError, LookupError, InputError) as error:
            return ScenePrepared(note.number, refusal=str(error))
        return ScenePrepared(note.number, digest)

    def _scene(self, data: Any, before: Scene, digest: str) -> Scene:
        """With the world's files, if the world has said its digest and those here give another."""
        document = before.document.edited(data, "the world's scene")
        if not digest:
            return Scene(document, before)
        with suppress(InputError):  # If files are not the cause, it is raised again below.
            if (scene := Scene(document, before)).digest == digest:
                return scene
        fetch_world_files(self._runtime.wiring.names)
        return Scene(document)

    # The data thread.

    def _take_proposal(self, note: SceneProposed, _sender: str) -> None:
        if note.base or (note.digest == self._lacking and self._proposal is None):
            self._proposal = note, time.monotonic()
            self._runtime.host.wake()

    def _take_state(self, taken: Taken) -> None:
        runtime = self._runtime
        try:
            payload = unwrap(taken[0])
            digest, state = payload[:DIGEST].decode(), WorldState.unpack(payload[DIGEST:])
            last = runtime.mirror.history.latest
            if digest != runtime.scene.digest and not self._swap(digest):
                return
            self._lacking = ""
            runtime.accept(state)
            if last is None or last.epoch != state.epoch:
                snapshots.resume_message_parts(runtime, runtime.scene)
        except (ValueError, TypeError, LookupError, struct.error, InputError) as error:
            self._channel.complain(f"The world's states are ignored: {error}")

    def _swap(self, digest: str) -> bool:
        """To the scene with this digest, if that is prepared. If it is not, it is asked for."""
        prepared, now = self._prepared, time.monotonic()
        if prepared and prepared.mirror.scene.digest == digest:
            self._prepared = None
            self._runtime.swap(prepared)
            return True
        self._lacking = digest
        if self._proposal is None and digest != self._refused and now > self._asked + _ASKING:
            self._asked = now
            self._channel.send(SceneWanted())
        return False

    def _send_memories(self, _note: Recall, _sender: str) -> None:
        try:
            self._channel.send(Memories(snapshots.message_memories(self._runtime)))
        except InputError as error:
            self._channel.complain(f"The snapshot lacks this process's behaviours: {error}")
