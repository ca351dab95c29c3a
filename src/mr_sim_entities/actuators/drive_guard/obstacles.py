"""What is round a base at one moment, and which of it the base must stop at or can push."""

import math
from collections.abc import Mapping, Sequence

from mr_sim_core.api import IDENTITY, Contact, Entity, Pose, Vector, WorldView
from mr_sim_entities.shared.motion import Motion

from .dense_meshes import SIGHT
from .sweep import closing, sweep

ZONE_MARGIN = 0.02  # metres that the base stays out of a keep-out zone
_PUSHING = 0.02  # metres of gap within which a body's weight is felt
_ROUNDING = 0.005  # metres by which a gap may be misjudged
_ROLLING = 0.1  # of a ball's friction
_MOST_PUSHED, _LONGEST_ROW = 6, 3


def radius_of(world: WorldView, base: Entity, stamp: int | None = None) -> float:
    """How far the base and what it carries reach from its z axis. Joints are as at ``stamp``."""
    poses, farthest = {base: IDENTITY}, 0.0
    for part in base.subtree():
        if part.parent in poses:
            if stamp is not None and part.mobile_itself:
                here = world.pose(stamp, part.path, exact=False)
                poses[part] = world.pose(stamp, exact=False).inverse() @ here
            else:
                poses[part] = poses[part.parent] @ part.pose
        for solid in part.solids:
            (centre, half), placed = solid.bounds(), poses[part] @ solid.pose
            x, y, _ = placed.apply(centre.tolist())
            farthest = max(farthest, math.hypot(x, y) + math.hypot(*half))
    return farthest


class Obstacles:
    """A zone's gap is less a margin. ``coming`` puts moving bodies where they soon will be."""

    def __init__(
        self,
        world: WorldView,
        stamp: int,
        base: Entity,
        tilt: Pose,
        *,
        bodies: bool = True,
        zones: Sequence[str] = (),
        coming: Mapping[str, Pose] | None = None,
        dense: Mapping[str, Pose],
    ) -> None:
        self._world, self._stamp, self._base, self._tilt = world, stamp, base, tilt
        self._bodies, self._zones, self._coming = bodies, zones, coming or {}
        self._dense, self.sight = dense, SIGHT if dense else math.inf
        self._beyond = ZONE_MARGIN if zones else 0.0
        self._stuck: dict[str, Pose] = {}  # dynamic bodies, where they can be pushed no further
        self._clear: tuple[Pose, float, float] | None = None
        self.load = 0.0  # the share of the base's force that pushing takes
        self.pushed: tuple[str, ...] = ()

    def survey(self, pose: Pose, within: float) -> list[Contact]:
        """All that matters within a distance of the base at ``pose``, dynamic bodies included."""
        fine = self._near(pose, min(SIGHT, within), {}) if self._dense else []
        return self._near(pose, within, self._dense) + [c for c in fine if c.other in self._dense]

    def trust(self, contacts: list[Contact], pose: Pose, within: float, radius: float) -> None:
        """Spares ``look`` its queries in the room that a survey found. Call it after ``weigh``."""
        if not (self._dense or self._stuck) and self._tilt is IDENTITY:
            gap = min((contact.distance for contact in contacts), default=within)
            self._clear = pose, gap - _ROUNDING, radius

    def _near(self, pose: Pose, within: float, away: Mapping[str, Pose]) -> list[Contact]:
        scene, found = self._world.scene, []
        poses = {self._base.path: pose @ self._tilt, **self._coming, **self._stuck, **away}
        for contact in self._world.closest(
            self._stamp, within + self._beyond, poses, zones=self._zones
        ):
            mine, other = scene[contact.entity], scene[contact.other]
            if other.region:
                counts, margin = mine.real or not self._base.real, ZONE_MARGIN
            else:
                counts, margin = self._bodies and not (mine.real and other.real), 0.0
            if counts and not mine.region and contact.distance - margin <= within:
                found.append(contact._replace(distance=contact.distance - margin))
        return found

    def look(self, pose: Pose, within: float) -> list[Contact]:
        """What does not give way, no farther than ``sight`` from the base at ``pose``."""
        if self._clear:
            surveyed, gap, radius = self._clear
            turn = 2.01 * math.dist(pose[3:], surveyed[3:])  # at least its chord on a unit circle
            if math.dist(pose[:3], surveyed[:3]) + turn * radius + within < gap:
                return []
        return [c for c in self._near(pose, within, {}) if not self._gives_way(c.other)]

    def weigh(
        self, contacts: list[Contact], pose: Pose, motion: Motion, reach: float, force: float
    ) -> None:
        """Finds what pushing the dynamic bodies ahead takes, and where each of them would jam."""
        nearest: dict[Entity, Contact] = {}
        least = 0.05 * sweep(motion, 0.1)
        for contact in sorted(contacts, key=lambda contact: contact.distance):
            body = self._world.scene[contact.other].assembly
            if body.dynamic and body not in nearest:
                if self._resistance(body) >= force:
                    self._stuck[body.path] = self._pose(body)
                elif len(nearest) < _MOST_PUSHED and closing(contact, pose, motion) > least:
                    nearest[body] = contact
        for body, contact in nearest.items():
            x, y, z = contact.normal
            way = (-x, -y, -z)
            room, resistance = self._room(body, way, reach, force, (self._base.assembly,))
            if room < reach:
                self._stuck[body.path] = Pose(-x * room, -y * room, -z * room) @ self._pose(body)
            if contact.distance <= _PUSHING:
                self.load += resistance / force
                self.pushed += (body.path,)

    def _room(
        self, body: Entity, way: Vector, reach: float, force: float, behind: tuple[Entity, ...]
    ) -> tuple[float, float]:
        """How far a body can be pushed, and the newtons that it and those that it touches take."""
        room, own = math.inf, self._resistance(body)
        ahead: dict[Entity, float] = {}
        contacts = self._world.closest(self._stamp, reach, self._dense, body.path)
        contacts += self._world.closest(self._stamp, SIGHT, None, body.path) if self._dense else []
        for contact in contacts:
            other = self._world.scene[contact.other].assembly
            facing = -sum(a * b for a, b in zip(way, contact.normal, strict=True))
            if other in behind or facing < 0.5:  # It slides along what it meets at a slant.
                continue
            gap = max(contact.distance, 0.0) / facing
            if other.dynamic and len(behind) < _LONGEST_ROW:
                ahead[other] = min(gap, ahead.get(other, gap))
            elif not other.dynamic:
                room = min(room, gap)
        for other, gap in sorted(ahead.items(), key=lambda item: item[1])[:2]:
            further, more = self._room(other, way, reach, force - own, (*behind, body))
            room = min(room, gap + (0.0 if own + more >= force else further))
            own += more if gap <= _PUSHING else 0.0
        return room, own

    def _resistance(self, body: Entity) -> float:
        """Newtons of friction with the ground."""
        mass = sum(part.spec.mass or 0 for part in body.subtree())
        rolls = [solid.kind for solid in body.solids] == ["sphere"]
        friction = body.spec.friction * (_ROLLING if rolls else 1.0)
        return friction * mass * self._world.scene.world.gravity

    def _gives_way(self, path: str) -> bool:
        other = self._world.scene[path]
        return (
            other.assembly.dynamic and not other.region and other.assembly.path not in self._stuck
        )

    def _pose(self, body: Entity) -> Pose:
        return self._world.pose(self._stamp, body.path, exact=False)
