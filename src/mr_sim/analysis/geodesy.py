"""Between WGS 84 and the east-north-up frame about an origin."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from mr_sim.analysis.trajectory import Floats, Trajectory


class Origin(NamedTuple):
    latitude: float
    longitude: float
    altitude: float = 0.0


def to_local(path: Trajectory, origin: Origin) -> Trajectory:
    """A track without altitudes is put at the origin's."""
    if not path.geodetic:
        return path
    longitude, latitude, altitude = path.xyz.T
    if not path.has_height:
        altitude = np.full(len(path), origin.altitude)
    local = _transformer(origin).transform(longitude.tolist(), latitude.tolist(), altitude.tolist())
    return replace(path, xyz=np.column_stack(local), geodetic=False)


def to_geodetic(xyz: Floats, origin: Origin) -> Floats:
    """Rows of longitude, latitude and altitude."""
    return np.column_stack(_transformer(origin).transform(*xyz.T.tolist(), direction="INVERSE"))


def _transformer(origin: Origin) -> Any:
    from pyproj import Transformer

    latitude, longitude, altitude = map(float, origin)
    return Transformer.from_pipeline(
        "+proj=pipeline +step +proj=unitconvert +xy_in=deg +xy_out=rad "
        "+step +proj=cart +ellps=WGS84 +step +proj=topocentric +ellps=WGS84 "
        f"+lat_0={latitude!r} +lon_0={longitude!r} +h_0={altitude!r}"
    )
