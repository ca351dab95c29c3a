"""``position``: makes an entity follow odometry, a pose topic or a tf frame."""

import copy
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from mr_sim_core.behaviour import Behaviour
from mr_sim_core.frames import alike
from mr_sim_core.interaction import Failed
from mr_sim_core.messages import (
    Message,
    Odometry,
    PoseStamped,
    PoseWithCovarianceStamped,
    pose_message,
    pose_of,
)
from mr_sim_core.parameters import StreamParameters
from mr_sim_core.ports import UNCHANGED, Input, Output, Stimulus
from mr_sim_core.pose import Pose
from mr_sim_core.scene.fields import Frame, Topic
from mr_sim_core.track import INVALID, checked

_TYPES = (Odometry, PoseStamped, PoseWithCovarianceStamped)


class Position(Behaviour):
    """Makes an entity follow a topic or a tf frame, transformed into the world frame."""

    class Params(StreamParameters):
        input: Topic | None = Field(
            None, description="Odometry, PoseStamped or PoseWithCovarianceStamped."
        )
        frame: Frame | None = Field(None, description="A tf frame to follow, in place of `input`.")
        output: Topic | None = Field(None, description="Republishes `input` in the world frame.")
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
            return self

    params: Params
    writes_pose = "follows"

    def ports(self) -> dict[str, Input | Output]:
        source, output = self.params.input, self.params.output
        return {
            "source": Input(source, *_TYPES, role="pose"),
            "input": Input(source if output else None, *_TYPES),
            "output": Output(output, like="input"),
        }

    def follow(self) -> None:
        self.world.follow(frame=self.params.frame, clock=self.params.clock_offset)

    def locate(self, port: str, message: Message, stamp: int) -> None:
        child = message.child_frame_id if isinstance(message, Odometry) else ""
        self.world.place(stamp, pose_of(message), message.header.frame_id, child)

    def process(self, stimulus: Stimulus) -> tuple[Message, Pose, Pose]:
        sent = checked(pose_of(stimulus.message))
        if sent is None:
            raise Failed(INVALID)
        return stimulus.message, sent, self.world.pose(stimulus.stamp)

    def model(self, given: tuple[Message, Pose, Pose]) -> Message:
        message, sent, placed = given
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
