"""What an import gives."""

from typing import NamedTuple

from mr_sim_core.geometry.solids import Solid


class Imported(NamedTuple):
    """``left_out`` names what the file has and the solids lack, for ``mr-sim check``."""

    solids: tuple[Solid, ...]
    left_out: tuple[str, ...] = ()
