"""One node of the entity tree."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Literal

from mr_sim_core.geometry.pose import IDENTITY, Pose
from mr_sim_core.geometry.solids import Solid
from mr_sim_core.scene.appearance import Appearance
from mr_sim_core.scene.formats.urdf.model import Link
from mr_sim_core.scene.parameters import Parameters
from mr_sim_core.scene.schema import EntitySpec
from mr_sim_core.scene.yaml_text import Place

GROUND = "world"  # the path of the floor's proxy, which no entity of a scene may take
SURROUNDINGS = "surroundings"  # the path of the entity whose shape is built from real sensors


class Declared:
    """What a scene needs to know of a behaviour. ``Behaviour`` adds all the rest."""

    Params: ClassVar[type[Parameters]] = Parameters
    writes_pose: ClassVar[Literal["follows", "moves"] | None] = None
    """``follows`` if it places its entity from messages, ``moves`` if its step part does."""
    own_process: ClassVar[bool] = False
    """Whether it is slow or critical enough that its entity's node needs a process to itself."""
    drives_joints: ClassVar[bool] = False
    """Whether it moves the joints of its entity's URDF, whose links are then child entities."""
    makes_robot: ClassVar[bool] = False
    """Whether its entity is a mobile robot: the one that expectations and reports are about."""
    builds_surroundings: ClassVar[bool] = False
    """Whether it gives a shape to the entity ``surroundings``, which the scene then always has."""
    transient: ClassVar[bool] = False
    """Whether its entity comes and goes, so that the scenario does not wait for it."""

    params: Any
    entity: Entity

    def __init__(self, params: Parameters, entity: Entity) -> None:
        self.params, self.entity = params, entity

    def references(self) -> dict[str, list[str]]:
        """By key, the paths of the entities that it names. A scene without one is refused."""
        return {}


@dataclass(eq=False)
class Attached:
    """A behaviour as the scene configures it. The runtime makes its instances."""

    entity: Entity = field(repr=False)
    name: str
    kind: type[Any]  # a subclass of ``Behaviour``
    params: Parameters
    place: Place

    @cached_property
    def key(self) -> str:
        return f"{self.entity.path}:{self.name}"

    @cached_property
    def declared(self) -> Any:
        """An instance that never runs, to ask for its ports, its outline or its parameters."""
        return self.kind(self.params, self.entity)


@dataclass(eq=False)
class Entity:
    """``path`` joins the names from the top with dots, as in ``pioneer.laser``."""

    path: str
    real: bool
    spec: EntitySpec = field(repr=False)
    parent: Entity | None = field(default=None, repr=False)
    place: Place = ()
    pose: Pose = IDENTITY  # at rest, in the parent's frame
    solids: list[Solid] = field(default_factory=list, repr=False)
    region: list[Solid] = field(default_factory=list, repr=False)  # a zone's, in place of solids
    appearance: Appearance | None = field(default=None, repr=False)  # if unlike its solids
    behaviours: list[Attached] = field(default_factory=list, repr=False)
    children: list[Entity] = field(default_factory=list, repr=False)
    index: int = 0  # its row in arrays of poses, where parents come first
    id: int = 0
    link: Link | None = field(default=None, repr=False)  # of a URDF, if it stands for one
    links: dict[str, Entity] = field(default_factory=dict, repr=False)  # of its URDF, if jointed
    rest: dict[str, float] = field(default_factory=dict, repr=False)  # those joints' positions

    @property
    def name(self) -> str:
        return self.path.rpartition(".")[2]

    @property
    def scanned(self) -> list[Solid]:
        """What planar lasers and sonars meet. Contacts go by ``solids``."""
        return self.appearance.scanned if self.appearance else self.solids

    @property
    def pictured(self) -> list[Solid]:
        """What cameras and 3D lidars see. A figure has its entity's limbs in it."""
        if self.appearance:
            return self.appearance.pictured
        whole = self.parent.appearance if self.parent and self.spec.swing is not None else None
        return [] if whole and whole.figure else self.solids

    @cached_property
    def lineage(self) -> list[Entity]:
        """This entity, then those that carry it, up to the top."""
        return [self, *self.parent.lineage] if self.parent else [self]

    def subtree(self) -> Iterator[Entity]:
        yield self
        for child in self.children:
            yield from child.subtree()

    @property
    def physical(self) -> float:
        """The level of physical virtualisation: the share of its subtree that is virtual."""
        nodes = [node for node in self.subtree() if node is self or not node.link]
        return sum(not node.real for node in nodes) / len(nodes)

    @property
    def functional(self) -> float:
        """The level of functional virtualisation."""
        return float(not self.real) if self.spec.functional is None else self.spec.functional

    @property
    def reality(self) -> Literal["real", "virtual", "augmented"]:
        """The class of reality of its subtree."""
        level = self.physical
        return "real" if level == 0 else "virtual" if level == 1 else "augmented"

    @cached_property
    def followed(self) -> bool:
        """Whether its pose comes from outside, such as from odometry."""
        return any(attached.kind.writes_pose == "follows" for attached in self.behaviours)

    @property
    def is_robot(self) -> bool:
        steered = any(attached.kind.makes_robot for attached in self.behaviours)
        return steered and self.spec.label != "person"

    @cached_property
    def dynamic(self) -> bool:
        """Whether physics moves it."""
        if self.real or self.spec.mass is None:
            return False
        if self.parent and any(above.mobile_itself for above in self.parent.lineage):
            return False
        return not any(attached.kind.writes_pose for attached in self.behaviours)

    @cached_property
    def mobile_itself(self) -> bool:
        """Whether a behaviour, a joint or its mass moves it relative to its parent."""
        if self.link:
            return bool(self.link.joint and self.link.joint.moves)
        weighs = self.spec.mass is not None and not self.real
        return weighs or any(attached.kind.writes_pose for attached in self.behaviours)

    @cached_property
    def fixed(self) -> bool:
        """Whether nothing moves it, nor anything that carries it."""
        return not any(above.mobile_itself for above in self.lineage)

    @cached_property
    def robot(self) -> Entity | None:
        """The nearest of its lineage that is followed, whose clock stamps its messages."""
        return next((entity for entity in self.lineage if entity.followed), None)

    @cached_property
    def clock(self) -> str:
        """The name of the clock that stamps its messages."""
        return (self.robot or self.lineage[-1]).path

    @cached_property
    def assembly(self) -> Entity:
        """The robot or body that it is a part of. The parts of one assembly never collide."""
        wholes = [entity for entity in self.lineage if entity.behaviours or entity.mobile_itself]
        return wholes[-1] if wholes else self
