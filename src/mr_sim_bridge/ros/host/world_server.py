"""The world's side of a graph: it streams states, and agrees each edit with the other processes."""

import json
import threading
import time
from typing import Any

from mr_sim_bridge.ros.endpoints import advertise
from mr_sim_bridge.ros.host.file_server import FileServer
from mr_sim_bridge.ros.host.note_channel import NoteChannel
from mr_sim_bridge.ros.host.peers import Peers
from mr_sim_bridge.ros.private_topics import BYTES, STATE, wrap
from mr_sim_core.errors import InputError
from mr_sim_core.runtime.freshness import repeat_period
from mr_sim_core.runtime.notes import (
    FileWanted,
    Memories,
    Recall,
    ScenePrepared,
    SceneProposed,
    SceneWanted,
)
from mr_sim_core.runtime.runtime import Runtime
from mr_sim_core.scene.difference import difference
from mr_sim_core.scene.tree import Scene
from mr_sim_core.world.state import WorldState

_RECALL = 0.5  # seconds that a snapshot waits for the other processes
_LONGEST_EDIT = 120.0  # seconds that an edit waits for a process which is still alive


class WorldServer:
    """Each state begins with the digest of its scene, which tells a mirror when to swap."""

    def __init__(self, node: Any, channel: NoteChannel, runtime: Runtime, peers: Peers) -> None:
        self._channel, self._runtime, self._peers = channel, runtime, peers
        self._states = advertise(node, runtime.wiring.names.own(STATE), BYTES)
        self._files = FileServer(node, runtime.wiring.names)
        self._due, self._wanted = 0, False
        self._still: tuple[Any, ...] | None = None  # the gist of the last state, if it was still
        self._number, self._asked = 0, set[str]()  # the last proposal's, and who must answer it
        self._answers: dict[str, ScenePrepared] = {}
        self._memories: dict[str, Any] = {}
        self._replied = threading.Event()
        channel.handlers |= {
            ScenePrepared: self._take_answer,
            SceneWanted: self._take_request,
            FileWanted: self._take_file_request,
            Memories: self._take_memories,
        }

    def send_state(self, state: WorldState) -> None:
        """A state in which only time has moved on is left out, unless one is due again."""
        now, still = time.monotonic_ns(), not (state.rows or state.shared or state.gaits)
        gist = state.epoch, state.revision, state.halt, state.elapsed < 0, dict(state.offsets)
        mirrors = self._states.get_subscription_count()
        if still and (gist, mirrors) == self._still and now < self._due:
            return
        self._due = now + repeat_period(self._runtime.mirror)
        self._still = (gist, mirrors) if still else None
        if self._runtime.world_active and mirrors:
            self._states.publish(wrap(self._runtime.scene.digest.encode() + state.pack()))

    def repeat_state(self) -> None:
        """If none has been sent lately, as when sim time is paused."""
        world = self._runtime.world
        if world and self._runtime.world_active and time.monotonic_ns() >= self._due:
            world.publish()

    # The rest runs without the lock.

    def propose(self, data: dict[str, Any], digest: str = "") -> None:
        scene = self._runtime.scene
        self._number, self._answers, self._asked = self._number + 1, {}, set()
        if self._channel.heard and isinstance(data.get("entities") or {}, dict):
            self._asked = self._peers.running()
            text = json.dumps(difference(scene.document.data, data), default=str)
            self._channel.send(SceneProposed(self._number, scene.digest, text, digest))

    def await_answers(self, scene: Scene) -> None:
        """A process whose own files do not give this scene is asked again, to use the world's."""
        refusal = self._refusal(scene)
        if refusal and scene.sources.files:
            self.propose(scene.document.data, scene.digest)
            refusal = self._refusal(scene)
        if refusal:
            raise InputError(refusal)

    def _refusal(self, scene: Scene) -> str | None:
        """One that has died or hangs is not waited for. It asks for the scene when it is back."""
        digest, deadline = scene.digest, time.monotonic() + _LONGEST_EDIT
        while missing := self._peers.alive(self._asked - self._answers.keys()):
            if time.monotonic() > deadline:
                late = self._peers.name(missing.pop())
                raise InputError(
                    f"The process {late} did not load the edit in {_LONGEST_EDIT:g} s."
                )
            self._replied.wait(0.1)
            self._replied.clear()
            self._files.serve(scene)
        for sender, answer in list(self._answers.items()):
            if answer.refusal or answer.digest not in ("", digest):
                why = answer.refusal or "a mesh or a map there has other content than the world's."
                return f"The process {self._peers.name(sender)} cannot run it: {why}"
        return None

    def serve_scene(self) -> None:
        """Sends the whole scene and its files, as far as a process has asked for them."""
        self._files.serve(self._runtime.scene)
        if self._wanted:
            self._wanted, scene = False, self._runtime.scene
            self._channel.send(SceneProposed(0, "", scene.text, scene.digest))

    def recall(self) -> dict[str, Any]:
        """The memory of the behaviours in the other processes, by key."""
        keys = self._runtime.wiring.by_owner.keys() - self._runtime.message_parts.keys()
        self._memories, deadline = {}, time.monotonic() + _RECALL
        if keys:
            self._channel.send(Recall())
        while keys - self._memories.keys() and self._replied.wait(deadline - time.monotonic()):
            self._replied.clear()
        return {key: memory for key, memory in self._memories.items() if key in keys}

    # The data thread.

    def _take_answer(self, note: ScenePrepared, sender: str) -> None:
        if note.number == self._number:
            self._answers[sender] = note
            self._replied.set()

    def _take_request(self, _note: SceneWanted, _sender: str) -> None:
        self._wanted = True
        self._runtime.host.wake()

    def _take_file_request(self, note: FileWanted, _sender: str) -> None:
        self._files.requests.append(note)
        self._replied.set()
        self._runtime.host.wake()

    def _take_memories(self, note: Memories, _sender: str) -> None:
        self._memories = self._memories | note.parts
        self._replied.set()
