"""Between the east-north-up world and WGS 84."""

import math
from functools import cache
from typing import Any

from mr_sim_core.messages import NavSatFix
from mr_sim_core.pose import Vector

NEEDS_ORIGIN = "needs the world's origin. Add world.geo: {latitude: ..., longitude: ...}"


class TangentPlane:
    """East, north and up at a place: the axes are straight, and the Earth curves away below."""

    def __init__(self, latitude: float, longitude: float, altitude: float = 0.0) -> None:
        from pyproj import Transformer

        self.altitude = altitude
        self._transformer: Any = Transformer.from_pipeline(
            "+proj=pipeline +step +proj=cart +ellps=WGS84 +step +proj=topocentric +ellps=WGS84 "
            f"+lat_0={latitude!r} +lon_0={longitude!r} +h_0={altitude!r}"
        )

    def local(self, latitude: float, longitude: float, altitude: float) -> Vector:
        """Metres, from degrees and metres above the ellipsoid."""
        return self._transformer.transform(longitude, latitude, altitude)

    def geodetic(self, point: Vector) -> Vector:
        """Latitude, longitude and altitude."""
        longitude, latitude, altitude = self._transformer.transform(*point, direction="INVERSE")
        return latitude, longitude, altitude

    def of_fix(self, fix: NavSatFix) -> Vector:
        """A fix without an altitude is taken to be at the origin's."""
        known = math.isfinite(fix.altitude)
        return self.local(fix.latitude, fix.longitude, fix.altitude if known else self.altitude)


def has_fix(fix: NavSatFix) -> bool:
    """Some drivers keep the status of a fix while they send NaN, or zeros, for lack of one."""
    valid = abs(fix.latitude) <= 90 and abs(fix.longitude) <= 360
    return valid and bool(fix.latitude or fix.longitude) and fix.status.status != -1


def shifted(fix: NavSatFix, east: float, north: float, up: float) -> Vector:
    """The latitude, longitude and altitude that lie so many metres from a fix."""
    bearing, distance = math.degrees(math.atan2(east, north)), math.hypot(east, north)
    longitude, latitude, _ = _ellipsoid().fwd(fix.longitude, fix.latitude, bearing, distance)
    return latitude, longitude, fix.altitude + up


@cache
def _ellipsoid() -> Any:
    from pyproj import Geod

    return Geod(ellps="WGS84")
