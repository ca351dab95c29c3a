"""The ways into one live world: the command line, plain ROS, text, and many clients at once."""

import json
import re
import socket
import time

import pytest

import mr_sim
from mr_sim.cli import main
from mr_sim_bridge.codec import build
from support.build import laser_scene, save
from support.driver import Driver
from support.editors import churn, edit_together

ROVER = {"prefab": "pioneer_3dx", "pose": {"xyz": [0, -8, 0]}, "with": {"topics": "rover/"}}


def test_the_command_line_and_plain_ros_edit_the_same_tree(ros, tmp_path, capsys):
    from rcl_interfaces import srv
    from rclpy.parameter import Parameter
    from std_srvs.srv import Trigger

    ros.run(save(tmp_path, laser_scene()))
    driver = Driver(ros)
    driver.until_range(4.0)
    assert main(["world", "set", "wall.pose.xyz", "[7.5, 0, 0]", "values.x", "-1e-3"]) == 0
    driver.until_range(6.0)
    assert main(["world", "set", "wall.mass", "1", "wall.pos", "1"]) == 2
    assert "Did you mean 'pose'" in capsys.readouterr().err
    assert main(["world", "get", "wall.mass", "values.x"]) == 0
    assert capsys.readouterr().out == "{wall.mass: null, values.x: -0.001}\n"

    names = ros.call("/mr/world/list_parameters", srv.ListParameters).result.names
    assert {"use_sim_time", "wall.pose.xyz", "robot.laser.behaviours.laser.rolling"} <= set(names)
    changes = [
        Parameter("wall.pose.xyz", value=[3.5, 0.0, 0.0]),
        Parameter("wall.friction", value=-1.0),
    ]
    request = srv.SetParameters.Request(parameters=[each.to_parameter_msg() for each in changes])
    results = ros.call("/mr/world/set_parameters", srv.SetParameters, request).results
    assert [result.successful for result in results] == [True, False]
    driver.until_range(2.0)
    request = srv.GetParameters.Request(names=["wall.pose.xyz"])
    (value,) = ros.call("/mr/world/get_parameters", srv.GetParameters, request).values
    assert list(value.double_array_value) == [3.5, 0, 0]

    assert ros.call("/mr/world/reset", Trigger).success
    assert not ros.call("/mr/world/step", Trigger).success
    clicks = ros.publisher("/clicked_point", "geometry_msgs/msg/PointStamped", subscribers=1)
    click = {"header": {"frame_id": "odom"}, "point": {"x": 3}}
    with mr_sim.connect() as world:
        world.set("robot.laser.pose.xyz", [0, 0, 0.3])
        ros.until(
            lambda: "clicked_1" in world.get()["entities"],
            lambda: clicks.send(build("geometry_msgs/msg/PointStamped", click)),
            0.5,
        )
    driver.until_range(2 - 0.29)


def test_a_controller_without_ros_drives_reads_and_edits_over_tcp(ros, tmp_path):
    scene = {"entities": {"rover": ROVER, "wall": laser_scene()["entities"]["wall"]}}
    ros.run(save(tmp_path, scene), "--listen", "0")
    port = int(ros.until(lambda: re.search(r"is at 127.0.0.1:(\d+)", ros.log()))[1])
    ros.wait_active("/mr/rover/laser")
    with socket.create_connection(("127.0.0.1", port)) as link, link.makefile("rw", 1) as lines:

        def ask(line):
            lines.write(f"{line}\r\n")
            lines.flush()
            verdict, _, rest = lines.readline().partition(" ")
            return json.loads(rest) if verdict == "ok" else f"error {rest}"

        assert ask("set wall.pose.xyz [4.5, 0, 0]") is None
        ranges = ros.until(lambda: isinstance(m := ask("read rover.laser"), dict) and m["ranges"])
        assert (ranges[180], ranges[0]) == (pytest.approx(3.85, abs=0.005), "inf")
        ros.until(lambda: ask("get rover.pose.xyz.0") > 0.3, lambda: ask("drive rover 0.5 0"))
        assert "Did you mean 'rover'" in ask("drive rovr 1 0")
        assert "drive takes" in ask("drive rover nan 0")
    with mr_sim.connect() as world:
        ros.until(lambda: world.get("rover.velocity.linear.0") == 0)


@pytest.mark.slow
def test_clients_at_once_lose_no_edit_and_removed_robots_leave_nothing(ros, tmp_path):
    ros.run(save(tmp_path, laser_scene()))
    assert edit_together(ros, clients=4, edits=200) == (0, 0)
    with mr_sim.connect(timeout=60) as world:
        assert churn(ros, world, 10) == 0
    assert "Traceback" not in ros.log()


def test_without_a_world_a_client_says_where_it_looked(ros):
    start = time.monotonic()
    with (
        mr_sim.connect("r1", timeout=0.2) as world,
        pytest.raises(mr_sim.InputError, match="/r1/mr/world"),
    ):
        world.get("world.time")
    assert time.monotonic() > start + 0.2
