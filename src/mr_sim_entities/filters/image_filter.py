"""The base of the image filters."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from mr_sim_core.api import Behaviour, Input, Output, Parameters, Stimulus, Topic
from mr_sim_core.api.images import repack, to_rgb, unpack, with_rgb
from mr_sim_core.api.messages import CameraInfo, Message
from mr_sim_entities.shared.cv_encodings import as_before, as_picture
from mr_sim_entities.shared.image_topics import IMAGES, info_beside, reading

Rgb = NDArray[np.uint8]


class FilterParameters(Parameters):
    input: Topic = Field(description="Image or CompressedImage.")
    output: Topic = Field(description="The same type and encoding as `input`.")
    info: Topic | None = Field(None, description="CameraInfo, to republish beside `output`.")


class Filter(Behaviour):
    """A subclass gives ``apply``."""

    own_process = True
    params: FilterParameters

    def apply(self, rgb: Rgb) -> Rgb:
        """The filtered (H, W, 3) picture. The one given must not be changed."""
        return rgb

    def ports(self) -> dict[str, Input | Output]:
        info, beside = self.params.info, info_beside(self.params.output)
        return {
            "input": Input(self.params.input, *IMAGES),
            "output": Output(self.params.output, like="input"),
            "info": Input(info, CameraInfo, role="side"),
            "info_output": Output(beside if info not in (None, beside) else None, like="info"),
        }

    def setup(self) -> None:
        import cv2

        cv2.setNumThreads(1)  # Its pool would take the cores that the control loop needs.

    def process(self, stimulus: Stimulus) -> Message:
        if info := self.latest.get("info"):
            self.publish("info_output", replace(info, header=stimulus.message.header))
        return stimulus.message

    def model(self, message: Message) -> Message:
        if not self.wanted("output"):
            return None
        with reading("image"):
            image = unpack(message)
            picture = as_picture(image)
            return self.encode(message, image, picture, self.apply(to_rgb(picture)))

    def encode(self, message: Message, image: Message, picture: Message, rgb: Rgb) -> Message:
        """The output, from the input at each stage of its decoding and the filtered picture."""
        return repack(message, as_before(image, with_rgb(picture, rgb)))
