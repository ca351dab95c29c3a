"""Random worlds, and ray casting by other means than the kernel's: distance fields and algebra."""

import numpy as np
from scipy.spatial.transform import Rotation

from mr_sim_core.geometry.pose import Pose
from mr_sim_core.geometry.solids import Mesh, Solid

PRIMITIVES = ("box", "sphere", "cylinder", "capsule")


def random_pose(rng, reach):
    return Pose(*rng.uniform(-1, 1, 3) * reach, *Rotation.random(random_state=rng).as_quat())


def random_solid(rng, kind, reach=0.3):
    a, b, c = rng.uniform(0.1, 0.5, 3)
    if kind == "mesh":
        corners = rng.uniform(-0.6, 0.6, (40, 1, 3)) + rng.uniform(-0.3, 0.3, (40, 3, 3)) + 0.4
        mesh = Mesh(corners.reshape(-1, 3), np.arange(120, dtype=np.int32).reshape(-1, 3))
        return Solid("mesh", pose=random_pose(rng, reach), mesh=mesh)
    half = {"box": (a, b, c), "sphere": (a, a, a)}.get(kind, (a, a, c))
    return Solid(kind, half, random_pose(rng, reach))


def random_world(rng, count=20, kinds=(*PRIMITIVES, "mesh"), reach=(4, 4, 0.5)):
    """Bodies, poses and visibility. The space round the origin is left clear."""
    bodies = [[random_solid(rng, kinds[i % len(kinds)])] for i in range(count)]
    poses = np.array([random_pose(rng, reach) for _ in bodies])
    poses[:, :2] *= 1 + 1.8 / np.linalg.norm(poses[:, :2], axis=1, keepdims=True)
    return bodies, poses, np.ones(count, bool)


def signed_distance(solid, points):
    half = np.array(solid.half)
    if solid.kind == "sphere":
        return np.linalg.norm(points, axis=1) - half[0]
    if solid.kind == "capsule":
        spine = np.clip(points, (0, 0, -half[2]), (0, 0, half[2]))
        return np.linalg.norm(points - spine, axis=1) - half[0]
    if solid.kind == "cylinder":
        over = np.c_[np.hypot(points[:, 0], points[:, 1]), np.abs(points[:, 2])] - half[1:]
    else:
        over = np.abs(points) - half
    return np.linalg.norm(np.maximum(over, 0), axis=1) + np.minimum(over.max(axis=1), 0)


def _convex(solid, origins, directions):
    """Distance to a convex solid is convex along a ray: find its least, then bisect to zero."""
    ranges = np.full(len(origins), np.inf)
    reach = 2 * np.linalg.norm(solid.half)
    near = np.flatnonzero(np.linalg.norm(np.cross(origins, directions), axis=1) < reach)
    origins, directions = origins[near], directions[near]

    def at(t):
        return signed_distance(solid, origins + t[:, None] * directions)

    low, high = np.zeros(len(near)), np.linalg.norm(origins, axis=1) + reach
    for _ in range(30):
        middle = (low + high) / 2
        falling = at(middle + 1e-8) < at(middle)
        low, high = np.where(falling, middle, low), np.where(falling, high, middle)
    met, low = at(high) < 0, np.zeros(len(near))
    for _ in range(35):
        middle = (low + high) / 2
        outside = at(middle) > 0
        low, high = np.where(outside, middle, low), np.where(outside, high, middle)
    ranges[near[met]] = low[met]
    return ranges


def _triangles(mesh, origins, directions):
    """Meets each triangle's plane, and keeps the points that lie left of all three edges."""
    ranges = np.full(len(origins), np.inf)
    for a, b, c in mesh.vertices[mesh.faces]:
        normal = np.cross(b - a, c - a)
        t = (a - origins) @ normal / (directions @ normal)
        points = origins + t[:, None] * directions
        sides = [(points - p) @ np.cross(normal, q - p) >= 0 for p, q in ((a, b), (b, c), (c, a))]
        ranges = np.where(np.all(sides, axis=0) & (t >= 0), np.minimum(ranges, t), ranges)
    return ranges


def reference_cast(bodies, poses, visible, origins, directions, limits=np.inf):
    """The ranges and bodies that the kernel should give."""
    origins = np.broadcast_to(origins, np.shape(directions))
    ranges, found = np.full(len(origins), np.inf), np.full(len(origins), -1)
    for body in np.flatnonzero(visible):
        for solid in bodies[body]:
            o, d = origins, directions
            for pose in (poses[body], solid.pose):
                back = Rotation.from_quat(pose[3:]).inv()
                o, d = back.apply(o - pose[:3]), back.apply(d)
            with np.errstate(all="ignore"):
                if solid.kind == "plane":
                    t = np.where(o[:, 2] * d[:, 2] < 0, -o[:, 2] / d[:, 2], np.inf)
                else:
                    t = _triangles(solid.mesh, o, d) if solid.mesh else _convex(solid, o, d)
            nearer = (t < ranges) & (t < limits)
            ranges[nearer], found[nearer] = t[nearer], body
    return ranges, found


def turned(pose, directions):
    """Directions given in the pose's frame, in its parent's."""
    return Rotation.from_quat(pose[3:]).apply(np.array(directions, float))
