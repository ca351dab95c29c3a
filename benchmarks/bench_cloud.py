"""A 64x1024 cloud, from the sensor's pose to finished ranges."""

import statistics
import sys
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import ray_peers
from bench_replay import scene
from embree_kernel import embree
from harness import DATA, Result, race

sys.path.append(str(Path(__file__).parents[1] / "test"))

from mr_sim._offline import read_topic
from mr_sim_bridge.codec import decode, encode
from mr_sim_core.geometry.pose import Pose
from mr_sim_core.messages import header
from mr_sim_core.rays import Geometry
from mr_sim_entities.sensors.point_cloud.beams import MODELS
from mr_sim_entities.sensors.point_cloud.rays import rays_of_model
from support.build import ns, odom
from support.rig import Rig

OUSTER, CLOUD = DATA / "cloud" / "ouster_os1.mcap", "sensor_msgs/msg/PointCloud2"
SENSOR = Pose.from_rpy((0.1, -0.2, 0.6), (0, 0, 0.4))


def against_peers(rays, count):
    solids, poses = ray_peers.scene(count)
    world = Geometry([[solid] for solid in solids]), poses, np.ones(count, bool)
    limits, directions = np.full(len(rays.real), ray_peers.REACH), rays.directions.T.copy()
    peers = {
        "Embree's kernel": embree(solids, poses, SENSOR, directions),
        "MuJoCo": partial(ray_peers.mujoco(solids, poses), SENSOR, directions),
    }
    ours = partial(rays.bundle.cast, *world, SENSOR, limits)
    times = race({"ours": ours} | peers)
    for name in peers:
        detail = f"{times['ours'] * 1e3:.2f} ms against {times[name] * 1e3:.1f} ms"
        ratio = times[name] / times["ours"]
        yield Result(f"{count:,} bodies: faster than {name}", ratio, "x", detail, at_least=2)
    worst = min(ray_peers.agreement(ours()[0], cast()) for cast in peers.values())
    yield Result(f"{count:,} bodies: least agreement with a peer", worst, "%", at_least=95)


def real_clouds():
    """The Ouster's two clouds, with every second firing, as it sends them in its 1024 mode."""
    clouds = read_topic(OUSTER, "/os1_cloud_node/points")
    for cloud in clouds:
        data = cloud.data.reshape(-1, 64, cloud.point_step)[::2].ravel()
        shape = {"width": cloud.width // 2, "row_step": cloud.row_step // 2}
        yield replace(cloud, data=data, header=header(0, "lidar"), **shape)


def bytes_to_bytes(speed):
    """Seconds for a cloud among 50 posts, on a robot that drives and turns at this speed."""
    data = scene("odom", "odom", (1, 0), bodies=50)
    lidar = {"type": "point_cloud", "input": "points", "output": "mr/points"}
    data["entities"]["robot"]["children"]["laser"]["behaviours"] = [lidar]
    rig, clouds, times = Rig(data), list(real_clouds()), []
    for number in range(40):
        now = 1 + 0.2 * number
        for at in (now, now + 0.06, now + 0.12):
            rig.send("/odom", odom(at, speed * (at - 1) / 4, yaw=speed * (at - 1)), at)
        raw = bytes(encode(replace(clouds[number % 2], header=header(ns(now), "lidar"))))
        start = time.perf_counter()
        rig.runtime.deliver("/points", decode(raw, CLOUD), raw)
        answer = bytes(rig.bus.queue.pop()[1].raw)
        times.append(time.perf_counter() - start)
        assert answer != raw
    copying = race({"copy": lambda: bytes(encode(decode(raw, CLOUD)))}, rounds=3)["copy"]
    return statistics.median(times), copying


def run():
    rays = rays_of_model(MODELS["ouster_os1_64"], None)
    for count in (50, 1000):
        yield from against_peers(rays, count)
    for what, speed in {"standing": 0.0, "driving": 0.5}.items() if OUSTER.exists() else ():
        ours, copying = bytes_to_bytes(speed)
        detail = f"decoding and encoding it with rosbags: {copying * 1e3:.1f} ms"
        yield Result(f"a real cloud, bytes to bytes, {what}", ours * 1e3, "ms", detail, at_most=4)
