"""Shows the virtual twins of guarded robots among the world's markers."""

from typing import Any

from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from mr_sim_bridge.ros.nodes.markers import markers_of, pose_message
from mr_sim_core.geometry.pose import IDENTITY, Pose
from mr_sim_core.scene.entity import Entity
from mr_sim_core.scene.tree import Scene
from mr_sim_core.world.ghosts import ghostly_parts, ghosts_in
from mr_sim_core.world.kinematics import Arrangement
from mr_sim_core.world.state import WorldState


class Ghosts:
    """Each part of a twin is drawn half clear, under its path and the word ghost."""

    def __init__(self, publisher: Any) -> None:
        self._publisher = publisher
        self._shown: dict[Entity, list[tuple[Marker, Pose]]] = {}

    def show(self, scene: Scene, where: Arrangement, state: WorldState | None) -> None:
        origin = scene.world.origin.resolve() if scene.world.origin else IDENTITY
        ghosts = {path: origin @ pose for path, pose in ghosts_in(state, scene).items()}
        parts = ghostly_parts(ghosts, scene, lambda part: Pose(*where.poses[part.index].tolist()))
        # After an edit the entities are new, and the old markers go before the new ones come.
        markers = [
            Marker(header=marker.header, ns=marker.ns, id=marker.id, action=Marker.DELETE)
            for part in self._shown.keys() - parts.keys()
            for marker, _ in self._shown.pop(part)
        ]
        for part, pose in parts.items():
            if part not in self._shown:
                self._shown[part] = _copy(part, scene.world.frame)
            for marker, local in self._shown[part]:
                marker.pose = pose_message(pose @ local)
                markers.append(marker)
        if markers:
            self._publisher.publish(MarkerArray(markers=markers))


def _copy(part: Entity, frame: str) -> list[tuple[Marker, Pose]]:
    found = [pair for pair in markers_of(part, frame) if pair[0].type != Marker.LINE_LIST]
    for marker, _ in found:
        marker.ns, marker.color = f"{part.path} ghost", ColorRGBA(r=0.75, g=0.4, b=0.95, a=0.5)
    return found
