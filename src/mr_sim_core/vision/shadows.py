"""Soft shadows, and the darkening beside a body, from rays cast at every second pixel.

The light is a disc and the sky a dome. The 16 samples of a tile each aim at another point of both,
so the mean over any 4 by 4 samples takes in all of them. That gives a penumbra without noise.
"""

import math

import numpy as np

from mr_sim_core.geometry.pose import Pose, Vector
from mr_sim_core.kernels import FLOAT, INT, POSE, inlined, kernel, reads, routine, writes
from mr_sim_core.rays.bundle import TILE
from mr_sim_core.rays.hits import hit_primitive, hit_tree
from mr_sim_core.rays.scatter import enclose
from mr_sim_core.rays.sweep import WORLD
from mr_sim_core.rays.tables import MESH, PART
from mr_sim_core.rays.vectors import (
    Array,
    Frame,
    along,
    body_frame,
    cross,
    dot,
    inward,
    least,
    minus,
    most,
    outward,
    part_frame,
    point_in,
    pose_frame,
    row_of,
    triple,
)
from mr_sim_core.vision.raster import ray_at
from mr_sim_core.vision.trace import DRAWN

SAMPLES = 16
UNSHADED = -2  # for the body of a sample that no shadow comes near
SOFTNESS = 0.1  # radians from the middle of the light to its edge
REACH = 0.6  # metres within which a body takes ambient light from another
_LIFT = 0.004  # metres off a surface that a ray starts, and more for each metre from the camera
_ORIGIN = (0.0, 0.0, 0.0)
_SCATTERED = [0, 8, 2, 10, 12, 4, 14, 6, 3, 11, 1, 9, 15, 7, 13, 5]  # So that neighbours differ.


def directions(to_light: Vector) -> Array:
    """For each sample, a direction to the light's disc and a point on the unit sphere."""
    share = (np.array(_SCATTERED) + 0.5) / SAMPLES
    turn = np.array(_SCATTERED) * math.pi * (3 - math.sqrt(5))
    ring = np.c_[np.cos(turn), np.sin(turn)]
    disc = np.c_[ring * (SOFTNESS * np.sqrt(share))[:, None], np.ones(SAMPLES)]
    angles = 0, math.acos(to_light[2]), math.atan2(to_light[1], to_light[0])
    disc = disc @ Pose.from_rpy(_ORIGIN, angles).matrix[:3, :3].T
    sphere = np.c_[ring * (2 * np.sqrt(share - share**2))[:, None], 1 - 2 * share]
    return np.c_[disc / np.linalg.norm(disc, axis=1, keepdims=True), sphere]


@inlined
def _unit(v: Vector) -> Vector:
    return along(_ORIGIN, v, 1 / math.sqrt(dot(v, v) + 1e-300))


@inlined
def _point(eye: Frame, traced: Array, slot: np.uint64) -> Vector:
    return along(eye[3], outward(eye, ray_at(traced[0], slot)), traced[1][slot])


@inlined
def _slot(tile: int, sample: int) -> np.uint64:
    return np.uint64(tile * TILE + (sample >> 2) * 16 + (sample & 3) * 2 + 9)


@inlined
def _normal(eye: Frame, traced: Array, slot: np.uint64, point: Vector) -> Vector:
    """From the pixels to the left and above, or towards the eye if they see something else."""
    left, above, back = slot - np.uint64(1), slot - np.uint64(8), _unit(minus(eye[3], point))
    labels = traced[2]
    if labels[left] != labels[slot] or labels[above] != labels[slot]:
        return _unit(along(back, (0.0, 0.0, 1.0), 1.0))
    normal = cross(
        minus(_point(eye, traced, left), point), minus(_point(eye, traced, above), point)
    )
    normal = _unit(along(_ORIGIN, normal, math.copysign(1.0, dot(normal, back))))
    return normal if dot(normal, normal) > 0.5 else back


@inlined
def _nearest(world: Array, near: Array, o: Vector, d: Vector, limit: float, but: int) -> float:
    """How far a ray goes among the ``near`` parts, other than those of one body."""
    parts, trees, spheres = world
    for index in near:
        part, offset = parts[index], minus(row_of(spheres, index, 0), o)
        ahead = least(most(dot(offset, d), 0.0), limit)
        aside = along(offset, d, -ahead)
        if part.body == but or dot(aside, aside) > spheres[index, 3] * spheres[index, 3]:
            continue
        x, y, z = row_of(spheres, index, 4), row_of(spheres, index, 7), row_of(spheres, index, 10)
        frame = x, y, z, row_of(spheres, index, 13)
        start, way = point_in(frame, o), inward(frame, d)
        if part.kind < MESH:
            limit = least(hit_primitive(part.kind, triple(part.half), start, way), limit)
        else:
            limit = hit_tree(part, trees, start, way, limit)
    return limit


@routine
def _list_near(
    eye: Frame, traced: Array, tile: int, to_light: Vector, spheres: Array, lists: Array
) -> int:
    """Lists the parts that may shade a tile's points, and counts them."""
    (casting, near), centre, radius, count = lists, _ORIGIN, -1.0, 0
    for sample in range(SAMPLES):
        if 0 < traced[1][_slot(tile, sample)] < math.inf:
            point = _point(eye, traced, _slot(tile, sample))
            centre = point if radius < 0 else centre
            radius = most(dot(minus(point, centre), minus(point, centre)), radius)
    for index in casting if radius >= 0 else casting[:0]:
        offset = minus(row_of(spheres, index, 0), centre)
        ahead = most(dot(offset, to_light), 0.0)
        aside = along(offset, to_light, -ahead)
        reach = spheres[index, 3] + math.sqrt(radius) + most(ahead * SOFTNESS, REACH)
        near[count] = index
        count += dot(aside, aside) < reach * reach
    return count


@kernel(
    *(
        *WORLD,
        reads(PART),
        reads("u1"),
        reads("?"),
        POSE,
        INT,
        reads("f8", 2),
        reads("f8"),
        reads("i4"),
    ),
    *(reads("f8", 2), FLOAT, writes("f8", 2), writes("i4", 2), writes("u1", 3), writes("i4", 2)),
)
def cast_shadows(
    parts: Array,
    members: Array,
    nodes: Array,
    triangles: Array,
    poses: Array,
    casting: Array,
    seen: Array,
    roles: Array,
    walks: Array,
    origin: tuple[float, ...],
    across: int,
    rays: Array,
    best: Array,
    labels: Array,
    ways: Array,
    contrast: float,
    spheres: Array,
    lists: Array,
    lost: Array,
    bodies: Array,
) -> None:
    """``lost`` starts at zero, and has four bytes for each sample.

    They are the direct and the ambient light that a drawn surface loses, 255 for such a surface,
    and all the light that a real one loses. ``contrast`` is the direct light over the ambient.
    ``bodies`` gets the body of each sample that may be shaded.
    ``seen`` has the parts that ``labels`` name, and a row has ``across`` tiles.
    A body that ``walks`` casts no shadow on itself, as those rays would cost the most by far.
    """
    eye, traced = pose_frame(origin), (rays, best, labels)
    world, to_light = (parts, (members, nodes, triangles), spheres), row_of(ways, 0, 0)
    candidates = lists[0][: enclose(parts, poses, casting, spheres, lists[0])], lists[1]
    for index in candidates[0]:  # After its sphere comes its frame in the world.
        own, whole = part_frame(parts[index]), body_frame(poses, parts[index].body)
        for k in range(4):
            axis = along(outward(whole, own[k]), whole[3], k == 3)
            spheres[index, 4 + 3 * k], spheres[index, 5 + 3 * k], spheres[index, 6 + 3 * k] = axis
    for tile in range(len(best) // TILE):
        near = lists[1][: _list_near(eye, traced, tile, to_light, spheres, candidates)]
        for sample in range(SAMPLES if len(near) else 0):
            slot, sun = _slot(tile, sample), row_of(ways, sample, 0)
            y, x = tile // across * 4 + (sample >> 2), tile % across * 4 + (sample & 3)
            body = bodies[y, x] = seen[labels[slot]].body if labels[slot] >= 0 else -1
            if not 0 < best[slot] < math.inf:
                continue
            point = _point(eye, traced, slot)
            normal = _normal(eye, traced, slot, point)
            point, facing = along(point, normal, _LIFT * (1 + best[slot])), dot(normal, to_light)
            but = body if body >= 0 and walks[body] else -1
            hidden = facing <= 0 and but < 0
            hidden = hidden or _nearest(world, near, point, sun, math.inf, but) < math.inf
            sky = _unit(along(normal, row_of(ways, sample, 3), 1.0))
            dim = 1 - (_nearest(world, near, point, sky, REACH, body) / REACH) ** 2
            if body >= 0 and roles[body] == DRAWN:
                lost[y, x, 0], lost[y, x, 1], lost[y, x, 2] = 255 * hidden, 255 * dim, 255
            else:
                direct = contrast * most(facing, 0.0)
                lost[y, x, 3] = 255 * (direct * hidden + dim) / (direct + 1)


@kernel(
    *(
        reads(PART),
        reads("u1"),
        reads("i4"),
        reads("i4"),
        reads("u1", 3),
        reads("u1", 3),
        reads("i4", 2),
    ),
    writes("u1", 2),
)
def soften(
    seen: Array,
    roles: Array,
    labels: Array,
    order: Array,
    lost: Array,
    mean: Array,
    bodies: Array,
    pixels: Array,
) -> None:
    """Gives each drawn pixel the mean loss of the samples round it that lie on its own body.

    ``mean`` is that of all the samples round each, and says where there is nothing to do.
    """
    down, across = bodies.shape
    for tile in range(len(labels) // TILE):
        top, left = tile // (across // 4) * 4, tile % (across // 4) * 4
        if bodies[top, left] == UNSHADED:
            continue
        for k in range(TILE):
            slot = tile * TILE + k
            body = seen[max(labels[slot], 0)].body
            if labels[slot] < 0 or roles[body] != DRAWN:
                continue
            row, column, sun, sky, total = 2 * top + (k >> 3), 2 * left + (k & 7), 0, 0, 0
            if not (mean[row // 2, column // 2, 0] or mean[row // 2, column // 2, 1]):
                continue
            for y in range(max(row // 2 - 2, 0), min((row + 1) // 2 + 2, down)):
                weight = min(5 - abs(2 * y + 1 - row), 2)
                for x in range(max(column // 2 - 2, 0), min((column + 1) // 2 + 2, across)):
                    share = weight * min(5 - abs(2 * x + 1 - column), 2) * (bodies[y, x] == body)
                    sun, sky = sun + share * lost[y, x, 0], sky + share * lost[y, x, 1]
                    total += share
            if total:
                pixels[order[slot], 0], pixels[order[slot], 1] = sun // total, sky // total
