"""Reads a run from a bag, or from any other file of trajectories."""

from pathlib import Path
from typing import TYPE_CHECKING

from mr_sim.analysis.readers.choice import choose
from mr_sim.analysis.runs import Run
from mr_sim_core.errors import InputError
from mr_sim_core.tables.files import first_bytes, read_trajectories
from mr_sim_core.tables.trajectory import label, tidied

if TYPE_CHECKING:
    from mr_sim_core.scene.tree import Scene

_BAGS = (b"#ROS", b"\x89MCAP", b"SQLite format 3", b"\x28\xb5\x2f\xfd", b"version https://")


def read_run(
    file: Path, track: str | None = None, *, optional: bool = False, scene: "Scene | None" = None
) -> Run:
    """``track`` picks one of the file's paths. If ``optional``, a file of one path ignores it."""
    try:
        if file.is_dir() or file.name == "metadata.yaml" or first_bytes(file).startswith(_BAGS):
            from mr_sim.analysis.readers.bag import read_bag

            return read_bag(file, track, optional, scene)
        format_name, paths, notes, people = read_trajectories(file)
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}.") from None
    names = list(paths)
    if track and names == [""] and not optional:
        raise InputError(f"{file} holds one path, so leave out ':{track}'.")
    name = choose(file, track, optional, names, [n for n in names if n not in people] or names)
    tidy = {n: tidied(paths[n], label(file, n), notes) for n in dict.fromkeys([name, *people])}
    return Run(tidy.pop(name), format_name, name, people=tidy, notes=notes)
