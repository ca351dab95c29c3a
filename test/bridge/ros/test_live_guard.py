"""The guard and its watchdog as processes, with a stand-in base that keeps its last command."""

import os
import signal
import subprocess
import sys
import time

import pytest

from mr_sim_core.messages import stamp_of
from support.build import save
from support.guard import guard_scene, numbers

pytest.importorskip("rclpy", reason="ROS 2 is not installed; the [ros] extra brings it")

from support.live_base import LiveBase

FRAGILE = """
from mr_sim_core.api.behaviour import Behaviour
from mr_sim_core.messages import ros
from mr_sim_core.api.ports import Input

class Fragile(Behaviour):
    def ports(self):
        return {"input": Input("fault", ros.std_msgs__msg__Bool)}

    def process(self, stimulus):
        if stimulus.message.data:
            raise ZeroDivisionError
"""


def test_a_base_stops_at_a_wall_and_whenever_its_guard_ends_or_hangs(ros):
    scene = save(ros.folder, guard_scene({"deceleration": 1.5, "long_hold": 60}))
    with LiveBase(ros, "geometry_msgs/msg/TwistStamped") as robot:
        robot.base.x, graph = 1.2, ros.run(scene)
        robot.speed = 0.5  # Until the base appears, the guard and both watchdogs guess at Twist.
        ros.until(lambda: len(ros.node.get_publishers_info_by_topic("/cmd_vel")) == 3)
        robot.connect()
        robot.until_moving(0.5)
        ros.until(lambda: robot.base.at_rest and robot.farthest > 1.95)
        assert robot.farthest < 2.02
        robot.until_moving(-0.5)

        assert ros.transition("/mr/robot", "deactivate")
        robot.until_at_rest()
        assert ros.transition("/mr/robot", "activate")
        robot.until_moving(-0.5)

        os.kill(ros.pid("robot"), signal.SIGSTOP)
        try:
            robot.until_at_rest()
            assert abs(stamp_of(robot.commands[-1]) / 1e9 - time.time()) < 1
            robot.until_said("the guard is silent")
        finally:
            os.kill(ros.pid("robot"), signal.SIGCONT)
        robot.until_said("the guard was stalled")
        robot.until_moving(-0.5)

        os.kill(ros.pid("robot"), signal.SIGKILL)
        robot.until_at_rest()
        stopped = len(robot.commands)
        robot.until_said("held until released: the guard was restarted")
        assert {numbers(command) for command in robot.commands[stopped:]} == {(0, 0, 0)}
        robot.until_moving(-0.5, release=True)

        graph.send_signal(signal.SIGINT)
        assert graph.wait(30) == 0
        robot.until_at_rest()
        assert "Traceback" not in ros.log()


@pytest.mark.slow
def test_each_fault_holds_the_robot_is_named_and_is_recovered_from(ros):
    ros.install(FRAGILE, fragile="Fragile")
    laser = {"type": "laser", "input": "scan", "output": "mr/scan"}
    parts = {
        "laser": {"process": "sensors", "pose": {}, "behaviours": [laser]},
        "gadget": {"process": "sensors", "behaviours": [{"type": "fragile"}]},
    }
    scene = guard_scene({"long_hold": 60, "max_speed": 0.1}, {"children": parts})
    with LiveBase(ros, sim_time=True) as robot:
        graph = ros.run(save(ros.folder, scene), "--ros-args", "-p", "use_sim_time:=true")
        robot.connect()
        robot.until_moving(-0.1)
        guard = ros.pid("robot")

        def held(cause):
            robot.until_at_rest()
            robot.until_said(cause)

        robot.odometry = False
        held("the pose of 'robot' is stale")
        robot.odometry = True
        robot.until_moving(-0.1)

        robot.sound = False
        held("the behaviour raised ZeroDivisionError")
        robot.sound = True
        robot.until_moving(-0.1)

        os.kill(ros.pid("sensors"), signal.SIGKILL)
        held("is stale")
        held("held until released: the process of 'robot.")
        robot.until_moving(-0.1, release=True)

        os.kill(ros.pid("main"), signal.SIGKILL)
        held("the world is silent")
        held("held until released: the world was restarted")
        robot.until_moving(-0.1, release=True)

        robot.shift += 100
        robot.until_said("held: time jumped ahead")
        robot.until_moving(-0.1)

        robot.shift -= 200
        held("held until released: time went back")
        robot.until_moving(-0.1, release=True)

        markers = ros.collect("/mr/markers", "visualization_msgs/msg/MarkerArray", latched=True)
        ghosts = ros.collect("/mr/robot/ghost", "geometry_msgs/msg/PoseStamped")
        robot.speed = -2.0
        # The world may start afresh a moment after the guard has seen time go back.
        ros.until(lambda: ghosts and ghosts[-1].pose.position.x < robot.base.x - 0.5, robot.release)
        ros.until(
            lambda: any(
                marker.ns == "robot ghost" and marker.pose.position.x < robot.base.x - 0.5
                for array in markers
                for marker in array.markers
            )
        )

        assert ros.pid("robot") == guard
        robot.until_moving(-0.1, release=True)
        graph.terminate()
        assert graph.wait(30) == 0
        robot.until_at_rest()


def test_a_subclass_of_the_guard_holds_until_its_watchdog_runs_and_is_then_covered(ros):
    code = (
        "from mr_sim_entities.actuators.drive_guard import DriveGuard\nclass Mine(DriveGuard): ..."
    )
    ros.install(code, mine="Mine")
    scene = save(ros.folder, guard_scene({"type": "mine"}))
    with LiveBase(ros) as robot:
        robot.connect()
        robot.speed, guard = -0.2, ros.run(scene, "--process", "robot")
        ros.run(scene, "--process", "main")
        robot.until_said("held: the watchdog is silent")
        ros.until(lambda: robot.commands)
        assert {numbers(command) for command in robot.commands} == {(0, 0, 0)}
        ros.run(scene, "--process", "watchdog")
        robot.until_moving(-0.2)

        for words in ((), ("--process", "robot"), ("--process", "watchdog")):
            assert ros.run(scene, *words).wait(60) == 2
        assert f"the process robot of /mr/world, as pid {guard.pid} (" in ros.log()

        guard.kill()
        robot.until_at_rest()
        ros.run(scene, "--process", "robot")  # No supervisor tells it that it is a successor.
        robot.until_said("held until released: the guard was restarted")
        assert robot.base.at_rest


def test_a_second_graph_for_one_base_names_the_first_and_publishes_nothing(ros):
    scene = save(ros.folder, guard_scene({"output": "/cmd_vel"}))
    with LiveBase(ros) as robot:
        robot.connect()
        first = ros.run(scene)
        robot.until_moving(-0.2)
        before, started = len(robot.commands), ros.log().count("has pid")
        for words in ((), ("--process", "main"), ("--ros-args", "-r", "__ns:=/other")):
            assert ros.run(scene, *words).wait(60) == 2
        assert ros.log().count(f"as pid {first.pid} (") == 3
        assert "a guard that publishes /cmd_vel" in ros.log()
        assert ros.log().count("has pid") == started
        assert {numbers(command) for command in robot.commands[before:]} == {(-0.2, 0, 0)}


def test_the_watchdog_loads_nothing_heavy():
    code = "import sys, mr_sim_bridge.ros.watchdog; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"numba", "pydantic", "pybullet", "rosbags"} & set(loaded.stdout.split())
