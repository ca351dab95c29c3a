"""The keys of ``point_cloud``."""

import math
from typing import Annotated

from pydantic import Field

from mr_sim_core.api import StreamParameters, Topic
from mr_sim_core.api.fields import Frame, Length, Rate
from mr_sim_core.api.matching import MATCH

from . import beams
from .gaps import MOST_COLUMNS, MOST_RINGS

Elevation = Annotated[float, Field(ge=-math.pi / 2, le=math.pi / 2)]
Azimuth = Annotated[float, Field(ge=-7, le=7)]


class CloudParameters(StreamParameters):
    input: Topic | None = Field(
        None, description="PointCloud2. A virtual lidar reads it to `match`."
    )
    output: Topic = Field(description="PointCloud2.")
    model: str | None = Field(
        None,
        description=f"One of {', '.join(beams.MODELS)}. A real lidar's is otherwise learnt.",
    )
    elevations: list[Elevation] | None = Field(
        None, min_length=1, max_length=MOST_RINGS, description="Radians, for each ring."
    )
    columns: int | None = Field(None, ge=1, le=MOST_COLUMNS, description="Firings in a turn.")
    azimuths: tuple[Azimuth, Azimuth] | None = Field(
        None, description="The sector that it covers, anticlockwise. By default, all round."
    )
    range_min: float | None = Field(None, ge=0, le=1e6, description="By default, the model's.")
    range_max: Length | None = Field(None, description="By default, the model's, or 200 m.")
    open_sky: bool = Field(True, description="Whether beams without a return are rebuilt.")
    noise: float = Field(0, ge=0, le=10, description="Metres of deviation on virtual ranges.")
    match: bool = Field(False, description=MATCH)
    rolling: bool = Field(
        True, description="Casts each point that has a time from the pose at that time."
    )
    intensity: float | None = Field(
        None, ge=0, le=1e30, description="Of reflectivity 1. By default, twice the median."
    )
    ids: Topic | None = Field(None, description="PointCloud2: x, y, z and each entity id, or 0.")
    truth: Topic | None = Field(None, description="String: JSON of boxes and visible fractions.")
    organised: bool = Field(True, description="Whether a virtual lidar keeps no-returns, as NaN.")
    frame: Frame | None = Field(None, description="Of a virtual lidar. By default, its path.")
    rate: Rate = Field(10, description="Clouds per second of a virtual lidar.")
