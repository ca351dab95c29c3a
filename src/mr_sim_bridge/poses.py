"""The message on ``mr/poses``: where everything that moves is, in the world."""

from mr_sim_core.geometry.pose import Pose
from mr_sim_core.interaction import Failed
from mr_sim_core.messages import TFMessage, tf_message
from mr_sim_core.scene.entity import Entity
from mr_sim_core.world.world import World

# Not every ROS installation has tf2_msgs, so live the message reaches the recorder as bytes.
CARRIER, CARRIER_TYPE = "_v1/poses", "std_msgs/msg/UInt8MultiArray"


class Poses:
    """People count even if they stand still. Limbs do not."""

    def __init__(self) -> None:
        self._key: object = None
        self._entities: list[Entity] = []

    def take(self, world: World) -> list[tuple[str, Pose]]:
        """By path, at ``world.time``. Live, only this needs the runtime's lock."""
        key = world.scene, len(world.motions), len(world.mirror.sources)
        if key != self._key:
            moved = {*world.motions, *world.mirror.sources}
            self._key, self._entities = key, []
            for entity in world.scene.entities:
                counts = entity.index in moved or entity.mobile_itself
                if (counts or entity.spec.label == "person") and entity.spec.swing is None:
                    self._entities.append(entity)
        found = []
        for entity in self._entities if world.started else ():
            try:
                found.append((entity.path, world.pose(entity)))
            except Failed:
                continue  # It has not been placed.
        return found


def poses_message(stamp: int, frame: str, poses: list[tuple[str, Pose]]) -> TFMessage:
    return TFMessage([tf_message(stamp, frame, path, pose).transforms[0] for path, pose in poses])
