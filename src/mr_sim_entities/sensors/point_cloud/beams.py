"""Where the beams of a spinning lidar point, for common units."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class BeamModel(NamedTuple):
    elevations: tuple[float, ...]  # Radians above the xy plane, in the order of the ring numbers.
    columns: int  # Firings in a turn, at 10 Hz.
    range_min: float = 0.0
    range_max: float = 200.0


def _even(first: float, last: float, rings: int) -> tuple[float, ...]:
    return tuple(np.radians(np.linspace(first, last, rings)).tolist())


# Nominal values. Each Ouster is calibrated by itself, and lies within about a degree of them.
_OUSTER = {"os0": (45.0, 0.3, 100.0), "os1": (22.5, 0.3, 200.0), "os2": (11.25, 1.0, 400.0)}
MODELS = {
    "velodyne_vlp16": BeamModel(_even(-15, 15, 16), 1800, 0.4, 100.0),
    "velodyne_hdl32e": BeamModel(_even(-30.67, 10.67, 32), 2170, 0.4, 100.0),
    **{
        f"ouster_{name}_{rings}": BeamModel(_even(top, -top, rings), 1024, near, far)
        for name, (top, near, far) in _OUSTER.items()
        for rings in (32, 64, 128)
    },
    "ouster_os1_64_gen1": BeamModel(_even(16.6, -16.6, 64), 1024, 0.8, 120.0),
}


def directions(elevations: Any, azimuths: Any) -> NDArray[np.float64]:
    """(3, ...) unit vectors, from angles that broadcast together."""
    flat = np.cos(elevations)
    parts = flat * np.cos(azimuths), flat * np.sin(azimuths), np.sin(elevations)
    return np.array(np.broadcast_arrays(*parts), np.float64)


def wrap(angles: Any) -> Any:
    """The same angles, from -π to π."""
    return angles - np.rint(angles * (1 / (2 * np.pi))) * (2 * np.pi)
