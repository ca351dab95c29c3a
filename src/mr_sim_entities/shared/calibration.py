"""A camera's calibration, from its CameraInfo or from the scene."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import yaml
from pydantic import BeforeValidator, Field, model_validator
from typing_extensions import Self

from mr_sim_core.api import Failed, InputError, Vector
from mr_sim_core.api.fields import File, Section
from mr_sim_core.api.images import Lens
from mr_sim_core.api.messages import CameraInfo, Message, message_class

Focal = Annotated[float, Field(ge=1e-3, le=1e7)]
_MOST_BYTES = 2**20
_FRUSTUM = 0.4  # metres


class LensSpec(Section):
    """Give a `file`, or `fov`, or `fx` and whichever of the others differ from their defaults."""

    file: File | None = Field(None, description="A calibration in ROS's YAML, or in OpenCV's.")
    width: int = Field(640, ge=1, le=16384, description="Pixels.")
    height: int = Field(480, ge=1, le=16384, description="Pixels.")
    fov: float | None = Field(
        None, ge=1e-3, le=math.tau, description="Radians across, before distortion. By default π/3."
    )
    fx: Focal | None = Field(None, description="The focal length in pixels.")
    fy: Focal | None = Field(None, description="By default `fx`.")
    cx: float | None = Field(None, description="The principal point. By default, the centre.")
    cy: float | None = Field(None, description="The principal point. By default, the centre.")
    model: str = Field("plumb_bob", description="Or `rational_polynomial`, or `equidistant`.")
    distortion: list[float] = Field([], max_length=14, description="CameraInfo's D.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        try:
            self.resolve()
        except InputError as error:
            raise ValueError(str(error).rstrip(".")) from None
        return self

    def resolve(self, rectified: bool = False) -> Lens:
        if self.file:
            if others := self.model_fields_set - {"file"}:
                raise InputError(f"the 'file' gives the whole lens, so leave out '{min(others)}'")
            return _read_calibration(self.file, rectified)
        if self.fov and self.fx:
            raise InputError("give 'fov' or 'fx', not both")
        size, d = (self.width, self.height), self.distortion or [0.0]
        half, fisheye = (
            (self.fov or math.pi / 3) / 2,
            Lens.of(size, (1, 1, 0, 0), self.model, d).fisheye,
        )
        if half >= math.pi / 2 and not fisheye:
            raise InputError("'fov' is in radians, and must be less than π unless 'equidistant'")
        fx = self.fx or self.width / 2 / (half if fisheye else math.tan(half))
        cx = (self.width - 1) / 2 if self.cx is None else self.cx
        cy = (self.height - 1) / 2 if self.cy is None else self.cy
        return Lens.of(size, (fx, self.fy or fx, cx, cy), self.model, d)


LensField = Annotated[
    LensSpec, BeforeValidator(lambda given: {"file": given} if isinstance(given, str) else given)
]


def _read_calibration(file: Path, rectified: bool) -> Lens:
    """OpenCV's differs from ROS's in its first line, and in the tags on its matrices."""
    if file.stat().st_size > _MOST_BYTES:
        raise InputError(f"{file} is larger than a calibration may be, {_MOST_BYTES >> 20} MiB")
    try:
        given = yaml.load(file.read_bytes().replace(b"%YAML:1.0", b""), yaml.BaseLoader)
        size = int(given["image_width"]), int(given["image_height"])
        fx, _, cx, _, fy, cy, *_ = map(float, given["camera_matrix"]["data"])
        distortion = [float(term) for term in given["distortion_coefficients"]["data"]] or [0.0]
        if rectified and "projection_matrix" in given:
            fx, _, cx, _, _, fy, cy, *_ = map(float, given["projection_matrix"]["data"])
        distortion = [0.0] if rectified else distortion
    except KeyError as key:
        raise InputError(f"the calibration {file} has no {key}") from None
    except TypeError:
        keys = "'image_width', 'image_height' and matrices with 'data'"
        raise InputError(f"{file} is no calibration by ROS or OpenCV, which has {keys}") from None
    except (ValueError, OSError, yaml.YAMLError) as error:
        raise InputError(f"the calibration {file} cannot be read: {error}") from None
    return Lens.of(size, (fx, fy, cx, cy), given.get("distortion_model", "plumb_bob"), distortion)


class Calibration:
    """A lens from the scene wins over the latest CameraInfo, whatever its stamp and frame."""

    def __init__(self, spec: LensSpec | None, topic: str | None, rectified: bool = False) -> None:
        self.given = spec.resolve(rectified) if spec else None
        self._topic, self._rectified = topic, rectified
        self._last: Lens | None = None

    def lens(self, info: Message, size: tuple[int, int] | None, frame: str = "") -> Lens:
        """For an image of this size and frame. Raises ``InputError`` if none fits."""
        if self.given:
            lens = self.given.resized(*size) if size else self.given
        elif info is None:
            raise Failed(f"no CameraInfo has arrived on '{self._topic}'")
        else:
            lens = Lens.from_info(info, size, self._rectified)
            if lens.baseline and _is_own_frame(frame, info.header.frame_id):
                lens = replace(lens, baseline=0.0)
        if lens != self._last:  # The old object keeps what it has worked out.
            self._last = lens
        return self._last or lens


def _is_own_frame(image: str, info: str) -> bool:
    """Whether the image of a stereo pair's right camera has that camera's frame.

    P's baseline starts from the left camera's frame, which the CameraInfo then usually has.
    """
    image, info = image.lstrip("/"), info.lstrip("/")
    return bool(image and info and image != info) or ("right" in image and "left" not in image)


def info_of(header: Message, lens: Lens) -> CameraInfo:
    k, d = np.array([[lens.fx, 0, lens.cx], [0, lens.fy, lens.cy], [0, 0, 1]]), lens.coefficients
    model, count = ("rational_polynomial", 8) if any(d[5:]) else ("plumb_bob", 5)
    model, count = ("equidistant", 4) if lens.fisheye else (model, count)
    region: Any = message_class("sensor_msgs/RegionOfInterest")
    matrices = np.array(d[:count]), k.ravel(), np.eye(3).ravel(), np.c_[k, np.zeros(3)].ravel()
    return CameraInfo(
        header, lens.height, lens.width, model, *matrices, 0, 0, region(0, 0, 0, 0, False)
    )


def frustum(lens: Lens) -> list[tuple[Vector, Vector]]:
    """The rays of the picture's corners, and its border, in the optical frame."""
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]) * (lens.width, lens.height) - 0.5
    border = np.linspace(corners[:-1], corners[1:], 4, endpoint=False, axis=1).reshape(-1, 2)
    ends = lens.unproject(border) * _FRUSTUM
    lines = [*zip(ends, np.roll(ends, 1, axis=0), strict=True), *((0 * e, e) for e in ends[::4])]
    return [(tuple(a.tolist()), tuple(b.tolist())) for a, b in lines if np.isfinite(a + b).all()]
