"""Each process of a graph, and each pair, is killed or hangs while a base and an arm move.

Both robots are stand-ins that keep their last command for ever.
"""

import itertools
import os
import signal
import time
from pathlib import Path

import pytest

from support.arms import REST, gantry, joints, trajectory
from support.build import save
from support.guard import guard_scene, numbers

pytest.importorskip("rclpy", reason="ROS 2 is not installed; the [ros] extra brings it")

from std_srvs.srv import Trigger

from mr_sim_bridge.ros.dds_profiles import udp_only
from support.live import Ros
from support.live_base import LiveBase

TRAJECTORY, GOAL = "trajectory_msgs/msg/JointTrajectory", 1.5
PROCESSES = {
    "world": ["main"],
    "sensors": ["sensors"],
    "guards": ["robot", "arm"],
    "watchdog": ["watchdog"],
}
VICTIMS = [chosen for count in (1, 2) for chosen in itertools.combinations(PROCESSES, count)]


class Robots(LiveBase):
    """The base, and an arm that creeps towards its goal. Their clients never stop sending."""

    def __init__(self, ros):
        super().__init__(ros)
        self.x, self.goals = 0.0, ros.collect("/command", TRAJECTORY)
        self._states = ros.publisher("/states", "sensor_msgs/msg/JointState")
        self._planner = ros.publisher("/mr/command", TRAJECTORY)

    @property
    def moving(self):
        """The base, and the arm."""
        return self.base.wanted != (0, 0, 0), bool(self.goals) and goal(self.goals[-1]) == GOAL

    def each_step(self, step):
        self.x += 1e-5 * self.moving[1]
        self._states.send(joints(time.time(), **REST | {"x": self.x}))
        if step % 6 == 0:
            self._planner.send(trajectory((1000, {"x": GOAL})))

    def release_both(self):
        self.speed = -0.2
        for name in ("robot", "arm"):
            self.ros.call(f"/mr/{name}/release", Trigger, timeout=1)

    def until_latched(self):
        """Until each guard says that only a release is missing."""
        latched = set()

        def look():
            while self.reports[0]:
                for status in self.reports[0].pop(0).status:
                    if "held until released" in status.message:
                        latched.add(status.hardware_id)

        self.ros.until(lambda: latched >= {"robot", "arm"}, look)


def goal(command):
    return command.points[-1].positions[0]


@pytest.fixture(scope="module")
def robots(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    laser = {"type": "laser", "input": "scan", "output": "mr/scan"}
    parts = {"laser": {"process": "sensors", "pose": {}, "behaviours": [laser]}}
    arm = gantry(folder, long_hold=0.3, requires=["robot.laser"]) | {"pose": {"xyz": [0, 9, 0]}}
    scene = guard_scene({"long_hold": 0.3}, {"children": parts}, arm=arm)
    with Ros(folder, udp_only) as ros, Robots(ros) as made:
        made.connect()
        ros.run(save(folder, scene))
        yield made
        assert "Traceback" not in ros.log()


def fail(robots, names, how):
    """Returns the pids, and how many commands the base and the arm had when both had stopped."""
    ros = robots.ros
    ros.until(lambda: all(robots.moving), robots.release_both, period=0.1)
    pids = [ros.pid(process) for name in names for process in PROCESSES[name]]
    for pid in pids:
        os.kill(pid, how)
    ros.until(lambda: not any(robots.moving), period=0.005, timeout=1)
    robots.reports[0].clear()
    return pids, (len(robots.commands), len(robots.goals))


def assert_stopped_since(robots, counts, in_flight=0):
    """A guard that is suspended while it publishes a command finishes that, and then stops."""
    base = [any(numbers(command)) for command in robots.commands[counts[0] - 1 :]]
    arm = [abs(goal(sent) - robots.x) > 1e-3 for sent in robots.goals[counts[1] - 1 :]]
    assert max(sum(base), sum(arm)) <= in_flight
    assert not any((base[-1], arm[-1]))


def with_shared_memory(robots):
    robots.ros.until(lambda: all(robots.moving), robots.release_both, period=0.1)
    maps = {
        name: f"/proc/{robots.ros.pid(name)}/maps" for some in PROCESSES.values() for name in some
    }
    return [name for name, file in maps.items() if "/dev/shm/fast" in Path(file).read_text()]


def test_neither_a_guard_nor_the_watchdog_uses_shared_memory(robots):
    """The stand-ins do not either, since a killed world's lock would hold them up."""
    assert with_shared_memory(robots) == ["main", "sensors"]


@pytest.mark.parametrize("names", VICTIMS, ids="+".join)
def test_after_a_kill_both_stop_within_a_second_and_wait_for_release(robots, names):
    _, counts = fail(robots, names, signal.SIGKILL)
    robots.until_latched()
    assert_stopped_since(robots, counts)


@pytest.mark.parametrize("names", VICTIMS, ids="+".join)
def test_after_a_hang_both_stop_within_a_second_and_wait_for_release(robots, names):
    pids, counts = fail(robots, names, signal.SIGSTOP)
    until = time.monotonic() + 0.6  # This is the fault: a hang that outlasts `long_hold`.
    robots.ros.until(lambda: time.monotonic() > until)
    for pid in pids:
        os.kill(pid, signal.SIGCONT)
    robots.until_latched()
    assert_stopped_since(robots, counts, in_flight="guards" in names)


def test_processes_that_stay_hung_are_restarted(robots):
    pids, counts = fail(robots, ("guards", "watchdog"), signal.SIGSTOP)
    robots.until_latched()
    assert not {robots.ros.pid(name) for name in ("robot", "arm", "watchdog")} & set(pids)
    assert "process watchdog has hung for 5 s" in robots.ros.log()
    assert_stopped_since(robots, counts)
    robots.ros.until(lambda: all(robots.moving), robots.release_both, period=0.1)


def test_no_restarted_process_uses_shared_memory(robots):
    fail(robots, ("world", "sensors"), signal.SIGKILL)
    robots.until_latched()
    assert with_shared_memory(robots) == []
