"""Twenty minutes of laser, camera, guard and edits on the live graph. It runs only when named."""

import os
import time
from collections import Counter

import numpy as np
import psutil

import mr_sim
from bench_live import in_new_graph
from bench_replay import scene
from harness import Result
from mr_sim_bridge.codec import decode, encode
from support.build import head, odom, save, scan, twist
from support.driver import ODOM, SCAN
from support.pictures import image, info

SECONDS = float(os.environ.get("SOAK_SECONDS", "1200"))
IMAGE, TWIST = "sensor_msgs/msg/Image", "geometry_msgs/msg/Twist"
WARM_UP = 0.1  # of the run


def equipped():
    data = scene("odom", "odom", (0, 0), bodies=20)
    robot = data["entities"]["robot"]
    robot["behaviours"].append({"type": "drive_guard", "input": "mr/cmd_vel", "output": "cmd_vel"})
    camera = {"type": "camera", "input": "image", "output": "mr/image"}
    mount = {"xyz": [0, 0, 0.5], "rpy": [-1.5708, 0, -1.5708]}
    robot["children"]["camera"] = {"pose": mount, "behaviours": [camera]}
    return data


def memory(graph):
    family = [psutil.Process(graph.pid), *psutil.Process(graph.pid).children(recursive=True)]
    return sum(process.memory_info().rss for process in family) / 1e6


def edit(world, number):
    """Five moves a second, and every four seconds a body that comes or goes."""
    if number % 20:
        world.set_many({"post_0.pose.xyz.2": 0.5 + number % 7 / 100, "values.number": number})
    elif number % 40:
        world.remove("visitor")
    else:
        world.add("visitor", {"shape": {"sphere": {"radius": 0.3}}, "pose": {"xyz": [4, 0, 0.3]}})


def soak(ros):
    """The driver turns on the spot. It sends poses at 30 Hz, and the rest at 10 Hz."""
    graph = ros.run(save(ros.folder, equipped()))
    ros.wait_active("/mr/robot", "/mr/robot/laser", "/mr/robot/camera")
    sent, heard = Counter(), Counter()
    for topic, kind in (("/mr/scan", SCAN), ("/mr/image", IMAGE)):
        ros.listen(topic, kind, lambda _, topic=topic: heard.update([topic]))
    # Each command has a rate of its own, so that the guard's zeros and repeats hide no loss.
    asked, passed = set(), set()
    ros.listen("/cmd_vel", TWIST, lambda data: passed.add(decode(data, TWIST).angular.z))
    kinds = {"/odom": ODOM, "/scan": SCAN, "/image": IMAGE, "/mr/cmd_vel": TWIST}
    outlets = {topic: ros.publisher(topic, kind, subscribers=1) for topic, kind in kinds.items()}
    ros.publisher("/camera_info", "sensor_msgs/msg/CameraInfo", latched=True).send(
        info(640, 480, 525.0)
    )
    picture, usage = image(np.zeros((480, 640, 3), np.uint8), "rgb8"), []

    def report_pose():
        outlets["/odom"].send(odom(now := time.time(), yaw=now % 60 / 60 * 2 * np.pi))
        return now

    def drive(tick):
        now = report_pose()
        if tick % 3 == 0:
            vars(picture.header.stamp).update(head(now, "")["stamp"])
            outlets["/scan"].send(scan(now, np.full(1081, 9.0), angle_increment=0.004))
            outlets["/image"].send(bytes(encode(picture)))
            outlets["/mr/cmd_vel"].send(twist(0, rate := 0.1 + tick * 1e-7))
            asked.add(rate)
            sent.update(["/mr/scan", "/mr/image"])

    def settled():
        """Poses go on meanwhile, or the guard would hold the robot."""
        before = heard.copy()
        for _ in range(60):
            report_pose()
            time.sleep(1 / 30)
        return before == heard

    with mr_sim.connect(timeout=60) as world:
        ros.until(lambda: len(heard) == 2 and asked & passed, lambda: drive(-3), 0.1)
        ros.until(settled)
        for counts in (sent, heard, asked):
            counts.clear()
        due = time.monotonic()
        for tick in range(int(SECONDS * 30)):
            due = max(due + 1 / 30, time.monotonic())  # A late driver does not send a burst.
            time.sleep(max(due - time.monotonic(), 0))
            drive(tick)
            if tick % 6 == 0:
                edit(world, tick // 6)
            if tick % 150 == 0:
                usage.append(memory(graph))
        ros.until(settled)
    lost = {topic: max(sent[topic] - heard[topic], 0) for topic in sent}
    lost["/cmd_vel"] = len(asked - passed)
    return sent.total() + len(asked), lost, usage[int(WARM_UP * len(usage))], usage[-1]


def run():
    total, lost, warm, last = in_new_graph(soak)
    detail = f"of {total:,} in {SECONDS / 60:g} min: {lost}"
    yield Result("messages lost", sum(lost.values()), "", detail, at_most=0)
    detail = f"all processes: {warm:.0f} MB, then {last:.0f} MB"
    yield Result("growth in memory after warm-up", 100 * (last / warm - 1), "%", detail, at_most=5)
