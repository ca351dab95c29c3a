"""Twenty minutes of laser, camera, guard and edits on the live graph. It runs only when named."""

import itertools
import os
import time

import numpy as np
import psutil

import mr_sim
from bench_live import in_new_graph
from bench_replay import scene
from harness import STAMP, Result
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
    return sum(process.memory_full_info().pss for process in family) / 1e6


def edit(world, number):
    """Five moves a second, and every four seconds a body that comes or goes."""
    if number % 20:
        world.set_many({"post_0.pose.xyz.2": 0.5 + number % 7 / 100, "values.number": number})
    elif number % 40:
        world.remove("visitor")
    else:
        world.add("visitor", {"shape": {"sphere": {"radius": 0.3}}, "pose": {"xyz": [4, 0, 0.3]}})


def paced(rate):
    """Counts at ``rate``. A late driver does not send a burst."""
    due = time.monotonic()
    for tick in itertools.count():
        due = max(due + 1 / rate, time.monotonic())
        time.sleep(max(due - time.monotonic(), 0))
        yield tick


def soak(ros):
    """The driver turns on the spot. It sends poses at 30 Hz, and the rest at 10 Hz.

    Each message is told apart, so that the guard's own zeros and repeats hide no loss.
    """
    graph = ros.run(save(ros.folder, equipped()))
    ros.wait_active("/mr/robot", "/mr/robot/laser", "/mr/robot/camera")
    heard = {"/mr/scan": set(), "/mr/image": set(), "/cmd_vel": set()}
    ros.listen("/mr/scan", SCAN, lambda data: heard["/mr/scan"].add(data[STAMP]))
    ros.listen("/mr/image", IMAGE, lambda data: heard["/mr/image"].add(data[STAMP]))
    ros.listen("/cmd_vel", TWIST, lambda data: heard["/cmd_vel"].add(decode(data, TWIST).angular.z))
    kinds = {"/odom": ODOM, "/scan": SCAN, "/image": IMAGE, "/mr/cmd_vel": TWIST}
    outlets = {topic: ros.publisher(topic, kind, subscribers=1) for topic, kind in kinds.items()}
    ros.publisher("/camera_info", "sensor_msgs/msg/CameraInfo", latched=True).send(
        info(640, 480, 525.0)
    )
    picture, ticks = image(np.zeros((480, 640, 3), np.uint8), "rgb8"), paced(30)

    def drive():
        """One tick. Returns the marks of what it sent, by the topic that they are due on."""
        tick, now = next(ticks), time.time()
        outlets["/odom"].send(odom(now, yaw=now % 60 / 60 * 2 * np.pi))
        if tick % 3:
            return {}
        vars(picture.header.stamp).update(head(now, "")["stamp"])
        outlets["/scan"].send(scan(now, np.full(1081, 9.0), angle_increment=0.004))
        outlets["/image"].send(data := bytes(encode(picture)))
        outlets["/mr/cmd_vel"].send(twist(0, rate := 0.1 + tick * 1e-7))
        return {"/mr/scan": data[STAMP], "/mr/image": data[STAMP], "/cmd_vel": rate}

    sent, usage = {topic: set() for topic in heard}, []
    with mr_sim.connect(timeout=60) as world:
        # The streams never pause from here on: the guard holds a robot whose sensors are silent.
        ros.until(lambda: all(len(marks) > 20 for marks in heard.values()), drive, 0)
        for tick in range(int(SECONDS * 30)):
            for topic, mark in drive().items():
                sent[topic].add(mark)
            if tick % 6 == 0:
                edit(world, tick // 6)
            if tick % 150 == 0:
                usage.append(memory(graph))
        for _ in range(60):  # The last answers are on their way.
            drive()
    lost = {topic: len(sent[topic] - heard[topic]) for topic in sent}
    return sum(map(len, sent.values())), lost, usage[int(WARM_UP * len(usage))], usage[-1]


def run():
    total, lost, warm, last = in_new_graph(soak)
    detail = f"of {total:,} in {SECONDS / 60:g} min: {lost}"
    yield Result("messages lost", sum(lost.values()), "", detail, at_most=0)
    detail = f"all processes: {warm:.0f} MB, then {last:.0f} MB"
    yield Result("growth in memory after warm-up", 100 * (last / warm - 1), "%", detail, at_most=5)
