"""A scene's runtime without ROS, to which a test sends messages one at a time."""

from collections import defaultdict

from mr_sim_bridge.offline.bus import Bus, OfflineHost, Sent
from mr_sim_core.client import WorldClient
from mr_sim_core.names import Names
from mr_sim_core.scene.tree import load_scene
from support.build import ns


class Rig:
    """It waits and extrapolates as the live host does. Times are seconds on the world's clock."""

    def __init__(self, scene, start=1.0, names=None):
        self.sent = defaultdict(list)
        self.bus = Bus(self._keep, lambda topic: True)
        self.host = OfflineHost(load_scene(scene), names or Names(), self.bus, start=ns(start))
        self.runtime = self.host.runtime
        self.world = WorldClient(self.runtime.scenario.execute)
        self.bus.advance(ns(start))

    @property
    def now(self):
        return self.runtime.now / 1e9

    @property
    def interactions(self):
        return list(self.host.interactions)

    def run_to(self, time):
        while (due := self.bus.next_due()) < ns(time):
            self.bus.advance(max(int(due), self.runtime.now + 1))
        self.bus.advance(ns(time))

    def send(self, topic, message, at=None):
        if at is not None:
            self.run_to(at)
        self.host.take(Sent(topic, self.runtime.now, message, None, None), None)
        self.bus.drain()

    def out(self, topic):
        """Everything published on a topic so far."""
        return [sent.copy() for sent in self.sent[topic]]

    def last(self, topic):
        return self.sent[topic][-1].copy()

    def counts(self, key):
        """Of the behaviour ``entity.path:name``."""
        return self.runtime.message_parts[key].reporter.counts

    def pose(self, path):
        return self.runtime.world.pose(self.runtime.scene[path])

    def _keep(self, sent):
        self.sent[sent.topic].append(sent)
