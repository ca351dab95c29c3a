"""Where everything was throughout a recording, in bounded memory."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from mr_sim_bridge.web.console.devices import Device, devices_of, mount_of
from mr_sim_bridge.web.console.moment import Vital
from mr_sim_bridge.web.console.sources.world_mirror import TRAIL_POINTS, travellers
from mr_sim_core.geometry.pose import Floats, Pose
from mr_sim_core.geometry.pose_arrays import Rows
from mr_sim_core.geometry.solids import Solid
from mr_sim_core.messages import SECOND
from mr_sim_core.runtime.runtime import Runtime
from mr_sim_core.scene.tree import Scene
from mr_sim_core.world.ghosts import ghosts_in
from mr_sim_core.world.kinematics import Arrangement

_PERIOD = SECOND // 50
_MOST_BYTES = 256 * 2**20  # A long recording of many bodies is sampled less often.
_SAMPLE_BYTES = 2000  # beside its poses
_MOST_SURROUNDINGS = 60  # states of them that are kept
_LEAP = SECOND  # Poses further apart in time are not blended.


class Cast(NamedTuple):
    """A scene, as it stood between two edits."""

    scene: Scene
    devices: list[Device]
    rest: Arrangement


class TimelineEntry(NamedTuple):
    cast: Cast
    rows: Rows
    poses: Floats  # of those rows
    absent: Rows
    ghosts: Mapping[str, Pose]
    mounts: Mapping[str, Pose]
    offsets: Mapping[str, int]  # of each device's clock
    health: list[Vital]
    surroundings: Sequence[Solid] = ()

    def where(self) -> Arrangement:
        poses, present = self.cast.rest.poses.copy(), self.cast.rest.present.copy()
        poses[self.rows], present[self.absent] = self.poses, False
        return Arrangement(poses, present, self.rows)


class Timeline:
    """Times are the bag's, in nanoseconds."""

    def __init__(self, length: int) -> None:
        self.times: list[int] = []
        self.samples: list[TimelineEntry] = []
        self.due = 0
        self._length = length
        self._around: tuple[int, Sequence[Solid]] = 0, ()  # the surroundings, and until when
        self._visits: dict[str, tuple[list[int], list[list[float]]]] = {}
        self._trails: dict[str, Floats] = {}
        self._travellers: list[tuple[str, int]] = []

    def add(
        self,
        time: int,
        runtime: Runtime,
        where: Arrangement,
        frames: Mapping[str, str],
        health: list[Vital],
        ghosts: Mapping[str, Pose] | None = None,
    ) -> None:
        """``frames`` gives the tf frame of each topic's data."""
        last = self.samples[-1] if self.samples else None
        cast = last.cast if last and last.cast.scene is runtime.scene else self._cast(runtime)
        mounts = dict(last.mounts) if last else {}
        for device in cast.devices:
            frame = frames.get(device.output.topic) if device.by_tf else None
            if frame is not None and (mount := mount_of(runtime, device, frame, time)):
                mounts[device.key] = mount
        offsets = {d.key: runtime.mirror.offset(d.owner.entity.clock) for d in cast.devices}
        rows, absent = where.mobile, np.flatnonzero(~where.present)
        if ghosts is None:
            ghosts = ghosts_in(runtime.mirror.history.latest, runtime.scene)
        if not self._around[1] or time >= self._around[0]:
            self._around = (
                time + self._length // _MOST_SURROUNDINGS,
                runtime.mirror.surroundings.solids,
            )
        sample = TimelineEntry(
            cast, rows, where.poses[rows], absent, ghosts, mounts, offsets, health, self._around[1]
        )
        self.times.append(time)
        self.samples.append(sample)
        for path, row in self._travellers:
            times, points = self._visits.setdefault(path, ([], []))
            here = where.poses[row, :3].tolist()
            if where.present[row] and (not points or points[-1] != here):
                times.append(time)
                points.append(here)
        size = _SAMPLE_BYTES + 3 * sample.poses.nbytes
        self.due = time + max(_PERIOD, self._length * size // _MOST_BYTES)

    def at(self, time: int) -> TimelineEntry:
        return self.samples[self._index(time)]

    def pose(self, path: str, time: int) -> Pose | None:
        """An entity's pose between two samples, or None if it was not there."""
        index = self._index(time)
        first, second = (
            self._pose(path, sample) for sample in (self.samples[index : index + 2] * 2)[:2]
        )
        start, end = self.times[index], self.times[min(index + 1, len(self.times) - 1)]
        if first and second and start < time and 0 < end - start <= _LEAP:
            return first.towards(second, (time - start) / (end - start))
        return first

    def trails(self, time: int) -> dict[str, Floats]:
        """Each traveller's whole way so far."""
        found = {}
        for path, (times, points) in self._visits.items():
            if path not in self._trails:
                self._trails[path] = np.array(points).reshape(-1, 3)
            if count := bisect_right(times, time):
                found[path] = self._trails[path][count - 1 :: -(count // TRAIL_POINTS + 1)][::-1]
        return found

    def _index(self, time: int) -> int:
        return max(bisect_right(self.times, time) - 1, 0)

    def _pose(self, path: str, sample: TimelineEntry) -> Pose | None:
        if path not in sample.cast.scene:
            return None
        row, where = sample.cast.scene[path].index, sample.where()
        return Pose(*where.poses[row].tolist()) if where.present[row] else None

    def _cast(self, runtime: Runtime) -> Cast:
        self._travellers = [(entity.path, entity.index) for entity in travellers(runtime.scene)]
        return Cast(runtime.scene, devices_of(runtime.wiring), runtime.mirror.kinematics.rest)
