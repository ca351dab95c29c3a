"""Stand-ins for real sensors in rooms of boxes, traced with no code of mr_sim's."""

import numpy as np
from scipy.spatial.transform import Rotation

from mr_sim_bridge.codec import build
from support.build import head, scan

# Boxes are their lowest and highest corners. The room is 8 by 6 m inside.
ROOM = [
    ((4, -3.2, -1), (4.2, 3.2, 3)),
    ((-4.2, -3.2, -1), (-4, 3.2, 3)),
    ((-4.2, 3, -1), (4.2, 3.2, 3)),
    ((-4.2, -3.2, -1), (4.2, -3, 3)),
]
FLOOR = ((-50, -50, -1), (50, 50, 0))
TABLE = ((1.2, -0.6, 0.68), (2.2, 0.6, 0.73))
OPTICAL = [-np.pi / 2, 0, -np.pi / 2]


def post(x, y, width=0.4):
    return (x - width / 2, y - width / 2, 0), (x + width / 2, y + width / 2, 1.8)


def trace(boxes, origin, ways):
    """How many lengths of each way it is to the nearest box, or infinity."""
    nearest = np.full(len(ways), np.inf)
    for box in boxes:
        with np.errstate(all="ignore"):
            ends = (np.array(box)[:, None] - origin) / ways
        near, far = ends.min(axis=0).max(axis=1), ends.max(axis=0).min(axis=1)
        nearest = np.where((near <= far) & (near > 0), np.minimum(nearest, near), nearest)
    return nearest


def room_scan(time, boxes, x=0.0, y=0.0, yaw=0.0, beams=720, noise=None, frame="laser"):
    """From 0.3 m above the floor, all round."""
    angles = yaw - np.pi + np.arange(beams) * 2 * np.pi / beams
    ways = np.column_stack([np.cos(angles), np.sin(angles), np.full(beams, 1e-12)])
    ranges = trace(boxes, (x, y, 0.3), ways) + (noise.normal(0, 0.01, beams) if noise else 0)
    return scan(time, ranges, frame, angle_min=-np.pi, angle_increment=2 * np.pi / beams)


def lens(width):
    return {"width": width, "height": width * 3 // 4, "fx": 0.8 * width}


def _camera_rays(width):
    v, u = np.mgrid[: width * 3 // 4, :width].reshape(2, -1)
    x, y = (u - (width - 1) / 2) / (0.8 * width), (v - (width * 3 // 4 - 1) / 2) / (0.8 * width)
    return np.column_stack([x, y, np.ones(len(x))])


def _depths(boxes, xyz, rpy, width):
    return trace(boxes, xyz, Rotation.from_euler("xyz", rpy).apply(_camera_rays(width)))


def room_depths(time, boxes, xyz, rpy, width=160, frame="camera"):
    """In millimetres, from an optical frame."""
    metres = _depths(boxes, xyz, rpy, width)
    pixels = np.where(metres < 60, np.rint(metres * 1000), 0).astype("<u2")
    size = {"width": width, "height": width * 3 // 4, "step": 2 * width}
    values = {"header": head(time, frame), "encoding": "16UC1", "data": pixels.view(np.uint8)}
    return build("sensor_msgs/msg/Image", values | size)


def room_cloud(time, boxes, xyz, rpy, width=160, frame="camera", colour=None):
    """The same points, unorganised. ``colour`` is one number, 0xRRGGBB."""
    metres = _depths(boxes, xyz, rpy, width)
    points = (_camera_rays(width)[metres < 60] * metres[metres < 60, None]).astype("<f4")
    last = np.full((len(points), 1), colour or 0, "<u4").view("<f4")
    names = ["x", "y", "z", "intensity" if colour is None else "rgb"]
    fields = [{"name": n, "offset": 4 * i, "datatype": 7, "count": 1} for i, n in enumerate(names)]
    layout = {"height": 1, "width": len(points), "point_step": 16, "row_step": 16 * len(points)}
    data = np.hstack([points, last]).ravel().view(np.uint8)
    values = {"header": head(time, frame), "fields": fields, "data": data, "is_dense": True}
    return build("sensor_msgs/msg/PointCloud2", values | layout)
