"""Replay of real recordings, beside decoding and copying the same bag with rosbags."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

import mr_sim
from harness import DATA, Result, race
from mr_sim_bridge.bags import BagReader, BagWriter
from mr_sim_bridge.codec import decode, encode
from mr_sim_core.messages import header, stamp_of
from mr_sim_core.scene import yaml_text

STORE = get_typestore(Stores.ROS2_JAZZY)
BAGS = {
    "pioneer_sick": ("odom", "odom", (0, 0)),
    "hokuyo.bag": ("odom", "odom", (10, 6)),
    "rplidar_mocap.bag": ("ego_pose", "map", (0, 0)),
}


def scene(topic: str, frame: str, centre: tuple[float, float], bodies: int = 20) -> dict:
    """A robot with a proxy and a laser, among fixed posts on a grid round its path."""
    laser = {"pose": {"xyz": [0, 0, 0.3]}}
    laser["behaviours"] = [{"type": "laser", "input": "scan", "output": "mr/scan"}]
    robot = {"reality": "real", "shape": {"box": [0.45, 0.38, 0.24]}, "children": {"laser": laser}}
    robot["behaviours"] = [{"type": "position", "input": topic}]
    side = round(bodies**0.5 + 0.5)
    spots = [
        (2.5 * (n % side - side / 2), 2.5 * (n // side - side / 2) + 0.7) for n in range(bodies)
    ]
    shape = {"cylinder": {"radius": 0.2, "height": 1}}
    posts = {
        f"post_{n}": {"shape": shape, "pose": {"xyz": [centre[0] + x, centre[1] + y, 0.5]}}
        for n, (x, y) in enumerate(spots)
    }
    return {"world": {"frame": frame}, "entities": {"robot": robot} | posts}


def decode_and_copy(bag: Path, out: Path) -> None:
    shutil.rmtree(out, ignore_errors=True)
    with (
        AnyReader([bag]) as reader,
        Writer(out, version=9, storage_plugin=StoragePlugin.MCAP) as writer,
    ):
        STORE.register(
            {k: v for k, v in reader.typestore.fielddefs.items() if k not in STORE.types}
        )
        copies = {c.id: (c.topic, c.msgtype) for c in reader.connections}
        made = {key: writer.add_connection(*key, typestore=STORE) for key in set(copies.values())}
        for connection, time, raw in reader.messages():
            reader.deserialize(raw, connection.msgtype)
            data = raw if reader.is2 else STORE.ros1_to_cdr(raw, connection.msgtype)
            writer.write(made[copies[connection.id]], time, data)


def lengthen(bag: Path, out: Path, laps: int) -> Path:
    """The recording, so many times in a row, with its stamps moved on."""
    with BagReader(bag) as reader, BagWriter(out) as writer:
        handles = {channel: writer.add(channel) for channel in reader.channels}
        for lap in range(laps):
            shift = lap * (reader.end - reader.start + 10**8)
            for channel, time, raw in reader.messages():
                message = decode(raw, channel.msgtype)
                message.header = header(stamp_of(message) + shift, message.header.frame_id)
                writer.write(handles[channel], time + shift, encode(message))
    return out


def peak_memory(*words: object) -> float:
    """Of one mr-sim command, in MB."""
    code = (
        "import re, sys; from mr_sim.cli import main; main(sys.argv[1:]);"
        r"print(re.search(r'VmHWM:\s+(\d+)', open('/proc/self/status').read())[1])"
    )
    return (
        int(subprocess.check_output([sys.executable, "-c", code, *map(str, words)]).split()[-1])
        / 1000
    )


def run() -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for bag, about in BAGS.items():
            source = DATA / "laser" / bag
            ours = partial(mr_sim.replay, scene(*about), source, folder / "ours", force=True)
            times = race(
                {"ours": ours, "peer": partial(decode_and_copy, source, folder / "peer")}, 5
            )
            detail = f"{times['ours'] * 1e3:.0f} ms, rosbags {times['peer'] * 1e3:.0f} ms"
            yield Result(
                f"replay of {bag}, to decode and copy",
                times["ours"] / times["peer"],
                "x",
                detail,
                at_most=2.5,
            )
        yaml_text.save(folder / "scene.yaml", scene(*BAGS["pioneer_sick"]))
        bags = [lengthen(DATA / "laser" / "pioneer_sick", folder / f"x{n}", n) for n in (2, 20)]
        short, long = (
            peak_memory("replay", folder / "scene.yaml", bag, "-o", f"{bag}_out") for bag in bags
        )
        yield Result(
            "peak memory, for a bag 10 times as long",
            long / short,
            "x",
            f"{short:.0f} MB, then {long:.0f} MB",
            at_most=1.05,
        )
