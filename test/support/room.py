"""Rooms on a loopback port, with worlds in lockstep that a test can read and edit."""

import asyncio
import concurrent.futures
import csv
import functools
import queue
import threading
import time

from mr_sim.room.guest import Guest
from mr_sim.room.worlds import LocalWorld
from mr_sim_bridge.web.access import Access
from mr_sim_bridge.web.room.link import WorldThread
from mr_sim_bridge.web.room.room import Room
from mr_sim_bridge.web.room.server import RoomServer
from mr_sim_core.scene.tree import load_scene

PATIENCE = 90  # seconds


def robot(name, x=0.0, y=0.0, yaw=0.0):
    """A virtual one, which keeps its last command for ever, as some real bases do."""
    drive = {"type": "drive", "input": f"{name}/cmd_vel", "output": f"{name}/odom", "timeout": 0}
    return {
        "shape": {"box": [0.4, 0.3, 1.0], "pose": {"xyz": [0, 0, 0.5]}},
        "pose": {"xyz": [x, y, 0], "rpy": [0, 0, yaw]},
        "behaviours": [drive | {"tf": False, "rate": 20}],
    }


def wall(x):
    """Across the x axis, with its near face at x."""
    return {"shape": {"box": [0.1, 20, 2]}, "pose": {"xyz": [x + 0.05, 0, 1]}}


def runs_async(test):
    @functools.wraps(test)
    def run(*arguments, **fixtures):
        asyncio.run(asyncio.wait_for(test(*arguments, **fixtures), 170))

    return run


async def until(condition, meanwhile=None):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        if meanwhile:
            await meanwhile()
        await asyncio.sleep(0.03)
    return value


def wait(condition, meanwhile=lambda: None):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        meanwhile()
        time.sleep(0.03)
    return value


def read_log(file, who=None):
    lines = file.read_text().splitlines(keepends=True) if file else []
    rows = csv.DictReader(line for line in lines if line.endswith("\n"))
    return [row for row in rows if who in (None, row["id"])]


class World(LocalWorld):
    """``heard`` has the messages on some topics, and ``sent`` the operators' commands."""

    def __init__(self, scene, topics=()):
        self.heard, self.sent = {topic: [] for topic in topics}, []
        self._errands = queue.SimpleQueue()
        super().__init__(scene)
        for topic in topics:
            self.run.bus.listeners.setdefault(topic, []).append(self._hear)

    def call(self, command, argument=None):
        """Runs one of the world's commands on its own thread."""
        result = concurrent.futures.Future()
        self._errands.put((result, command, argument))
        return result.result(PATIENCE)

    def advance(self):
        while not self._errands.empty():
            result, *request = self._errands.get()
            try:
                result.set_result(self.client.call(*request))
            except Exception as error:
                result.set_exception(error)
        super().advance()

    def drive(self, topic, speed, turn):
        self.sent.append((topic, speed, turn))
        super().drive(topic, speed, turn)

    def _hear(self, sent):
        self.heard[sent.topic].append(sent.copy())


class Served:
    """A server on a thread of its own. ``room`` and ``world`` are those of the first scene."""

    def __init__(self, folder, scenes, topics=(), rate=30, token=None, tls=None, port=0):
        self.rooms = [
            Room(WorldThread(name, World(load_scene(scene), topics)), folder)
            for name, scene in scenes.items()
        ]
        self.room, self.world = self.rooms[0], self.rooms[0].link.world
        self.server = RoomServer(self.rooms, Access(port=port, token=token), rate, tls)
        self._running = True
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve()))

    def __enter__(self):
        for room in self.rooms:
            room.link.start()
        self._thread.start()
        wait(lambda: self.server.port and all(room.card()["open"] for room in self.rooms))
        self.port = self.server.port
        return self

    def __exit__(self, *_):
        self._running = False
        self._thread.join()
        for room in self.rooms:
            room.close()

    async def join(self, role="person", room=None, **choices):
        return await Guest.join(self.port, room or self.room.name, role, **choices)

    def rows(self, who=None):
        return read_log(self.room.log.file, who)

    def last(self, who, *columns):
        """The newest values of someone in the log, by default x and y. NaN before the first."""
        row = (self.rows(who) or [{}])[-1]
        return [float(row.get(column) or "nan") for column in columns or "xy"]

    async def _serve(self):
        async with self.server.running():
            while self._running:
                await asyncio.sleep(0.02)
