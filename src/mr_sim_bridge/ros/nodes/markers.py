"""The world as markers, for RViz and Foxglove. It costs nothing without a subscriber."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from geometry_msgs.msg import Point, Quaternion, Vector3
from geometry_msgs.msg import Pose as PoseMessage
from rclpy.serialization import serialize_message
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from mr_sim_bridge.ros.endpoints import advertise
from mr_sim_core.geometry.pose import IDENTITY, Pose
from mr_sim_core.geometry.solids import Solid
from mr_sim_core.scene.entity import Entity
from mr_sim_core.scene.tree import Scene
from mr_sim_core.world.kinematics import Arrangement

PROXY = (0.3, 0.55, 0.9, 0.35)
_MOST_TRIANGLES = 100_000
_TRIANGLES_AT_ONCE = 2000
_GROUP = 50  # entities that are repeated in one message
_REPEAT = 2.0  # seconds between two rounds of repeats, at least
_REPEAT_RATE = 1e6  # bytes a second, at most


class Markers:
    """A new subscriber gets every body; after that, what has moved is sent at once.

    RViz forgets its markers when it is reset or its fixed frame changes, and stays subscribed. So
    all are repeated, a group at a time. A group is encoded again only if it has changed.
    """

    def __init__(self, node: Any, topic: str) -> None:
        self.publisher = advertise(
            node, topic, "visualization_msgs/msg/MarkerArray", latched=True, depth=200
        )
        self._markers: dict[int, list[tuple[Marker, Pose]]] = {}
        self._shown: Arrangement | None = None
        self._scene: Scene | None = None
        self._replaced: list[int] = []  # the rows of the entities that are new with the scene
        self._subscribers = 0
        self._encoded: dict[int, list[bytes]] = {}  # by group
        self._turn, self._due = 0, 0.0

    def wanted(self) -> bool:
        count = self.publisher.get_subscription_count()
        if count > self._subscribers:
            self._shown = None
        self._subscribers = count
        return count > 0

    def show(self, scene: Scene, where: Arrangement) -> None:
        markers, changed = [], where.present
        gone = self._forget(scene) if scene is not self._scene else []
        if self._shown is None:
            self._encoded, self._due = {}, time.monotonic() + _REPEAT
        else:
            rows = min(len(changed), len(self._shown.present))
            moved = (where.poses[:rows] != self._shown.poses[:rows]).any(axis=1) & changed[:rows]
            changed = changed.copy()
            changed[:rows] = moved | (where.present[:rows] != self._shown.present[:rows])
            changed[self._replaced] = where.present[self._replaced]
        self._replaced = []
        self._shown = where
        for row in np.flatnonzero(changed).tolist():
            self._encoded.pop(row // _GROUP, None)
            if row not in self._markers:
                self._markers[row] = list(markers_of(scene.entities[row], scene.world.frame))
            for marker, local in self._markers[row]:
                marker.pose = pose_message(Pose(*where.poses[row].tolist()) @ local)
                marker.action = Marker.ADD if where.present[row] else Marker.DELETE
                markers.append(marker)
        if time.monotonic() >= self._due:
            self._repeat(where)
        kept = {(marker.ns, marker.id) for marker in markers} if gone else set()
        for batch in _batches([each for each in gone if (each.ns, each.id) not in kept] + markers):
            self.publisher.publish(MarkerArray(markers=batch))

    def _forget(self, scene: Scene) -> list[Marker]:
        """Markers that delete those of the entities that an edit has replaced or removed."""
        old, self._scene, self._encoded = self._scene.entities if self._scene else [], scene, {}
        self._replaced = [
            e.index for e in scene.entities if e.index >= len(old) or old[e.index] is not e
        ]
        gone = [*self._replaced, *range(len(scene.entities), len(old))]
        return [
            Marker(header=marker.header, ns=marker.ns, id=marker.id, action=Marker.DELETE)
            for row in gone
            for marker, _ in self._markers.pop(row, ())
        ]

    def _repeat(self, where: Arrangement) -> None:
        groups = -(-len(where.present) // _GROUP)
        group = self._turn = (self._turn + 1) % groups
        if group not in self._encoded:
            rows = range(len(where.present))[group * _GROUP : (group + 1) * _GROUP]
            found = [each for row in rows if where.present[row] for each, _ in self._markers[row]]
            self._encoded[group] = [
                serialize_message(MarkerArray(markers=b)) for b in _batches(found)
            ]
        for raw in self._encoded[group]:
            self.publisher.publish(raw)
        size = sum(map(len, self._encoded[group]))
        self._due = time.monotonic() + max(_REPEAT / groups, size / _REPEAT_RATE)


def _batches(markers: list[Marker]) -> Iterator[list[Marker]]:
    """rclpy holds the GIL while it encodes a message, so none may be large."""
    batch, size = [], 0
    for marker in markers:
        batch.append(marker)
        if (size := size + 50 + len(marker.points)) >= 3 * _TRIANGLES_AT_ONCE:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def markers_of(entity: Entity, frame: str) -> Iterator[tuple[Marker, Pose]]:
    """Each marker of an entity, and its pose in the entity's frame. A zero stamp means "now"."""
    parts = [(*part, solid.colour) for solid in entity.scanned for part in _parts(solid)]
    for attached in entity.behaviours:
        if lines := attached.declared.outline():
            points = [
                Point(x=float(x), y=float(y), z=float(z)) for line in lines for x, y, z in line
            ]
            outline = Marker(type=Marker.LINE_LIST, points=points, scale=Vector3(x=0.005))
            parts.append((outline, IDENTITY, (1.0, 0.8, 0.1, 1.0)))
    for number, (marker, local, colour) in enumerate(parts):
        proxy = entity.real and marker.type != Marker.LINE_LIST
        red, green, blue, alpha = map(float, PROXY if proxy else colour)
        marker.header.frame_id, marker.ns, marker.id = frame, entity.path, number
        marker.color, marker.frame_locked = ColorRGBA(r=red, g=green, b=blue, a=alpha), True
        yield marker, local


def _parts(solid: Solid) -> Iterator[tuple[Marker, Pose]]:
    x, y, z = (2.0 * half for half in solid.half)
    if solid.mesh is not None:
        faces = solid.mesh.faces[:: -(-len(solid.mesh.faces) // _MOST_TRIANGLES)]
        corners = [Point(x=a, y=b, z=c) for a, b, c in solid.mesh.vertices.tolist()]
        points = [corners[index] for index in faces.ravel().tolist()]
        unit = Vector3(x=1.0, y=1.0, z=1.0)
        for start in range(0, len(points), step := 3 * _TRIANGLES_AT_ONCE):
            part = points[start : start + step]
            yield Marker(type=Marker.TRIANGLE_LIST, points=part, scale=unit), solid.pose
    elif solid.kind != "plane":
        kind = {"box": Marker.CUBE, "sphere": Marker.SPHERE}.get(solid.kind, Marker.CYLINDER)
        yield Marker(type=kind, scale=Vector3(x=x, y=y, z=z)), solid.pose
        for end in (-z / 2, z / 2) if solid.kind == "capsule" else ():
            yield Marker(type=Marker.SPHERE, scale=Vector3(x=x, y=x, z=x)), solid.pose @ Pose(z=end)


def pose_message(pose: Pose) -> PoseMessage:
    x, y, z, qx, qy, qz, qw = map(float, pose)
    return PoseMessage(
        position=Point(x=x, y=y, z=z), orientation=Quaternion(x=qx, y=qy, z=qz, w=qw)
    )
