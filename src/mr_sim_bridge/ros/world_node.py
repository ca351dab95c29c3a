"""The lifecycle node of the world."""

from mr_sim_bridge.ros import status
from mr_sim_bridge.ros.markers import Markers
from mr_sim_bridge.ros.node import GraphNode
from mr_sim_core.interaction import Failed, Interaction


class WorldNode(GraphNode):
    """Steps the world while it is active, and shows it."""

    def prepare(self) -> None:
        self.runtime.configure_world()
        self._markers = Markers(self, self.runtime.wiring.names.own("markers"))
        self.own(self._markers.publisher)
        self.offer("start", self._start)

    def switch(self, active: bool) -> None:
        self.runtime.set_world_active(active)

    def discard(self) -> None:
        self.runtime.world = None

    def show(self) -> None:
        """Publishes markers. Only taking the poses holds up the control loop."""
        if self.active and self._markers.wanted():
            with self.host.pump.lock:
                mirror, scene = self.runtime.mirror, self.runtime.scene
                where = mirror.arrange(self.runtime.now, mirror.sources)
            self._markers.show(scene, where)

    def statuses(self) -> list[status.Status]:
        return [self.health.world()]

    def standing(self) -> list[Interaction]:
        world = self.runtime.world
        assert world
        steps = [s.reporter.last for s in world.steppers.values() if s.active and s.reporter.last]
        touching = world.interactions.open.items()
        return steps + [Interaction(time, pair[0], "contact", o) for pair, (o, time) in touching]

    def _start(self) -> str:
        if self.runtime.world and self.runtime.world.started:
            raise Failed("The scenario has already started.")
        self.runtime.may_start, self.runtime.not_before = True, self.runtime.now
        return "The scenario starts once every real robot is placed."
