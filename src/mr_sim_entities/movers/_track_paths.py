"""A recorded track as poses at any time."""

import math
from bisect import bisect_right

import numpy as np

from mr_sim_core.errors import InputError
from mr_sim_core.geometry.geodesy import NEEDS_ORIGIN, TangentPlane
from mr_sim_core.pose import AT_REST, Pose, Velocity
from mr_sim_core.scene.schema import Geo
from mr_sim_entities.movers._track_files import Table

_STANDING = 0.1  # m/s; slower than this, a change of place says nothing of the heading


class Path:
    """``times`` are seconds. What the table lacks, of z and orientation, comes from ``rest``."""

    def __init__(
        self, table: Table, times: np.ndarray, rest: Pose, turn: bool, geo: Geo | None
    ) -> None:
        x, y = (table["x"], table["y"]) if "x" in table and "y" in table else _local(table, geo)
        self.times: list[float] = times.tolist()
        self._places = np.column_stack([x, y, table.get("z", np.full(len(x), rest.z))])
        self._rest, self._turns, self._yaws = rest, None, None
        if turn and {"qx", "qy", "qz", "qw"} <= table.keys():
            turns = np.column_stack([table[name] for name in ("qx", "qy", "qz", "qw")])
            if not (lengths := np.linalg.norm(turns, axis=1, keepdims=True)).all():
                raise InputError("the track has a quaternion that is zero")
            self._turns = turns / lengths
        elif turn:
            self._yaws = table["yaw"] if "yaw" in table else _headings(x, y, times, rest.rpy[2])

    def at(self, time: float) -> tuple[Pose, Velocity]:
        """It stands at its first pose before its time, and at its last one after."""
        after = bisect_right(self.times, time)
        if after in (0, len(self.times)):
            return self._pose(max(after - 1, 0)), AT_REST
        start, end = self._pose(after - 1), self._pose(after)
        seconds = self.times[after] - self.times[after - 1]
        pose = start.towards(end, (time - self.times[after - 1]) / seconds)
        return pose, Velocity.between(start, end, seconds)

    def _pose(self, row: int) -> Pose:
        xyz = self._places[row].tolist()
        if self._turns is not None:
            return Pose(*xyz, *self._turns[row].tolist())
        if self._yaws is not None:
            return Pose.from_rpy(xyz, (*self._rest.rpy[:2], self._yaws[row]))
        return self._rest.moved_to(xyz)


def _local(table: Table, geo: Geo | None) -> tuple[np.ndarray, np.ndarray]:
    if geo is None:
        raise InputError(f"a track of latitudes and longitudes {NEEDS_ORIGIN}")
    plane = TangentPlane(geo.latitude, geo.longitude, geo.altitude)
    places = zip(table["latitude"].tolist(), table["longitude"].tolist(), strict=True)
    east, north, _ = np.array([plane.local(*place, geo.altitude) for place in places]).T
    if not math.isfinite(east.sum() + north.sum()):
        raise InputError("the track has a latitude or a longitude that is not on the Earth")
    return east, north


def _headings(x: np.ndarray, y: np.ndarray, times: np.ndarray, standing: float) -> np.ndarray:
    """The way that it goes at each point. While it stands, it keeps its heading."""
    if len(times) < 2:
        return np.array([standing])
    vx, vy = np.gradient(x) / np.gradient(times), np.gradient(y) / np.gradient(times)
    going = np.hypot(vx, vy) > _STANDING
    if not going.any():
        return np.full(len(times), standing)
    latest = np.maximum.accumulate(np.where(going, np.arange(len(times)), going.argmax()))
    return np.arctan2(vy, vx)[latest]
