"""An entity's clearance and speed throughout a recording, and its closest moment."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mr_sim_bridge.web.console.sources.timeline import Timeline, TimelineEntry
from mr_sim_core.geometry.pose import Floats, Vector
from mr_sim_core.interaction import Contact
from mr_sim_core.messages import SECOND
from mr_sim_core.scene.tree import Scene
from mr_sim_core.world.physics.proximity import Proximity

REACH = 16.0  # metres, beyond which there is no clearance
_MOST_POINTS = 1000  # of a plot. Each is the least clearance of its stretch.
_HOLE = 1.0  # seconds without a pose, across which there is no speed


class Closest(NamedTuple):
    time: float
    distance: float  # metres between surfaces; negative where they overlap
    other: str
    ends: list[Vector]


class Profile(NamedTuple):
    """Times are seconds of the recording. What is not known is NaN."""

    times: Floats
    clearances: Floats
    speeds: Floats
    closest: Closest | None


def profile_of(timeline: Timeline, path: str, start: int, edits: Sequence[float]) -> Profile:
    """Every recorded pose is measured. An edit may move a body, so no speed is taken across one."""
    times, search = (np.array(timeline.times) - start) / SECOND, _Search(path)
    points, gaps, closest = np.full((len(times), 3), np.nan), np.full(len(times), np.inf), None
    for number, sample in enumerate(timeline.samples):
        points[number], contact = search.at(sample)
        if contact:
            gaps[number] = contact.distance
            if closest is None or contact.distance < closest.distance - 1e-9:
                x, y, z = np.add(contact.point, np.multiply(contact.normal, contact.distance))
                other = sample.cast.scene[contact.other].assembly.path
                closest = Closest(
                    times[number], contact.distance, other, [contact.point, (x, y, z)]
                )
    stretches = np.array_split(np.arange(len(times)), min(len(times), _MOST_POINTS))
    shown = np.array([rows[gaps[rows].argmin()] for rows in stretches])
    earlier = np.maximum(np.searchsorted(times, times[shown] - 0.095, "right") - 1, 0)
    spans = times[shown] - times[earlier]
    edited = np.searchsorted(edits, times[earlier]) < np.searchsorted(edits, times[shown], "right")
    spans[(spans == 0) | (spans > _HOLE) | edited] = np.nan
    speeds = np.linalg.norm(points[shown] - points[earlier], axis=1) / spans
    return Profile(times[shown], np.where(np.isfinite(gaps), gaps, np.nan)[shown], speeds, closest)


class _Search:
    """Finds the body that is nearest to an entity. The ground does not count."""

    def __init__(self, path: str) -> None:
        self._path, self._within = path, 1.0
        self._scene: Scene | None = None
        self._proximity: Proximity | None = None

    def at(self, sample: TimelineEntry) -> tuple[Floats, Contact | None]:
        """Where the entity is, and the nearest points."""
        scene, where = sample.cast.scene, sample.where()
        if self._path not in scene or not where.present[scene[self._path].index]:
            return np.full(3, np.nan), None
        entity = scene[self._path]
        if scene is not self._scene or self._proximity is None:
            self._scene, self._proximity = scene, Proximity(scene, self._proximity)
            self._pieces = self._proximity.pieces(entity.subtree())
        where.present[-1] = False
        where = where._replace(mobile=where.mobile.copy())  # Any may have been moved by an edit.
        near = self._proximity.near(self._pieces, where, self._within)
        near = near or self._proximity.near(self._pieces, where, REACH)
        nearest = min(near, key=lambda contact: contact.distance, default=None)
        self._within = max(nearest.distance, 0) + 0.5 if nearest else 1.0
        return where.poses[entity.index, :3], nearest
