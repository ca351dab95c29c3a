"""A guard is lost and restarted before DDS has shown its robot to the watchdog."""

import time
from dataclasses import replace

import pytest

pytest.importorskip("rclpy")

from action_msgs.srv import CancelGoal

from mr_sim_bridge.codec import encode
from mr_sim_bridge.ros import watchdog
from mr_sim_bridge.ros.endpoints import advertise
from mr_sim_bridge.ros.private_topics import BYTES, HEARTBEATS, wrap
from mr_sim_core.names import Names
from mr_sim_core.runtime import notes
from support.build import twist

pytestmark = pytest.mark.live
TWIST, KEY = "geometry_msgs/msg/Twist", "robot:guard"
BASE = {"topic": "/cmd_vel", "msgtype": TWIST, "message": bytes(encode(twist(0))).hex()}


class Restarted:
    def __init__(self, ros, **route):
        self.ros, self.watchdog = ros, watchdog.Watchdog(ros.node, Names(), backup=False)
        self.beats = advertise(ros.node, Names().own(HEARTBEATS), BYTES, False)
        self.sender, self.beat = "first", notes.Heartbeat(KEY, 0.3, driving=True, **route)
        self.until(lambda: self.watchdog.guards)
        self.guard = self.watchdog.guards[KEY]
        ros.until(lambda: self.guard.stopping, self.watchdog.tend)
        self.sender, self.beat = "second", replace(self.beat, timeout=99)
        self.until(lambda: self.guard.restarted)

    def until(self, condition):
        def tend():
            self.beats.publish(wrap(notes.pack(self.sender, self.beat)))
            self.watchdog.tend()

        self.ros.until(condition, tend, timeout=20)


def test_the_base_gets_its_zeros(ros):
    graph = Restarted(ros, **BASE)
    commands = ros.collect("/cmd_vel", TWIST)
    graph.until(lambda: len(commands) >= 10)
    assert not any(command.linear.x for command in commands)


@pytest.mark.parametrize(("seconds", "released"), [(0.0, False), (99.0, True)])
def test_a_subscriber_causes_no_stop_much_later_or_after_a_release(
    ros, monkeypatch, seconds, released
):
    monkeypatch.setattr(watchdog, "_DISCOVERY", seconds)
    graph = Restarted(ros, **BASE)
    graph.beat = replace(graph.beat, free=released)
    graph.until(lambda: graph.guard.beat.free == released)
    commands, later = ros.collect("/cmd_vel", TWIST), time.monotonic() + 0.5
    graph.until(lambda: time.monotonic() > later)
    assert not commands


def test_the_controller_is_asked_to_cancel_until_it_answers(ros):
    pytest.importorskip("control_msgs", reason="ROS 2's control_msgs is not installed")
    actions = "control_msgs/action/FollowJointTrajectory", "/arm/mr/move", "/arm/move"
    graph, asked = Restarted(ros, actions=actions), []

    def cancel(request, response):
        asked.append(request)
        return response

    ros.node.create_service(CancelGoal, "/arm/move/_action/cancel_goal", cancel)
    graph.until(lambda: not graph.guard.stopping)
    assert asked[0] == CancelGoal.Request()
