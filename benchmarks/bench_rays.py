"""A 1,081-beam scan, from the sensor's pose to finished ranges.

The warehouse is AWS RoboMaker's small warehouse world, if WAREHOUSE names a clone of it.
"""

import os
import statistics
from functools import partial
from pathlib import Path

import numpy as np
import trimesh

import ray_peers
from bench_sim import GREY, START, WILLOW
from embree_kernel import embree
from harness import Result, race
from mr_sim_core.geometry.pose import IDENTITY, Pose
from mr_sim_core.geometry.solids import Mesh, Solid
from mr_sim_core.rays import Geometry
from mr_sim_core.rays.section import SCRATCH
from mr_sim_core.scene.tree import load_scene
from mr_sim_core.world.mirror import Mirror

FIRST, STEP, BEAMS = -0.75 * np.pi, np.radians(0.25), 1081
SENSOR = Pose.from_rpy((0.1, -0.2, 0.25), (0, 0, 0.4))
LIMITS = np.full(BEAMS, ray_peers.REACH)
ANGLES = FIRST + STEP * np.arange(BEAMS)
DIRECTIONS = np.c_[np.cos(ANGLES), np.sin(ANGLES), np.zeros(BEAMS)]
PEERS = {"MuJoCo": (ray_peers.mujoco, 2), "rayTestBatch": (ray_peers.bullet, 100)}


def ours(geometry, poses, sensor):
    """The call that a laser makes, and its kernel alone."""
    visible, scan = np.ones(len(poses), bool), (sensor, FIRST, STEP)
    scratch = np.empty((8, len(geometry.tables.parts))), np.empty(SCRATCH)
    hits = np.empty(BEAMS), np.empty(BEAMS, np.int32)
    given = *geometry.tables, poses, visible, *scan, DIRECTIONS.T.copy(), LIMITS, *scratch, *hits
    return partial(geometry.fan, poses, visible, *scan, LIMITS), partial(
        geometry.fan_kernel, *given
    )


def against(what, bodies, poses, sensors=(SENSOR,), peers=None):
    """With several sensors, each time is the mean over them."""
    placed = [(s, pose) for body, pose in zip(bodies, poses, strict=True) for s in body]
    flat = list(zip(*placed, strict=True))
    builders = {"Embree's Python call": (ray_peers.embreex, 1)} | (peers or {})
    built = {name: build(*flat) for name, (build, _) in builders.items()}
    geometry, races, agreements = Geometry(bodies), [], []
    for sensor in sensors:
        call, kernel = ours(geometry, poses, sensor)
        theirs = {"Embree's kernel": embree(*flat, sensor, DIRECTIONS)}
        theirs |= {name: partial(cast, sensor, DIRECTIONS) for name, cast in built.items()}
        races.append(race({"call": call, "kernel": kernel} | theirs, 5, 0.02))
        agreements += [ray_peers.agreement(call()[0], cast()) for cast in theirs.values()]
    times = {name: 1e6 * statistics.mean(each[name] for each in races) for name in races[0]}
    targets = {"Embree's kernel": 1} | {name: target for name, (_, target) in builders.items()}
    for name, target in targets.items():
        own = times["kernel" if name == "Embree's kernel" else "call"]
        detail = f"{own:.1f} us against {times[name]:.0f} us"
        yield Result(f"{what}: faster than {name}", times[name] / own, "x", detail, target)
    yield Result(f"{what}: least agreement with a peer", min(agreements), "%", at_least=95)


def walls(count):
    solids, poses = ray_peers.scene(count)
    return [
        Solid("box", (0.05, s.half[1], 1), Pose(*p)) for s, p in zip(solids, poses, strict=True)
    ]


def as_mesh(vertices, faces):
    return [[Solid("mesh", mesh=Mesh(np.array(vertices, float), np.array(faces, np.int32)))]]


def loaded(scene):
    mirror = Mirror(load_scene(scene), False)
    bodies = [[s for s in body if s.kind != "plane"] for body in mirror.geometry.bodies]
    return bodies, mirror.kinematics.rest.poses


def sensors(*places):
    """Level ones, and last one that is tilted as on a ramp."""
    turns = [(0, 0, 0.4 + 2 * n) for n in range(len(places) - 1)] + [(0.05, 0.1, 1)]
    return [Pose.from_rpy((*xy, 0.25), rpy) for xy, rpy in zip(places, turns, strict=True)]


def buildings():
    one, boxes = np.array([IDENTITY]), walls(5000)
    yield from against("one body of 5,000 boxes", [boxes], one)
    whole = ray_peers.triangles(boxes, [IDENTITY] * len(boxes))
    yield from against("the same as 60,000 triangles", as_mesh(*whole), one)
    if WILLOW.exists():
        shape = {"map": {"file": str(WILLOW), "threshold": GREY}}
        bodies, poses = loaded({"entities": {"walls": {"shape": shape}}})
        places = sensors(START[:2], (30.5, 20.5), (18.0, 21.0), START[:2])
        yield from against("the Willow map", bodies, poses, places)
        # As a scanned building is: small triangles, with 5 mm of noise.
        solids = [solid for body in bodies for solid in body]
        fine = ray_peers.triangles(solids, [IDENTITY] * len(solids))
        fine = trimesh.remesh.subdivide_to_size(*fine, 0.5)
        noise = np.random.default_rng(0).normal(0, 0.005, fine[0].shape)
        what = f"Willow as {len(fine[1]) / 1e6:.1f}M triangles"
        yield from against(what, as_mesh(fine[0] + noise, fine[1]), one, places)
    if folder := os.environ.get("WAREHOUSE"):
        file = Path(folder, "small_warehouse.world")  # Its subfolder differs between branches.
        world = {"include": str(next(file.parent.rglob(file.name), file))}
        yield from against("a warehouse", *loaded(world), sensors((0, 0), (1, -5), (-3, 6), (0, 0)))


def run():
    for count in (50, 1000):
        solids, poses = ray_peers.scene(count)
        bodies = [[solid] for solid in solids]
        yield from against(f"{count:,} bodies", bodies, poses, peers=PEERS)
        origins = SENSOR.xyz + np.linspace((0, 0, 0), (0.03, 0, 0), BEAMS)
        rays = poses, np.ones(count, bool), origins, DIRECTIONS, LIMITS
        times = race({"cast": partial(Geometry(bodies).cast, *rays)}, rounds=3)
        yield Result(f"{count:,} bodies: with a pose per beam", times["cast"] * 1e6, "us")
    yield from buildings()
