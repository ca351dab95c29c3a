"""One scene of boxes, cylinders and spheres, and the peers that cast rays into it.

Each peer takes a sensor's pose and unit directions in the sensor's frame, and gives the ranges.
Their scenes are built beforehand and stand still, while ours reads every body's pose in each call.
"""

import numpy as np
import trimesh

from mr_sim_core.geometry.pose import Pose
from mr_sim_core.geometry.solids import Solid

REACH = 30.0


def scene(count):
    """Solids that stand on the floor of a 30 m square hall, and their (N, 7) poses."""
    rng = np.random.default_rng(count)
    solids, poses = [], []
    while len(solids) < count:
        (x, y), (a, b), tall = (
            rng.uniform(-15, 15, 2),
            rng.uniform(0.15, 0.4, 2),
            rng.uniform(0.3, 1),
        )
        if np.hypot(x, y) > 1.5:
            kind = ("box", "cylinder", "sphere")[len(solids) % 3]
            half = {"box": (a, b, tall), "cylinder": (a, a, tall), "sphere": (a, a, a)}[kind]
            solids.append(Solid(kind, half))
            poses.append(Pose.from_rpy((x, y, half[2]), (0, 0, rng.uniform(0, np.pi))))
    return solids, np.array(poses)


def triangles(solids, poses):
    """The vertices and faces of solids, each at the pose of its body, as Embree takes them."""
    units = {
        "box": trimesh.creation.box((2, 2, 2)),
        "cylinder": trimesh.creation.cylinder(1, 2, sections=32),
        "sphere": trimesh.creation.icosphere(3),
    }
    vertices, faces, count = [], [], 0
    for solid, pose in zip(solids, poses, strict=True):
        mesh = solid.mesh or units[solid.kind]
        points = mesh.vertices if solid.mesh else mesh.vertices * solid.half
        vertices.append(trimesh.transform_points(points, (Pose(*pose) @ solid.pose).matrix))
        faces.append(mesh.faces + count)
        count += len(points)
    return np.vstack(vertices).astype(np.float32), np.vstack(faces).astype(np.int32)


def embreex(solids, poses):
    """Embree through its Python wrapper, which casts one ray at a time."""
    from embreex import mesh_construction, rtcore_scene

    built = rtcore_scene.EmbreeScene()
    mesh_construction.TriangleMesh(built, *triangles(solids, poses))

    def cast(pose, directions):
        turned = (directions @ pose.matrix[:3, :3].T).astype(np.float32)
        origins = np.tile(np.float32(pose.xyz), (len(turned), 1))
        ranges = built.run(origins, turned, query="DISTANCE")
        return np.where(ranges < REACH, ranges, np.inf)

    return cast


def mujoco(solids, poses):
    import mujoco

    geoms = []
    for solid, (x, y, z, qx, qy, qz, qw) in zip(solids, poses, strict=True):
        size = {"box": solid.half, "cylinder": solid.half[1:], "sphere": solid.half[:1]}[solid.kind]
        geoms.append(
            f'<body pos="{x} {y} {z}" quat="{qw} {qx} {qy} {qz}">'
            f'<geom type="{solid.kind}" size="{" ".join(map(str, size))}"/></body>'
        )
    model = mujoco.MjModel.from_xml_string(
        f"<mujoco><worldbody>{''.join(geoms)}</worldbody></mujoco>"
    )
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)

    def cast(pose, directions):
        count, turned = len(directions), (directions @ pose.matrix[:3, :3].T).ravel()
        ids, ranges = np.empty(count, np.int32), np.empty(count)
        mujoco.mj_multiRay(
            model, data, np.array(pose.xyz), turned, None, True, -1, ids, ranges, None, count, REACH
        )
        return np.where((ids >= 0) & (ranges < REACH), ranges, np.inf)

    return cast


def bullet(solids, poses):
    import pybullet
    from pybullet_utils.bullet_client import BulletClient

    client = BulletClient(pybullet.DIRECT)
    for solid, pose in zip(solids, poses, strict=True):
        kind = getattr(pybullet, f"GEOM_{solid.kind.upper()}")
        sizes = {"radius": solid.half[0], "halfExtents": solid.half, "height": 2 * solid.half[2]}
        client.createMultiBody(
            0, client.createCollisionShape(kind, **sizes), -1, pose[:3], pose[3:]
        )

    def cast(pose, directions):
        ends = directions @ pose.matrix[:3, :3].T * REACH + pose.xyz
        hits = client.rayTestBatch([pose.xyz] * len(ends), ends.tolist())
        return np.array([hit[2] * REACH if hit[0] >= 0 else np.inf for hit in hits])

    return cast


def agreement(ours, theirs):
    """The percentage of rays that either hits on which they agree, allowing for facets."""
    either = np.isfinite(ours) | np.isfinite(theirs)
    return 100 * float(np.mean(np.abs(ours[either] - theirs[either]) < 0.02))
