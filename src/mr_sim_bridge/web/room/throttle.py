"""Turns operators' sticks into velocity commands, and stops a robot whose operator is gone."""

import time
from collections.abc import Mapping

from mr_sim_bridge.web.room.link import RoomWorld
from mr_sim_bridge.web.room.protocol import Drive
from mr_sim_bridge.web.room.stage import Stage

_STOPPING = 1.0  # seconds of zeros, since a base may keep its last velocity and one may be lost


class Throttle:
    """A robot without an operator gets no commands, so other software is free to drive it."""

    def __init__(self, world: RoomWorld) -> None:
        self._world = world
        self._last_driven: dict[str, float] = {}  # by topic

    def update(self, sticks: Mapping[str, Drive | None], stage: Stage, now: float) -> None:
        for path, stick in sticks.items():
            if stick and path in stage.robots:
                topic, spec = stage.robots[path].topic, stage.spec
                self._world.drive(topic, stick.ahead * spec.speed, stick.turn * spec.turn_rate)
                self._last_driven[topic] = now
        for topic, last in list(self._last_driven.items()):
            if last != now:
                self._world.drive(topic, 0.0, 0.0)
            if now - last > _STOPPING:
                del self._last_driven[topic]

    def stop(self) -> None:
        for _ in range(3 if self._last_driven else 0):
            for topic in self._last_driven:
                self._world.drive(topic, 0.0, 0.0)
            time.sleep(0.02)
        self._last_driven.clear()
