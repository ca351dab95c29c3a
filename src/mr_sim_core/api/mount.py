"""The tf frames of virtual devices, so that clients and RViz can place their data."""

from mr_sim_core.api.behaviour import Behaviour
from mr_sim_core.api.ports import TF, TF_STATIC, Output
from mr_sim_core.geometry.pose import IDENTITY, Pose
from mr_sim_core.messages import TFMessage, tf_message
from mr_sim_core.scene.entity import Entity


def default_frame(entity: Entity) -> str:
    """The frame of a virtual device's data, unless the scene names one."""
    return entity.path.replace(".", "/")


def mount_ports(entity: Entity) -> dict[str, Output]:
    """The outputs that ``Mount`` needs. A real device's frame is its driver's business."""
    if entity.real:
        return {}
    return {"tf": Output(TF, TFMessage), "tf_static": Output(TF_STATIC, TFMessage, latched=True)}


class Mount:
    """Broadcasts a virtual device's frame: once if it is rigid on a known frame, else each time."""

    def __init__(self, behaviour: Behaviour, frame: str) -> None:
        self._behaviour, self.frame = behaviour, frame
        self._sent: tuple[str, Pose] | None = None

    def broadcast(self, stamp: int) -> None:
        """Call it with the stamp of each message that the device makes."""
        behaviour, offset = self._behaviour, IDENTITY
        parent: str | None = behaviour.world.frame
        for entity in behaviour.entity.lineage:
            if entity.mobile_itself:
                parent = behaviour.world.frame_of(entity.path)
                break
            offset = entity.pose @ offset
        if parent is None:
            pose = behaviour.world.pose(stamp, exact=False)
            behaviour.publish("tf", tf_message(stamp, behaviour.world.frame, self.frame, pose))
        elif parent != self.frame and (parent, offset) != self._sent:
            self._sent = parent, offset
            behaviour.publish("tf_static", tf_message(stamp, parent, self.frame, offset))
