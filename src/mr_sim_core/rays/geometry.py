"""The shapes of a world, ready for rays. Bodies move without a rebuild."""

import copy
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mr_sim_core.geometry.pose import Pose
from mr_sim_core.geometry.solids import Gait, Solid
from mr_sim_core.rays.fan import cast_fan, cast_fan_among_primitives
from mr_sim_core.rays.scatter import cast_scattered, cast_scattered_among_primitives
from mr_sim_core.rays.section import SCRATCH
from mr_sim_core.rays.tables import Tables, pack, replace_bodies, walkers_in

Hits = tuple[NDArray[np.float64], NDArray[np.int32]]


class Geometry:
    """Body i is ``bodies[i]``, a list of solids. It is immutable to those who use it.

    Threads may share one, unless it has walkers: a cast first rewrites their rows of the tables.

    Each cast takes ``poses``, the (N, 7) world poses of the bodies as x y z qx qy qz qw, and
    ``visible``, which says for each whether rays meet it. It gives each ray's distance to the
    nearest surface short of its limit and that surface's body, or else infinity and -1. A ray that
    starts inside a primitive has range 0. Meshes and planes have two sides and no inside.
    """

    _still: "Geometry | None" = None

    def __init__(self, bodies: Sequence[Sequence[Solid]]) -> None:
        self.bodies = tuple(tuple(solids) for solids in bodies)
        self.tables = pack(self.bodies)
        self.walkers = walkers_in(self.bodies, self.tables)
        self.gaits: Mapping[int, Gait] = {}
        self.fan_kernel, self._scatter_kernel = (
            cast_fan_among_primitives,
            cast_scattered_among_primitives,
        )
        if len(self.tables.nodes):
            self.fan_kernel, self._scatter_kernel = cast_fan.load(), cast_scattered.load()
        if self.walkers:
            _refit()

    def walking(self, gaits: Mapping[int, Gait]) -> "Geometry":
        """The same bodies, with the walkers in these gaits by body. Any other stands."""
        geometry = copy.copy(self)
        geometry.gaits, geometry._still = gaits, self.still
        return geometry

    @property
    def still(self) -> "Geometry":
        """The one that ``walking`` made this from, or else itself."""
        return self._still or self

    def posed(self, visible: NDArray[np.bool_]) -> Tables:
        """The tables, with each visible walker in its gait."""
        for body, mesh, faces, nodes, triangles in self.walkers:
            gait = self.gaits.get(body, Gait())
            if visible[body] and (nodes[0, 0], nodes[0, 1]) != gait:
                _refit()(mesh.at(gait), faces, nodes, triangles)
                nodes[0, :2] = gait
        return self.tables

    def edited(self, count: int, changed: Mapping[int, Sequence[Solid]]) -> "Geometry":
        """One of ``count`` bodies, in which those at these indices are others."""
        bodies = [*self.bodies[:count], *[()] * (count - len(self.bodies))]
        for index, solids in changed.items():
            bodies[index] = tuple(solids)
        if (tables := replace_bodies(self.tables, count, changed)) is None:
            return Geometry(bodies)
        geometry = copy.copy(self)
        geometry.bodies, geometry.tables = tuple(bodies), tables
        return geometry

    def fan(
        self,
        poses: NDArray[np.float64],
        visible: NDArray[np.bool_],
        origin: Pose,
        angle_min: float,
        angle_increment: float,
        limits: ArrayLike,
    ) -> Hits:
        """A scan in the xy plane of ``origin``, beam i at ``angle_min + i * angle_increment``."""
        limits = np.ascontiguousarray(limits, np.float64)
        first, step, count = float(angle_min), float(angle_increment), len(limits)
        hits = np.empty(count), np.empty(count, np.int32)
        if count and abs(first + step * count) < np.inf:
            world, beams = self.state(poses, visible), _beams(first, step, count)
            scan = origin, first, step, beams, limits
            tables = self.posed(world[1])
            scratch = np.empty((8, len(tables.parts))), np.empty(SCRATCH)
            self.fan_kernel(*tables, *world, *scan, *scratch, *hits)
        else:
            hits[0][:], hits[1][:] = np.inf, -1
        return hits

    def cast(
        self,
        poses: NDArray[np.float64],
        visible: NDArray[np.bool_],
        origins: ArrayLike,
        directions: ArrayLike,
        limits: ArrayLike,
    ) -> Hits:
        """Any rays, as (R, 3) origins and unit directions in the world.

        It is fastest when rays that are alike lie side by side, as a sensor's do.
        """
        rays = [np.ascontiguousarray(given, np.float64) for given in (origins, directions, limits)]
        count, parts = len(rays[2]), len(self.tables.parts)
        if [given.shape for given in rays] != [(count, 3), (count, 3), (count,)]:
            shapes = ", ".join(str(given.shape) for given in rays)
            raise ValueError(f"Rays need shapes (R, 3), (R, 3) and (R,), not {shapes}.")
        hits = np.empty(count), np.empty(count, np.int32)
        scratch = np.empty((parts, 4)), np.empty((3, parts), np.int32)
        world = self.state(poses, visible)
        self._scatter_kernel(*self.posed(world[1]), *world, *rays, *scratch, *hits)
        return hits

    def state(self, poses: ArrayLike, visible: ArrayLike) -> tuple[NDArray[Any], NDArray[Any]]:
        """Poses and visibility as kernels take them. Kernels check no bounds, so this does."""
        poses = np.ascontiguousarray(poses, np.float64)
        visible = np.ascontiguousarray(visible, np.bool_)
        count = len(self.bodies)
        if poses.shape != (count, 7) or visible.shape != (count,):
            raise ValueError(
                f"{count} bodies need poses of shape ({count}, 7) and visible of shape ({count},), "
                f"not {poses.shape} and {visible.shape}."
            )
        return poses, visible


def warm_up(meshes: bool = False) -> None:
    """Loads or compiles the kernels of ``fan`` and ``cast``, so that no later call has to.

    A geometry with meshes loads what those need when it is made.
    """
    (cast_fan if meshes else cast_fan_among_primitives).load()
    (cast_scattered if meshes else cast_scattered_among_primitives).load()


@cache
def _refit() -> Any:
    from mr_sim_core.rays.refit import refit

    return refit.load()


@lru_cache(maxsize=32)
def _beams(first: float, step: float, count: int) -> NDArray[np.float64]:
    angles = first + step * np.arange(count)
    return np.array([np.cos(angles), np.sin(angles), np.zeros(count)])
