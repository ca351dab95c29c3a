"""Makes any walking clip a walk on the spot along x, and measures its stride."""

import math
from dataclasses import replace

import numpy as np

from mr_sim_core.errors import InputError
from mr_sim_core.geometry.pose import Floats, Pose
from mr_sim_core.geometry.solids import Solid, Walk
from mr_sim_core.scene.formats.actors.skeleton import Skeleton

_FRAME_RATE, _FEWEST_FRAMES, _MOST_FRAMES = 30, 24, 240
_MOST_POINTS = 20_000_000  # vertices times frames
_SHORTEST = 0.05  # of its height: a shorter stride is no walk
_SOLE = 0.015  # of its height: what lies so near the ground is standing on it


def walking(
    skeleton: Skeleton, name: str, scale: float, height: float | None, stride: float | None
) -> list[Solid]:
    """It stands with each joint at its mean over the clip, as a rest pose may hold its arms out."""
    clip = skeleton.clips[name]
    stamps = np.concatenate([keys.times for motion in clip.values() for keys in motion.values()])
    most = min(_MOST_FRAMES, _MOST_POINTS // sum(len(skin.weights) for skin in skeleton.skins))
    count = int(np.clip(np.ptp(stamps) * _FRAME_RATE, _FEWEST_FRAMES, most))
    skins = skeleton.skinned(clip, np.linspace(stamps.min(), stamps.max(), count + 1))
    every = np.concatenate(skins, axis=1)
    if not np.isfinite(every).all():
        raise InputError(f"the clip '{name}' puts vertices at places that are not finite.")
    frames, standing = every[:-1], every[-1]
    tall = float(np.ptp(standing[:, 2]))
    travel = (frames[-1] - frames[0]).mean(axis=0) * (1, 1, 0)
    frames -= np.linspace(0, 1, count + 1)[:, None, None] * travel
    if np.linalg.norm(travel) < _SHORTEST * tall:
        travel = -_ground_speed(frames, tall) * count
    if not (stride or np.linalg.norm(travel) >= _SHORTEST * tall > 0):
        raise InputError(f"the feet make no stride in the clip '{name}'. Give the 'stride'.")
    factor = height / tall if height else scale
    axes = Pose.from_rpy((0, 0, 0), (0, 0, _heading(travel, tall))).matrix[:3, :3] * factor
    standing = (standing - (*standing[:, :2].mean(axis=0), standing[:, 2].min())) @ axes
    floor = np.median(frames[..., 2].min(axis=1))
    frames = (frames[:-1] - (*frames[..., :2].mean(axis=(0, 1)), floor)) @ axes
    stride = stride or float(np.linalg.norm(travel)) * factor
    solids, start = [], 0
    for skin in skeleton.skins:
        own, start = slice(start, start + len(skin.weights)), start + len(skin.weights)
        assert skin.solid.mesh
        walk = Walk(frames[:, own].astype(np.float32), stride)
        mesh = replace(skin.solid.mesh, vertices=standing[own].copy(), walk=walk)
        solids.append(replace(skin.solid, mesh=mesh))
    return solids


def _ground_speed(frames: Floats, tall: float) -> Floats:
    """How far the ground passes in a frame, going by the feet that stand on it."""
    heights = frames[..., 2] - frames[..., 2].min(axis=1, keepdims=True)
    down = (heights[:-1] < _SOLE * tall) & (heights[1:] < _SOLE * tall)
    steps = zip(np.diff(frames, axis=0), down, strict=True)
    speeds = [np.median(step[feet], axis=0) for step, feet in steps if feet.any()]
    return np.median(speeds, axis=0) * (1, 1, 0) if speeds else np.zeros(3)


def _heading(travel: Floats, tall: float) -> float:
    """Models are drawn along an axis, so a heading near one is taken as that axis."""
    if np.linalg.norm(travel) < _SHORTEST * tall:
        return 0.0
    heading = math.atan2(travel[1], travel[0])
    off = math.remainder(heading, math.pi / 2)
    return heading - off if abs(off) < 0.2 else heading
