"""What a scene's imports leave out."""

from mr_sim_core.scene.tree import Scene


def left_out(scene: Scene) -> list[str]:
    """One line for each kind of thing in each file."""
    sources = (shape.imported for entity in scene.entities for shape in entity.spec.shape)
    lines = (
        f"{source.file.name}: {note}"
        for source in filter(None, sources)
        for note in source.load().left_out
    )
    return list(dict.fromkeys(lines))
