"""Ground truth: which entities a sensor saw, where, and how much of each."""

import json
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.messages import Message, String
from mr_sim_core.pose import Pose
from mr_sim_core.scene.tree import Scene

VERSION = 1
_CORNERS = np.array(list(product((-1, 1), repeat=3)))


class Truth:
    """Bodies are indices of entities, as rays report them."""

    def __init__(self, scene: Scene) -> None:
        self._entities = scene.entities
        self.ids = np.array([*(entity.id for entity in scene.entities), 0], np.uint16)
        """The id of each body, and 0 for body -1."""
        self._boxes: dict[int, tuple[Any, Any]] = {}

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
        objects, order = [], np.argsort(bodies, kind="stable")
        seen, starts = np.unique(bodies[order], return_index=True)
        for body, own in zip(seen.tolist(), np.split(order, starts[1:]), strict=False):
            entity = self._entities[body]
            if any(solid.kind == "plane" for solid in entity.solids):
                continue
            whole = max(unhidden(np.arange(len(poses)) == body), len(own))
            found = {"id": entity.id, "entity": entity.path, "class": self._label(body)}
            found |= {"hits": len(own), "visible": round(len(own) / whole, 4)}
            if cells:
                y, x = cells[0][own], cells[1][own]
                found["box"] = [int(x.min()), int(y.min()), int(np.ptp(x)) + 1, int(np.ptp(y)) + 1]
            centre, size = self._box(body)
            pose = np.round(sensor.inverse() @ Pose(*poses[body]) @ Pose(*centre), 6).tolist()
            found["box3d"] = {"centre": pose[:3], "orientation": pose[3:], "size": size}
            objects.append(found)
        stamp = {"sec": header.stamp.sec, "nanosec": header.stamp.nanosec}
        frame = {"version": VERSION, "stamp": stamp, "frame": header.frame_id, "objects": objects}
        return String(json.dumps(frame))

    def _label(self, body: int) -> str | None:
        """A part without a class has that of the nearest entity that carries it."""
        return next((e.spec.label for e in self._entities[body].lineage if e.spec.label), None)

    def _box(self, body: int) -> tuple[Any, Any]:
        """The centre and the size of the box round an entity's solids, along its own axes."""
        if body not in self._boxes:
            corners = []
            for solid in self._entities[body].solids:
                (centre, half), matrix = solid.bounds(), solid.pose.matrix
                corners.append((centre + half * _CORNERS) @ matrix[:3, :3].T + matrix[:3, 3])
            low, high = np.min(corners, axis=(0, 1)), np.max(corners, axis=(0, 1))
            self._boxes[body] = (low + high) / 2, (high - low).round(6).tolist()
        return self._boxes[body]
