"""What a scene's imports leave out, and what is doubtful in them."""

import logging
from collections.abc import Iterator

from mr_sim_core.scene.formats.imported import Imported
from mr_sim_core.scene.tree import Scene


def left_out(scene: Scene) -> list[str]:
    """One line for each kind of thing in each file."""
    lines = (f"{name}: {note}" for name, read in imports(scene) for note in read.left_out)
    return list(dict.fromkeys(lines))


def import_warnings(scene: Scene) -> list[str]:
    """Empty bodies, sizes that suggest the wrong unit, and the like."""
    lines = []
    for name, read in imports(scene):
        lines += [f"{name}: {warning}" for warning in read.warnings]
        if not read.solids:
            lines.append(f"{name}: it gives an empty body, which nothing can see or touch")
    return list(dict.fromkeys(lines))


def announce_imports(*scenes: Scene | None) -> None:
    """Logs both, at the start of a run."""
    for scene in filter(None, scenes):
        for line in (*(f"Left out of {note}" for note in left_out(scene)), *import_warnings(scene)):
            logging.getLogger("mr_sim").warning("%s.", line)


def imports(scene: Scene) -> Iterator[tuple[str, Imported]]:
    """What each file gave, with its name."""
    shapes = (shape.imported for entity in scene.entities for shape in entity.spec.shape)
    for source in {repr(source): source for source in shapes if source}.values():
        yield source.file.name if source.file else "the robot description", source.load()
