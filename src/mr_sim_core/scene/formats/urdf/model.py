"""A robot description, as a tree of links that joints move."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from mr_sim_core.geometry.pose import IDENTITY, Pose, Vector, Velocity
from mr_sim_core.geometry.solids import Solid


class Mimic(NamedTuple):
    """A joint's position is ``multiplier`` times that of ``joint``, plus ``offset``."""

    joint: str
    multiplier: float = 1.0
    offset: float = 0.0


@dataclass(frozen=True)
class Joint:
    """Positions are radians or metres. A continuous joint is a revolute one without bounds."""

    name: str
    kind: Literal["fixed", "revolute", "prismatic"]
    parent: str
    origin: Pose  # of its link at position 0, in the parent link
    axis: Vector = (1.0, 0.0, 0.0)
    lower: float = -math.inf
    upper: float = math.inf
    speed: float = math.inf
    mimic: Mimic | None = None

    @property
    def moves(self) -> bool:
        return self.kind != "fixed"

    @property
    def continuous(self) -> bool:
        return self.kind == "revolute" and self.upper - self.lower == math.inf

    @property
    def leader(self) -> str:
        """The joint whose position decides this one's: itself, unless it mimics another."""
        return self.mimic.joint if self.mimic else self.name

    def position(self, positions: Mapping[str, float]) -> float:
        """Its own position, from that of its leader."""
        value = positions[self.leader]
        return value * self.mimic.multiplier + self.mimic.offset if self.mimic else value

    def pose(self, position: float) -> Pose:
        """Of its link, in the parent link."""
        x, y, z = self.axis
        if self.kind == "prismatic":
            return self.origin @ Pose(x * position, y * position, z * position)
        sine = math.sin(position / 2)
        turn = Pose(0.0, 0.0, 0.0, x * sine, y * sine, z * sine, math.cos(position / 2))
        return self.origin @ turn

    def velocity(self, speed: float) -> Velocity:
        """Of its link, along the parent link's axes."""
        along = self.origin.rotate([speed * part for part in self.axis])
        return Velocity(linear=along) if self.kind == "prismatic" else Velocity(angular=along)


@dataclass(frozen=True)
class Link:
    name: str
    joint: Joint | None  # to its parent; the root has none
    solids: tuple[Solid, ...] = ()


@dataclass(frozen=True)
class Robot:
    """``links`` lists parents before children. ``rest`` has the joints that can be commanded."""

    links: dict[str, Link]
    rest: dict[str, float] = field(default_factory=dict)
    left_out: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    def local_pose(self, link: Link) -> Pose:
        """At rest, in the parent link."""
        if link.joint is None:
            return IDENTITY
        joint = link.joint
        return joint.pose(joint.position(self.rest)) if joint.moves else joint.origin

    def poses(self) -> dict[str, Pose]:
        """Of each link at rest, in the root link."""
        poses: dict[str, Pose] = {}
        for name, link in self.links.items():
            parent = poses[link.joint.parent] if link.joint else IDENTITY
            poses[name] = parent @ self.local_pose(link)
        return poses

    def solids(self) -> list[Solid]:
        """Of the whole robot at rest, in the root link."""
        return [
            replace(solid, pose=pose @ solid.pose)
            for name, pose in self.poses().items()
            for solid in self.links[name].solids
        ]
