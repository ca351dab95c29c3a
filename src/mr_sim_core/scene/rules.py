"""The rules of the entity model that no single key can check."""

from collections.abc import Collection

from mr_sim_core.errors import choices
from mr_sim_core.scene.document import Document
from mr_sim_core.scene.entity import GROUND, Attached, Entity
from mr_sim_core.scene.fields import SPELLINGS
from mr_sim_core.scene.schema import EntitySpec

RESERVED = {GROUND, *SPELLINGS} | {f.alias or name for name, f in EntitySpec.model_fields.items()}


def check_entity(entity: Entity, document: Document) -> None:
    """Raises an ``InputError`` at the first rule that the entity breaks."""
    place, spec = entity.place, entity.spec
    if entity.name in RESERVED:
        text = f"'{entity.name}' is reserved, and cannot name an entity. Rename it"
        raise document.error(place, f"{text} or, if it is meant as a key, indent it further")
    carried_by_virtual = entity.real and entity.parent is not None and not entity.parent.real
    if carried_by_virtual and not spec.surrogate:
        raise document.error(
            place,
            "a virtual parent cannot move a real child. Name a 'surrogate' topic, on which a "
            "device is told where to put it, or make the parent real",
        )
    if spec.surrogate and not carried_by_virtual:
        text = "only a real child of a virtual parent needs a surrogate"
        raise document.error((*place, "surrogate"), text)
    if entity.dynamic and not any(part.solids for part in entity.subtree()):
        raise document.error((*place, "mass"), "a body with a mass needs a shape")
    figures = sum(bool(shape.figure) for shape in spec.shape)
    if figures > 1 or 0 < figures == len(spec.shape):
        text = "an entity may have one figure, beside the shapes that contacts and lasers meet"
        raise document.error((*place, "shape"), text)
    if spec.zone and (not entity.region or any(solid.mesh for solid in entity.region)):
        raise document.error((*place, "zone"), "a zone needs a shape, made of primitives")
    _check_behaviours(entity, document)


def check_references(attached: Attached, paths: Collection[str], document: Document) -> None:
    """A behaviour's ``references()`` gives the entities that its keys name, by key."""
    for key, wanted in attached.kind(attached.params, attached.entity).references().items():
        for path in wanted:
            if path not in paths:
                text = f"there is no entity '{path}'. {choices(path, paths)}"
                raise document.error((*attached.place, key), text)


def _check_behaviours(entity: Entity, document: Document) -> None:
    names: set[str] = set()
    writer = None
    for attached in entity.behaviours:
        if attached.name in names:
            text = f"two behaviours are named '{attached.name}'. Give one a 'name'"
            raise document.error(attached.place, text)
        names.add(attached.name)
        if not attached.kind.writes_pose:
            continue
        if writer:
            text = f"a pose has one writer, but '{writer}' and '{attached.name}' both place it"
            raise document.error(attached.place, text)
        writer = attached.name
        if entity.real and attached.kind.writes_pose == "moves":
            text = f"'{attached.name}' moves virtual entities only. A real one takes 'position'"
            raise document.error(attached.place, text)
