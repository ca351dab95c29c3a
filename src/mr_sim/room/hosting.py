"""Starts each scene's world, and serves the rooms until it is interrupted."""

import asyncio
import gc
import itertools
import os
import re
import signal
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any, Literal

from mr_sim.processes.environment import dds_profile, require_ros
from mr_sim.processes.layout import Graph
from mr_sim.processes.supervisor import Supervisor
from mr_sim.room.apart import WorldApart
from mr_sim_bridge.ros.arguments import RosArguments
from mr_sim_bridge.web.access import TOKEN_VARIABLE, Access
from mr_sim_bridge.web.room import vendor
from mr_sim_bridge.web.room.link import RoomWorld, WorldThread
from mr_sim_bridge.web.room.robots import check_named
from mr_sim_bridge.web.room.room import Room
from mr_sim_bridge.web.room.server import RoomServer
from mr_sim_core.errors import InputError
from mr_sim_core.scene.room import VISITORS
from mr_sim_core.scene.tree import Scene

PORT = 8090
_SWITCH = 0.001  # seconds that a room's thread may keep the server's loop waiting


@dataclass(frozen=True)
class RoomSettings:
    """``worlds`` says whether each is started live, attached to, or run in lockstep."""

    worlds: Literal["live", "attached", "lockstep"]
    log_folder: Path
    stand_in: bool = False
    ros: RosArguments = RosArguments()  # noqa: RUF009
    output: IO[Any] | None = None  # for what the worlds' processes print
    console: str | None = None  # the address at which a lockstep world serves one


def preflight(address: str | None) -> Access:
    """Refuses what cannot work, and keeps the token in the environment for a restarted server."""
    if not vendor.is_built():
        raise InputError(vendor.MISSING)
    access = Access.parse(address, PORT)
    if access.token:
        os.environ[TOKEN_VARIABLE] = access.token
    return access


def room_names(scenes: Sequence[Scene]) -> list[str]:
    """From the files' names, each valid as a ROS namespace and none twice."""
    names: list[str] = []
    for scene in scenes:
        stem = re.sub(r"[^A-Za-z0-9]+", "_", Path(scene.document.name).stem).strip("_")[:60]
        stem = stem if stem[:1].isalpha() else f"room_{stem}".rstrip("_")
        options = itertools.chain([stem], (f"{stem}_{n}" for n in itertools.count(2)))
        names.append(next(name for name in options if name not in names))
    return names


@contextmanager
def opened(
    scenes: Sequence[Scene], plan: RoomSettings
) -> Iterator[tuple[list[Room], Callable[[], int]]]:
    """The rooms, and a function to call often, which gives a status if a world has failed."""
    _check_writable(plan.log_folder)
    for scene in scenes:
        check_named(scene)
        if VISITORS in scene and scene[VISITORS].solids:
            raise scene.document.error(scene[VISITORS].place, "the room needs this name for itself")
    with ExitStack() as stack:
        stack.callback(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(_SWITCH)
        rooms, supervisors = [], list[Supervisor | WorldApart]()
        for name, scene in zip(room_names(scenes), scenes, strict=True):
            world = _world(name, scene, plan, stack, supervisors)
            rooms.append(Room(WorldThread(name, world), plan.log_folder))
            stack.callback(rooms[-1].close)
        for room in rooms:
            room.link.start()
        yield rooms, lambda: max((each.tend() for each in supervisors), default=0)


async def serve(server: RoomServer, tend: Callable[[], int], ready: Callable[[], None]) -> int:
    stop, status = asyncio.Event(), 0
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    async with server.running():
        ready()
        starting = True
        while not (stop.is_set() or (status := tend())):
            if starting and all(room.link.view for room in server.rooms.values()):
                starting = False
                gc.freeze()  # A full collection of all that is loaded would stall every visitor.
            await asyncio.sleep(0.1)
    return status


def _world(
    name: str,
    scene: Scene,
    plan: RoomSettings,
    stack: ExitStack,
    supervisors: list[Supervisor | WorldApart],
) -> RoomWorld:
    if plan.worlds == "lockstep":
        supervisors.append(world := WorldApart(scene, plan.console))
        return world
    require_ros()
    os.environ.update(dds_profile(os.environ))
    from mr_sim.room.live import LiveWorld

    ros, graph = plan.ros, Graph(scene, plan.stand_in)
    if plan.worlds == "live":
        ros = replace(ros, namespace=f"{ros.namespace.rstrip('/')}/{name}")
        words = [sys.executable, "-m", "mr_sim", "run", str(Path(scene.document.name).resolve())]
        words += [f"--set={override}" for override in scene.document.overrides]
        words += ["--stand-in"] * plan.stand_in + ros.words()
        supervisors.append(stack.enter_context(Supervisor({name: words}, log=plan.output)))
    return LiveWorld(scene, graph.names("", ros), plan.stand_in)


def _check_writable(folder: Path) -> None:
    """Now, rather than when the first participant has begun. It leaves nothing behind."""
    nearest = next(above for above in (folder, *folder.absolute().parents) if above.exists())
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise InputError(f"Logs cannot be written to {folder}: {error.strerror}.") from None
