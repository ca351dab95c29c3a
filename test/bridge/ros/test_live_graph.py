"""The live graph over DDS. The one beam of each scan points at a wall at x = 5."""

import signal
import time

import numpy as np
import pytest

import mr_sim
from mr_sim_bridge.bags import BagReader
from mr_sim_bridge.codec import build, decode, encode
from mr_sim_core.messages import stamp_of
from mr_sim_core.names import Names
from mr_sim_core.world.state import WorldState
from support.build import head, laser_scene, pose_stamped, save, scan
from support.driver import ODOM, SCAN, Driver

STATUS = "diagnostic_msgs/msg/DiagnosticArray"
CLOCK, BYTES = "rosgraph_msgs/msg/Clock", "std_msgs/msg/UInt8MultiArray"
NODES = ("/mr/world", "/mr/robot", "/mr/robot/laser")
WALKER = {
    "shape": {"box": [1, 9, 9]},
    "behaviours": [{"type": "route", "points": [[5.5, 0], [15.5, 0]], "speed": 0.1}],
}


def statuses(arrays, name):
    return [s for array in list(arrays) for s in array.status if s.name == name]


def values(status):
    return {pair.key: pair.value for pair in status.values}


@pytest.mark.parametrize("process", [None, "apart"])
def test_every_transition_works_and_an_inactive_node_is_silent(ros, tmp_path, process):
    scene = laser_scene()
    scene["entities"]["robot"]["children"]["laser"]["process"] = process
    graph = ros.run(save(tmp_path, scene))
    ros.wait_active(*NODES)
    driver, laser = Driver(ros), "/mr/robot/laser"
    driver.until_range(4.0)

    assert ros.transition(laser, "deactivate")
    deactivated = time.time_ns()
    for _ in range(5):
        driver.send()
        assert ros.state(laser) == "inactive"
    resumed = time.time_ns()
    assert ros.transition(laser, "activate")
    seen = []
    ros.until(
        lambda: seen.extend(driver.out) or any(stamp_of(m) > resumed for m in seen), driver.send
    )
    assert not [m for m in seen if deactivated < stamp_of(m) < resumed]

    for label in ("deactivate", "cleanup"):
        assert ros.transition(laser, label)
    ros.until(
        lambda: ros.node.count_publishers("/mr/scan") + ros.node.count_subscribers("/scan") == 0
    )
    for label in ("configure", "activate"):
        assert ros.transition(laser, label)
    driver.until_range(4.0)

    for labels, expected in (
        (("deactivate",), np.inf),
        (("cleanup", "configure", "activate"), 4.0),
    ):
        assert all(ros.transition("/mr/world", label) for label in labels)
        driver.until_range(expected)
    assert ros.transition(laser, "shutdown")
    assert ros.state(laser) == "finalized"
    graph.send_signal(signal.SIGTERM)
    assert graph.wait(20) == 0
    assert "Traceback" not in ros.log()


def test_names_qos_markers_interactions_and_diagnostics(ros, tmp_path):
    scene = laser_scene(position={"input": "mocap", "output": "mr/mocap"})
    rules = ["__ns:=/r1", "scan:=/raw", "mr/scan:=scan"]
    ros.run(save(tmp_path, scene), "--ros-args", *(word for rule in rules for word in ("-r", rule)))
    ros.wait_active("/r1/mr/robot/laser")
    out, health = ros.collect("/r1/scan", SCAN), ros.collect("/diagnostics", STATUS)
    reports = ros.collect("/r1/mr/interactions", STATUS)
    markers = ros.collect("/r1/mr/markers", "visualization_msgs/msg/MarkerArray")
    echoed = ros.collect("/r1/mr/mocap", "geometry_msgs/msg/PoseStamped")

    scans = ros.publisher("/raw", SCAN, reliable=False)
    ros.until(lambda: out, lambda: scans.send(scan(time.time(), [np.nan])))
    assert np.isnan(out[0].ranges[0])
    ros.until(lambda: any("no pose" in s.message for s in statuses(reports, "robot.laser laser")))

    poses = ros.publisher("/r1/mocap", "geometry_msgs/msg/PoseStamped", reliable=False)

    def drive():
        poses.send(pose_stamped(now := time.time(), (2, 0, 0)))
        scans.send(scan(now))

    def healthy():
        found = statuses(health, "/r1/mr/robot/laser: laser")
        return next((values(s) for s in found if s.message == "ok"), None)

    figures = ros.until(healthy, drive)
    assert (out[-1].ranges[0], echoed[-1].pose.position.x) == (3.0, 2.0)
    assert min(float(figures[key]) for key in ("rate_hz", "added_latency_ms", "not_placed")) > 0
    assert figures["dropped"] == "0"
    assert statuses(reports, "robot.laser laser")[-1].message == "full"
    (wall,) = ros.until(lambda: markers)[0].markers
    assert (wall.ns, wall.header.frame_id, wall.pose.position.x, wall.scale.y) == (
        "wall",
        "odom",
        5.5,
        100,
    )


def test_sim_time_drives_a_world_in_another_process_from_the_start_service(ros, tmp_path):
    from std_srvs.srv import Trigger

    scene = laser_scene(walker=WALKER, world={"process": "far", "start": "service"})
    ros.run(save(tmp_path, scene), "--ros-args", "-p", "use_sim_time:=true")
    ros.wait_active(*NODES)
    clock, driver = ros.publisher("/clock", "rosgraph_msgs/msg/Clock"), Driver(ros)
    health = ros.collect("/diagnostics", STATUS)

    def tick(when):
        clock.send(build("rosgraph_msgs/msg/Clock", {"clock": head(when, "")["stamp"]}))
        driver.send(when=when)

    def world_at(when):
        reports = [h for h in health if stamp_of(h) == when * 1e9]
        return statuses(reports, "/mr/world")

    def reach(when, expected):
        def reached():
            arrived = driver.out and stamp_of(driver.out[-1]) == when * 1e9
            return arrived and abs(driver.out[-1].ranges[0] - expected) < 1e-4

        ros.until(reached, lambda: tick(when))

    reach(100, 4.0)
    ros.until(lambda: len(world_at(100.5)) > 1, lambda: tick(100.5))
    reach(100.5, 4.0)
    assert world_at(100.5)[-1].message == "waiting for the start service"
    assert ros.call("/mr/world/start", Trigger).success
    reach(101, 4.05)
    reach(101.5, 4.1)


@pytest.mark.parametrize("name", ["hokuyo.bag", "pioneer_sick"])
def test_a_bag_played_into_the_graph_gives_the_scans_of_replay(ros, data, tmp_path, name):
    bag, (x, y) = data / "laser" / name, (7.5, 5) if name == "hokuyo.bag" else (1, 0.4)
    post = {"shape": {"cylinder": {"radius": 0.2, "height": 2}}}
    route = {
        "type": "route",
        "points": [[x, y - 0.4], [x + 1, y - 0.4], [x + 1, y + 1]],
        "loop": True,
    }
    scene = laser_scene(
        world={"pose_wait": 5, "stale_after": 60, "process": "far" if x == 1 else None},
        post=post | {"pose": {"xyz": [x, y, 0]}},
        walker=post | {"behaviours": [route]},
    )
    expected = {stamp_of(r.message): r.message for r in mr_sim.augment(scene, bag, duration=13)}
    with BagReader(bag) as reader:
        channels = [channel for channel in reader.channels if channel.topic in ("/odom", "/scan")]
        span = reader.messages(channels, None, reader.start + 12 * 10**9)
        records = [(channel.topic, when, bytes(raw)) for channel, when, raw in span]
    ros.run(save(tmp_path, scene), "--ros-args", "-p", "use_sim_time:=true")
    ros.wait_active(*NODES)
    out, states = ros.collect("/mr/scan", SCAN), ros.collect("/mr/_v1/state", BYTES)
    health = ros.collect("/diagnostics", STATUS)
    poses = ros.publisher("/odom", ODOM, subscribers=2 if x == 1 else 1)
    scans, clock = ros.publisher("/scan", SCAN, subscribers=1), ros.publisher("/clock", CLOCK)

    def set_clock(when):
        clock.send(build(CLOCK, {"clock": {"sec": when // 10**9, "nanosec": when % 10**9}}))

    def everyone_has(when):
        arrays = [array for array in list(health) if stamp_of(array) == when]
        return statuses(arrays, "/mr/world") and statuses(arrays, "/mr/robot/laser: laser")

    def state():
        return WorldState.unpack(states[-1].data.tobytes()[16:])

    def passed(scan, pose):
        """The robot's clock offset depends on when its first pose happened to arrive."""
        stamp, world = stamp_of(decode(scan, SCAN)), state()
        due = stamp + world.offsets.get("robot", 0)
        return world.elapsed >= 0 and due <= world.time and stamp <= stamp_of(decode(pose, ODOM))

    first = records[0][1]
    ros.until(lambda: everyone_has(first), lambda: set_clock(first))
    held, sent = [], []  # Each scan is held back until the world has passed a later pose.
    for topic, when, raw in records:
        if topic == "/scan":
            held.append(raw)
            continue
        poses.send(raw)
        ros.until(lambda t=when: states and state().time >= t, lambda t=when: set_clock(t), 0.002)
        while held and passed(held[0], raw):
            sent.append(held.pop(0))
            scans.send(sent[-1])
        ros.until(lambda: len(out) == len(sent), period=0.002)
    for message in out:
        np.testing.assert_allclose(message.ranges, expected[stamp_of(message)].ranges, atol=1e-5)
    assert sum(bytes(encode(message)) not in sent for message in out) > 20


def test_topics_resolve_as_rcl_resolves_them(ros):
    import rclpy

    rules = ("laser:scan:=mine", "nobody:other:=x", "/scan:=abs", "scan:=late", "mr/scan:=/scan")
    arguments = ["--ros-args", *(word for rule in rules for word in ("-r", rule))]
    node = rclpy.create_node("laser", namespace="/r1", cli_args=arguments, context=ros.context)
    for topic in ("scan", "/scan", "mr/scan", "~/private", "other"):
        expected = node.resolve_topic_name(topic).replace("/r1/laser/", "/r1/mr/laser/")
        assert Names("r1", rules).topic(topic, "laser") == expected
    node.destroy_node()
