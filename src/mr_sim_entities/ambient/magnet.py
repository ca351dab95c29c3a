"""``magnet``: a disturbance of the Earth's magnetic field."""

from pydantic import Field

from mr_sim_core.api import Behaviour, Input, InputError, Output, Parameters
from mr_sim_core.api.fields import Triple
from mr_sim_entities.shared.magnetism import Tesla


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
