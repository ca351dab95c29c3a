"""A 64x1024 cloud, from the sensor's pose to finished ranges."""

from functools import partial

import numpy as np

import ray_peers
from embree_kernel import embree
from harness import Result, race
from mr_sim_core.geometry.pose import Pose
from mr_sim_core.messages import header
from mr_sim_core.rays import Geometry
from mr_sim_core.vision.clouds import cloud_of
from mr_sim_entities.sensors.point_cloud.beams import MODELS
from mr_sim_entities.sensors.point_cloud.gaps import Pattern
from mr_sim_entities.sensors.point_cloud.rays import rays_in, rays_of_model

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


def run():
    rays = rays_of_model(MODELS["ouster_os1_64"], None)
    for count in (50, 1000):
        yield from against_peers(rays, count)
    points = np.zeros((64, 1024), [(axis, "f4") for axis in "xyz"])
    returned = np.random.default_rng(0).random(points.size) < 0.5
    points["x"], points["y"], points["z"] = (10 * rays.directions * returned).reshape(3, 64, 1024)
    learn = partial(rays_in, cloud_of(header(0, ""), points, True), Pattern(), None)
    seconds = race({"learn": learn}, rounds=3)["learn"]
    yield Result("a real cloud also needs its rays read and rebuilt", seconds * 1e3, "ms")
