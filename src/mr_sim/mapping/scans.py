"""Places a bag's scans in the world, as a replay would, and counts their beams."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from mr_sim.mapping.counts import CellCounts
from mr_sim_bridge.bags import BagReader, Channel
from mr_sim_bridge.codec import Raw, decode
from mr_sim_bridge.offline.replay import Replay
from mr_sim_core.api.view import WorldView
from mr_sim_core.errors import InputError, choices
from mr_sim_core.geometry.pose import Pose
from mr_sim_core.interaction import Failed
from mr_sim_core.messages import LaserScan, Odometry, TFMessage, stamp_of, type_name
from mr_sim_core.names import Names
from mr_sim_core.runtime.message_part import time_offset
from mr_sim_core.scene.tree import Scene

_FLOOR = 0.05  # metres; a beam that goes down and ends below this has met the floor
_TF_LOOKED_AT = 2000  # messages


class ScanMapper:
    """``lost`` counts the scans that could not be placed, by reason."""

    def __init__(
        self, replay: Replay, counts: CellCounts, max_range: float, scan: str | None
    ) -> None:
        self.placed = self.returns = 0
        self.lost: Counter[str] = Counter()
        self._replay, self._counts, self._max_range = replay, counts, max_range
        runtime = replay.host.runtime
        self._lasers = {
            wire.topic: (WorldView(runtime, runtime.mirror, wire.owner), time_offset(wire.owner))
            for wire in runtime.wiring.external
            if wire.types == (type_name(LaserScan),) and wire.owner.entity.real
        }
        if not self._lasers:
            raise runtime.scene.document.error((), "it has no real laser to make a map with")
        if scan and (topic := "/" + scan.lstrip("/")) not in self._lasers:
            raise InputError(f"No laser of the scene reads {topic}. {choices(topic, self._lasers)}")
        if scan:
            self._lasers = {topic: self._lasers[topic]}

    def run(self, channels: list[Channel]) -> Iterator[int]:
        """Yields each time that it has reached."""
        scans = [
            c for c in channels if c.topic in self._lasers and c.msgtype == type_name(LaserScan)
        ]
        wanted = set(scans)
        return self._replay.run(
            scans, lambda c, time, raw: self._take(c, raw) if c in wanted else None
        )

    def _take(self, channel: Channel, raw: Raw) -> None:
        view, offset = self._lasers[channel.topic]
        try:
            scan = decode(raw, channel.msgtype)
            pose = view.sensor_pose((stamp_of(scan) or view.now) + offset, scan.header.frame_id)
        except ValueError:
            self.lost["the message could not be decoded"] += 1
        except Failed as failure:
            self.lost[failure.reason] += 1
        else:
            self.placed += 1
            if len(ends := _returns(scan, pose, self._max_range)):
                self.returns += len(ends)
                self._counts.add(np.array(pose.xyz[:2]), ends)


def _returns(scan: LaserScan, pose: Pose, max_range: float) -> np.ndarray:
    """The [x, y] of each true return. A beam without one says nothing: it may have met glass."""
    ranges, high = scan.ranges.astype(float), scan.range_max if scan.range_max > 0 else np.inf
    with np.errstate(invalid="ignore"):
        angles = scan.angle_min + np.arange(len(ranges)) * scan.angle_increment
    valid = (ranges > 0) & ~(ranges < scan.range_min) & (ranges < min(high, max_range))
    valid &= np.isfinite(angles)
    ways = np.column_stack([np.cos(angles[valid]), np.sin(angles[valid])]) @ pose.matrix[:3, :2].T
    ends = pose.xyz + ways * ranges[valid, None]
    return ends[(ways[:, 2] > -0.01) | (ends[:, 2] > _FLOOR) | (pose.z <= _FLOOR), :2]


def guess_scene(reader: BagReader, scan: str | None, frame: str | None) -> tuple[Any, Names]:
    """A scene for a bag whose tf places its laser, by itself or on its one odometry topic."""
    scans = sorted({c.topic for c in reader.channels if c.msgtype == type_name(LaserScan)})
    topic = "/" + scan.lstrip("/") if scan else scans[0] if len(scans) == 1 else ""
    if not scans:
        raise InputError("The bag has no LaserScan, depth image or cloud to make a map from.")
    if topic not in scans:
        raise InputError(f"Name one of the bag's scans with --scan. {choices(topic, scans)}")
    laser = {"behaviours": [{"type": "laser", "input": "scan_in", "output": "scan_out"}]}
    return placed_by_tf(reader, {"laser": laser}, [f"scan_in:={topic}"], frame)


def placed_by_tf(
    reader: BagReader, sensors: dict[str, Any], remaps: list[str], frame: str | None
) -> tuple[Any, Names]:
    frames = _tf_parents(reader)
    frame = frame or ("map" if "map" in frames else "odom")
    robot: dict[str, Any] = {"reality": "real", "children": sensors}
    odometry = {c.topic for c in reader.channels if c.msgtype == type_name(Odometry)}
    if frame not in frames and len(odometry) == 1:
        robot["behaviours"] = [{"type": "position", "input": "odometry_in"}]
        remaps.append(f"odometry_in:={odometry.pop()}")
    return {"world": {"frame": frame}, "entities": {"robot": robot}}, Names(remaps=tuple(remaps))


def _tf_parents(reader: BagReader) -> set[str]:
    parents: set[str] = set()
    tf = [c for c in reader.channels if c.msgtype == type_name(TFMessage)]
    messages = reader.messages(tf) if tf else ()
    for _, (channel, _, raw) in zip(range(_TF_LOOKED_AT), messages, strict=False):
        try:
            transforms = decode(raw, channel.msgtype).transforms
        except ValueError:
            continue
        parents |= {item.header.frame_id.lstrip("/") for item in transforms}
    return parents


def in_its_frame(scene: Scene) -> Scene:
    """A map belongs to the real world, so an alignment of the virtual one must not move it."""
    return Scene(scene.document.overridden(["world.origin=null"])) if scene.world.origin else scene
