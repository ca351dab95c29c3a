"""Notices that an operator's robot does not obey.

It goes by motion alone, so it is the same for a real robot and a virtual one, whatever stops it.
"""

import math

from mr_sim_bridge.web.room.avatar import heading
from mr_sim_bridge.web.room.protocol import Drive
from mr_sim_core.geometry.pose import Pose

_PATIENCE = 1.5  # seconds
_PUSHED, _MOVED = 0.3, 0.02  # of the stick; metres or radians


class Standstill:
    def __init__(self) -> None:
        self._since: tuple[float, Pose] | None = None

    def stuck(self, stick: Drive | None, pose: Pose | None, now: float) -> bool:
        if not (stick and pose and max(abs(stick.ahead), abs(stick.turn)) > _PUSHED):
            self._since = None
            return False
        began, there = self._since = self._since or (now, pose)
        turned = abs(math.remainder(heading(pose) - heading(there), math.tau))
        if max(math.dist(pose.xyz, there.xyz), turned) > _MOVED:
            self._since = None
            return False
        return now - began > _PATIENCE
