"""The files that make a bag a recorded run: the scene as it ran, and how it was run."""

import importlib.metadata
import json
import os
import platform
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from pathlib import Path

from mr_sim import __version__
from mr_sim_bridge.bags.staging import RUN, RUN_FORMAT, SCENE, VERDICTS
from mr_sim_core.errors import InputError
from mr_sim_core.expect.verdict import Verdict
from mr_sim_core.names import Names
from mr_sim_core.plain_data import plain
from mr_sim_core.scene import yaml_text
from mr_sim_core.scene.portable import portable
from mr_sim_core.scene.tree import Scene

VERSION = 1


def run_files(scene: Scene, names: Names, command: str) -> dict[str, str]:
    """Their texts, by name. They hold no date, so that equal simulations give equal folders."""
    about = {
        "format": RUN_FORMAT,
        "version": VERSION,
        "command": command,
        "seed": scene.world.seed,
        "namespace": names.namespace,
        "remaps": list(names.remaps),
        "confined": names.confined,
        "versions": _versions(),
    }
    data = plain({"version": 1, **portable(scene, scene.document.data)})
    return {RUN: json.dumps(about, indent=2) + "\n", SCENE: yaml_text.dump(data)}


def verdict_files(verdicts: Sequence[Verdict]) -> dict[str, str]:
    """What a recorded run gains at its end, by name."""
    text = json.dumps([asdict(verdict) for verdict in verdicts], indent=2, default=plain)
    return {VERDICTS: f"{text}\n"} if verdicts else {}


def recorded_names(folder: Path) -> Names | None:
    """Where the graph of a recorded run lived, or None if the folder does not say."""
    try:
        about = json.loads((folder / RUN).read_bytes())
        return Names(about["namespace"], tuple(about["remaps"]), confined=bool(about["confined"]))
    except (OSError, ValueError, LookupError, TypeError, AttributeError, InputError):
        return None


@cache
def _versions() -> dict[str, str]:
    found = {"mr_sim": __version__, "python": platform.python_version()}
    for package in ("numpy", "numba", "pybullet"):
        with suppress(importlib.metadata.PackageNotFoundError):
            found[package] = importlib.metadata.version(package)
    return found | ({"ros": distro} if (distro := os.environ.get("ROS_DISTRO")) else {})
