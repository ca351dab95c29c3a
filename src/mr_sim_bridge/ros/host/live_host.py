"""Drives a runtime from DDS: one process of the live graph."""

import gc
import struct
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from mr_sim_bridge.backlog import Arrival, Backlog
from mr_sim_bridge.codec import encode
from mr_sim_bridge.ros import tf
from mr_sim_bridge.ros.contexts import hidden_node
from mr_sim_bridge.ros.data_thread import DataThread
from mr_sim_bridge.ros.endpoints import qos, subscribe
from mr_sim_bridge.ros.graph import processes
from mr_sim_bridge.ros.host.heartbeats import Heartbeats
from mr_sim_bridge.ros.host.note_channel import NoteChannel
from mr_sim_bridge.ros.host.peers import Peers
from mr_sim_bridge.ros.host.world_follower import WorldFollower
from mr_sim_bridge.ros.host.world_server import WorldServer
from mr_sim_bridge.ros.input_topic import InputTopic
from mr_sim_bridge.ros.nodes.entity_node import EntityNode
from mr_sim_bridge.ros.nodes.graph_node import GraphNode
from mr_sim_bridge.ros.nodes.world_node import WorldNode
from mr_sim_bridge.ros.quiet_executor import QuietExecutor
from mr_sim_bridge.ros.rclpy_compat import Taken
from mr_sim_bridge.ros.watchdog import Watchdog
from mr_sim_bridge.supervision import Supervised
from mr_sim_core.interaction import Interaction
from mr_sim_core.messages import SECOND, Message, TFMessage
from mr_sim_core.names import Names
from mr_sim_core.runtime.host import Host
from mr_sim_core.runtime.notes import Note, Running
from mr_sim_core.runtime.runtime import Runtime
from mr_sim_core.runtime.wiring import Wire
from mr_sim_core.scene.entity import GROUND
from mr_sim_core.scene.tree import Scene
from mr_sim_core.world.state import WorldState

if TYPE_CHECKING:
    from mr_sim_bridge.ros.actions import Actions

_CLOCK = "rosgraph_msgs/msg/Clock"
_COLLECT = 0.1  # seconds from an edit until its garbage is collected, at least
_COLLECTING = 0.03  # of the time that may go to that


class LiveHost(Host):
    """The runtime is touched only under the data thread's lock.

    A message's way starts at ``_receive``. In each ``_cycle`` poses go in first, then time moves
    on, and then the other messages are answered.
    """

    live = True

    def __init__(
        self, scene: Scene, process: str, names: Names, context: Any, arguments: Sequence[str]
    ) -> None:
        self.context, self.node_arguments, self._process = context, arguments, process
        self.executor = QuietExecutor(context)
        self.autostart = False  # whether the nodes of added entities start by themselves
        self.nodes: dict[str, GraphNode] = {}
        self.inputs: dict[str, InputTopic] = {}
        self._overheard: list[InputTopic] = []
        self.supervised, self._peers = Supervised.from_environment(), Peers(process)
        self.runtime = Runtime(scene, self, names)
        self.data_thread = DataThread(context, self._read_clock, self._cycle)
        # Entities' nodes come and go, so what the whole process needs is on a hidden one.
        namespace = names.node(GROUND).rpartition("/")[0]
        self._base = hidden_node(f"_{process}", context, namespace, tf.remaps(self.runtime.wiring))
        has_world = GROUND in processes(scene)[process]
        self._notes = NoteChannel(self._base, self.data_thread, self.runtime, self._peers.sender)
        self._notes.handlers[Running] = self._peers.hear
        self._server: WorldServer | None = None
        self._follower: WorldFollower | None = None
        if has_world:
            self._server = WorldServer(self._base, self._notes, self.runtime, self._peers)
        else:
            self._follower = WorldFollower(self._base, self.data_thread, self._notes, self.runtime)
        self._memories: dict[str, Any] = {}  # of the behaviours in other processes
        self.runtime.awaited = set(processes(scene)) if has_world else ()
        self._actions: Actions | None = None
        self._closing = False
        self._heartbeats = Heartbeats(
            self._base,
            self.runtime,
            self._peers.sender,
            backup=not has_world,
            restarted=self.supervised.restarted,
            open_goals=lambda name: self._actions.open_goals(name) if self._actions else [],
        )
        self._backup = Watchdog(self._base, names, backup=True) if has_world else None
        self._tf = (
            tf.Listener(self._base, self.data_thread, self._add_frames) if tf.AVAILABLE else None
        )
        if has_world:
            self._add(WorldNode(self, GROUND))
        self._outdated, self._edited, self._collect = True, 0.0, _COLLECT
        self._clock: Any = None
        self._now = self._steady = 0
        self._inbox: list[Arrival] = []
        self._backlog = Backlog(self.runtime.deliver, self._is_guarded, time.monotonic)
        self.reconcile()
        self.follow_sim_time()

    # What the runtime needs.

    def steady(self) -> int:
        return time.monotonic_ns()

    def publish(self, wire: Wire, message: Message, raw: Any) -> None:
        if wire.action:
            if self._actions:
                self._actions.publish(wire, message)
            return
        if wire.guards:
            self._heartbeats.before_command(wire.owner.key)
        if outlet := self._entity_node(wire).outlet(wire, message.__msgtype__):
            outlet.publish(bytes(encode(message) if raw is None else raw))

    def wanted(self, wire: Wire) -> bool:
        if wire.action:
            return bool(self._actions and self._actions.wanted(wire))
        outlet = self._entity_node(wire).outlet(wire, None)
        return outlet is None or outlet.get_subscription_count() > 0

    def output_type(self, wire: Wire) -> str | None:
        return self._entity_node(wire).types.get(wire.topic)

    def report(self, interaction: Interaction) -> None:
        own = None if interaction.behaviour == "contact" else self.nodes.get(interaction.entity)
        if node := own or self.nodes.get(GROUND):
            node.report([interaction])

    def send_note(self, note: Note) -> None:
        self._notes.send(note)

    def send_state(self, state: WorldState) -> None:
        assert self._server
        self._server.send_state(state)

    def propose_scene(self, data: dict[str, Any]) -> None:
        assert self._server
        self._server.propose(data)

    def await_scene(self, scene: Scene) -> None:
        assert self._server
        self._server.await_answers(scene)

    def scene_changed(self) -> None:
        self._outdated = True
        self.wake()

    def wake(self) -> None:
        self.executor.wake()

    @contextmanager
    def off_loop(self) -> Iterator[None]:
        with self.supervised.busy(), self.data_thread.running_meanwhile():
            yield

    def remote_memories(self) -> dict[str, Any]:
        known = self.runtime.wiring.by_owner
        return {key: memory for key, memory in self._memories.items() if key in known}

    # Upkeep, from the executor's thread.

    def recall(self) -> None:
        """Asks the other processes for their behaviours' memory."""
        assert self._server
        with self.data_thread.running_meanwhile():
            self._memories = self._server.recall()

    def keep_up(self) -> None:
        """Does the slow work that the data thread has left for this one."""
        if self._follower:
            self._follower.prepare()
        if self._server:
            self._server.serve_scene()
        if isinstance(world := self.nodes.get(GROUND), WorldNode):
            world.run_pending()
        self.reconcile()
        if self.autostart and self._edited and time.monotonic() > self._edited + self._collect:
            began = time.thread_time()
            gc.collect()  # What an edit replaced is in cycles. Collected often, it is quick.
            self._edited = 0.0
            self._collect = max(_COLLECT, (time.thread_time() - began) / _COLLECTING)

    def reconcile(self) -> None:
        """After an edit, gives each of this process's entities a node, and no other one."""
        if not self._outdated:
            return
        with self.data_thread.lock:
            self._outdated, self._edited = False, self._edited or time.monotonic()
            wanted = processes(self.runtime.scene).get(self._process, [])
            wanted = [path for path in wanted if path != GROUND]
            for path in self.nodes.keys() - {GROUND, *wanted}:
                self._remove(self.nodes[path])
            for node in self.nodes.values():
                if isinstance(node, EntityNode) and node.configured:
                    node.follow_scene()
            self.rewire()
        for path in (path for path in wanted if path not in self.nodes):
            node = self._add(EntityNode(self, path))
            if self.autostart:
                node.trigger_configure()
            if node.configured:
                node.trigger_activate()

    def close(self) -> None:
        """Undoes everything in reverse: every node is inactive before any is gone."""
        for node in reversed(self.nodes.values()):
            if node.active:
                node.trigger_deactivate()
        self.data_thread.stop()
        self._heartbeats.send()
        if actions := self._actions:
            self._actions, self._closing = None, True
            actions.close()
        for node in reversed(list(self.nodes.values())):
            self._remove(node)
        self._base.destroy_node()
        self.executor.shutdown()

    def _add(self, node: GraphNode) -> GraphNode:
        self.nodes[node.path] = node
        self.executor.add_node(node)
        return node

    def _remove(self, node: GraphNode) -> None:
        if node.configured:
            node.trigger_shutdown()
        for topic in [topic for topic, reader in self.inputs.items() if reader.node is node]:
            self.inputs.pop(topic).close()
        del self.nodes[node.path]
        self.executor.remove_node(node)
        self.data_thread.later(node.dispose)

    def rewire(self) -> None:
        """Subscribes to what the configured nodes need, and to nothing else."""
        runtime = self.runtime
        wanted: dict[str, Wire] = {}
        configured = [node for node in self.nodes.values() if node.configured]
        for wire in runtime.wiring.inputs if configured else ():
            if not wire.action and (wire.role == "pose" or wire.owner.key in runtime.message_parts):
                wanted.setdefault(wire.topic, wire)
        self._follow_actions()
        for topic, reader in list(self.inputs.items()):
            if topic not in wanted or reader.types != runtime.wiring.read[topic]:
                self.inputs.pop(topic).close()
        for topic in wanted.keys() - self.inputs.keys():
            node = self.nodes.get(wanted[topic].owner.entity.path, self._base)
            types, rank = runtime.wiring.read[topic], 2 if topic in runtime.locators else 3
            self.inputs[topic] = InputTopic(
                node, self.data_thread, topic, types, rank, self._receive
            )
        self.match()
        self.data_thread.wake()

    def _follow_actions(self) -> None:
        runtime = self.runtime
        wires = [
            w for w in runtime.wiring.outputs if w.action and w.owner.key in runtime.message_parts
        ]
        if wires and not (self._actions or self._closing):
            from mr_sim_bridge.ros.actions import Actions

            name, namespace = f"_{self._process}_actions", self._base.get_namespace()
            self._actions = Actions(name, namespace, self.context, self._take_event)
        if self._actions:
            self._actions.follow(wires)

    def _take_event(self, topic: str, message: Message) -> bool:
        """From the actions' thread."""
        with self.data_thread.lock:
            readers = self.runtime.roster.readers.get(topic, ())
            if read := any(part.running for part, _ in readers):
                self._inbox.append((topic, message, b""))
        self.data_thread.wake()
        return read

    def match(self, *, counts_only: bool = False) -> None:
        """Follows the publishers of every input, or of those whose number has changed."""
        for reader in (*self.inputs.values(), *self._overheard):
            if not (counts_only and reader.settled):
                reader.match()
        with self.data_thread.lock:
            for node in self.nodes.values():
                if isinstance(node, EntityNode) and node.configured:
                    node.advertise_outputs()

    def overhear(self, topics: Iterable[str], hear: Callable[[str, Message, int], None]) -> None:
        """``hear`` gets each message of these topics, whatever its type, and the time."""

        def receive(topic: str, message: Message, raw: bytes) -> None:
            hear(topic, message, self._now)

        self._overheard += [
            InputTopic(self._base, self.data_thread, topic, (), 9, receive) for topic in topics
        ]

    def follow_sim_time(self) -> None:
        """Reads /clock on the data thread while ``use_sim_time`` is set, to keep its order."""
        wanted = any(node.get_parameter("use_sim_time").value for node in self.nodes.values())
        with self.data_thread.lock:
            if wanted and self._clock is None:
                topic, profile = self.runtime.wiring.names.topic("/clock"), qos(_CLOCK, False)
                self._clock = subscribe(self._base, topic, _CLOCK, profile, self.data_thread.group)
                self.data_thread.add(self._clock, -1, self._take_clock)
                self._now = 0
            elif self._clock is not None and self.nodes and not wanted:
                self.data_thread.remove(self._clock, self._base)
                self._clock = None

    # The data thread.

    def _read_clock(self) -> None:
        self._steady = time.monotonic_ns()
        if self._clock is None:
            self._set_time(time.time_ns())

    def _take_clock(self, taken: Taken) -> None:
        seconds, fraction = struct.unpack_from("<iI" if taken[0][1] else ">iI", taken[0], 4)
        self._set_time(seconds * SECOND + fraction)

    def _set_time(self, now: int) -> None:
        self._now = now
        if now < self.runtime.now:  # Reset before the first poses of the new time go in.
            self.runtime.advance(now)

    def _add_frames(self, message: TFMessage, static: bool) -> None:
        self.runtime.add_frames(message, static, self._now, self._steady)

    def _receive(self, topic: str, message: Message, raw: bytes) -> None:
        if topic in self.runtime.locators:
            self.runtime.locate(topic, message, self._now, self._steady)
        if topic in self.runtime.roster.readers:
            self._inbox.append((topic, message, raw))

    def _cycle(self) -> int:
        runtime = self.runtime
        self._heartbeats.listen(self._steady)
        if self._now:
            runtime.advance(self._now)
        else:  # Sim time has not begun.
            runtime.flush()
        inbox, self._inbox = self._inbox, []
        for topic in self._backlog.work_off(inbox) if inbox else ():
            if topic in self.inputs:
                self.inputs[topic].dropped += 1
        runtime.watch()
        if self._server:
            self._server.repeat_state()
        if self._heartbeats.is_due(self._steady):
            self._show_life()
        now = time.time_ns() if self._clock is None else runtime.now
        wait = min(
            runtime.next_due() - now, runtime.next_watch(), self._heartbeats.due - self.steady()
        )
        return int(max(wait, 0 if self._clock is None else 1_000_000))

    def _is_guarded(self, topic: str) -> bool:
        return any(w.guards and w.guards.topic == topic for w in self.runtime.wiring.outputs)

    def _show_life(self) -> None:
        """To the watchdogs, the supervisor and the other processes, at least at 20 Hz."""
        runtime = self.runtime
        self._heartbeats.send()
        self.supervised.beat()
        if note := self._peers.note(all(node.active for node in list(self.nodes.values()))):
            self._notes.send(note)
        if runtime.awaited:
            runtime.awaited = processes(runtime.scene).keys() - self._peers.active
            runtime.not_before = max(runtime.not_before, runtime.now)
        if self._backup:
            self._backup.tend()

    def _entity_node(self, wire: Wire) -> EntityNode:
        node = self.nodes[wire.owner.entity.path]
        assert isinstance(node, EntityNode)
        return node
