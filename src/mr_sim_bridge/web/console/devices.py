"""The sensors whose data the console draws, and where they are."""

from dataclasses import dataclass

from mr_sim_core.api.view import WorldView
from mr_sim_core.geometry.pose import Pose
from mr_sim_core.interaction import Failed, NotYet
from mr_sim_core.messages import (
    CompressedImage,
    Image,
    LaserScan,
    PointCloud2,
    Range,
    type_name,
)
from mr_sim_core.runtime.runtime import Runtime
from mr_sim_core.runtime.wiring import Wire, Wiring
from mr_sim_core.scene.entity import Attached

_RETURNS = {type_name(kind) for kind in (LaserScan, PointCloud2, Range)}
_PICTURES = {type_name(kind) for kind in (Image, CompressedImage)}


@dataclass(frozen=True, eq=False)
class Device:
    """A behaviour whose ``output`` is returns or pictures."""

    owner: Attached
    output: Wire
    original: Wire | None  # the input that real returns come on
    info: Wire | None
    camera: bool

    @property
    def key(self) -> str:
        return self.owner.key

    @property
    def by_tf(self) -> bool:
        """Whether the frame of its data may be elsewhere than its entity."""
        entity = self.owner.entity
        return entity.real and (entity.spec.pose is None or entity.followed)


def devices_of(wiring: Wiring) -> list[Device]:
    found = []
    for wire in wiring.outputs:
        types = set(wire.types)
        if wire.port == "output" and types and (types <= _RETURNS or types <= _PICTURES):
            camera = types <= _PICTURES
            info = next((w for w in wiring.by_owner[wire.owner.key] if w.port == "info"), None)
            found.append(Device(wire.owner, wire, None if camera else wire.like, info, camera))
    return found


def mount_of(runtime: Runtime, device: Device, frame: str, time: int) -> Pose | None:
    """The pose of a tf frame in that of the device's entity at a world time, if it is known."""
    view, entity = WorldView(runtime, runtime.mirror, device.owner), device.owner.entity
    newest = view.newest(entity.robot.path) if entity.robot else None
    stamp = time - runtime.mirror.offset(entity.clock)
    stamp = stamp if newest is None else min(stamp, newest)
    try:
        return view.pose(stamp, exact=False).inverse() @ view.sensor_pose(stamp, frame)
    except (Failed, NotYet):
        return None
