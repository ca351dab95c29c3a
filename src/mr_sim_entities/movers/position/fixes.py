"""Places a robot by satellite fixes and a heading."""

import math
from typing import Any

from pydantic import Field

from mr_sim_core.api import Failed, Pose, StreamParameters, Topic, Vector, WorldSpec, checked
from mr_sim_core.api.fields import Frame, Triple
from mr_sim_core.api.geodesy import NEEDS_ORIGIN, TangentPlane, has_fix
from mr_sim_core.api.messages import (
    Imu,
    MagneticField,
    Message,
    NavSatFix,
    nanoseconds,
    ros,
    vector_of,
)

HEADINGS = (Imu, MagneticField, ros.geometry_msgs__msg__QuaternionStamped)
_BASELINE = 1.0  # metres between the fixes that give a course


class FixParameters(StreamParameters):
    heading: Topic | None = Field(
        None,
        description="For fixes: Imu, QuaternionStamped or MagneticField. "
        "Without it the robot faces the way that it moves.",
    )
    heading_rpy: Triple = Field((0, 0, 0), description="How that sensor is turned on the robot.")
    declination: float = Field(
        0.0, ge=-math.pi, le=math.pi, description="Radians that its north is east of true north."
    )
    antenna: Triple = Field((0, 0, 0), description="Where on the robot the fixes are taken.")
    use_altitude: bool = Field(False, description="Takes z from the fixes. Otherwise it is 0.")
    base_frame: Frame = Field("base_link", description="For fixes: the robot's frame in tf.")


class Fixes:
    """Each fix gives a pose, with the newest heading."""

    def __init__(self, params: FixParameters, world: WorldSpec) -> None:
        self._params, self._gap, geo = params, nanoseconds(world.max_gap), world.geo
        self._plane = TangentPlane(geo.latitude, geo.longitude, geo.altitude) if geo else None
        self._mount = Pose.from_rpy(rpy=params.heading_rpy)
        self._north = Pose.from_rpy(rpy=(0, 0, -params.declination))
        self._turn, self._turned = Pose(), -math.inf
        self._mark: Vector | None = None

    def take_heading(self, message: Message, stamp: int) -> None:
        if isinstance(message, MagneticField):  # The robot is taken to be level.
            ahead, left, _ = self._mount.rotate(vector_of(message.magnetic_field))
            turn = Pose.from_rpy(rpy=(0, 0, math.atan2(ahead, left))) if ahead or left else None
        elif isinstance(message, Imu) and message.orientation_covariance[0] == -1:
            raise Failed("the heading's Imu gives no orientation", "use its MagneticField")
        else:
            q: Any = message.orientation if isinstance(message, Imu) else message.quaternion
            turn = Pose(0, 0, 0, q.x, q.y, q.z, q.w) @ self._mount.inverse()
        if (valid := turn and checked(turn)) is None:
            raise Failed("an invalid heading")
        self._turn, self._turned = self._north @ valid, stamp

    def pose(self, fix: NavSatFix, stamp: int) -> Pose:
        """Of the robot, in the world."""
        if not has_fix(fix):
            raise Failed("the receiver has no fix")
        if self._plane is None:
            here = f"This one is at {fix.latitude:.6f}, {fix.longitude:.6f}"
            raise Failed("a fix cannot be placed", f"it {NEEDS_ORIGIN}. {here}")
        x, y, z = point = self._plane.of_fix(fix)
        if not self._params.heading:
            self._take_course(point)
        elif abs(stamp - self._turned) > self._gap:
            raise Failed("a fix has no recent heading", f"none came on {self._params.heading}")
        a, b, c = self._turn.rotate(self._params.antenna)
        return self._turn.moved_to((x - a, y - b, z - c if self._params.use_altitude else 0.0))

    def _take_course(self, point: Vector) -> None:
        mark = self._mark = self._mark or point
        east, north = point[0] - mark[0], point[1] - mark[1]
        if math.hypot(east, north) >= _BASELINE:
            self._turn, self._mark = Pose.from_rpy(rpy=(0, 0, math.atan2(north, east))), point
