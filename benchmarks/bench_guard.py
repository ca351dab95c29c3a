"""A command's round trip through the live guard, among 100 bodies, beside a bare rclpy relay's."""

import os
import re
import signal
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import psutil

from harness import Result

sys.path.append(str(Path(__file__).parents[1] / "test"))

from mr_sim_bridge.codec import build, decode, encode
from support.build import save
from support.guard import WALL, Base, guard_scene
from support.live import Ros

STAMPED = "geometry_msgs/msg/TwistStamped"
ROUNDS, COMMANDS, PERIOD = 8, 30, 0.0217  # The period meets the guard's checks in every phase.
CASES = {  # The robot is 0.2 m from a wall.
    "backing away slowly": {"linear": {"x": -0.1}},
    "braking at a wall": {"linear": {"x": 0.5}},
    "braking at a wall in a turn": {"linear": {"x": 0.5}, "angular": {"z": 0.3}},
}


class Loop:
    """Numbers each command in its frame, and times the first answer."""

    def __init__(self, ros, there, back):
        self.trips, self.asked, self.stopped = defaultdict(list), {}, []
        self._count = 0
        ros.listen(back, STAMPED, self._hear)
        self._publisher = ros.publisher(there, STAMPED, subscribers=1)

    def send(self, label, command):
        self._count += 1
        values = {"header": {"frame_id": str(self._count)}, "twist": command}
        raw = bytes(encode(build(STAMPED, values)))
        self.asked[str(self._count)] = label, time.perf_counter()
        self._publisher.send(raw)

    def _hear(self, raw):
        now, message = time.perf_counter(), decode(raw, STAMPED)
        label, start = self.asked.pop(message.header.frame_id, (None, now))
        if message.twist.linear.x:
            self.trips[label].append(now - start)
        else:
            self.stopped.append(now)


def scene():
    post = {"cylinder": {"radius": 0.1, "height": 1}}
    posts = {
        f"post{n}": {"shape": post, "pose": {"xyz": [-(n % 11), n // 11 - 4.5, 0.5]}}
        for n in range(99)
    }
    return guard_scene(wall=WALL, **posts)


def run():
    with tempfile.TemporaryDirectory() as folder, Ros(folder) as ros:
        ros.run(save(Path(folder), scene()))
        ros.spawn(sys.executable, Path(__file__).with_name("bare_relay.py"), STAMPED)
        guard, bare = Loop(ros, "/mr/cmd_vel", "/cmd_vel"), Loop(ros, "/bare/in", "/bare/out")
        odometry, base = ros.publisher("/odom", "nav_msgs/msg/Odometry"), Base(1.575)

        def cycle(loop, label, case="backing away slowly"):
            odometry.send(base.odometry(time.time_ns()))
            time.sleep(PERIOD / 2)
            loop.send(label, CASES[case])
            time.sleep(PERIOD / 2)

        for loop in (bare, guard):
            ros.until(
                lambda loop=loop: loop.trips["warm"][30:], lambda loop=loop: cycle(loop, "warm")
            )
        for _ in range(ROUNDS):
            for loop, case in [(bare, "braking at a wall"), *((guard, case) for case in CASES)]:
                for _ in range(COMMANDS):
                    cycle(loop, case, case)
        pids = dict(re.findall(r"process (\w+) has pid (\d+)", ros.log()))
        memory = psutil.Process(int(pids["watchdog"])).memory_info().rss / 2**20
        guard.stopped.clear()
        killed = time.perf_counter()
        os.kill(int(pids["robot"]), signal.SIGKILL)
        reaction = ros.until(lambda: guard.stopped)[0] - killed
    theirs = 1e3 * statistics.median(bare.trips["braking at a wall"])
    for case in CASES:
        ours = 1e3 * statistics.median(guard.trips[case])
        detail = f"{ours:.2f} ms against {theirs:.2f} ms"
        yield Result(f"round trip over a relay's, {case}", ours / theirs, "x", detail, at_most=1.5)
    lost = ROUNDS * COMMANDS * len(CASES) - sum(len(guard.trips[case]) for case in CASES)
    yield Result("commands lost or held", lost, "", at_most=0)
    yield Result("from killing the guard to the watchdog's first zero", reaction, "s")
    yield Result("the watchdog's memory", memory, "MB")
