"""The real surfaces that hide virtual ones from a camera, in a depth image or a cloud."""

from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.api import IDENTITY, Failed, Pose
from mr_sim_core.api.clouds import load_clouds, points_of, rays_of
from mr_sim_core.api.fields import PoseSpec
from mr_sim_core.api.images import metres_of, unpack
from mr_sim_core.api.messages import Message, nanoseconds, stamp_of
from mr_sim_entities.sensors.imager import Imager, Shot
from mr_sim_entities.shared.calibration import Calibration
from mr_sim_entities.shared.image_topics import reading

from .parameters import CameraParameters

_KEPT = 8
_CRACK = 12  # Pixels. Seen from another place, a depth image parts at each step in it.

Depths = Callable[[], NDArray[np.float32]]


class Occluders:
    """Keeps the last few messages, so that each picture can use the one nearest to its stamp."""

    def __init__(self, camera: Imager, params: CameraParameters) -> None:
        self._camera, self._params = camera, params
        ports = [port for port in ("depth", "cloud") if getattr(params, port)]
        self.recent: dict[str, deque[Message]] = {
            port: deque(maxlen=_KEPT) for port in ports if camera.entity.real
        }
        for port in self.recent.keys() & camera.latest.keys():  # The scene has been edited.
            self.recent[port].append(camera.latest[port])
        rectified = "image_rect" in (self._params.depth or "")
        self._calibration = Calibration(None, self._params.depth_info, rectified)
        if self.recent:
            from mr_sim_core.api.rendering import fill_holes, splat

            load_clouds()
            splat.load()
            fill_holes.load()

    def gather(self, shot: Shot) -> dict[str, Depths | None]:
        """For each source, a way to get depths for the camera's pixels, or None if it is stale.

        Poses are looked up now. The work is left until something virtual is known to be in view.
        """
        sources: dict[str, Depths | None] = dict.fromkeys(self.recent)
        stamp = stamp_of(shot)
        for port, recent in self.recent.items():
            message = min(reversed(recent), key=lambda m: abs(stamp_of(m) - stamp), default=None)
            if message and abs(stamp_of(message) - stamp) <= nanoseconds(self._params.max_skew):
                sources[port] = (self._depth if port == "depth" else self._cloud)(shot, message)
        return sources

    def _depth(self, shot: Shot, message: Message) -> Depths:
        from mr_sim_core.api.rendering import fill_holes, from_depth

        params, info = self._params, self._camera.latest.get("depth_info")
        aligned = not (params.depth_info or params.depth_pose)
        pose = self._relative(shot, message, IDENTITY if aligned else params.depth_pose, "depth")

        frame = message.header.frame_id

        def depths() -> NDArray[np.float32]:
            with reading("depth image"):
                metres = metres_of(unpack(message))
                size = metres.shape[1], metres.shape[0]
                own = self._calibration.lens(info, size, frame) if params.depth_info else None
                lens = own or shot.lens.resized(*size)
            fill_holes(metres, params.depth_fill)
            if lens != shot.lens or not np.allclose(pose, IDENTITY, atol=1e-5):
                metres = from_depth(metres, lens, pose, shot.lens)
                metres[metres == np.inf] = 0
                fill_holes(metres, min(params.depth_fill, _CRACK))
            return np.where(metres > 0, metres, np.float32("inf"))

        return depths

    def _cloud(self, shot: Shot, message: Message) -> Depths:
        from mr_sim_core.api.rendering import from_points

        pose = self._relative(shot, message, self._params.cloud_pose, "cloud")

        def depths() -> NDArray[np.float32]:
            with reading("cloud"):
                rays, ranges = rays_of(points_of(message))
            return from_points(rays * ranges, pose, shot.lens, self._params.cloud_gap)

        return depths

    def _relative(self, shot: Shot, message: Message, mount: Any, port: str) -> Pose:
        """The message's frame when it was taken, in the camera's frame when the picture was."""
        world, frame, own = self._camera.world, message.header.frame_id, shot.header.frame_id
        then = shot.stamp + stamp_of(message) - stamp_of(shot)
        if isinstance(mount, PoseSpec):
            mount = mount.resolve()
        elif mount is None:
            try:
                mount = IDENTITY if frame == own else world.lookup(then, own, frame)
            except Failed as failure:
                mend = f"{failure}; '{port}_pose' in the scene can stand in for tf"
                raise Failed(f"the {port}'s frame cannot be placed", mend) from None
        return shot.pose.inverse() @ world.sensor_pose(then, own) @ mount
