"""Lens models, between pixels and directions in the optical frame: x right, y down, z forward."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mr_sim_core.errors import InputError, choices

MOST_PIXELS = 40_000_000
_FISHEYE = {"equidistant", "fisheye", "kannala_brandt4"}
_PINHOLE = {"plumb_bob", "rational_polynomial", "brown_conrady", "radtan", "none", ""}


@dataclass(frozen=True)
class Lens:
    """A calibration, in pixels of the image as it is sent. Pixel centres are whole numbers."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = ()  # k1 k2 p1 p2 k3 k4 k5 k6, or for a fisheye k1 k2 k3 k4
    fisheye: bool = False
    baseline: float = 0.0  # Metres along x from the frame to the lens, in a rectified stereo pair.

    def __post_init__(self) -> None:
        if min(self.width, self.height) < 1 or self.width * self.height > MOST_PIXELS:
            size = f"{self.width}x{self.height}"
            raise InputError(f"An image must have from 1 to {MOST_PIXELS:,} pixels, not {size}.")
        numbers = self.fx, self.fy, self.cx, self.cy, self.baseline, *self.distortion
        if not (all(map(math.isfinite, numbers)) and self.fx > 0 and self.fy > 0):
            raise InputError("A calibration must be finite, with focal lengths above zero.")
        if any(self.distortion[(most := 4 if self.fisheye else 8) :]):
            raise InputError(f"This distortion model has at most {most} coefficients.")

    @classmethod
    def of(cls, size: Sequence[int], k: Sequence[float], model: str, d: Sequence[float]) -> Lens:
        """From the width and height, fx fy cx cy, and a distortion model with its coefficients."""
        name = model.strip().lower().replace(" ", "_").replace("-", "_")
        if name not in _FISHEYE | _PINHOLE and any(d):
            known = (_FISHEYE | _PINHOLE) - {""}
            raise InputError(f"The distortion model '{model}' is unknown. {choices(name, known)}")
        fx, fy, cx, cy = map(float, k)
        fisheye = name in _FISHEYE and len(d) > 0
        return cls(int(size[0]), int(size[1]), fx, fy, cx, cy, tuple(map(float, d)), fisheye)

    @classmethod
    def from_info(
        cls, info: Any, size: Sequence[int] | None = None, rectified: bool = False
    ) -> Lens:
        """From a CameraInfo, for an image of this width and height.

        A raw image goes by K and D and a rectified one by P, but either serves if the other is
        zero. An image that is a scaled copy of the calibrated one gets a scaled lens.
        """
        k, p = info.k.tolist(), info.p.tolist()
        has_k, has_p = k[0] > 0 and k[4] > 0, p[0] > 0 and p[5] > 0
        if not (has_k or has_p):
            raise InputError(
                "The CameraInfo has no calibration: K and P are both zero. "
                "Calibrate the camera, or give the behaviour a 'lens' in the scene."
            )
        full = (info.width, info.height) if info.width and info.height else size or (0, 0)
        if has_p and (rectified or not has_k):
            lens = cls(full[0], full[1], p[0], p[5], p[2], p[6], baseline=-p[3] / p[0] + 0.0)
        else:
            d = () if rectified else info.d.tolist()
            lens = cls.of(full, (k[0], k[4], k[2], k[5]), info.distortion_model, d)
        roi, across, down = info.roi, info.binning_x or 1, info.binning_y or 1
        if roi.width and roi.height:
            cx, cy = lens.cx - roi.x_offset, lens.cy - roi.y_offset
            lens = replace(lens, width=roi.width, height=roi.height, cx=cx, cy=cy)
        if across * down > 1:
            lens = lens._scaled(lens.width // across, lens.height // down, 1 / across, 1 / down)
        return lens if size is None else lens.resized(*size)

    def resized(self, width: int, height: int) -> Lens:
        """The lens of the same view at another resolution."""
        if (width, height) == (self.width, self.height):
            return self
        across, down = width / self.width, height / self.height
        if abs(across - down) > 0.02 * across:
            raise InputError(
                f"The image is {width}x{height}, but its calibration is for "
                f"{self.width}x{self.height}. Calibrate the camera at this resolution."
            )
        return self._scaled(width, height, across, down)

    def _scaled(self, width: int, height: int, across: float, down: float) -> Lens:
        cx, cy = (self.cx + 0.5) * across - 0.5, (self.cy + 0.5) * down - 0.5
        fx, fy = self.fx * across, self.fy * down
        return replace(self, width=width, height=height, fx=fx, fy=fy, cx=cx, cy=cy)

    @property
    def coefficients(self) -> tuple[float, ...]:
        """The distortion, padded to eight numbers."""
        return (*map(float, self.distortion), *[0.0] * 8)[:8]

    @property
    def packed(self) -> tuple[float, ...]:
        """The model as kernels take it. It ends with the radius at which it would fold back."""
        pinhole = self.fx, self.fy, self.cx, self.cy
        return tuple(map(float, (*pinhole, *self.coefficients, self.fisheye, self._profile[0][-1])))

    def project(self, points: ArrayLike) -> NDArray[np.float64]:
        """The (..., 2) pixels of (..., 3) points, and NaN for those that the lens cannot see."""
        x, y, z = np.moveaxis(np.asarray(points, np.float64), -1, 0)
        aside = np.sqrt(x * x + y * y)
        with np.errstate(all="ignore"):
            radius = np.arctan2(aside, z) if self.fisheye else np.where(z > 0, aside / z, np.nan)
            radius = np.where(radius <= self._profile[0][-1], radius, np.nan)
        aside = np.maximum(aside, 1e-300)
        x, y, bent = x / aside, y / aside, self._bend(radius)
        dx, dy = self._tangential(x * radius, y * radius)
        u, v = (x * bent + dx) * self.fx + self.cx, (y * bent + dy) * self.fy + self.cy
        return np.stack([u, v], axis=-1)

    def unproject(self, pixels: ArrayLike) -> NDArray[np.float64]:
        """The (..., 3) unit directions of (..., 2) pixels, and NaN where the model gives none."""
        u, v = np.moveaxis(np.asarray(pixels, np.float64), -1, 0)
        return np.moveaxis(self._directions(u, v), 0, -1)

    def rays(self) -> NDArray[np.float64]:
        """Every pixel's unit direction, as (3, H, W). The table is shared: do not write to it."""
        return _rays(self)

    def _directions(self, u: Any, v: Any) -> NDArray[np.float64]:
        seen_x, seen_y = np.broadcast_arrays((u - self.cx) / self.fx, (v - self.cy) / self.fy)
        x, y, tangential = seen_x, seen_y, not self.fisheye and any(self.distortion[2:4])
        if self.fisheye or any(self.distortion):
            dx = dy = 0.0
            for _ in range(6 if tangential else 1):
                x, y = seen_x - dx, seen_y - dy
                bent = np.maximum(np.sqrt(x * x + y * y), 1e-300)
                radius = np.interp(bent, *self._profile[::-1], right=np.nan)
                if self.fisheye:
                    return np.array(
                        [x / bent * np.sin(radius), y / bent * np.sin(radius), np.cos(radius)]
                    )
                x, y = x * (radius / bent), y * (radius / bent)
                dx, dy = self._tangential(x, y)
        z = 1 / np.sqrt(x * x + y * y + 1)
        return np.array([x * z, y * z, z])

    def _bend(self, radius: Any) -> Any:
        """The distorted radius, from the angle off the axis (fisheye) or from its tangent."""
        k, s = self.coefficients, radius * radius
        if self.fisheye:
            return radius * (1 + s * (k[0] + s * (k[1] + s * (k[2] + s * k[3]))))
        above = 1 + s * (k[0] + s * (k[1] + s * k[4]))
        return radius * above / (1 + s * (k[5] + s * (k[6] + s * k[7])))

    def _tangential(self, x: Any, y: Any) -> tuple[Any, Any]:
        p1, p2 = self.coefficients[2:4]
        if self.fisheye or not (p1 or p2):
            return 0.0, 0.0
        s, xy = x * x + y * y, 2 * x * y
        return p1 * xy + p2 * (s + 2 * x * x), p2 * xy + p1 * (s + 2 * y * y)

    @cached_property
    def _profile(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Radii and their distorted radii, as far as the one still grows with the other."""
        angles = np.linspace(0, 1, 8192)
        radii = angles * np.pi if self.fisheye else np.tan(angles * np.radians(89.5))
        with np.errstate(all="ignore"):
            bent = self._bend(radii)
        # A rational model can have a pole and a zero that all but cancel. Such a blip is no fold.
        rising = np.append(True, bent[1:] > np.maximum.accumulate(bent)[:-1])
        lasting = np.convolve(~rising, np.ones(64))[63:] == 64
        end = int(np.argmax(lasting)) if lasting.any() else len(radii)
        return radii[:end][rising[:end]], bent[:end][rising[:end]]


@lru_cache(maxsize=4)
def _rays(lens: Lens) -> NDArray[np.float64]:
    table = np.empty((3, lens.height, lens.width))
    for top in range(0, lens.height, 32):  # Strips stay in the processor's cache.
        rows = np.arange(top, min(top + 32, lens.height))
        table[:, top : top + 32] = lens._directions(np.arange(lens.width), rows[:, None])
    table.flags.writeable = False
    return table
