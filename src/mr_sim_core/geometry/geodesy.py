"""Between the east-north-up world and WGS 84."""

import math
from functools import cache
from typing import TYPE_CHECKING, Protocol

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from pyproj import Geod

NEEDS_ORIGIN = "needs the world's origin. Add world.geo: {latitude: ..., longitude: ...}"

_Triple = tuple[float, float, float]
_Rows = NDArray[np.float64]


class _Status(Protocol):
    status: int


class Fix(Protocol):
    """What is read of a NavSatFix."""

    latitude: float
    longitude: float
    altitude: float

    @property
    def status(self) -> _Status: ...


class TangentPlane:
    """East, north and up at a place: the axes are straight, and the Earth curves away below."""

    def __init__(self, latitude: float, longitude: float, altitude: float = 0.0) -> None:
        from pyproj import Transformer

        self.altitude = altitude
        self._transform = Transformer.from_pipeline(
            "+proj=pipeline +step +proj=cart +ellps=WGS84 +step +proj=topocentric +ellps=WGS84 "
            f"+lat_0={latitude} +lon_0={longitude} +h_0={altitude}"
        ).transform

    def local(self, latitude: float, longitude: float, altitude: float) -> _Triple:
        """Metres, from degrees and metres above the ellipsoid."""
        return self._transform(longitude, latitude, altitude)

    def geodetic(self, point: _Triple) -> _Triple:
        """Latitude, longitude and altitude."""
        longitude, latitude, altitude = self._transform(*point, direction="INVERSE")
        return latitude, longitude, altitude

    def of_fix(self, fix: Fix) -> _Triple:
        """A fix without an altitude is taken to be at the origin's."""
        known = math.isfinite(fix.altitude)
        return self.local(fix.latitude, fix.longitude, fix.altitude if known else self.altitude)

    def local_rows(self, fixes: _Rows) -> _Rows:
        """Metres, from rows of longitude, latitude and altitude."""
        return np.column_stack(self._transform(*fixes.T.tolist()))

    def geodetic_rows(self, points: _Rows) -> _Rows:
        """Rows of longitude, latitude and altitude."""
        east, north, up = points.T.tolist()
        return np.column_stack(self._transform(east, north, up, direction="INVERSE"))


def has_fix(fix: Fix) -> bool:
    """Some drivers keep the status of a fix while they send NaN, or zeros, for lack of one."""
    valid = abs(fix.latitude) <= 90 and abs(fix.longitude) <= 360
    return valid and bool(fix.latitude or fix.longitude) and fix.status.status != -1


def shifted(fix: Fix, east: float, north: float, up: float) -> _Triple:
    """The latitude, longitude and altitude that lie so many metres from a fix."""
    bearing, distance = math.degrees(math.atan2(east, north)), math.hypot(east, north)
    longitude, latitude, _ = _ellipsoid().fwd(fix.longitude, fix.latitude, bearing, distance)
    return latitude, longitude, fix.altitude + up


@cache
def _ellipsoid() -> "Geod":
    from pyproj import Geod

    return Geod(ellps="WGS84")
