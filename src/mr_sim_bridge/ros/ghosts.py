"""Shows the virtual twins of guarded robots among the world's markers."""

from typing import Any

from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from mr_sim_bridge.ros.markers import markers_of, pose_message
from mr_sim_core.kinematics import Arrangement
from mr_sim_core.pose import IDENTITY, Pose
from mr_sim_core.scene.entity import Entity
from mr_sim_core.scene.tree import Scene
from mr_sim_core.state import WorldState


class Ghosts:
    """A step part that shares a ``ghost`` pose has its entity drawn there too, half clear."""

    def __init__(self, publisher: Any) -> None:
        self._publisher = publisher
        self._shown: dict[Entity, list[tuple[Entity, Marker, Pose]]] = {}

    def show(self, scene: Scene, where: Arrangement, state: WorldState | None) -> None:
        origin = scene.world.origin.resolve() if scene.world.origin else IDENTITY
        ghosts = {
            scene[path]: origin @ Pose(*data["ghost"])
            for key, data in (state.shared if state else {}).items()
            if isinstance(data, dict) and data.get("ghost")
            if (path := key.partition(":")[0]) in scene
        }
        # After an edit the entities are new, and the old markers go before the new ones come.
        markers = [
            Marker(header=marker.header, ns=marker.ns, id=marker.id, action=Marker.DELETE)
            for robot in self._shown.keys() - ghosts.keys()
            for _, marker, _ in self._shown.pop(robot)
        ]
        for robot, pose in ghosts.items():
            if robot not in self._shown:
                self._shown[robot] = _copy(robot, scene.world.frame)
            shift = pose @ Pose(*where.poses[robot.index].tolist()).inverse()
            for part, marker, local in self._shown[robot]:
                marker.pose = pose_message(shift @ Pose(*where.poses[part.index].tolist()) @ local)
                markers.append(marker)
        if markers:
            self._publisher.publish(MarkerArray(markers=markers))


def _copy(robot: Entity, frame: str) -> list[tuple[Entity, Marker, Pose]]:
    found: list[tuple[Entity, Marker, Pose]] = []
    for part in robot.subtree():
        for marker, local in markers_of(part, frame) if part.solids else ():
            if marker.type != Marker.LINE_LIST:
                marker.ns, marker.id = f"{robot.path} ghost", len(found)
                marker.color = ColorRGBA(r=0.75, g=0.4, b=0.95, a=0.5)
                found.append((part, marker, local))
    return found
