"""The keys of ``surroundings``."""

from pydantic import Field

from mr_sim_core.api import StreamParameters, Topic
from mr_sim_core.api.fields import Length
from mr_sim_entities.shared.calibration import LensField

MOST_CELLS = 5_000_000


class SurroundingsParameters(StreamParameters):
    input: Topic = Field(
        description="LaserScan, PointCloud2 or a depth image. For an output of the scene, the real "
        "topic behind it is read."
    )
    info: Topic | None = Field(
        None, description="A depth image's CameraInfo. By default, the one beside `input`."
    )
    lens: LensField | None = Field(None, description="A calibration to use in place of `info`.")
    rectified: bool | None = Field(
        None,
        description="Whether to go by P, not K and D. By default, if `input` has `image_rect`.",
    )
    resolution: float = Field(0.05, ge=0.005, le=2, description="A cell's size, in metres.")
    max_range: float | None = Field(
        None,
        gt=0,
        le=300,
        description="Farther returns only clear. By default 5 m for depth images, and else 30 m.",
    )
    height: Length = Field(2.0, description="Of the walls that a planar scan gives, from z = 0.")
    floor: float = Field(
        0.05, ge=0, le=10, description="With `world.ground`, returns below this z are the floor."
    )
    margin: float = Field(
        0.1,
        ge=0,
        le=10,
        description="Returns within so many metres of the robot or a tracked body are left out.",
    )
    period: float = Field(0.5, ge=0.05, le=3600, description="Seconds between two updates.")
    max_cells: int = Field(
        200_000,
        ge=1000,
        le=MOST_CELLS,
        description="Beyond so many cells of surface, those farthest from the sensor are dropped.",
    )
