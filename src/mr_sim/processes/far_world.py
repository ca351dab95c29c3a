"""Starts a process from the world's scene, where its own machine lacks that scene's files."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

from mr_sim.processes.environment import dds_profile, require_ros
from mr_sim_core.errors import InputError
from mr_sim_core.names import Names
from mr_sim_core.scene import python_files, sources, yaml_text
from mr_sim_core.scene.document import Document
from mr_sim_core.scene.tree import Scene


def own_or_worlds(load: Callable[[], Scene], file: Path, names: Names, patience: float) -> Scene:
    """The world's scene may import only the Python files that ``file`` names here."""
    with sources.recording() as read:
        try:
            return load()
        except InputError as error:
            if not read.missing:
                raise
            lacking = error
    print(f"mr-sim: {lacking}", file=sys.stderr, flush=True)
    require_ros()
    os.environ.update(dds_profile(os.environ))
    from mr_sim_bridge.ros.tools.world_files import fetch_world_files

    try:
        data = fetch_world_files(names, patience)
    except InputError as error:
        raise InputError(f"A file of the scene is missing here, and {error}.") from None
    folder, written = file.resolve().parent, yaml_text.parse(yaml_text.read_text(file), str(file))
    imports = frozenset(python_files.named_in(written[0], folder))
    return Scene(Document({}, folder, may_import=imports).edited(data, str(file)))
