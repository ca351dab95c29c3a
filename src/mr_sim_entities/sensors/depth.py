"""``depth``: adds virtual bodies to a real depth image, or makes a virtual camera's."""

from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field
from typing_extensions import Self

from mr_sim_core.api import FULL, UNCHANGED, Input, InputError, Outcome, Output
from mr_sim_core.api.fields import Length
from mr_sim_core.api.images import image_of, metres_of, repack, unpack, with_depths
from mr_sim_core.api.matching import MATCH, UNLEARNT, DepthMatch, check_match
from mr_sim_core.api.messages import Image, Message
from mr_sim_entities.sensors.imager import Imager, ImagerParameters, Shot
from mr_sim_entities.shared.image_topics import IMAGES, reading

if TYPE_CHECKING:
    from mr_sim_core.api.rendering import Renderer


class Depth(Imager):
    """A depth camera. A virtual body shows wherever no real depth is nearer."""

    class Params(ImagerParameters):
        encoding: Literal["16UC1", "mono16", "32FC1"] = Field(
            "32FC1", description="Of a virtual camera: millimetres in 16 bits, or float metres."
        )
        range_min: float = Field(0, ge=0, le=1e6, description="A nearer virtual body is too close.")
        range_max: Length | None = Field(None, description="A farther virtual body is not seen.")
        match: bool = Field(False, description=MATCH)
        noise: float = Field(0, ge=0, le=10, description="Metres of deviation on virtual depths.")

    params: Params
    _match: DepthMatch | None = None

    def ports(self) -> dict[str, Input | Output]:
        if self.params.range_min >= (self.params.range_max or np.inf):
            raise InputError("range_min must be less than range_max")
        ports = super().ports()
        ports["sample"] = Input(
            check_match(self.params, self.entity, "noise"), *IMAGES, role="side"
        )
        made = () if self.entity.real else (Image,)
        return ports | {"output": Output(self.params.output, *made, like="input", depths=True)}

    def setup(self) -> None:
        from mr_sim_core.api.rendering import load_renderer, surfaces_of

        load_renderer(colour=False)
        super().setup()
        surfaces_of(self.world.geometry(figures=True))
        self._match = (self._match or DepthMatch()) if self.params.match else None

    def receive(self, port: str, message: Message) -> None:
        if port == "sample" and self._match and self._calibration.given:
            with reading("depth image"):
                self._match.learn(metres_of(unpack(message)), self._calibration.given.fx, self.rng)
        else:
            super().receive(port, message)

    def look(self, renderer: "Renderer", shot: Shot) -> Outcome:
        self._image = self._blank(shot) if shot.message is None else unpack(shot.message)
        limits = (
            None if shot.message is None and not self.params.range_max else metres_of(self._image)
        )
        if self._match and limits is not None and shot.message is not None:
            self._match.learn(limits, shot.lens.fx, self.rng)
        if limits is not None and (farthest := self.params.range_max):
            limits[~(limits > 0) | (limits > farthest)] = farthest
        renderer.look(*shot.sight, shot.pose, depths=limits)
        return UNLEARNT if self._match and not self._match.ready else FULL

    def develop(self, renderer: "Renderer", shot: Shot) -> Message:
        pixels, metres, _ = renderer.seen()
        if not len(pixels):
            return self._image if shot.message is None else UNCHANGED
        if self._match and self._match.ready:
            shape = shot.lens.height, shot.lens.width
            metres = self._match.apply(pixels, metres, shape, shot.lens.fx, self.rng)
        elif self.params.noise:
            metres = metres + self.rng.normal(0, self.params.noise, len(metres))
        metres[metres <= self.params.range_min] = -np.inf
        return repack(shot.message, with_depths(self._image, pixels, metres))

    def carry_over(self, old: Self) -> None:
        super().carry_over(old)
        self._match = old._match

    def _blank(self, shot: Shot) -> Message:
        """No return is +inf in floats, as REP-117 has it, and 0 in millimetres."""
        nothing = np.float32("inf") if self.params.encoding == "32FC1" else np.uint16(0)
        pixels = np.full((shot.lens.height, shot.lens.width), nothing)
        return image_of(shot.header, pixels, self.params.encoding)
