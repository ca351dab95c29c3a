"""A real arm's wrench through the live graph, beside a bare rclpy relay."""

import statistics
import struct
import sys
import tempfile
import time
from pathlib import Path

from harness import STAMP, Result, stamped

sys.path.append(str(Path(__file__).parents[1] / "test"))

from mr_sim.clients.screw_remover import JOINTS, joint_angles
from mr_sim_bridge.codec import encode
from mr_sim_core.scene.files import shipped
from support.arms import joints, wrench
from support.build import save
from support.live import Ros

WRENCH = "geometry_msgs/msg/WrenchStamped"
ROUNDS, JOINT_RATE = 3, 125
RATES = (750, 1000, 1500, 2000, 3000, 4000)
BACKLOG = 0.01  # seconds; a rate holds if none is lost, and the last fifth's median is less
POSTURES = {"free": (0.5, 0.0, 1.2), "in contact": (0.5, 0.0, 1.252)}


def scene():
    """A five-joint arm under a beam, among 50 other bodies. Its tool is flat, which costs most."""
    sensor = {"type": "force_torque", "input": "wrench", "output": "mr/wrench"}
    pad = {"cylinder": {"radius": 0.02, "height": 0.04}, "pose": {"xyz": [0, 0, 0.1]}}
    arm = {
        "reality": "real",
        "shape": {"urdf": str(shipped("config", "models", "screw_remover.urdf"))},
        "behaviours": [{"type": "actuator_array", "input": "joint_states"}],
        "children": {
            "sensor": {"link": "flange", "behaviours": [sensor]},
            "tool": {"link": "chuck", "shape": pad},
        },
    }
    beam = {"shape": {"box": [0.1, 1, 0.1]}, "pose": {"xyz": [0.5, 0, 1.3]}}
    others = {
        f"box{i}": {"shape": {"box": [0.1] * 3}, "pose": {"xyz": [1 + i % 7 / 5, i // 7 / 5, 1]}}
        for i in range(50)
    }
    return {"version": 1, "entities": {"arm": arm, "beam": beam} | others}


class Driver:
    """Publishes joint states throughout, and times each wrench's return."""

    def __init__(self, ros):
        self._reading, self._sent, self._due = bytearray(encode(wrench(0))), {}, 0.0
        self._trips, self._forces = [], []
        self._states = ros.publisher("/joint_states", "sensor_msgs/msg/JointState", subscribers=1)
        self._outlets = {}
        for name, there, back in (
            ("ours", "/wrench", "/mr/wrench"),
            ("bare", "/bare/in", "/bare/out"),
        ):
            ros.listen(back, WRENCH, self._hear)
            self._outlets[name] = ros.publisher(there, WRENCH, subscribers=1)
        self.pose("in contact")
        ros.until(lambda: self.stream("bare", 100, 0.2)[0])
        ros.until(lambda: self.stream("ours", 100, 0.2)[0] and self._forces[-1] < -9)

    def pose(self, posture):
        angles = dict(zip(JOINTS, [*joint_angles(*POSTURES[posture]), 0.0], strict=True))
        self._state = bytearray(encode(joints(0, **angles)))
        self._wait(time.perf_counter() + 0.1)

    def stream(self, name, rate, seconds):
        """The round trips, the number lost, the forces along the tool, and the rate achieved."""
        self._trips, self._forces, self._sent = [], [], {}
        count, start = round(rate * seconds), time.perf_counter()
        for number in range(count):
            self._wait(start + number / rate)
            raw = stamped(self._reading)
            self._sent[raw[STAMP]] = time.perf_counter()
            self._outlets[name].send(raw)
        end = time.perf_counter()
        while self._sent and time.perf_counter() < end + 1.5:
            self._wait(time.perf_counter() + 0.01)
        return self._trips, len(self._sent), self._forces, count / (end - start)

    def _wait(self, until):
        while True:
            if (now := time.perf_counter()) >= self._due:
                self._due = now + 1 / JOINT_RATE
                self._states.send(stamped(self._state))
            if now >= until:
                return
            time.sleep(max(min(until, self._due) - time.perf_counter(), 0))

    def _hear(self, raw):
        if (sent := self._sent.get(raw[STAMP])) is not None:
            self._trips.append(time.perf_counter() - sent)
            self._forces.append(struct.unpack_from("<d", raw, len(self._reading) - 32)[0])
            self._sent.pop(raw[STAMP], None)


def tail(trips):
    return statistics.quantiles(trips, n=100)[98]


def highest_rate(driver, name):
    held = 0
    for rate in (500, *RATES):
        trips, lost, forces, achieved = driver.stream(name, rate, 1.5)
        felt = name == "bare" or max(forces) < -9
        behind = statistics.median(trips[-len(trips) // 5 :]) > BACKLOG
        if lost or behind or not felt or achieved < 0.97 * rate:
            break
        held = rate
    return held


def run():
    with tempfile.TemporaryDirectory() as folder, Ros(folder) as ros:
        ros.run(save(Path(folder), scene()))
        ros.spawn(sys.executable, Path(__file__).with_name("bare_relay.py"), WRENCH)
        ros.wait_active("/mr/arm", "/mr/arm/sensor")
        driver = Driver(ros)
        for posture in POSTURES:
            driver.pose(posture)
            trips, lost, wrong = {"ours": [], "bare": []}, 0, 0
            for _ in range(ROUNDS):
                trips["bare"] += driver.stream("bare", 500, 0.6)[0]
                timed, missing, forces, _ = driver.stream("ours", 500, 1.2)
                expected = 0 if posture == "free" else -10
                wrong += sum(abs(force - expected) > 0.3 for force in forces)
                trips["ours"], lost = trips["ours"] + timed, lost + missing
            detail = f"of {len(trips['ours']) + lost:,}"
            name = f"lost or wrong at 500 Hz, {posture}"
            yield Result(name, lost + wrong, "", detail, at_most=0)
            ours, bare = (1e3 * statistics.median(trips[name]) for name in ("ours", "bare"))
            detail = f"{ours:.2f} ms against {bare:.2f} ms; p99 {1e3 * tail(trips['ours']):.1f} ms"
            name = f"round trip against a bare relay, {posture}"
            yield Result(name, ours / bare, "x", detail, at_most=2)
        ours, bare = highest_rate(driver, "ours"), highest_rate(driver, "bare")
        detail = f"the bare relay holds {bare} Hz"
        yield Result("highest rate held in contact", ours, "Hz", detail, at_least=500)
