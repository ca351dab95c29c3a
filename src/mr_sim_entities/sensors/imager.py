"""What the colour and depth cameras share: ports, calibration, ground truth and virtual devices."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from pydantic import Field
from typing_extensions import Self

from mr_sim_core.api import (
    FULL,
    Behaviour,
    Failed,
    Input,
    InputError,
    Mount,
    Outcome,
    Output,
    Pose,
    Sight,
    Stimulus,
    StreamParameters,
    Topic,
    Vector,
    default_frame,
    mount_ports,
)
from mr_sim_core.api.fields import Frame, Rate
from mr_sim_core.api.images import Lens, image_of, size_of
from mr_sim_core.api.messages import CameraInfo, Image, Message, String, header, stamp_of
from mr_sim_entities.sensors.ground_truth import Truth
from mr_sim_entities.shared.calibration import Calibration, LensField, LensSpec, frustum, info_of
from mr_sim_entities.shared.image_topics import IMAGES, info_beside, reading

if TYPE_CHECKING:
    from mr_sim_core.api.rendering import Renderer


class ImagerParameters(StreamParameters):
    input: Topic | None = Field(
        None, description="Image or CompressedImage. A virtual camera ignores it."
    )
    info: Topic | None = Field(None, description="CameraInfo. By default, the one beside `input`.")
    output: Topic = Field(description="The same type and encoding as `input`, or else Image.")
    info_output: Topic | None = Field(None, description="CameraInfo. By default beside `output`.")
    lens: LensField | None = Field(
        None, description="A virtual camera's lens, or a calibration to use in place of `info`."
    )
    rectified: bool | None = Field(
        None,
        description="Whether to go by P, not K and D. By default, if `input` has `image_rect`.",
    )
    ids: Topic | None = Field(None, description="Image, 16UC1: each pixel's entity id, or 0.")
    truth: Topic | None = Field(None, description="String: JSON with boxes and visible fractions.")
    frame: Frame | None = Field(None, description="Of a virtual camera. By default, its path.")
    rate: Rate = Field(15, description="Frames per second of a virtual camera.")


class Shot(NamedTuple):
    message: Message  # None for a virtual camera
    header: Message
    stamp: int
    lens: Lens
    pose: Pose
    sight: Sight
    occluders: Any = None  # what a subclass gathered about the real world


class Frames(NamedTuple):
    header: Message
    messages: dict[str, Message]  # by port
    outcome: Outcome = FULL


class Imager(Behaviour):
    """A subclass gives ``look`` and ``develop``."""

    own_process = True
    params: ImagerParameters
    _renderer: "Renderer | None" = None

    def look(self, renderer: "Renderer", shot: Shot) -> Outcome:
        """Traces the shot."""
        raise NotImplementedError

    def develop(self, renderer: "Renderer", shot: Shot) -> Message:
        """The output for what was traced."""
        raise NotImplementedError

    def sight(self, stamp: int) -> Sight:
        return self.world.sight(stamp, figures=True)

    def ports(self) -> dict[str, Input | Output]:
        params, real, info = self.params, self.entity.real, self._info_topic()
        if real and not params.input:
            raise InputError("a real camera needs an 'input', or make it 'reality: virtual'")
        beside = params.info_output or info_beside(params.output)
        if real and not params.info_output and beside == (info or info_beside(params.input or "")):
            beside = ""  # The driver's own CameraInfo is already there.
        return {
            "input": Input(params.input if real else None, *IMAGES),
            "info": Input(info, CameraInfo, role="side"),
            "output": Output(params.output, *(() if real else (Image,)), like="input"),
            "info_output": Output(beside or None, CameraInfo, like="info"),
            "ids": Output(params.ids, Image),
            "truth": Output(params.truth, String),
            **mount_ports(self.entity),
        }

    def rate(self) -> float | None:
        return None if self.entity.real else self.params.rate

    def outline(self) -> list[tuple[Vector, Vector]]:
        spec = self._lens_spec()
        return frustum(spec.resolve()) if spec else []

    def setup(self) -> None:
        params = self.params
        named = "image_rect" in (params.input or "")
        rectified = named if params.rectified is None else params.rectified
        self._calibration = Calibration(self._lens_spec(), self._info_topic(), rectified)
        self._mount = Mount(self, params.frame or default_frame(self.entity))
        self._truth = Truth(self.world.scene)
        if self._calibration.given:
            self._renderer_for(self._calibration.given)

    def process(self, stimulus: Stimulus) -> Shot | None:
        if not any(map(self.wanted, ("output", "info_output", "ids", "truth"))):
            return None
        message, stamp = stimulus.message, stimulus.stamp
        head = header(stamp, self._mount.frame) if message is None else message.header
        with reading("image"):
            size = None if message is None else size_of(message)
            lens = self._calibration.lens(self.latest.get("info"), size, head.frame_id)
        pose = self.world.sensor_pose(stamp, head.frame_id)
        return Shot(message, head, stamp, lens, pose, self.sight(stamp))

    def model(self, shot: Shot | None) -> Frames | None:
        if shot is None:
            return None
        messages, outcome = {"info_output": self._info(shot.header, shot.lens)}, FULL
        if any(map(self.wanted, ("output", "ids", "truth"))):
            renderer = self._renderer_for(shot.lens)
            with reading("image"):
                outcome = self.look(renderer, shot)
                if self.wanted("output"):
                    messages["output"] = self.develop(renderer, shot)
            if self.wanted("ids") or self.wanted("truth"):
                messages |= self._ground_truth(renderer, shot)
        return Frames(shot.header, messages, outcome)

    def respond(self, frames: Frames | None) -> Outcome | None:
        if not self.entity.real:
            self._mount.broadcast(stamp_of(frames) if frames else self.world.now)
        for port, message in frames.messages.items() if frames else ():
            self.publish(port, message)
        return frames.outcome if frames else None

    def fail(self, stimulus: Stimulus, failure: Failed) -> None:
        """An image that passes through still needs its CameraInfo."""
        lens = self._calibration.given
        if stimulus.message and self.params.unplaced == "pass" and (lens or "info" in self.latest):
            self.publish("info_output", self._info(stimulus.message.header, lens))
        super().fail(stimulus, failure)

    def carry_over(self, old: Self) -> None:
        """A lens's ray table takes several frames' time to make, so it outlasts an edit."""
        self._renderer = old._renderer

    def _ground_truth(self, renderer: "Renderer", shot: Shot) -> dict[str, Message]:
        (pixels, _, bodies), lens, messages = renderer.seen(), shot.lens, {}
        if self.wanted("ids"):
            ids = np.zeros((lens.height, lens.width), np.uint16)
            ids.ravel()[pixels] = self._truth.ids[bodies]
            messages["ids"] = image_of(shot.header, ids, "16UC1")

        def unhidden(alone: Any) -> int:
            renderer.look(shot.sight.geometry, shot.sight.poses, alone, shot.pose)
            return len(renderer.seen().pixels)

        if self.wanted("truth"):
            seen = shot.sight.poses, bodies, unhidden, np.divmod(pixels, lens.width)
            messages["truth"] = self._truth.report(shot.header, shot.pose, *seen)
        return messages

    def _info(self, head: Message, lens: Any) -> Message:
        """image_transport pairs an image only with a CameraInfo of the very same stamp."""
        if self._calibration.given:
            return info_of(head, lens)
        info = self.latest["info"]
        frame = info.header.frame_id if info.p[3] else ""  # A baseline starts from that frame.
        return replace(info, header=replace(head, frame_id=frame or head.frame_id))

    def _renderer_for(self, lens: Lens) -> "Renderer":
        from mr_sim_core.api.rendering import Renderer

        if self._renderer is None or self._renderer.lens != lens:
            self._renderer = Renderer(lens)
        return self._renderer

    def _lens_spec(self) -> LensSpec | None:
        return self.params.lens or (None if self.entity.real else LensSpec.model_validate({}))

    def _info_topic(self) -> str | None:
        params = self.params
        return None if self._lens_spec() else params.info or info_beside(params.input or "")
