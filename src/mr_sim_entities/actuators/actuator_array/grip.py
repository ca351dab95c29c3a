"""A gripper's hold on a virtual body."""

from collections.abc import Sequence
from itertools import product
from typing import Any

from mr_sim_core.api import Contact, Pose, Scene, WorldHandle
from mr_sim_entities.shared.handling import paths_under
from mr_sim_entities.shared.springs import dot, plus

from .linkage import Linkage

OPENING = 0.1  # metres from a finger within which a body may be between the jaws
_OPPOSED = -0.4  # the cosine between two jaws' normals; three fingers have -0.5


class Gripper:
    """The fingers are all that ``joints`` move. The other jaw is a finger too, or the palm."""

    def __init__(self, linkage: Linkage, joints: Sequence[str], tolerance: float) -> None:
        self.joints, self._tolerance = set(joints), tolerance
        links = linkage.driven_by(joints)
        self.fingers = paths_under(links)
        self.palm = next(
            above
            for above in links[0].lineage
            if above.path not in self.fingers and all(above in link.lineage for link in links)
        )

    def pinches(self, contacts: list[Contact], scene: Scene) -> dict[str, tuple[float, float]]:
        """By virtual body, its gaps to the two opposed jaws that are nearest to closing on it."""
        nearest: dict[str, dict[str, Contact]] = {}
        for contact in sorted(contacts, key=lambda contact: contact.distance):
            other = scene[contact.other]
            if not (other.real or other.region):
                body = other.assembly if other.assembly.dynamic else other
                nearest.setdefault(body.path, {}).setdefault(contact.entity, contact)
        found = {}
        for path, touches in nearest.items():
            sides = [
                (a.distance, b.distance)
                for a, b in product(touches.values(), repeat=2)
                if a.entity in self.fingers and dot(a.normal, b.normal) < _OPPOSED
            ]
            if sides:
                found[path] = min(sides, key=sum)
        return found

    def grasp(self, world: WorldHandle, held: list[Any] | None) -> list[Any] | None:
        """What it carries now, as a body, the palm and a pose in it, given what it carried."""
        if held and not (held[0] in world.scene and world.scene[held[0]].dynamic):
            held = None
        if not world.placed(self.palm.path):
            return held
        if held:
            self.carry(world, held)
        reach = 4 * self._tolerance
        pinches = self.pinches(world.closest(reach, entity=self.palm.path), world.scene)
        if held and sum(pinches.get(held[0], (reach,))) <= 2 * self._tolerance:
            return held
        for body, sides in pinches.items():
            if sum(sides) <= self._tolerance and world.scene[body].dynamic:
                pose = world.pose(self.palm.path).inverse() @ world.pose(body)
                return [body, self.palm.path, list(pose)]
        return None

    def carry(self, world: WorldHandle, held: list[Any]) -> None:
        body, path, grasp = held
        palm = world.pose(path)
        pose = palm @ Pose(*grasp)
        world.move(pose, world.velocity(path).at(plus(pose.xyz, palm.xyz, -1)), body)
