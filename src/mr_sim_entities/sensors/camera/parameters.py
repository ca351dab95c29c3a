"""The keys of ``camera``."""

from typing import Literal

from pydantic import Field

from mr_sim_core.api import Topic
from mr_sim_core.api.fields import Colour, Duration, PoseSpec
from mr_sim_entities.sensors.imager import ImagerParameters


class CameraParameters(ImagerParameters):
    depth: Topic | None = Field(None, description="A depth image of the real world.")
    depth_info: Topic | None = Field(
        None, description="CameraInfo of `depth`. Without it, `depth` is taken as aligned."
    )
    depth_pose: PoseSpec | None = Field(
        None, description="The frame of `depth` in the camera's. By default, from tf."
    )
    depth_fill: int = Field(
        40,
        ge=0,
        le=16384,
        description="Pixels across the widest hole in `depth` that is filled.",
    )
    cloud: Topic | None = Field(None, description="A PointCloud2 of the real world.")
    cloud_pose: PoseSpec | None = Field(
        None, description="The frame of `cloud` in the camera's. By default, from tf."
    )
    cloud_gap: float = Field(
        0.035, ge=0, le=0.5, description="Radians between the cloud's beams, which are filled."
    )
    max_skew: Duration = Field(
        0.25, description="Seconds by which the stamp of `depth` or `cloud` may differ."
    )
    proxies: bool = Field(True, description="Whether proxies hide virtual bodies.")
    shadows: bool = Field(
        False, description="Virtual bodies shade each other, the floor and real surfaces."
    )
    match: bool = Field(
        False, description="Inserts take on the picture's exposure, colour, blur and grain."
    )
    antialias: bool = Field(True, description="Whether edges are smoothed.")
    quality: int = Field(95, ge=1, le=100, description="Of a JPEG that is written anew.")
    encoding: Literal["rgb8", "bgr8", "rgba8", "bgra8", "mono8"] = Field(
        "rgb8", description="Of a virtual camera."
    )
    background: Colour = Field((0.7, 0.8, 0.9, 1), description="A virtual camera's sky.")
