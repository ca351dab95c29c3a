"""Absolute and relative pose error, and alignment, as Sturm et al. (2012) and evo define them."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from mr_sim.analysis.measures.statistics import summary
from mr_sim_core.geometry.pose import Floats
from mr_sim_core.geometry.rotations import as_pose, from_matrices
from mr_sim_core.tables.trajectory import Rows, Trajectory, norms

_BATCH = 1 << 14  # poses at a time, so that the arithmetic stays in the cache


class Similarity(NamedTuple):
    rotation: Floats  # (3, 3)
    translation: Floats
    scale: float

    def apply(self, path: Trajectory) -> Trajectory:
        xyz, turned = path.xyz @ (self.scale * self.rotation).T + self.translation, None
        if path.quaternions is not None:
            # Multiplying by one quaternion is linear, so it is one matrix for all.
            turn = as_pose(from_matrices(self.rotation[None])) @ as_pose(np.eye(4))
            turned = path.quaternions @ np.column_stack(turn[3:])
        return replace(path, xyz=xyz, quaternions=turned)


def fit(moving: Floats, fixed: Floats, *, scale: bool = False, planar: bool = False) -> Similarity:
    """What takes ``moving`` nearest to ``fixed`` (Umeyama, 1991). If planar, z is left alone."""
    n = 2 if planar else 3
    source, target = moving[:, :n].mean(axis=0), fixed[:, :n].mean(axis=0)
    centred = moving[:, :n] - source
    u, singular, vt = np.linalg.svd((fixed[:, :n] - target).T @ centred)
    signs = np.ones(n)
    signs[-1] = np.sign(np.linalg.det(u @ vt))
    spread = float(np.vdot(centred, centred))
    factor = float(singular @ signs) / spread if scale and spread > 0 else 1.0
    rotation, translation = np.eye(3), np.zeros(3)
    rotation[:n, :n] = u * signs @ vt
    translation[:n] = target - factor * rotation[:n, :n] @ source
    return Similarity(rotation, translation, factor)


def match(reference: Trajectory, run: Trajectory, max_dt: float) -> tuple[Rows, Rows]:
    """Rows that belong together: each pose of the shorter, and the nearest in time of the other.

    Where times are lacking, as in KITTI files, paths of equal length are matched row by row.
    So are paths with the same stamps. Coarse stamps tell nothing else about which poses match.
    """
    if reference.times is None or run.times is None:
        rows = np.arange(len(run) if len(run) == len(reference) else 0)
        return rows, rows
    if np.array_equal(reference.times, run.times):
        return np.arange(len(run)), np.arange(len(run))
    if reference.coarse or run.coarse:
        return np.arange(0), np.arange(0)
    if len(run) > len(reference):
        return _nearest(reference.times, run.times, max_dt)
    return _nearest(run.times, reference.times, max_dt)[::-1]


def _nearest(few: Floats, many: Floats, max_dt: float) -> tuple[Rows, Rows]:
    after = np.minimum(np.searchsorted(many, few), len(many) - 1)
    before = np.maximum(after - 1, 0)
    nearest = np.where(np.abs(few - many[before]) <= np.abs(many[after] - few), before, after)
    close = np.flatnonzero(np.abs(many[nearest] - few) <= max_dt)
    return close, nearest[close]


def pose_errors(reference: Trajectory, run: Trajectory, max_dt: float) -> dict[str, Any]:
    """APE, and RPE from each matched pose to the next. Either is None without enough matches."""
    ours, theirs = match(reference, run, max_dt)
    parts: list[list[Floats]] = [[], [], [], []]
    for start in range(0, len(ours), _BATCH):
        rows = slice(start, start + _BATCH + 1)  # One more, for the step into the next batch.
        errors = _errors(reference.take(ours[rows]), run.take(theirs[rows]))
        for part, values in zip(parts, errors, strict=False):
            part.append(values[:_BATCH])
    ape, rpe, ape_angle, rpe_angle = (np.concatenate([np.zeros(0), *part]) for part in parts)
    whole = np.ones(len(rpe), bool)  # A step across a hole is none.
    for path, matched in ((reference, ours), (run, theirs)):
        whole &= np.diff(np.searchsorted(path.holes, matched)) == 0
    rpe, rpe_angle = rpe[whole], rpe_angle[whole[: len(rpe_angle)]]
    return {"ape": _figures(ape, ape_angle), "rpe": _figures(rpe, rpe_angle)}


def _errors(a: Trajectory, b: Trajectory) -> list[Floats]:
    ape, steps = norms(b.xyz - a.xyz), [np.diff(a.xyz, axis=0), np.diff(b.xyz, axis=0)]
    if a.quaternions is None or b.quaternions is None:
        return [ape, norms(steps[1] - steps[0])]
    # With E the turn from a to b in the world, b's step as a would see it is E⁻¹ times that step.
    back = np.array((as_pose(a.quaternions) @ as_pose(b.quaternions).inverse())[3:]).T
    before = as_pose(back[:-1])
    rpe = norms(np.column_stack(before.rotate([*steps[1].T])) - steps[0])
    change = np.column_stack((before.inverse() @ as_pose(back[1:]))[3:])
    return [ape, rpe, *(2 * np.arctan2(norms(q[:, :3]), np.abs(q[:, 3])) for q in (back, change))]


def _figures(lengths: Floats, angles: Floats) -> dict[str, Any] | None:
    if not len(lengths):
        return None
    return {**summary(lengths), "angle": summary(angles) if len(angles) else None}
