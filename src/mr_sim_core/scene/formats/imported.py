"""What an import gives, and what a user should know about it."""

from collections.abc import Sequence
from typing import NamedTuple

from mr_sim_core.errors import some_of
from mr_sim_core.geometry.solids import Solid

_MOST_NAMED = 6
_SMALLEST = 0.002  # metres


class Imported(NamedTuple):
    """``left_out`` names what the file has and the solids lack. ``warnings`` are other doubts."""

    solids: tuple[Solid, ...]
    left_out: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


class Notes:
    """Gathers names by kind. Call it with a kind, such as "lights", and a name."""

    def __init__(self) -> None:
        self._names: dict[str, dict[str, None]] = {}

    def __call__(self, kind: str, name: str) -> None:
        self._names.setdefault(kind, {})[name or "unnamed"] = None

    def add(self, other: "Notes", where: str = "") -> None:
        """Takes in those of another file, which ``where`` names."""
        for kind, names in other._names.items():
            for name in names:
                self(kind, f"{name} in {where}" if where else name)

    def lines(self) -> tuple[str, ...]:
        return tuple(
            f"{kind}: {some_of(names, _MOST_NAMED)}" for kind, names in self._names.items()
        )


def check_size(solids: Sequence[Solid], name: str, largest: float, warn: Notes) -> None:
    """Warns of a body whose size, in metres, suggests that it was drawn in another unit."""
    size = max((2 * float(solid.bounds()[1].max()) for solid in solids), default=_SMALLEST)
    if size > largest:
        kind = "so large that the unit may be millimetres, which need a scale of 0.001"
        warn(kind, f"{name} ({size:,.0f} m)")
    elif size < _SMALLEST:
        warn("so small that a scale may have been applied twice", f"{name} ({size * 1000:.2g} mm)")
