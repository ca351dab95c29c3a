"""The twin of a real sensor: its own message, emptied, into which the recorded world is drawn.

The scene's usual behaviour does the drawing, with ``match``. So the layout, the encoding and the
noise are all those of the real stream.
"""

import copy
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from mr_sim.twin.bodies import scene_with
from mr_sim.twin.recording import Sensed
from mr_sim_bridge.offline.bus import Bus, OfflineHost, Sent
from mr_sim_core.errors import InputError
from mr_sim_core.geometry.pose import IDENTITY, Pose
from mr_sim_core.messages import Message, header
from mr_sim_core.names import Names
from mr_sim_core.scene.entity import SURROUNDINGS, Entity
from mr_sim_core.scene.tree import Scene
from mr_sim_core.vision.clouds import extended, points_of, put, rays_of
from mr_sim_core.vision.compressed import repack, unpack
from mr_sim_core.vision.depths import with_depths
from mr_sim_entities.shared.calibration import info_of

_TYPES = {"scan": "laser", "depth": "depth", "cloud": "point_cloud"}
_FAR = 2000.0  # metres at which an emptied cloud keeps its points, so that their rays are known
_FLOOR = 2000.0  # metres across
_TICK = 1_000_000  # nanoseconds on its own clock between two messages


class TwinSensor:
    """It sees what its real one saw, and the ``tracked`` real bodies."""

    def __init__(self, sensed: Sensed, scene: Scene, tracked: list[Entity], at: Pose) -> None:
        self.sensed, kind, self._now = sensed, sensed.sensor.kind, _TICK
        follows = [{"type": "position", "input": "pose", "clock_offset": 0}]
        senses = {"type": _TYPES[kind], "input": "real", "output": "twin", "match": True}
        if kind == "cloud":
            senses |= {"rolling": False, "match": _has_rows(sensed.samples[-1].message)}
        entities: dict[str, Any] = {
            "sensor": {"reality": "real", "behaviours": [*follows, senses]},
            SURROUNDINGS: {"reality": "virtual"},
        }
        self._tracked = {entity.path: f"body_{n}" for n, entity in enumerate(tracked)}
        entities |= {own: {"behaviours": follows} for own in self._tracked.values()}
        solids = {self._tracked[entity.path]: entity.solids for entity in tracked}
        if scene.world.ground and kind != "scan" and (at @ sensed.mount).z > 0:
            entities["floor"] = {
                "shape": {"box": [_FLOOR, _FLOOR, 1]},
                "pose": {"xyz": [at.x, at.y, -0.5]},
            }
        self._made: list[Sent] = []
        self._bus = Bus(self._made.append, lambda topic: topic == "/twin")
        world = {"seed": scene.world.seed, "rate": 1, "ground": False}
        own = scene_with({"version": 1, "world": world, "entities": entities}, solids)
        self._runtime = OfflineHost(own, Names(), self._bus, looks_ahead=True).runtime
        if lens := sensed.samples[-1].lens:
            info = info_of(header(0, ""), lens)
            self._runtime.deliver("/camera_info", info)
            self._baseline = Pose(lens.baseline)
        else:
            self._baseline = IDENTITY
        for sample in sensed.samples:
            self._draw(copy.deepcopy(sample.message), at @ sensed.mount, {})
        self._runtime.mirror.surroundings.replace({"recorded": sensed.world.pieces})
        self._blank = _EMPTIED[kind]([sample.message for sample in sensed.samples])

    def message(self, stamp: int, pose: Pose, bodies: Mapping[str, Pose]) -> Message:
        """What the sensor would send from a pose, with the tracked bodies that are placed."""
        made = self._draw(copy.copy(self._blank), pose @ self._baseline, bodies)
        made = _without_far(made, self._blank) if self.sensed.sensor.kind == "cloud" else made
        return replace(made, header=header(stamp, self._blank.header.frame_id))

    def _draw(self, message: Message, pose: Pose, bodies: Mapping[str, Pose]) -> Message:
        runtime, self._now = self._runtime, self._now + _TICK
        poses = {"sensor": pose} | {own: bodies.get(path) for path, own in self._tracked.items()}
        for path, where in poses.items():
            runtime.place(path, self._now, None, "", "", everywhere=False)
            runtime.place(path, self._now, where, "", "", everywhere=False)
        message.header = header(self._now, "")
        runtime.advance(self._now)
        runtime.deliver("/real", message)
        self._bus.drain()
        for reporter in runtime.reporters():
            if failures := reporter.counts.details:
                why = ": ".join(filter(None, next(iter(failures.items()))))
                raise InputError(f"The twin of {self.sensed.sensor.topic} cannot be made: {why}")
        made = next(sent.message for sent in self._made if sent.topic == "/twin")
        self._made.clear()
        return made


def _has_rows(cloud: Message) -> bool:
    """``match`` learns along rows or rings, which a camera's unorganised cloud has lost."""
    return bool(cloud.height > 1 or not (points_of(cloud)["z"] > 0).all())


def _empty_scan(scans: list[Message]) -> Message:
    """Each beam has what this driver most often writes for no return."""
    last, ranges = scans[-1], np.concatenate([scan.ranges for scan in scans])
    high = last.range_max if last.range_max > 0 else np.inf
    returned = (ranges > 0) & ~(ranges < last.range_min) & (ranges <= high) & np.isfinite(ranges)
    codes, counts = np.unique(ranges[~returned & (ranges != -np.inf)], return_counts=True)
    code = codes[counts.argmax()] if len(codes) else np.inf
    empty = np.full(len(last.ranges), code, np.float32)
    return replace(last, ranges=empty, intensities=np.zeros(len(last.intensities), np.float32))


def _empty_depths(images: list[Message]) -> Message:
    image = unpack(images[-1])
    pixels = np.arange(image.width * image.height, dtype=np.int32)
    return repack(images[-1], with_depths(image, pixels, np.full(len(pixels), np.nan)))


def _empty_cloud(clouds: list[Message]) -> Message:
    """The one with the most returns, each moved far out along its ray."""
    cloud = extended(max(clouds, key=lambda c: np.isfinite(rays_of(points_of(c))[1]).sum()), 0)
    rays, ranges = rays_of(points := points_of(cloud))
    returned = np.flatnonzero(np.isfinite(ranges))
    for axis, values in zip("xyz", rays[:, returned] * _FAR, strict=True):
        put(points, axis, returned, values)
    return cloud


def _without_far(cloud: Message, blank: Message) -> Message:
    """Rays that met nothing become what the driver makes of those: left out, NaN or zero."""
    far = rays_of(points_of(cloud))[1] > _FAR / 2
    if cloud.height <= 1:
        step = cloud.point_step
        data = np.asarray(cloud.data)[: len(far) * step].reshape(-1, step)[~far].ravel()
        return replace(cloud, width=len(data) // step, row_step=len(data), data=data)
    cloud, given = extended(cloud, 0), points_of(blank)
    zeros = bool(((given["x"] == 0) & (given["y"] == 0) & (given["z"] == 0)).any())
    for name in ("x", "y", "z", "range"):
        value = 0.0 if zeros or name == "range" else np.nan
        put(points_of(cloud), name, np.flatnonzero(far), np.full(far.sum(), value))
    return replace(cloud, is_dense=cloud.is_dense and (zeros or not far.any()))


_EMPTIED = {"scan": _empty_scan, "depth": _empty_depths, "cloud": _empty_cloud}
