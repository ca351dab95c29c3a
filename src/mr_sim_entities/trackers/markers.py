"""How a scene describes printed markers."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from mr_sim_core.api import InputError
from mr_sim_core.api.fields import PoseSpec, Section

if TYPE_CHECKING:
    from mr_sim_entities.trackers.registration.boards import Board


def _spelt(name: Any) -> Any:
    """OpenCV's DICT_5X5_100 and AprilTag's tag36h11 will do too."""
    if not isinstance(name, str):
        return name
    name = name.lower().removeprefix("dict_")
    return f"apriltag_{name[3:]}" if name.startswith("tag") else name


Dictionary = Annotated[
    Literal[
        "4x4_50", "4x4_100", "4x4_250", "4x4_1000",
        "5x5_50", "5x5_100", "5x5_250", "5x5_1000",
        "6x6_50", "6x6_100", "6x6_250", "6x6_1000",
        "7x7_50", "7x7_100", "7x7_250", "7x7_1000",
        "aruco_original", "aruco_mip_36h12",
        "apriltag_16h5", "apriltag_25h9", "apriltag_36h10", "apriltag_36h11",
    ],
    BeforeValidator(_spelt),
]  # fmt: skip
Side = Annotated[float, Field(ge=1e-4, le=1e4)]


class Marker(Section):
    id: int = Field(ge=0, description="Its number in the dictionary.")
    size: Side = Field(description="Metres along a side of the black square.")
    pose: PoseSpec | None = Field(
        None, description="Its centre: x is to the right, y up and z out of the print."
    )


def _distinct(markers: list[Marker]) -> list[Marker]:
    for number, times in Counter(marker.id for marker in markers).items():
        if times > 1:
            raise ValueError(f"marker {number} is listed {times} times")
    if not markers:
        raise ValueError("list at least one marker")
    return markers


Markers = Annotated[
    list[Marker],
    BeforeValidator(lambda given: [given] if isinstance(given, dict) else given),
    AfterValidator(_distinct),
]


def board_of(markers: list[Marker], dictionary: str) -> "Board":
    from mr_sim_entities.trackers.registration.boards import Board
    from mr_sim_entities.trackers.registration.fiducials import family

    count = family(dictionary).count
    if (highest := max(marker.id for marker in markers)) >= count:
        raise InputError(f"'{dictionary}' has ids from 0 to {count - 1}, and so no {highest}")
    return Board(
        {m.id: (m.size, (m.pose or PoseSpec.model_validate({})).resolve()) for m in markers}
    )
