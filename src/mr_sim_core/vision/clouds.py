"""The points of PointCloud2 messages, read and patched by field offset."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.errors import InputError
from mr_sim_core.kernels import kernel, writes
from mr_sim_core.messages import PointCloud2, PointField

MOST_POINTS = 10_000_000
_TYPES = ("", "i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8")


def points_of(cloud: Any) -> NDArray[np.void]:
    """A (height, width) view of a cloud's data, with a named field for each of its own."""
    if cloud.height * cloud.width > MOST_POINTS:
        raise InputError(f"A cloud may have {MOST_POINTS:,} points.")
    order, fields = ">" if cloud.is_bigendian else "<", {}
    for field in cloud.fields:
        if 0 < field.datatype < len(_TYPES) and field.name and field.count <= 1:
            kind = np.dtype(order + _TYPES[field.datatype])
            if field.offset + kind.itemsize > cloud.point_step:
                raise InputError(f"The cloud's field '{field.name}' lies beyond its point_step.")
            fields[field.name] = kind, field.offset
    if not all(axis in fields and fields[axis][0].kind == "f" for axis in "xyz"):
        raise InputError(f"A cloud needs float fields x, y and z. It has: {', '.join(fields)}.")
    kinds, offsets = zip(*fields.values(), strict=True)
    layout = {
        "names": [*fields],
        "formats": kinds,
        "offsets": offsets,
        "itemsize": cloud.point_step,
    }
    dtype, row = np.dtype(layout), cloud.width * cloud.point_step  # type: ignore[call-overload]
    if not row * cloud.height:
        return np.zeros((cloud.height, cloud.width), dtype)
    step = max(cloud.row_step, row) if cloud.height > 1 else row  # Some drivers leave it at 0.
    if len(cloud.data) < step * (cloud.height - 1) + row:
        size = f"{cloud.width}x{cloud.height}"
        raise InputError(f"A {size} cloud does not fit in its {len(cloud.data)} bytes.")
    shape, strides = (cloud.height, cloud.width), (step, cloud.point_step)
    return np.ndarray(shape, dtype, np.ascontiguousarray(cloud.data), strides=strides)


@kernel(writes(float, 2), writes(float))
def _normalise(xyz: Any, ranges: Any) -> None:
    for i in range(np.uint64(len(ranges))):
        length = math.sqrt(xyz[0, i] ** 2 + xyz[1, i] ** 2 + xyz[2, i] ** 2)
        ranges[i] = length if 1e-6 <= length < math.inf else math.nan
    for axis in range(3):
        for i in range(np.uint64(len(ranges))):
            xyz[axis, i] /= ranges[i]


def load_clouds() -> None:
    """Loads the kernel of ``rays_of``, so that no later call has to."""
    _normalise.load()


def rays_of(points: NDArray[np.void]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """(3, N) unit directions and (N,) ranges, both NaN where a point is no return."""
    xyz, ranges = np.empty((3, *points.shape)), np.empty(points.size)
    with np.errstate(all="ignore"):
        for row, axis in zip(xyz, "xyz", strict=True):
            row[...] = points[axis]
    _normalise(xyz := xyz.reshape(3, -1), ranges)
    return xyz, ranges


def cloud_of(header: Any, points: NDArray[np.void], dense: bool) -> PointCloud2:
    """A cloud that holds a (height, width) array with named fields."""
    layout: Any = points.dtype.fields or {}
    fields = [PointField(n, f[1], _TYPES.index(f[0].str[1:]), 1) for n, f in layout.items()]
    height, width = points.shape
    data, step = np.ascontiguousarray(points).reshape(-1).view(np.uint8), points.itemsize
    return PointCloud2(header, height, width, fields, False, step, step * width, data, dense)


def extended(cloud: Any, count: int) -> Any:
    """A writable copy. To an unorganised cloud it adds ``count`` points of zero bytes."""
    if not count:
        return replace(cloud, data=np.array(cloud.data, np.uint8))
    old = cloud.width * cloud.height
    data = np.zeros((old + count) * cloud.point_step, np.uint8)
    data[: old * cloud.point_step] = cloud.data[: old * cloud.point_step]
    return replace(cloud, height=1, width=old + count, row_step=len(data), data=data)


def put(points: NDArray[np.void], name: str, where: NDArray[np.intp], values: Any) -> None:
    """Writes a field, if the cloud has it, at flat indices. Whole numbers round and saturate."""
    if name in (points.dtype.names or ()):
        column = points[name]
        if column.dtype.kind != "f":
            limits = np.iinfo(column.dtype)
            values = np.rint(np.where(values == values, values, 0)).clip(limits.min, limits.max)
        if points.flags.c_contiguous:
            points.reshape(-1)[name][where] = values
        else:
            column[np.divmod(where, points.shape[1])] = values
