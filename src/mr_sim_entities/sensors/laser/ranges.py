"""How real and virtual ranges combine, given the many ways that drivers say "no return"."""

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.api import Floats
from mr_sim_core.api.kernels import BOOL, FLOAT, kernel, reads, writes

Ranges = NDArray[np.float32]


@kernel(reads(np.float32), FLOAT, FLOAT, BOOL, writes(float))
def beam_limits(real: Ranges, low: float, high: float, keep_invalid: bool, limits: Floats) -> None:
    """How far each beam may reach: to its real return or, without one, to ``high``.

    A driver that leaves ``range_max`` at 0 or NaN sets no limit.
    """
    high = high if high > 0 else np.inf
    for i in range(len(real)):
        value = real[i]
        if value == -np.inf:
            limits[i] = 0.0
        elif value > high:
            limits[i] = high
        elif value > 0 and not value < low:
            limits[i] = value
        else:
            limits[i] = 0.0 if keep_invalid else high


@kernel(reads(float), FLOAT, FLOAT, writes(np.float32))
def merge(found: Floats, low: float, fill: float, ranges: Ranges) -> bool:
    """Writes the virtual hits into ``ranges``, and returns whether any changed.

    A hit nearer than ``low`` is -inf (REP-117). If ``fill`` is positive, a beam that went beyond
    it becomes a return just under it.
    """
    changed = False
    for i in range(len(ranges)):
        if found[i] < np.inf:
            ranges[i], changed = -np.inf if found[i] < low else found[i], True
        elif 0 < fill < ranges[i]:
            ranges[i], changed = fill * 0.9999, True
    return changed


@kernel(writes(float), reads(np.float32), reads(float), writes(np.float32))
def drop(found: Floats, codes: Ranges, limits: Floats, ranges: Ranges) -> bool:
    """Writes a device's codes for the hits that are NaN, and keeps the rest within their limits."""
    changed = False
    for i in range(len(ranges)):
        if np.isnan(found[i]):
            ranges[i], found[i], changed = codes[i], np.inf, True
        elif limits[i] < found[i] < np.inf:
            found[i] = limits[i]
    return changed
