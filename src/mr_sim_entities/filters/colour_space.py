"""``colour_space``: the encoding that a particular camera would send."""

from dataclasses import replace
from typing import Literal

from pydantic import Field

from mr_sim_core.api import Input, Output, Topic
from mr_sim_core.api.images import with_rgb
from mr_sim_core.api.messages import Image, Message
from mr_sim_entities.filters.image_filter import Filter, FilterParameters, Rgb


class ColourSpace(Filter):
    """Converts an image to another encoding. YUV is BT.601, in studio range."""

    class Params(FilterParameters):
        output: Topic = Field(description="Image.")
        encoding: Literal[
            "yuv422", "uyvy", "yuv422_yuy2", "yuyv", "rgb8", "bgr8", "rgba8", "bgra8", "mono8",
            "mono16", "bayer_rggb8", "bayer_bggr8", "bayer_gbrg8", "bayer_grbg8",
        ] = Field("yuv422", description="`yuv422` is UYVY, and `yuv422_yuy2` is YUYV.")  # fmt: skip

    params: Params

    def ports(self) -> dict[str, Input | Output]:
        return super().ports() | {"output": Output(self.params.output, Image)}

    def encode(self, message: Message, image: Message, picture: Message, rgb: Rgb) -> Message:
        return with_rgb(replace(picture, is_bigendian=0), rgb, self.params.encoding)
