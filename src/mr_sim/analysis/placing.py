"""Brings the runs of a comparison into one frame."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mr_sim.analysis.geodesy import Origin, to_local
from mr_sim.analysis.measures.pairing import POINTS, by_share
from mr_sim.analysis.measures.pose_error import fit, match
from mr_sim.analysis.trajectory import Run


def scene_origin(scene: Any) -> Origin | None:
    geo = scene and scene.world.geo
    return Origin(geo.latitude, geo.longitude, geo.altitude) if geo else None


def first_fix(runs: Sequence[Run]) -> Origin | None:
    fix = next((run.path.xyz[0].tolist() for run in runs if run.path.geodetic), None)
    return Origin(fix[1], fix[0], fix[2]) if fix else None


def localise(run: Run, origin: Origin) -> None:
    run.path = to_local(run.path, origin)
    run.people = {name: to_local(path, origin) for name, path in run.people.items()}


def align(run: Run, reference: Run, max_dt: float, *, scale: bool, planar: bool) -> dict[str, Any]:
    """Moves a run and its people onto the reference, and says how.

    Poses are matched as for APE. With fewer than three matches, points at equal shares of the two
    lengths take their place.
    """
    fixed, moving = match(reference.path, run.path, max_dt)
    matched = len(fixed) >= 3
    if matched:
        points = run.path.xyz[moving], reference.path.xyz[fixed]
    else:
        shares = np.linspace(0, 1, POINTS)
        points = by_share(run.path.xyz, shares), by_share(reference.path.xyz, shares)
    move = fit(*points, scale=scale, planar=planar)
    run.path = move.apply(run.path)
    run.people = {name: move.apply(path) for name, path in run.people.items()}
    return {
        "by": "poses" if matched else "path",
        "rotation": move.rotation.tolist(),
        "translation": move.translation.tolist(),
        "scale": move.scale,
    }
