"""A 1,081-beam scan, from the sensor's pose to finished ranges."""

from functools import partial

import numpy as np
import trimesh

import ray_peers
from harness import Result, race
from mr_sim_core.geometry.pose import IDENTITY, Pose
from mr_sim_core.geometry.solids import Mesh, Solid
from mr_sim_core.rays import Geometry

FIRST, STEP, BEAMS = -0.75 * np.pi, np.radians(0.25), 1081
SENSOR = Pose.from_rpy((0.1, -0.2, 0.25), (0, 0, 0.4))
LIMITS = np.full(BEAMS, ray_peers.REACH, np.float32)
ANGLES = FIRST + STEP * np.arange(BEAMS)
DIRECTIONS = np.c_[np.cos(ANGLES), np.sin(ANGLES), np.zeros(BEAMS)]
PEERS = {
    "Embree": (ray_peers.embree, 2),
    "MuJoCo": (ray_peers.mujoco, 2),
    "rayTestBatch": (ray_peers.bullet, 100),
}


def scanner(bodies, poses):
    geometry, visible = Geometry(bodies), np.ones(len(poses), bool)
    return lambda: geometry.fan(poses, visible, SENSOR, FIRST, STEP, LIMITS)[0]


def against(what, ours, peers):
    times = race({"ours": ours} | {name: cast for name, (cast, _) in peers.items()}, seconds=0.05)
    for name, (_, target) in peers.items():
        detail = f"{times['ours'] * 1e6:.1f} us against {times[name] * 1e6:.0f} us"
        yield Result(
            f"{what}: faster than {name}", times[name] / times["ours"], "x", detail, target
        )
    worst = min(ray_peers.agreement(ours(), cast()) for cast, _ in peers.values())
    yield Result(f"{what}: least agreement with a peer", worst, "%", at_least=95)


def one_large_body():
    """A building, as thousands of boxes and as one mesh."""
    solids, poses = ray_peers.scene(5000)
    boxes = [
        Solid("box", (0.05, s.half[1], 1), Pose(*p)) for s, p in zip(solids, poses, strict=True)
    ]
    whole = trimesh.util.concatenate(
        [trimesh.creation.box(2 * np.array(box.half), box.pose.matrix) for box in boxes]
    )
    mesh = Solid("mesh", mesh=Mesh(np.array(whole.vertices), whole.faces.astype(np.int32)))
    embree = {"Embree": (partial(ray_peers.embree(boxes, poses), SENSOR, DIRECTIONS), None)}
    for what, body in {"one body of 5,000 boxes": boxes, "a 60,000-triangle mesh": [mesh]}.items():
        yield from against(what, scanner([body], np.array([IDENTITY])), embree)


def run():
    for count in (50, 1000):
        solids, poses = ray_peers.scene(count)
        bodies = [[solid] for solid in solids]
        peers = {
            name: (partial(build(solids, poses), SENSOR, DIRECTIONS), target)
            for name, (build, target) in PEERS.items()
        }
        yield from against(f"{count:,} bodies", scanner(bodies, poses), peers)
        origins = SENSOR.xyz + np.linspace((0, 0, 0), (0.03, 0, 0), BEAMS)
        rays = poses, np.ones(count, bool), origins, DIRECTIONS, LIMITS
        times = race({"cast": partial(Geometry(bodies).cast, *rays)}, rounds=3)
        yield Result(f"{count:,} bodies: with a pose per beam", times["cast"] * 1e6, "us")
    yield from one_large_body()
