"""``position``: makes an entity follow odometry, a pose topic, satellite fixes or a tf frame."""

import copy
from functools import cached_property

import numpy as np
from pydantic import Field, model_validator
from typing_extensions import Self

from mr_sim_core.api import (
    INVALID,
    UNCHANGED,
    Behaviour,
    Failed,
    Input,
    InputError,
    Output,
    Pose,
    Scene,
    Stimulus,
    Topic,
    alike,
    checked,
)
from mr_sim_core.api.fields import Frame
from mr_sim_core.api.geodesy import NEEDS_ORIGIN, has_fix
from mr_sim_core.api.messages import (
    Message,
    NavSatFix,
    Odometry,
    PoseStamped,
    PoseWithCovarianceStamped,
    pose_message,
    pose_of,
    ros,
    twist_message,
)

from .fixes import HEADINGS, Fixes, FixParameters

_TYPES = (Odometry, PoseStamped, PoseWithCovarianceStamped, NavSatFix)


class Position(Behaviour):
    """Makes an entity follow a topic or a tf frame, transformed into the world frame."""

    class Params(FixParameters):
        input: Topic | None = Field(
            None, description="Odometry, PoseStamped, PoseWithCovarianceStamped or NavSatFix."
        )
        frame: Frame | None = Field(None, description="A tf frame to follow, in place of `input`.")
        output: Topic | None = Field(
            None,
            description="Republishes `input` in the world frame, and fixes as Odometry.",
        )
        clock_offset: float | None = Field(
            None,
            ge=-4e9,
            le=4e9,
            description="World time minus the robot's, in seconds. By default it is estimated.",
        )

        @model_validator(mode="after")
        def _one_source(self) -> Self:
            if (self.input is None) == (self.frame is None):
                raise ValueError("position follows either an 'input' topic or a tf 'frame'")
            if self.output and not self.input:
                raise ValueError("'output' republishes 'input', so it cannot go with 'frame'")
            if self.heading and not self.input:
                raise ValueError("'heading' goes with an 'input' of fixes, and not with 'frame'")
            return self

    params: Params
    writes_pose = "follows"
    makes_robot = True

    def ports(self) -> dict[str, Input | Output]:
        source, output, heading = self.params.input, self.params.output, self.params.heading
        types = (NavSatFix,) if heading else _TYPES
        return {
            "source": Input(source, *types, role="pose"),
            "heading": Input(heading, *HEADINGS, role="pose"),
            "input": Input(source if output else None, *types),
            "output": Output(output, Odometry) if heading else Output(output, like="input"),
        }

    def validate(self, scene: Scene) -> None:
        if self.params.heading and not scene.world.geo:
            raise InputError(f"a position from fixes {NEEDS_ORIGIN}")

    def follow(self) -> None:
        self.world.follow(frame=self.params.frame, clock=self.params.clock_offset)
        if self.world.scene.world.geo:
            _ = self._fixes  # Loads the geodesy library before the first fix.

    def locate(self, port: str, message: Message, stamp: int) -> None:
        if port == "heading":
            self._fixes.take_heading(message, stamp)
        elif isinstance(message, NavSatFix):
            self.world.place(stamp, self._fixes.pose(message, stamp), "", self.params.base_frame)
        else:
            child = message.child_frame_id if isinstance(message, Odometry) else ""
            self.world.place(stamp, pose_of(message), message.header.frame_id, child)

    def process(self, stimulus: Stimulus) -> tuple[Message, Pose, Pose]:
        if isinstance(stimulus.message, NavSatFix):
            odometry = self._odometry(stimulus.message, stimulus.stamp)
            return odometry, pose_of(odometry), pose_of(odometry)
        sent = checked(pose_of(stimulus.message))
        if sent is None:
            raise Failed(INVALID)
        return stimulus.message, sent, self.world.pose(stimulus.stamp)

    def model(self, given: tuple[Message, Pose, Pose]) -> Message:
        message, sent, placed = given
        if self.params.heading:
            return message
        if placed == sent and alike(message.header.frame_id, self.world.frame):
            return UNCHANGED
        moved = copy.deepcopy(message)
        moved.header.frame_id = self.world.frame
        if isinstance(moved, PoseStamped):
            moved.pose = pose_message(placed)
            return moved
        turn = np.kron(np.eye(2), (placed @ sent.inverse()).matrix[:3, :3])
        moved.pose.pose = pose_message(placed)
        moved.pose.covariance = (turn @ moved.pose.covariance.reshape(6, 6) @ turn.T).ravel()
        return moved

    @cached_property
    def _fixes(self) -> Fixes:
        return Fixes(self.params, self.world.scene.world)

    def _odometry(self, fix: NavSatFix, stamp: int) -> Odometry:
        if not self.params.heading:
            raise Failed("fixes become odometry only with a 'heading'")
        if not has_fix(fix):
            raise Failed("the receiver has no fix")
        pose, covariance = self.world.pose(stamp), np.zeros((6, 6))
        covariance[:3, :3] = fix.position_covariance.reshape(3, 3)
        own = twist_message(self.world.velocity(stamp).rotated(pose.inverse()))
        return Odometry(
            ros.std_msgs__msg__Header(fix.header.stamp, self.world.frame),
            self.params.base_frame,
            ros.geometry_msgs__msg__PoseWithCovariance(pose_message(pose), covariance.ravel()),
            ros.geometry_msgs__msg__TwistWithCovariance(own, np.zeros(36)),
        )
