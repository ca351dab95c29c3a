"""A running ROS 2 graph. The console keeps a mirror, as any process of the graph does."""

import contextlib
import struct
import threading
import time
from collections.abc import Callable
from typing import Any

from std_srvs.srv import Trigger

from mr_sim_bridge.diagnostics import ARRAY
from mr_sim_bridge.ros import tf
from mr_sim_bridge.ros.data_thread import DataThread
from mr_sim_bridge.ros.endpoints import qos, subscribe
from mr_sim_bridge.ros.input_topic import InputTopic
from mr_sim_bridge.ros.private_topics import BYTES, DIGEST, NOTES, STATE, unwrap
from mr_sim_bridge.ros.rclpy_compat import Taken
from mr_sim_bridge.ros.tools.command_client import CommandClient
from mr_sim_bridge.ros.tools.tool_node import ToolNode
from mr_sim_bridge.web.console.moment import Moment, Vital, WorldSource
from mr_sim_bridge.web.console.sources.health import Health
from mr_sim_bridge.web.console.sources.reports import entries_in, vitals_in
from mr_sim_bridge.web.console.sources.world_mirror import WorldMirror
from mr_sim_core.commands import snapshots
from mr_sim_core.errors import InputError
from mr_sim_core.messages import SECOND, Message, TFMessage
from mr_sim_core.names import Names
from mr_sim_core.runtime import notes
from mr_sim_core.runtime.host import Host
from mr_sim_core.runtime.runtime import Runtime
from mr_sim_core.scene.entity import Attached
from mr_sim_core.scene.tree import Scene, load_scene
from mr_sim_core.world.state import WorldState

_PATIENCE = 5.0  # seconds for the world or a guard to answer
_SILENCE = 6 * SECOND // 5
_UPKEEP = 0.2  # seconds


class _Onlooker(Host):
    live = True

    def steady(self) -> int:
        return time.monotonic_ns()


class LiveSource(WorldSource):
    """``load`` makes a scene from the world's data, and may wait for a robot's description."""

    editable = True

    def __init__(self, names: Names, load: Callable[[dict[str, Any]], Scene] = load_scene) -> None:
        self.title, self._names, self._load = names.node("world"), names, load
        self._runtime = Runtime(load_scene({"version": 1}), _Onlooker(), names)
        self._follower = WorldMirror(self._runtime)
        self._digest = self._served = b""  # of the mirror's scene, and of the world's
        self._heard = self._skew = 0  # the steady time of the last state, and world time less that
        self._problem = ""  # why the world's scene cannot be shown
        self._health = Health()
        self._wanted, self._inputs = (False, False), dict[str, InputTopic]()
        self._commands = CommandClient(names, _PATIENCE)
        self._tool = ToolNode("console", arguments=tf.remaps(self._runtime.wiring))
        self._node, self._caller = self._tool.node, ToolNode("console_calls")
        self._data_thread = DataThread(self._tool.context, self._read_clock, lambda: SECOND // 10)
        for name, take in ((STATE, self._take_state), (NOTES, self._take_note)):
            topic, group = names.own(name), self._data_thread.group
            self._data_thread.add(subscribe(self._node, topic, BYTES, qos(BYTES), group), 0, take)
        if tf.AVAILABLE:
            self._listener = tf.Listener(self._node, self._data_thread, self._frames)
        self._closing, self._calling = threading.Event(), threading.Lock()
        self._upkeep = threading.Thread(target=self._keep_up, name="mr_sim_upkeep", daemon=True)
        self._data_thread.start()
        self._upkeep.start()

    def moment(self, *, returns: bool, pictures: bool) -> Moment | None:
        if self._data_thread.error:
            raise self._data_thread.error
        self._wanted = returns, pictures
        with self._data_thread.lock:
            self._read_clock()
            moment = self._follower.moment()
            if moment:
                moment.health = self._health.vitals(moment.scene, time.monotonic())
                stale = {v.name.replace(" ", ":") for v in moment.health if v.level == "stale"}
                moment.readings = {k: r for k, r in moment.readings.items() if k not in stale}
                if self._problem:
                    moment.health = [Vital("console", "error", self._problem, {}), *moment.health]
                if (silence := time.monotonic_ns() - self._heard) > _SILENCE:
                    moment.state, moment.silence, moment.readings = "silent", silence / SECOND, {}
        if moment is None and self._problem:
            raise InputError(self._problem)
        return moment

    def send(self, request: Any) -> Any:
        return self._commands.send(request)

    def release(self, guard: Attached) -> None:
        service = f"{self._names.node(guard.entity.path)}/release"
        with self._calling, contextlib.ExitStack() as stack:
            client = self._caller.node.create_client(Trigger, service)
            stack.callback(self._caller.node.destroy_client, client)
            refusal, deadline = f"{service} does not answer.", time.monotonic() + _PATIENCE
            # It is asked again: it may not have heard yet that the world's hold is over.
            while time.monotonic() < deadline and not self._closing.wait(0.05):
                if client.service_is_ready():
                    future = client.call_async(Trigger.Request())
                    self._caller.executor.spin_until_future_complete(future, 1.0)
                    if reply := future.result():
                        if reply.success:
                            return
                        refusal = reply.message
        raise InputError(refusal)

    def close(self) -> None:
        self._closing.set()
        self._upkeep.join()
        self._data_thread.stop()
        self._commands.close()
        self._tool.close()
        self._caller.close()

    # The upkeep thread.

    def _keep_up(self) -> None:
        while not self._closing.wait(_UPKEEP):
            if self._served != self._digest:
                self._adopt(self._served)
            self._rewire()

    def _adopt(self, digest: bytes) -> None:
        """If the scene changes again meanwhile, the next state says so."""
        try:
            data = snapshots.bare(self.send("snapshot"))
        except InputError:
            return
        try:
            scene = self._load(data)
            with self._data_thread.lock:
                self._runtime.swap(self._runtime.prepare(scene))
                self._digest, self._problem = digest, ""
        except InputError as error:
            self._problem = f"The world's scene cannot be loaded on this machine: {error}"
            self._closing.wait(_PATIENCE)

    def _rewire(self) -> None:
        with self._data_thread.lock:
            wanted = {t: wire.types for t, wire in self._follower.wanted(*self._wanted).items()}
            wanted |= {topic: self._runtime.wiring.read[topic] for topic in self._runtime.locators}
        own = self._names.own("interactions"), self._names.topic("/diagnostics")
        wanted |= dict.fromkeys(own, (ARRAY,))
        for topic, reader in list(self._inputs.items()):
            if wanted.get(topic) != reader.types:
                self._inputs.pop(topic).close()
        for topic, types in wanted.items():
            if topic in self._inputs:
                self._inputs[topic].match()
            else:
                self._inputs[topic] = InputTopic(
                    self._node, self._data_thread, topic, types, 1, self._receive
                )

    # The data thread.

    def _read_clock(self) -> None:
        """World time runs on from the last state's, so that sim time needs no /clock here."""
        if self._heard:
            self._runtime.now = min(time.monotonic_ns(), self._heard + _SILENCE) + self._skew

    def _take_state(self, taken: Taken) -> None:
        with contextlib.suppress(ValueError, TypeError, struct.error):
            payload = unwrap(taken[0])
            self._served, state = payload[:DIGEST], WorldState.unpack(payload[DIGEST:])
            self._heard = time.monotonic_ns()
            self._skew = state.time - self._heard
            fits = max(state.rows, default=0) < len(self._runtime.scene.entities)
            if self._served == self._digest and fits:
                self._runtime.accept(state)

    def _take_note(self, taken: Taken) -> None:
        with contextlib.suppress(ValueError, TypeError, LookupError, struct.error, InputError):
            note = notes.unpack(unwrap(taken[0]))[1]
            if isinstance(note, notes.Running):
                self._health.hear_process(note.process, time.monotonic())
            self._runtime.hear(note)

    def _frames(self, message: TFMessage, static: bool) -> None:
        self._runtime.add_frames(message, static, self._runtime.now, time.monotonic_ns())

    def _receive(self, topic: str, message: Message, _raw: bytes) -> None:
        if topic in self._runtime.locators:
            self._runtime.locate(topic, message, self._runtime.now, time.monotonic_ns())
        elif topic == self._names.own("interactions"):
            for entry in entries_in(message, self._follower.time):
                self._follower.log.add(entry)
        elif message.__msgtype__ == ARRAY:
            self._health.hear(vitals_in(message, self._names), time.monotonic())
        else:
            self._follower.hear(topic, message)
