"""Brings the runs of a comparison into one frame."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from mr_sim.analysis.measures.pairing import POINTS, by_share
from mr_sim.analysis.measures.pose_error import fit, match
from mr_sim.analysis.runs import Run
from mr_sim_core.geometry.geodesy import TangentPlane
from mr_sim_core.geometry.pose import Floats
from mr_sim_core.tables.trajectory import Trajectory

if TYPE_CHECKING:
    from mr_sim_core.geometry.pose import Pose
    from mr_sim_core.scene.entity import Entity
    from mr_sim_core.scene.tree import Scene


class GeoOrigin(NamedTuple):
    latitude: float
    longitude: float
    altitude: float = 0.0


def scene_origin(scene: Scene | None) -> GeoOrigin | None:
    geo = scene.world.geo if scene else None
    return GeoOrigin(geo.latitude, geo.longitude, geo.altitude) if geo else None


def first_fix(runs: Sequence[Run]) -> GeoOrigin | None:
    fix = next((run.path.xyz[0].tolist() for run in runs if run.path.geodetic), None)
    return GeoOrigin(fix[1], fix[0], fix[2]) if fix else None


def rest_pose(entity: Entity) -> Pose:
    """Where the scene puts it, in the world."""
    return rest_pose(entity.parent) @ entity.pose if entity.parent else entity.pose


def standing(scene: Scene) -> Iterator[tuple[Entity, Floats]]:
    """Each entity that no behaviour moves, and its pose in the world as a matrix."""
    for entity in scene.entities[:-1]:
        if not any(a.kind.writes_pose for above in entity.lineage for a in above.behaviours):
            yield entity, rest_pose(entity).matrix


def add_bystanders(run: Run, scene: Scene | None) -> None:
    """A person who stands still is in no recording of poses, so the scene gives their place."""
    if scene is None or run.path.times is None:
        return
    for entity, pose in standing(scene):
        if entity.spec.label == "person" and entity.path != run.track:
            there = Trajectory(np.tile(pose[:3, 3], (2, 1)), run.path.times[[0, -1]])
            run.people.setdefault(entity.path, there)


def localise(run: Run, origin: GeoOrigin) -> None:
    if run.path.geodetic:
        plane = TangentPlane(*origin)
        run.path = run.path.localised(plane)
        run.people = {name: path.localised(plane) for name, path in run.people.items()}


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
