"""What all behaviours that measure poses in a camera's pictures share."""

from functools import reduce
from operator import matmul
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from mr_sim_core.api import (
    IDENTITY,
    REWIND,
    Behaviour,
    Entity,
    Input,
    InputError,
    Output,
    Pose,
    Scene,
    Stimulus,
    StreamParameters,
    Topic,
)
from mr_sim_core.api.images import Lens, to_rgb, unpack
from mr_sim_core.api.messages import CameraInfo, Message
from mr_sim_entities.shared.calibration import Calibration, LensField
from mr_sim_entities.shared.cv_encodings import as_picture
from mr_sim_entities.shared.image_topics import IMAGES, info_beside, reading


class ImageTrackerParameters(StreamParameters):
    input: Topic = Field(description="Image or CompressedImage.")
    info: Topic | None = Field(None, description="CameraInfo. By default, the one beside `input`.")
    lens: LensField | None = Field(None, description="A calibration to use in place of `info`.")
    rectified: bool | None = Field(
        None,
        description="Whether to go by P, not K and D. By default, if `input` has `image_rect`.",
    )


class ImageTracker(Behaviour):
    """It runs before the camera that draws into the same picture, so that one finds its poses."""

    own_process = True
    params: ImageTrackerParameters
    _decoded: ClassVar[list[Any]] = [None, None]  # the last message's bytes, and its brightness

    def ports(self) -> dict[str, Input | Output]:
        return {
            "input": Input(self.params.input, *IMAGES),
            "info": Input(self._info_topic(), CameraInfo, role="side"),
        }

    def prepare(self, scene: Scene) -> None:
        """Loads what it needs, without a running world. Raises ``InputError``."""

    def warnings(self, scene: Scene) -> list[str]:
        try:  # This is too slow for ``validate``, which every process runs.
            self.prepare(scene)
        except InputError as error:
            place = next(a.place for a in self.entity.behaviours if a.params is self.params)
            raise scene.document.error(place, str(error)) from None
        own = self.params.input, self.params.time_offset
        return [
            f"'{other.name}' reads the same pictures with another time_offset, so it does not "
            "get the poses that were measured in them"
            for other in self.entity.behaviours
            if getattr(other.params, "input", None) == own[0]
            and getattr(other.params, "time_offset", own[1]) != own[1]
        ]

    def setup(self) -> None:
        import cv2

        cv2.setNumThreads(1)  # Its pool would take the cores that the control loop needs.
        self.prepare(self.world.scene)
        params = self.params
        rectified = "image_rect" in params.input if params.rectified is None else params.rectified
        self._calibration = Calibration(params.lens, self._info_topic(), rectified)

    def read(self, stimulus: Stimulus) -> tuple[NDArray[np.uint8], Lens]:
        """The picture's brightness, and the lens that it was taken through."""
        with reading("image"):
            if stimulus.raw is None or stimulus.raw is not self._decoded[0]:
                self._decoded[:] = stimulus.raw, _brightness(stimulus.message)
            grey, frame = self._decoded[1], stimulus.message.header.frame_id
            return grey, self._calibration.lens(self.latest.get("info"), grey.shape[::-1], frame)

    def put(self, entity: Entity, stamp: int, pose: Pose, frame: str = "") -> None:
        """Places an entity in the world. ``frame`` is tf's name for it."""
        placed = self.state.setdefault("placed", {})
        if 0 <= placed.get(entity.path, stamp - 1) - stamp <= REWIND:
            self.lose(entity)  # Else the pose of an earlier picture with this stamp would stand.
        if entity.spec.pose:  # That anchors what is followed, but this is in the world already.
            pose = mounting(entity).inverse() @ pose
        self.world.place(stamp, pose, child=frame, entity=entity.path)
        self.state.setdefault("placed", {})[entity.path] = stamp  # A rewind empties the state.

    def lose(self, entity: Entity) -> None:
        """Takes an entity out of the world."""
        self.state.get("placed", {}).pop(entity.path, None)
        self.world.place(0, None, entity=entity.path)

    def _info_topic(self) -> str | None:
        params = self.params
        return None if params.lens else params.info or info_beside(params.input)


def mounting(entity: Entity, on: Entity | None = None) -> Pose:
    """Where the scene puts an entity: in the frame of one that carries it, or in the world."""
    chain = entity.lineage[: entity.lineage.index(on) if on else None]
    return reduce(matmul, (part.pose for part in reversed(chain)), IDENTITY)


def _brightness(message: Message) -> NDArray[np.uint8]:
    import cv2

    rgb = np.ascontiguousarray(to_rgb(as_picture(unpack(message))))
    return np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), np.uint8)
