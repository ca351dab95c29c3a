"""Ground truth: which entities a sensor saw, where, and how much of each."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.api import Entity, Pose, Scene
from mr_sim_core.api.messages import Message, String

VERSION = 1


class Truth:
    """Bodies are indices of entities, as rays report them."""

    def __init__(self, scene: Scene) -> None:
        self._entities, self._surroundings = scene.entities, scene.surroundings
        self._owners = np.array([_owner(entity).index for entity in scene.entities])
        self.ids = np.array([*(scene.entities[i].id for i in self._owners), 0], np.uint16)
        """The id of each body, and 0 for body -1."""
        self._corners: dict[int, NDArray[np.float64]] = {}

    def report(
        self,
        header: Message,
        sensor: Pose,
        poses: NDArray[np.float64],
        bodies: NDArray[np.int32],
        unhidden: Callable[[NDArray[np.bool_]], int],
        cells: tuple[NDArray[Any], NDArray[Any]] | None = None,
    ) -> String:
        """JSON for the ``bodies`` that were hit, one for each pixel or point.

        ``unhidden`` counts the hits on some bodies were they alone in the world. ``cells`` holds
        the row and the column of each pixel.
        """
        bodies = self._owners[bodies]
        objects, order = [], np.argsort(bodies, kind="stable")
        seen, starts = np.unique(bodies[order], return_index=True)
        for body, own in zip(seen.tolist(), np.split(order, starts[1:]), strict=False):
            entity = self._entities[body]
            if entity is self._surroundings or any(
                solid.kind == "plane" for solid in entity.solids
            ):
                continue
            whole = max(unhidden(self._owners == body), len(own))
            found = {"id": entity.id, "entity": entity.path, "class": entity.spec.label}
            found |= {"hits": len(own), "visible": round(len(own) / whole, 4)}
            if cells:
                y, x = cells[0][own], cells[1][own]
                found["box"] = [int(x.min()), int(y.min()), int(np.ptp(x)) + 1, int(np.ptp(y)) + 1]
            centre, size = self._box(body, poses)
            pose = np.round(sensor.inverse() @ Pose(*poses[body]) @ Pose(*centre), 6).tolist()
            found["box3d"] = {"centre": pose[:3], "orientation": pose[3:], "size": size}
            objects.append(found)
        stamp = {"sec": header.stamp.sec, "nanosec": header.stamp.nanosec}
        frame = {"version": VERSION, "stamp": stamp, "frame": header.frame_id, "objects": objects}
        return String(json.dumps(frame))

    def _box(self, body: int, poses: NDArray[np.float64]) -> tuple[Any, Any]:
        """The centre and the size of the box round an object's solids, along its own axes."""
        back, points = Pose(*poses[body]).inverse(), []
        for part in np.flatnonzero(self._owners == body).tolist():
            if part not in self._corners:
                self._corners[part] = _corners(self._entities[part])
            points.append((back @ Pose(*poses[part])).apply_rows(self._corners[part]))
        low, high = np.vstack(points).min(axis=0), np.vstack(points).max(axis=0)
        return (low + high) / 2, (high - low).round(6).tolist()


def _owner(entity: Entity) -> Entity:
    """The object that an entity counts as: the nearest of its lineage with a class or an id."""
    whole = entity.parent if entity.parent and entity.spec.swing is not None else entity
    return next((e for e in entity.lineage if e.spec.label or e.spec.id), whole)


def _corners(entity: Entity) -> NDArray[np.float64]:
    corners = [solid.pose.apply_rows(solid.corners()) for solid in entity.solids]
    return np.vstack([np.empty((0, 3)), *corners])
