"""Wiring Nav2 to a scene, and the doctor on Nav2's wrong wirings. Its nodes here are stand-ins."""

import sys

import pytest
import yaml

from mr_sim_core.errors import InputError
from mr_sim_core.names import Names
from mr_sim_core.runtime.wiring import Wiring
from mr_sim_core.scene.tree import load_scene
from support.build import guarded_laser_scene, save
from support.driver import SCAN, Driver

TWIST = "geometry_msgs/msg/Twist"
PARAMETERS = """
amcl: {ros__parameters: {scan_topic: scan}}
local_costmap:
  local_costmap:
    ros__parameters:
      voxel_layer: {observation_sources: scan rear, scan: {topic: /scan}, rear: {topic: /rear}}
global_costmap/global_costmap:
  ros__parameters:
    obstacle_layer.observation_sources: front
    obstacle_layer.front.topic: <robot_namespace>/scan
collision_monitor:
  ros__parameters: {observation_sources: [laser], laser: {type: scan}, cmd_vel_in_topic: smooth}
"""


def planned(text=PARAMETERS, has_monitor=True, namespace="", base="cmd_vel"):
    from mr_sim.processes.nav2 import plan

    wiring = Wiring(load_scene(guarded_laser_scene(base)), Names(namespace))
    found = plan(wiring, yaml.safe_load(text), has_monitor)
    return yaml.safe_load(found.parameters), dict(found.remaps), "\n".join(found.notes)


def test_costmaps_and_the_monitor_get_the_mixed_scan_and_amcl_keeps_the_raw_one():
    tree, _, _ = planned()
    local = tree["local_costmap"]["local_costmap"]["ros__parameters"]["voxel_layer"]
    assert (local["scan"], local["rear"]) == ({"topic": "/mr/scan"}, {"topic": "/rear"})
    flat = tree["global_costmap/global_costmap"]["ros__parameters"]
    assert flat["obstacle_layer.front.topic"] == "/mr/scan"
    assert tree["collision_monitor"]["ros__parameters"]["laser.topic"] == "/mr/scan"
    assert tree["amcl"]["ros__parameters"] == {"scan_topic": "scan"}


def test_only_the_last_stage_of_the_commands_is_sent_to_the_guard():
    tree, remaps, _ = planned(namespace="r1")
    monitor = tree["collision_monitor"]["ros__parameters"]
    assert (monitor["cmd_vel_in_topic"], monitor["cmd_vel_out_topic"]) == (
        "smooth",
        "/r1/mr/cmd_vel",
    )
    assert remaps == dict.fromkeys(
        ["docking_server:cmd_vel", "following_server:cmd_vel"], "/r1/mr/cmd_vel"
    )
    _, remaps, _ = planned(has_monitor=False)
    assert set(remaps) == {"velocity_smoother:cmd_vel_smoothed", "behavior_server:cmd_vel"}


def test_a_stage_after_nav2_is_not_bypassed_and_what_stays_unwired_is_said():
    tree, remaps, notes = planned(base="base/cmd_vel")
    assert (tree["collision_monitor"]["ros__parameters"]["cmd_vel_out_topic"], remaps) == (
        "/cmd_vel",
        {},
    )
    assert "No guard reads /cmd_vel. What does must publish /mr/cmd_vel." in notes
    assert "nothing virtual" in planned("amcl: {ros__parameters: {}}", has_monitor=False)[2]
    with pytest.raises(InputError, match="lacks 'collision_monitor'"):
        planned("amcl: {ros__parameters: {}}")
    with pytest.raises(InputError, match="no node"):
        planned("version: 1")


@pytest.mark.parametrize("remapped", [True, False])
def test_the_doctor_tells_a_remapping_round_nav2_from_the_right_wiring(ros, tmp_path, remapped):
    import rclpy

    from mr_sim_bridge.ros.endpoints import ros_class

    first, last = ("/mr/cmd_vel", "/cmd_vel") if remapped else ("/cmd_vel_nav", "/mr/cmd_vel")
    located, avoided = ("/mr/scan", "/scan") if remapped else ("/scan", "/mr/scan")
    stand_ins = {
        "controller_server": ([], [first]),
        "velocity_smoother": ([first], ["/cmd_vel_smoothed"]),
        "collision_monitor": (["/cmd_vel_smoothed"], [last]),
        "amcl": ([located], []),
        "local_costmap": ([avoided], []),
        "base": (["/cmd_vel"], []),
    }
    nodes = [rclpy.create_node(name, context=ros.context) for name in stand_ins]
    for node, (reads, writes) in zip(nodes, stand_ins.values(), strict=True):
        for topic in reads:
            node.create_subscription(ros_class(SCAN if "scan" in topic else TWIST), topic, id, 1)
        for topic in writes:
            node.create_publisher(ros_class(TWIST), topic, 1)
    driver, scene = Driver(ros, out="/unused"), save(tmp_path, guarded_laser_scene())
    doctor = ros.spawn(sys.executable, "-m", "mr_sim", "doctor", scene, "--duration", "1.5")
    ros.until(lambda: doctor.poll() is not None, driver.send, 0.05)
    for node in nodes:
        node.destroy_node()
    assert doctor.returncode == remapped, ros.log()
    for text in (
        "PROBLEM  /controller_server publishes /mr/cmd_vel itself, and so bypasses /collision_mon",
        "PROBLEM  /amcl reads /mr/scan",
        "PROBLEM  /local_costmap reads the raw /scan, so Nav2",
    ):
        assert (text in ros.log()) == remapped, ros.log()
    assert "remap /scan:=" not in ros.log()
    assert "Remap it" not in ros.log()
