"""Adds to a simulation's bag what a live world publishes: poses, interactions and changes."""

from collections.abc import Iterator
from itertools import takewhile

from mr_sim_bridge import changes
from mr_sim_bridge.bags import BagWriter, Channel
from mr_sim_bridge.codec import encode
from mr_sim_bridge.diagnostics import ARRAY, array, interaction_status
from mr_sim_bridge.offline.lockstep import Lockstep
from mr_sim_bridge.poses import Poses, poses_message
from mr_sim_core.commands.scenario import Scenario
from mr_sim_core.interaction import Interaction
from mr_sim_core.messages import SECOND, TFMessage, type_name

_PERIOD = SECOND // 10


class WorldRecorder:
    """It is no observer of the world, which would wake the whole run at every step."""

    def __init__(self, writer: BagWriter, run: Lockstep) -> None:
        self._writer, self._run, self._poses = writer, run, Poses()
        names = run.host.runtime.wiring.names
        self._pose_topic = writer.add(Channel(names.own("poses"), type_name(TFMessage)))
        self._report_topic = writer.add(Channel(names.own("interactions"), ARRAY))
        self._reported: Interaction | None = None
        self._stamp = -1
        self._changes, self._change_channel = (
            changes.Changes(),
            Channel(names.own(changes.TOPIC), changes.TYPE),
        )
        self._change_topic: int | None = None  # A run in which nothing changes has none.

    def follow(self, times: Iterator[int]) -> Iterator[int]:
        """Passes on the times that the run reaches, and writes ten times a second."""
        run, due = self._run, self._run.now
        for now in times:
            if now >= due:
                moving, world = self.write(now), run.host.runtime.world
                if moving and world and max(now - due, run.bus.next_due() - now) > _PERIOD:
                    world.watched = True  # Nothing else wakes the run often enough.
                due = now - now % _PERIOD + _PERIOD
            yield now

    def write(self, now: int) -> bool:
        """Writes what is new. Returns whether anything has a pose to write."""
        host, writer = self._run.host, self._writer
        if host.interactions and host.interactions[-1] is not self._reported:
            fresh = takewhile(lambda item: item is not self._reported, reversed(host.interactions))
            for item in reversed(list(fresh)):
                raw = array(item.time, [interaction_status(item)])
                writer.write(self._report_topic, min(max(item.time, 0), now), raw)
            self._reported = host.interactions[-1]
        world, scenario = host.runtime.world, host.runtime.scenario
        assert world
        assert isinstance(scenario, Scenario)
        if taken := self._changes.take(scenario):
            if self._change_topic is None:
                self._change_topic = writer.add(self._change_channel)
            writer.write(self._change_topic, now, encode(changes.changes_message(taken)))
        poses = self._poses.take(world)
        if poses and world.time != self._stamp:
            self._stamp = world.time
            message = poses_message(world.time, world.mirror.frame, poses)
            writer.write(self._pose_topic, now, encode(message))
        return bool(poses)
