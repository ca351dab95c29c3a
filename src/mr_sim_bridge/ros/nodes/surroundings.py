"""Shows the pieces of the surroundings among the world's markers."""

import itertools
import struct
import time
from collections import deque
from typing import Any

from geometry_msgs.msg import Point, Vector3
from rclpy.serialization import serialize_message
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from mr_sim_bridge.ros.nodes.markers import PROXY, pose_message
from mr_sim_core.geometry.pose import Pose
from mr_sim_core.geometry.solids import Solid
from mr_sim_core.scene.entity import SURROUNDINGS

_MARK = 1.2345678901234567e-300  # the coordinates of a point that stands for all of them
_REPEAT, _REPEAT_RATE = 2.0, 2e6  # seconds between two rounds at least; bytes a second at most
_AT_ONCE = 2**20  # bytes in one call


class SurroundingsMarkers:
    """A piece is sent when it changes. All are repeated in turn, for a new or reset RViz."""

    def __init__(self, publisher: Any) -> None:
        self._publisher, self._numbers = publisher, itertools.count()
        self._ids: dict[Solid, int] = {}
        self._old: list[int] = []
        self._turns: deque[Solid] = deque()
        self._due = 0.0

    def show(self, solids: tuple[Solid, ...], frame: str, origin: Pose) -> None:
        present, size = set(solids), 0
        self._old += [self._ids.pop(solid) for solid in self._ids.keys() - present]
        for solid in (solid for solid in solids if solid not in self._ids):
            self._ids[solid] = next(self._numbers) % 2**31
            if (size := size + self._send(solid, frame, origin)) > _AT_ONCE:
                return
        if self._old:  # They go once their successors are there, so that nothing flickers.
            gone = [Marker(ns=SURROUNDINGS, id=n, action=Marker.DELETE) for n in self._old]
            for marker in gone:
                marker.header.frame_id = frame
            self._publisher.publish(MarkerArray(markers=gone))
            self._old = []
        self._due = max(self._due, time.monotonic() - 0.2)
        while solids and time.monotonic() >= self._due:
            self._turns = self._turns or deque(solids)
            if (solid := self._turns.popleft()) in present:
                size = self._send(solid, frame, origin)
                self._due += max(_REPEAT / len(solids), size / _REPEAT_RATE)

    def _send(self, solid: Solid, frame: str, origin: Pose) -> int:
        """Its points go in as bytes, since making an object of each would hold the GIL for long."""
        assert solid.mesh
        red, green, blue, alpha = PROXY
        marker = Marker(
            ns=SURROUNDINGS,
            id=self._ids[solid],
            type=Marker.TRIANGLE_LIST,
            pose=pose_message(origin @ solid.pose),
            scale=Vector3(x=1.0, y=1.0, z=1.0),
            color=ColorRGBA(r=red, g=green, b=blue, a=alpha),
            frame_locked=True,
            points=[Point(x=_MARK, y=_MARK, z=_MARK)],
        )
        marker.header.frame_id = frame
        one = struct.pack("=Iddd", 1, _MARK, _MARK, _MARK)
        before, after = serialize_message(MarkerArray(markers=[marker])).split(one)
        points = solid.mesh.vertices[solid.mesh.faces.ravel()]
        raw = b"".join([before, struct.pack("=I", len(points)), points.tobytes(), after])
        self._publisher.publish(raw)
        return len(raw)
