"""Images, clouds and scenes for the tests of cameras and 3D lidars."""

import numpy as np

from mr_sim_bridge.bags import BagReader
from mr_sim_bridge.codec import build, decode
from mr_sim_core.messages import Image, header
from support.build import head, ns

AHEAD = [
    -np.pi / 2,
    0,
    -np.pi / 2,
]  # the roll, pitch and yaw of an optical frame that looks along x
FLAT = {"ground": False, "light": {"ambient": 1, "intensity": 0}}  # Colours come out as given.


def image(pixels, encoding, time=1.0, frame="camera", padding=0):
    """Rows are padded with the byte 0xAB. The array's byte order is the image's."""
    rows = np.ascontiguousarray(pixels).reshape(len(pixels), -1).view(np.uint8)
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=0xAB)
    big, stamp = int(pixels.dtype.byteorder == ">"), header(ns(time), frame)
    return Image(stamp, *pixels.shape[:2], encoding, big, rows.shape[1], rows.ravel())


def array(message, dtype="u1"):
    rows = message.data.view(dtype).reshape(message.height, message.width, -1)
    return rows[..., 0] if rows.shape[2] == 1 else rows


def info(width=64, height=48, focal=50.0, time=0.0, **fields):
    k = [focal, 0, (width - 1) / 2, 0, focal, (height - 1) / 2, 0, 0, 1]
    values = {"header": head(time, "other"), "width": width, "height": height, "k": k}
    return build("sensor_msgs/msg/CameraInfo", values | fields)


def recorded(bag):
    """The first message of each topic of a recording's sensors."""
    found = {}
    with BagReader(bag) as reader:
        for channel, _, data in reader.messages():
            if channel.topic not in found and channel.msgtype.startswith(("sensor", "geometry")):
                found[channel.topic] = decode(bytes(data), channel.msgtype)
    return found


def sensor_scene(*behaviours, real=True, pose=None, world=FLAT, **bodies):
    """One sensor, by default at the origin, so that bodies are given in its own frame."""
    sensor = {"reality": "real" if real else "virtual", "behaviours": list(behaviours)}
    sensor["pose"] = pose or {"xyz": [0, 0, 0]}
    return {"version": 1, "world": world, "entities": {"sensor": sensor} | bodies}


def ball(xyz, radius, **keys):
    place = {"xyz": [float(part) for part in xyz]}
    return {"shape": {"sphere": {"radius": radius}}, "pose": place, "colour": [1, 0, 0]} | keys


def block(xyz, size, **keys):
    place = {"xyz": [float(part) for part in xyz]}
    return {"shape": {"box": list(size)}, "pose": place, "colour": [1, 0, 0]} | keys


def fields(cloud):
    """A cloud's points as a flat array with named fields."""
    kinds, order = ["", "i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"], "<>"[cloud.is_bigendian]
    layout = {f.name: (order + kinds[f.datatype], f.offset) for f in cloud.fields}
    rows = cloud.data.reshape(cloud.height, -1)[:, : cloud.width * cloud.point_step]
    rows = rows.reshape(-1, cloud.point_step)[:, : np.dtype(layout).itemsize]
    return np.ascontiguousarray(rows).view(np.dtype(layout)).ravel()


def xyz(cloud):
    points = fields(cloud)
    return np.column_stack([points[axis] for axis in "xyz"]).astype(float)
