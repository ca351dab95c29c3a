"""Gives a URDF's links their place in the entity tree."""

from collections.abc import Iterator
from dataclasses import replace

from mr_sim_core.errors import InputError, choices
from mr_sim_core.geometry.pose import IDENTITY, Pose
from mr_sim_core.scene.entity import Entity
from mr_sim_core.scene.shapes import Shape


def description(entity: Entity) -> Shape | None:
    """The entity's ``urdf`` shape."""
    found = [shape for shape in entity.spec.shape if shape.urdf]
    return found[0] if len(found) == 1 else None


def articulated(entity: Entity) -> bool:
    """Whether a behaviour moves its joints. If none does, a URDF is one rigid body."""
    driven = any(attached.kind.drives_joints for attached in entity.behaviours)
    return driven and description(entity) is not None


def expand(entity: Entity) -> Iterator[Entity]:
    """An entity for each link, parents first. It is named after the link, where that is free."""
    shape = description(entity)
    assert shape
    assert shape.urdf
    robot, colour = shape.urdf.robot(), shape.colour or entity.spec.colour
    entity.rest = robot.rest
    shared = {"friction", "restitution", "reflectivity", "label", "texture"}
    spec = type(entity.spec)().model_copy(update={key: getattr(entity.spec, key) for key in shared})
    taken = set(entity.spec.children)
    for link in robot.links.values():
        name = "".join(c if c.isascii() and c.isalnum() else "_" for c in link.name)
        while name in taken:
            name += "_link"
        taken.add(name)
        parent = entity.links[link.joint.parent] if link.joint else entity
        pose = robot.local_pose(link) if link.joint else _root(shape)
        part = Entity(f"{entity.path}.{name}", entity.real, spec, parent, entity.place, pose)
        part.link = link
        part.solids = [replace(solid, colour=colour or solid.colour) for solid in link.solids]
        entity.links[link.name] = part
        yield part


def mount(parent: Entity | None, link: str) -> tuple[Entity, Pose]:
    """The entity that carries what is mounted on a link, and the link's pose in it."""
    shape = description(parent) if parent else None
    if not (parent and shape and shape.urdf):
        raise InputError("'link' needs a parent with one 'urdf' shape")
    poses = shape.urdf.robot().poses()
    if link not in poses:
        raise InputError(f"'{parent.path}' has no link '{link}'. {choices(link, poses)}")
    return (parent.links[link], IDENTITY) if parent.links else (parent, _root(shape) @ poses[link])


def _root(shape: Shape) -> Pose:
    return shape.pose.resolve() if shape.pose else IDENTITY
