"""Gaussian noise on the measurement in a message. What means "no reading" is left as it is."""

from collections.abc import Callable, Sequence
from dataclasses import fields, is_dataclass, replace
from typing import Any

import numpy as np
from numpy.random import Generator

from mr_sim_core.api import Failed, InputError, choices, clouds, images
from mr_sim_core.api.geodesy import has_fix, shifted
from mr_sim_core.api.images import repack, unpack
from mr_sim_core.api.messages import Message, type_name

_MEASURED = {
    "Imu": ("angular_velocity", "linear_acceleration"),
    "MagneticField": ("magnetic_field",),
    "Odometry": ("pose.pose.position.x", "pose.pose.position.y"),
    "PoseStamped": ("pose.position",),
    "PoseWithCovarianceStamped": ("pose.pose.position",),
    "PointStamped": ("point",),
    "Vector3Stamped": ("vector",),
    "Twist": ("linear", "angular"),
    "TwistStamped": ("twist",),
    "WrenchStamped": ("wrench",),
    "JointState": ("position",),
    "Temperature": ("temperature",),
    "Illuminance": ("illuminance",),
    "FluidPressure": ("fluid_pressure",),
    "RelativeHumidity": ("relative_humidity",),
    "Float32": ("data",),
    "Float64": ("data",),
    "Float32MultiArray": ("data",),
    "Float64MultiArray": ("data",),
}


def add_noise(message: Message, sigma: float, paths: Sequence[str], rng: Generator) -> Message:
    """A noisy copy. ``paths`` name the fields, if not the type's usual measurement."""
    kind = type_name(message).rpartition("/")[2]
    if not paths and kind in _SPECIAL:
        try:
            return _SPECIAL[kind](message, sigma, rng)
        except InputError as error:
            raise Failed("noise cannot be added", str(error)) from None
    if not (paths or kind in _MEASURED):
        raise Failed(f"a {kind} has no usual place for noise", "name some in 'fields'")
    for path in paths or _MEASURED[kind]:
        message = _at(message, path.split("."), sigma, rng)
    return message


def _at(value: Any, path: list[str], sigma: float, rng: Generator) -> Any:
    """With noise on every float at or below a path."""
    if isinstance(value, list):
        return [_at(item, path, sigma, rng) for item in value]
    names = [f.name for f in fields(value) if f.name.islower()] if is_dataclass(value) else []
    names = [name for name in names if not name.startswith("_")]
    if path and path[0] not in names:
        raise Failed(f"there is no field '{path[0]}' for noise", choices(path[0], names))
    if names:
        chosen = path[:1] or names
        return replace(value, **{n: _at(getattr(value, n), path[1:], sigma, rng) for n in chosen})
    if isinstance(value, np.ndarray) and value.dtype.kind == "f":
        return (value + rng.normal(0, sigma, value.shape)).astype(value.dtype)
    if isinstance(value, float):
        return value + rng.normal(0, sigma)
    raise Failed("noise goes only on floating-point fields", f"not on {type(value).__name__}")


def _within(values: Any, low: float, high: float, sigma: float, rng: Generator) -> Any:
    noisy = np.clip(values + rng.normal(0, sigma, np.shape(values)), low, high)
    return np.where((values >= low) & (values < high), noisy, values).astype(np.float32)


def _scan(scan: Message, sigma: float, rng: Generator) -> Message:
    return replace(scan, ranges=_within(scan.ranges, scan.range_min, scan.range_max, sigma, rng))


def _range(sonar: Message, sigma: float, rng: Generator) -> Message:
    noisy = _within(sonar.range, sonar.min_range, sonar.max_range, sigma, rng)
    return replace(sonar, range=float(noisy))


def _fix(fix: Message, sigma: float, rng: Generator) -> Message:
    if not has_fix(fix):
        return fix
    latitude, longitude, altitude = shifted(fix, *rng.normal(0, sigma, 3).tolist())
    return replace(fix, latitude=latitude, longitude=longitude, altitude=altitude)


def _cloud(cloud: Message, sigma: float, rng: Generator) -> Message:
    """Along each ray."""
    clouds.points_of(cloud)
    cloud = clouds.extended(cloud, 0)
    points = clouds.points_of(cloud)
    ways, ranges = clouds.rays_of(points)
    hit = np.flatnonzero(np.isfinite(ranges))
    noisy = np.maximum(ranges[hit] + rng.normal(0, sigma, len(hit)), 1e-3)
    for axis, way in zip("xyz", ways, strict=True):
        clouds.put(points, axis, hit, way[hit] * noisy)
    if "range" in (points.dtype.names or ()):
        clouds.put(points, "range", hit, points["range"].ravel()[hit] * (noisy / ranges[hit]))
    return cloud


def _image(message: Message, sigma: float, rng: Generator) -> Message:
    """In the pixels' own unit. In a depth image, unknown pixels stay unknown."""
    image = images.writable(unpack(message))
    pixels = images.pixels_of(image)
    layout, depth = images.layout_of(image.encoding), image.encoding.lower() in _DEPTHS
    if layout and layout.order in ("rgba", "bgra"):
        pixels = pixels[..., :3]
    noisy = rng.standard_normal(pixels.shape, np.float32) * sigma + pixels
    if pixels.dtype.kind != "f":
        limits = np.iinfo(pixels.dtype)
        noisy = np.clip(np.rint(noisy), 1 if depth else limits.min, limits.max)
    pixels[...] = np.where(pixels > 0, np.maximum(noisy, 1e-3), pixels) if depth else noisy
    return repack(message, image)


_DEPTHS = ("16uc1", "mono16", "32fc1", "64fc1")
_SPECIAL: dict[str, Callable[[Message, float, Generator], Message]] = {
    "LaserScan": _scan,
    "Range": _range,
    "NavSatFix": _fix,
    "PointCloud2": _cloud,
    "Image": _image,
    "CompressedImage": _image,
}
