"""The points of PointCloud2 messages, read and patched by field offset."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.errors import InputError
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


def rays_of(points: NDArray[np.void]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """(3, N) unit directions and (N,) ranges, both NaN where a point is no return."""
    with np.errstate(all="ignore"):
        xyz = np.array([points[axis] for axis in "xyz"], np.float64).reshape(3, -1)
        ranges = np.sqrt(np.einsum("ij,ij->j", xyz, xyz))
        ranges[(ranges < 1e-6) | (ranges == np.inf)] = np.nan
        xyz /= ranges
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
            values = np.clip(np.rint(np.nan_to_num(values)), limits.min, limits.max)
        column[np.divmod(where, points.shape[1])] = values
