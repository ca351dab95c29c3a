"""Serves the console until it is interrupted."""

import os
import sys
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

from mr_sim import _descriptions
from mr_sim.processes.environment import dds_profile, require_ros
from mr_sim.processes.layout import stand_in_namespace
from mr_sim_bridge.bags.staging import SCENE
from mr_sim_bridge.ros.arguments import RosArguments
from mr_sim_bridge.supervision import stop_on_signals
from mr_sim_bridge.web.access import TOKEN_VARIABLE, Access
from mr_sim_bridge.web.console.moment import WorldSource
from mr_sim_core.errors import InputError
from mr_sim_core.names import Names
from mr_sim_core.scene.tree import Scene, load_scene

PORT = 8080


def preflight(address: str | None) -> Access:
    """Refuses a bad or taken address before any slow work, and fixes the token for a restart."""
    from mr_sim_bridge.web.console.listening import listen

    access = Access.parse(address, PORT)
    listen(access).close()
    if access.token:
        os.environ[TOKEN_VARIABLE] = access.token
    return access


def graph_names(ros: RosArguments, stand_in: bool) -> Names:
    namespace = stand_in_namespace(ros.namespace) if stand_in else ros.namespace
    return Names(namespace, ros.remaps, confined=stand_in)


def show_live(names: Names, address: str | None, save_in: Path | None) -> None:
    require_ros()
    access = preflight(address)
    os.environ.update(dds_profile(os.environ))
    from mr_sim_bridge.ros.tools.world_files import fetch_world_files
    from mr_sim_bridge.web.console.sources.live import LiveSource

    def load(data: dict[str, Any]) -> Scene:
        with _descriptions.from_ros(names):
            with suppress(InputError):  # If files are not the cause, it is raised again below.
                return load_scene(data)
            fetch_world_files(names)
            return load_scene(data)

    os.nice(5)  # The control loop comes first, and is not interrupted when the console wakes.
    os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    _serve(LiveSource(names, load), access, save_in)


def show_recorded(bag: Path, scene: Path | None, names: Names, address: str | None) -> None:
    if not bag.exists():
        raise InputError(f"{bag} does not exist.")
    own = (bag if bag.is_dir() else bag.parent) / SCENE
    if scene is None and not own.is_file():
        raise InputError(f"{bag} has no {SCENE}. Give its scene with --scene FILE.")
    access = preflight(address)
    from mr_sim._offline import run_through
    from mr_sim_bridge.web.console.sources.recorded import RecordedSource

    with _descriptions.from_bag(bag, names):
        loaded = load_scene(scene or own)
    source = RecordedSource(bag, loaded, names, partial(run_through, progress=True))
    for note in source.notes:
        print(f"mr-sim: {note}", file=sys.stderr)
    _serve(source, access)


def announce(link: str) -> None:
    print(f"The console is at {link}", flush=True)


def _serve(source: WorldSource, access: Access, save_in: Path | None = None) -> None:
    from mr_sim_bridge.web.console.app import Console

    with closing(source), Console(source, access, save_in) as console:
        stop = stop_on_signals()
        announce(console.server.link)
        console.serve(stop)
