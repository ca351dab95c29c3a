"""The magnetic field at a point, in tesla along the world's axes."""

import math
from typing import Annotated, Any

from pydantic import Field

from mr_sim_core.api import Attached, Pose, Vector
from mr_sim_entities.shared.ambient import Locate, reaching

EARTH = (0.0, 2.2e-5, -4.2e-5)  # typical of middle northern latitudes, without declination
_MU0_OVER_4PI = 1e-7
_NEAREST = 0.01  # metres; a dipole's field has no limit at its centre

_Part = Annotated[float, Field(ge=-0.1, le=0.1)]  # Refuses microtesla and gauss.
Tesla = tuple[_Part, _Part, _Part]


def disturbance(magnets: list[Attached], point: Vector, locate: Locate) -> Vector:
    """What the scene's magnets add to the Earth's field."""
    parts = [_field(m.params, pose, point) for m, pose in reaching(magnets, point, locate)]
    x, y, z = map(sum, zip((0.0, 0.0, 0.0), *parts, strict=True))
    return x, y, z


def _field(params: Any, pose: Pose, point: Vector) -> Vector:
    away = [to - start for to, start in zip(point, pose.xyz, strict=True)]
    distance = max(math.hypot(*away), _NEAREST)
    along = 3 * sum(m * r for m, r in zip(pose.rotate(params.moment), away, strict=True))
    parts = zip(pose.rotate(params.field), pose.rotate(params.moment), away, strict=True)
    x, y, z = (
        uniform + _MU0_OVER_4PI * (along * r / distance**2 - m) / distance**3
        for uniform, m, r in parts
    )
    return x, y, z
