"""People, an autonomous robot and a teleoperated one share a hall, and the room records them.

Scripts play the people and the operator, over the same socket that the page uses.
"""

import asyncio
import csv
import itertools
import math
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from mr_sim.analysis.placing import rest_pose
from mr_sim.analysis.report.footprints import outlines
from mr_sim.clients.steering import bearing
from mr_sim.examples._demo import Verdict
from mr_sim.examples._drawing import REAL_BODY, picture
from mr_sim.processes.environment import isolated
from mr_sim.processes.servers import servers
from mr_sim.room.guest import Guest
from mr_sim.room.hosting import RoomSettings, opened
from mr_sim_bridge.ros.arguments import RosArguments
from mr_sim_bridge.web.access import Access
from mr_sim_bridge.web.room import vendor
from mr_sim_bridge.web.room.log import export
from mr_sim_bridge.web.room.outlines import CROWN
from mr_sim_bridge.web.room.room import Room
from mr_sim_bridge.web.room.server import RoomServer
from mr_sim_core.errors import InputError
from mr_sim_core.scene.files import shipped
from mr_sim_core.scene.tree import Scene, load_scene

LIVE = True
FILES = ("hri.png", "hri.csv", "hri.ssv", "graph.log")
_WALKS = {  # waypoints after each one's entrance
    "Walker": [(-3.5, -0.2), (-1.5, -2.4), (2.0, -2.9), (5.0, -2.4)],
    "Bystander": [(1.9, 0.75)],  # in the guide's way
}
_DRIVE = [(1.0, -1.5), (-1.5, -0.9), (-3.0, 0.2)]
_GOAL, _PACE, _BEAT = (3.5, 1.4), 1.1, 1 / 30  # the guide's first waypoint; m/s; seconds
_NEAR = 0.9  # metres from the guide at which a person ends their walk
_START_UP, _LIMIT = 120.0, 60.0  # seconds
_LOOKS = {
    "person_1": ("a walker", "#2978d6"),
    "person_2": ("a bystander", "#e66b29"),
    "guide": ("the autonomous robot (a stand-in)", "#1a202c"),
    "telepresence": ("the teleoperated robot, and its operator's gaze", "#219e78"),
}

Tracks = dict[str, np.ndarray]
"""By id: rows of time, x, y and the look's heading."""


def run(folder: Path, seed: int | None, live: bool = False, console: str | None = None) -> Verdict:
    scene = load_scene(shipped("config", "scenes", "hri.yaml")).with_seed(seed)
    if live:
        environment = isolated(os.environ)
        os.environ.clear()
        os.environ.update(environment)
    ros = RosArguments(f"/demo_{os.getpid()}")
    with tempfile.TemporaryDirectory() as logs, (folder / FILES[3]).open("w") as output:
        plan = RoomSettings("live" if live else "lockstep", Path(logs), True, ros, output, console)
        wanted = {} if console is None or not live else {"console": console}
        console_server = servers(wanted, "", RosArguments(f"{ros.namespace}/hri"), stand_in=True)
        with console_server, opened([scene], plan) as ((room,), tend):
            finished = asyncio.run(_conduct(room, tend))
        if room.log.file is None:
            raise InputError(f"The demo's world never started. See {output.name}.")
        shutil.copy(room.log.file, folder / FILES[1])
    export(folder / FILES[1], folder / FILES[2], force=True)
    tracks = _read(folder / FILES[1])
    _draw(scene, tracks, folder / FILES[0])
    return _judge(tracks, finished)


async def _conduct(room: Room, tend: Callable[[], int]) -> bool:
    server = RoomServer([room], Access(), record_rate=5)
    async with server.running():
        if vendor.is_built():
            print(f"While it runs, you can step in at {server.link}", flush=True)
        play = asyncio.create_task(_play(server.port, room))
        deadline = time.monotonic() + _START_UP + _LIMIT
        while not (play.done() or tend() or time.monotonic() > deadline):
            await asyncio.sleep(0.1)
        play.cancel()
    return play.done() and not play.cancelled() and play.result()


async def _play(port: int, room: Room) -> bool:
    def guide() -> tuple[float, ...]:
        return tuple((room.link.view.poses if room.link.view else {}).get("guide", ())[:2])

    while not guide():
        await asyncio.sleep(0.05)
    people = [await Guest.join(port, room.name, "person", name=name) for name in _WALKS]
    operator = await Guest.join(port, room.name, "operator", name="Operator")

    async def arrival() -> None:
        while not guide() or math.dist(guide(), _GOAL) > 0.6:
            await asyncio.sleep(0.05)

    walks = (_walk(one, way, guide) for one, way in zip(people, _WALKS.values(), strict=True))
    parts = [*walks, _drive(operator), arrival()]
    try:
        await asyncio.wait_for(asyncio.gather(*parts), _LIMIT)
    except asyncio.TimeoutError:
        return False
    finally:
        await asyncio.gather(*(guest.leave() for guest in (*people, operator)))
    return True


async def _walk(
    person: Guest, waypoints: list[tuple[float, float]], guide: Callable[[], tuple[float, ...]]
) -> None:
    """The guide may have set off before the people came, and they must not walk into it."""
    for start, end in itertools.pairwise([person.told["welcome"]["start"][:2], *waypoints]):
        began, share, way = time.monotonic(), 0.0, np.subtract(end, start)
        while share < 1:
            await asyncio.sleep(_BEAT)
            share = min((time.monotonic() - began) * _PACE / math.hypot(*way), 1.0)
            x, y = (start + way * share).tolist()
            if (at := guide()) and math.dist(at, (x, y)) < _NEAR:
                return
            await person.stand(x, y, math.atan2(way[1], way[0]))


async def _drive(operator: Guest) -> None:
    """Steers from waypoint to waypoint, and watches the walker meanwhile."""
    for waypoint in _DRIVE:
        distance = math.inf
        while distance > 0.3:
            await asyncio.sleep(_BEAT)
            if (robot := operator.robot) and operator.people:
                pose, walker = (robot.x, robot.y, robot.rpy[2]), min(operator.people)
                distance, turn = bearing(pose, *waypoint)
                look = bearing(pose, *operator.people[walker][0][:2])[1]
                await operator.drive(max(math.cos(turn), 0), max(-1, min(2 * turn, 1)), look)


def _read(file: Path) -> Tracks:
    rows: dict[str, list[list[float]]] = {name: [] for name in _LOOKS}
    with file.open() as stream:
        for row in csv.DictReader(stream):
            cells = (row[key] or "nan" for key in ("time", "x", "y", "look_heading"))
            rows.setdefault(row["id"], []).append(list(map(float, cells)))
    return {name: np.array(found).reshape(-1, 4) for name, found in rows.items()}


def _judge(tracks: Tracks, finished: bool) -> Verdict:
    guide, bystander = tracks["guide"], tracks["person_2"]
    _, ours, theirs = np.intersect1d(guide[:, 0], bystander[:, 0], return_indices=True)
    gap = np.hypot(*(guide[ours, 1:3] - bystander[theirs, 1:3]).T).min(initial=math.inf)
    far = {name: np.hypot(*np.diff(t[:, 1:3], axis=0).T).sum() for name, t in tracks.items()}
    lines = [
        f"Two scripted people walked {far['person_1']:.1f} m and {far['person_2']:.1f} m, and a "
        f"scripted operator drove a robot {far['telepresence']:.1f} m.",
        f"The autonomous robot drove {far['guide']:.1f} m. The person in its way is only in "
        f"its augmented scan, and it came within {gap:.2f} m of them, between centres.",
        f"The log holds {sum(map(len, tracks.values()))} rows on one clock.",
    ]
    if not finished:
        lines.append(f"Not everyone arrived within {_LIMIT:g} s.")
    return Verdict(finished and bool(0.45 < gap < 2), lines)


def _draw(scene: Scene, tracks: Tracks, file: Path) -> None:
    title = "People and two robots in one hall, from the room's log"
    with picture(file, title, (10.5, 7.6), columns=4) as (axes,):
        for entity in (e for e in scene.entities[:-1] if not e.assembly.behaviours):
            for solid in entity.solids:
                if (pose := rest_pose(entity) @ solid.pose).z < CROWN:
                    for ring in outlines(solid, pose.matrix):
                        axes.fill(*ring.T, color=REAL_BODY, lw=0)
        for name, track in tracks.items():
            label, colour = _LOOKS.get(name, ("a visitor", "#945ccc"))
            _, x, y, look = track.T
            axes.plot(x, y, color=colour, lw=2, label=label)
            axes.plot(x[:1], y[:1], "o", mfc="white", color=colour)
            axes.plot(x[-1:], y[-1:], "o", ms=9, color=colour)
            if len(some := np.flatnonzero(np.isfinite(look))[::5]):
                ways = np.cos(look[some]), np.sin(look[some])
                axes.quiver(x[some], y[some], *ways, color=colour, alpha=0.6, width=0.003, scale=28)
