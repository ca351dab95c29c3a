"""The time from one participant's move to each other's receipt of it, with 50 people at 30 Hz.

The room is `mr-sim room` on the hall, with its world and log. The peer is a bare WebSocket server
that passes each message on to everyone at once. One process plays all the participants.
"""

import asyncio
import gc
import json
import math
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
from websockets.asyncio.client import connect
from websockets.asyncio.server import broadcast, serve

from harness import Result
from mr_sim.processes.environment import has_ros, isolated
from mr_sim.room.guest import Guest
from mr_sim_bridge.web.room import vendor
from mr_sim_core.scene.files import shipped

PEOPLE, RATE, WARM_UP, SECONDS = 50, 30, 1, 5
ROW, HEIGHT = 50, 10  # floats for a person in a frame, and the place of the head's height in them
LOW, STEP = 1.4, 0.001  # A move is known by the height of its head.


class Timed(Guest):
    """Keeps frames as they come. They are read afterwards, so that the players stay light."""

    frames = None

    def _place(self, numbers):
        if self.frames is not None:
            self.frames.append((time.perf_counter(), numbers))


def move(start, count):
    """A walk in a small circle, with both hands tracked."""
    turn = count / RATE * 2
    x, y = start[0] + 0.3 * math.sin(turn), start[1] + 0.3 - 0.3 * math.cos(turn)
    facing = [0, 0, math.sin(turn / 2), math.cos(turn / 2)]
    hands = {side: [x, y + dy, 1.0, *facing] for side, dy in (("left", 0.3), ("right", -0.3))}
    return {"type": "move", "head": [x, y, LOW + STEP * count, *facing], **hands}


async def play(send, starts):
    """When each move was sent, by person and count. People's beats are spread evenly."""
    sent = np.zeros((PEOPLE, RATE * (WARM_UP + SECONDS)))
    began = time.perf_counter()
    for count in range(sent.shape[1]):
        for person in range(PEOPLE):
            due = began + (count + person / PEOPLE) / RATE
            await asyncio.sleep(max(due - time.perf_counter(), 0))
            message = move(starts[person], count)
            sent[person, count] = time.perf_counter()
            await send(person, message)
    await asyncio.sleep(0.5)
    return sent


def delays(sent, heard):
    """Seconds until each listener had each other's move, or a later one. Infinite if never."""
    found, counts = [], np.arange(RATE * WARM_UP, sent.shape[1])
    for listener, rows in enumerate(heard):
        for person in set(range(PEOPLE)) - {listener}:
            when, _, count = rows[rows[:, 1] == person].T
            first = np.searchsorted(np.maximum.accumulate(count), counts)
            found.append(np.append(when, np.inf)[first] - sent[person, counts])
    return np.concatenate(found)


async def in_room(port, process):
    guests = [await Timed.join(port, "hri", "person") for _ in range(PEOPLE)]
    await asyncio.sleep(2)
    for guest in guests:
        guest.frames = []
    starts = [guest.told["welcome"]["start"] for guest in guests]
    process.cpu_percent()
    sent = await play(lambda person, message: guests[person].send(**message), starts)
    load, heard = process.cpu_percent(), []
    assert all(guest.told["status"]["world"] for guest in guests), "the world fell behind"
    for guest in guests:
        parts = []
        for when, numbers in guest.frames:
            people = numbers[1 + 8 * int(numbers[0]) :].reshape(-1, ROW)
            counts = np.round((people[:, HEIGHT] - LOW) / STEP)
            parts.append(np.column_stack([np.full(len(people), when), people[:, 0] - 1, counts]))
        rows = np.vstack(parts)
        heard.append(rows[sent[rows[:, 1].astype(int), rows[:, 2].astype(int)] <= rows[:, 0]])
    await asyncio.gather(*(guest.leave() for guest in guests))
    return delays(sent, heard), load


async def in_relay(port):
    sockets = [await connect(f"ws://127.0.0.1:{port}", proxy=None) for _ in range(PEOPLE)]
    heard = [[] for _ in sockets]

    async def listen(socket, rows):
        async for text in socket:
            rows.append((time.perf_counter(), text))

    listeners = [asyncio.create_task(listen(*pair)) for pair in zip(sockets, heard, strict=True)]

    def send(person, message):
        count = round((message["head"][2] - LOW) / STEP)
        return sockets[person].send(f"{person:4}{count:4}{json.dumps(message)}")

    sent = await play(send, [(0, 0)] * PEOPLE)
    for socket, listener in zip(sockets, listeners, strict=True):
        listener.cancel()
        socket.transport.abort()
    rows = [[(when, int(text[:4]), int(text[4:8])) for when, text in each] for each in heard]
    return delays(sent, map(np.array, rows))


async def relay():
    async def pass_on(socket):
        async for text in socket:
            broadcast(server.connections - {socket}, text)

    async with serve(pass_on, "127.0.0.1", 0, compression=None) as server:
        print(f"127.0.0.1:{server.sockets[0].getsockname()[1]}", flush=True)
        await server.serve_forever()


@contextmanager
def started(*words):
    quiet = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen([sys.executable, *words], env=isolated(os.environ), **quiet) as server:
        try:
            yield int(re.search(r"0\.1:(\d+)", server.stdout.readline())[1]), server.pid
        finally:
            server.terminate()


def run():
    if not vendor.is_built():
        print(f"bench_room is skipped. {vendor.MISSING}")
        return
    gc.disable()  # The players' own pauses would count as the server's, and as the peer's.
    with started(Path(__file__)) as (port, _):
        peer = np.percentile(asyncio.run(in_relay(port)), (50, 95), method="higher") * 1e3
    scene = shipped("config", "scenes", "hri.yaml")
    for world in ["live"] * has_ros() + ["lockstep"]:
        with tempfile.TemporaryDirectory() as logs:
            words = ["-m", "mr_sim", "room", scene, "--address=0", "-o", logs]
            words.append("--stand-in" if world == "live" else "--lockstep")
            with started(*words) as (port, pid):
                taken, load = asyncio.run(in_room(port, psutil.Process(pid)))
        p50, p95, p99 = np.percentile(taken, (50, 95, 99), method="higher") * 1e3
        detail = (
            f"p50 {p50:.1f}, p99 {p99:.1f} ms of {len(taken):,} receipts; server {load:.0f}% of a "
            f"core; bare relay p50 {peer[0]:.1f}, p95 {peer[1]:.1f} ms"
        )
        name = f"room, {PEOPLE} people at {RATE} Hz, {world}: p95 move to receipt"
        yield Result(name, p95, "ms", detail, at_most=30)


if __name__ == "__main__":
    asyncio.run(relay())
