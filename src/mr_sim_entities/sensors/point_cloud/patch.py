"""Writes virtual returns into a cloud's own fields, and leaves every other byte alone."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.api.clouds import extended, points_of, put
from mr_sim_core.api.messages import Message

_BRIGHTNESS = ("intensity", "reflectivity", "signal")
_RINGS = ("ring", "channel", "laser_id")
_TIMES = ("t", "time", "timestamp", "time_stamp", "azimuth")


class Returns(NamedTuple):
    where: NDArray[np.intp]  # Flat indices. Those past the cloud's end are new points, in order.
    rays: NDArray[np.float64]  # (3, K)
    ranges: NDArray[np.float64]  # NaN for a beam that a body blocks from too close
    reflectivity: NDArray[np.float64]
    colours: NDArray[np.uint32]  # 0xAARRGGBB
    new_rings: NDArray[np.intp]


def patched(
    cloud: Message, real: NDArray[np.bool_], returns: Returns, full: float | None
) -> Message:
    """``real`` marks the points that had a return. ``full`` is the intensity of reflectivity 1."""
    before, (where, rays, ranges, reflectivity, colours, new_rings) = points_of(cloud), returns
    cloud = extended(cloud, len(new_rings))
    points, names = points_of(cloud), before.dtype.names or ()
    for axis, values in zip("xyz", rays * ranges, strict=True):
        put(
            points, axis, where, np.where(values == values, values, 0) if cloud.is_dense else values
        )
    for name in {"range", "distance"}.intersection(names):
        put(points, name, where, ranges * (1 if points.dtype[name].kind == "f" else 1000))
    returned = np.flatnonzero(real)
    sample = np.divmod(returned[:: len(returned) // 2000 + 1], max(before.shape[1], 1))
    for name in set(_BRIGHTNESS).intersection(names):
        lit = before[name][sample]
        usual = 2 * float(np.median(lit[lit > 0])) if (lit > 0).any() else 100.0
        put(points, name, where, reflectivity * (usual if full is None else full))
    for name in {"rgb", "rgba"}.intersection(names):
        if points.dtype[name].itemsize == 4:  # The bytes of a colour, whatever type they claim.
            words = points[name].view(points.dtype[name].str[0] + "u4")
            words[np.divmod(where, points.shape[1])] = colours
    if len(new_rings):
        _complete(points, before, real, rays[:, -len(new_rings) :], new_rings)
    return cloud


def _complete(
    points: NDArray[np.void],
    before: NDArray[np.void],
    real: NDArray[np.bool_],
    rays: NDArray[np.float64],
    rings: NDArray[np.intp],
) -> None:
    """Gives each new point its ring, and the time of the real point nearest to it in azimuth."""
    new = np.arange(before.size, points.size)
    for name in _RINGS:
        put(points, name, new, rings)
    times = set(_TIMES).intersection(before.dtype.names or ())
    if times and real.any():
        x, y = before["x"].ravel()[real], before["y"].ravel()[real]
        order = np.argsort(azimuths := np.arctan2(y, x))
        between = (azimuths[order][1:] + azimuths[order][:-1]) / 2
        nearest = order[np.searchsorted(between, np.arctan2(rays[1], rays[0]))]
        for name in times:
            put(points, name, new, before[name].ravel()[real][nearest])
