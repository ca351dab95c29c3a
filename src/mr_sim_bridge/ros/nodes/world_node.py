"""The lifecycle node of the world."""

from typing import Any

import numpy as np

from mr_sim_bridge import changes, diagnostics
from mr_sim_bridge.codec import encode
from mr_sim_bridge.poses import CARRIER, CARRIER_TYPE, Poses, poses_message
from mr_sim_bridge.ros import tf
from mr_sim_bridge.ros.endpoints import advertise
from mr_sim_bridge.ros.nodes import status
from mr_sim_bridge.ros.nodes.clicks import listen_for_clicks
from mr_sim_bridge.ros.nodes.command_service import CommandService
from mr_sim_bridge.ros.nodes.ghosts import Ghosts
from mr_sim_bridge.ros.nodes.graph_node import GraphNode, NodeHost
from mr_sim_bridge.ros.nodes.journal import Journal
from mr_sim_bridge.ros.nodes.markers import Markers
from mr_sim_bridge.ros.nodes.surroundings import SurroundingsMarkers
from mr_sim_bridge.ros.nodes.tree_parameters import TreeParameters
from mr_sim_bridge.ros.private_topics import wrap
from mr_sim_core.commands.dispatch import open_world
from mr_sim_core.commands.scenario import Scenario
from mr_sim_core.errors import InputError
from mr_sim_core.geometry.pose import IDENTITY, Pose
from mr_sim_core.interaction import Interaction
from mr_sim_core.messages import tf_message


class WorldNode(GraphNode):
    """Steps the world while it is active, shows it, and takes its commands."""

    def __init__(self, host: NodeHost, path: str) -> None:
        super().__init__(host, path, parameter_services=False)
        self._journal: Journal | None = None
        self._scenario: Scenario | None = None
        TreeParameters(self, self.execute)
        listen_for_clicks(self, self.execute)

    @property
    def scenario(self) -> Scenario:
        if not (self._scenario and self.runtime.world):
            raise InputError("The world's node is not configured.")
        return self._scenario

    def execute(self, request: Any) -> Any:
        """Runs a command, and then makes and removes nodes to match. For the executor's thread."""
        if request in ("snapshot", {"snapshot": None}):
            self.host.recall()
        with self.host.data_thread.lock:
            reply = self.scenario.execute(request)
            if self._journal:
                self._journal.note_edits()
        self.host.reconcile()
        return reply

    def run_pending(self) -> None:
        """Runs the commands of the triggers that have been set off."""
        if self.configured and self.scenario.is_pending:
            with self.host.data_thread.lock:
                self.scenario.run_pending()
            self.host.data_thread.wake()

    def prepare(self) -> None:
        self._scenario = self._scenario or open_world(self.runtime)
        self._scenario.make_world()
        if self._journal is None:
            journal = Journal(self.get_fully_qualified_name(), self.scenario, self.host.supervised)
            journal.recover()
            self._journal = journal
        self._markers = Markers(self, self.runtime.wiring.names.own("markers"))
        self._ghosts = Ghosts(self.own(self._markers.publisher))
        self._surroundings = SurroundingsMarkers(self._markers.publisher)
        topic, self._poses = self.runtime.wiring.names.own(CARRIER), Poses()
        self._pose_outlet = self.own(advertise(self, topic, CARRIER_TYPE))
        topic, self._changes = self.runtime.wiring.names.own(changes.TOPIC), changes.Changes()
        self._change_outlet = self.own(advertise(self, topic, changes.TYPE))
        self._origin: tuple[str, str, Pose] | None = None  # as it was last broadcast
        self._frame: tf.Broadcaster | None = None
        CommandService(self, self.execute)

    def switch(self, active: bool) -> None:
        self.runtime.set_world_active(active)

    def discard(self) -> None:
        self.runtime.world = None

    def save(self) -> None:
        if self.configured and self._journal and self._journal.due():
            with self.host.data_thread.lock:
                saved = self._journal.take()
            self._journal.write(saved)

    def show(self) -> None:
        """Publishes poses and markers. Only taking the poses holds up the control loop."""
        if not self.active:
            return
        self._broadcast_origin()
        if self._change_outlet.get_subscription_count():
            self._publish_changes()
        if self._pose_outlet.get_subscription_count():
            self._publish_poses()
        if self._markers.wanted():
            with self.host.data_thread.lock:
                mirror, scene = self.runtime.mirror, self.runtime.scene
                where, state = (
                    mirror.arrange(self.runtime.now, mirror.sources),
                    mirror.history.latest,
                )
            if mirror.origin is not IDENTITY:
                shifted = [mirror.origin @ Pose(*pose) for pose in where.poses.tolist()]
                where = where._replace(poses=np.array(shifted))
            self._markers.show(scene, where)
            self._ghosts.show(scene, where, state)
            self._surroundings.show(mirror.surroundings.solids, scene.world.frame, mirror.origin)

    def statuses(self) -> list[status.Status]:
        found = [self.health.world()]
        if self._journal and self._journal.problem:
            name = f"{self.get_fully_qualified_name()}: journal"
            found.append(
                diagnostics.status(diagnostics.ERROR, name, self._journal.problem, "world", {})
            )
        return found

    def standing(self) -> list[Interaction]:
        world = self.scenario.world
        steps = [s.reporter.last for s in world.step_parts.values() if s.active and s.reporter.last]
        touching = world.interactions.open.items()
        return steps + [Interaction(time, pair[0], "contact", o) for pair, (o, time) in touching]

    def _publish_changes(self) -> None:
        with self.host.data_thread.lock:
            taken = self._changes.take(self.scenario)
        if taken:
            self._change_outlet.publish(bytes(encode(changes.changes_message(taken))))

    def _publish_poses(self) -> None:
        with self.host.data_thread.lock:
            world = self.scenario.world
            stamp, poses = world.time, self._poses.take(world)
        if poses:
            message = poses_message(stamp, world.mirror.frame, poses)
            self._pose_outlet.publish(wrap(bytes(encode(message))))

    def _broadcast_origin(self) -> None:
        mirror = self.runtime.mirror
        placed = mirror.scene.world.frame, mirror.frame, mirror.origin
        if tf.AVAILABLE and mirror.scene.world.origin and placed != self._origin:
            if self._frame is None:
                self._frame = tf.Broadcaster(self, static=True)
                self.own(self._frame.publisher)
            self._origin = placed
            self._frame.publish(bytes(encode(tf_message(self.runtime.now, *placed))))
