"""``magnet``: a disturbance of the Earth's magnetic field."""

import math
from typing import Annotated

from pydantic import Field

from mr_sim_core.api import Behaviour, Input, InputError, Output, Parameters, Pose, Vector
from mr_sim_core.api.fields import Triple
from mr_sim_entities.ambient.sources import Locate, reaching

EARTH = (0.0, 2.2e-5, -4.2e-5)  # typical of middle northern latitudes, without declination
_MU0_OVER_4PI = 1e-7
_NEAREST = 0.01  # metres; a dipole's field has no limit at its centre

_Part = Annotated[float, Field(ge=-0.1, le=0.1)]  # Refuses microtesla and gauss.
Tesla = tuple[_Part, _Part, _Part]


class Magnet(Behaviour):
    """Disturbs every `compass`: everywhere, or inside its entity if that is a zone."""

    class Params(Parameters):
        moment: Triple = Field(
            (0, 0, 0), description="Of a dipole at the entity, in A·m² along its axes."
        )
        field: Tesla = Field((0, 0, 0), description="A uniform field, in tesla along its axes.")

    params: Params

    def ports(self) -> dict[str, Input | Output]:
        if not self.params.model_fields_set & {"moment", "field"}:
            raise InputError("a magnet needs a 'moment' or a 'field'")
        return {}


def disturbance(magnets: list[Magnet], point: Vector, locate: Locate) -> Vector:
    """What the scene's magnets add to the Earth's field."""
    parts = [_field(m.params, pose, point) for m, pose in reaching(magnets, point, locate)]
    x, y, z = map(sum, zip((0.0, 0.0, 0.0), *parts, strict=True))
    return x, y, z


def _field(params: Magnet.Params, pose: Pose, point: Vector) -> Vector:
    away = [to - start for to, start in zip(point, pose.xyz, strict=True)]
    distance = max(math.hypot(*away), _NEAREST)
    along = 3 * sum(m * r for m, r in zip(pose.rotate(params.moment), away, strict=True))
    parts = zip(pose.rotate(params.field), pose.rotate(params.moment), away, strict=True)
    x, y, z = (
        uniform + _MU0_OVER_4PI * (along * r / distance**2 - m) / distance**3
        for uniform, m, r in parts
    )
    return x, y, z
