"""Drawing virtual bodies into a 640x480 image, from the camera's pose to the finished message."""

import tempfile
from pathlib import Path

import numpy as np
import pybullet
from PIL import Image as Picture
from pybullet_utils.bullet_client import BulletClient
from rosbags.typesys.stores.ros2_jazzy import sensor_msgs__msg__Image as Image

from harness import Result, race
from mr_sim_core.geometry.pose import IDENTITY, Pose
from mr_sim_core.geometry.solids import Mesh, Solid
from mr_sim_core.rays import Geometry
from mr_sim_core.vision.images import draw
from mr_sim_core.vision.lens import Lens
from mr_sim_core.vision.render import Renderer

LENS = Lens(640, 480, 525.0, 525.0, 319.5, 239.5)
REAL = np.random.default_rng(0).integers(0, 256, (480, 640, 3), np.uint8)


def primitives():
    rng, solids, poses = np.random.default_rng(1), [], []
    for i in range(20):
        kind, size = ("box", "cylinder", "sphere")[i % 3], rng.uniform(0.17, 0.235)
        solids.append(Solid(kind, (size, size, size), colour=(*rng.uniform(0.2, 1, 3), 1)))
        place = (i % 5 - 2) * 0.9, (i // 5 - 1.5) * 0.9, rng.uniform(4, 5)
        poses.append(Pose.from_rpy(place, rng.uniform(0, 3, 3)))
    return solids, np.array(poses)


def textured_mesh():
    """A bumpy ring of 50,000 triangles."""
    u, v = np.meshgrid(np.linspace(0, 1, 251), np.linspace(0, 1, 101), indexing="ij")
    a, b = 2 * np.pi * u, 2 * np.pi * v
    tube = 0.3 + 0.03 * np.sin(9 * a) * np.sin(4 * b)
    ring = 0.7 + tube * np.cos(b)
    vertices = np.stack([ring * np.cos(a), ring * np.sin(a), tube * np.sin(b)], axis=-1)
    first = np.arange(u.size).reshape(u.shape)[:-1, :-1].reshape(-1, 1)
    faces = (first + np.array([0, 101, 102, 0, 102, 1])).reshape(-1, 3).astype(np.int32)
    texture = np.random.default_rng(2).integers(0, 256, (32, 32, 3), np.uint8)
    uv = np.stack([u, v], axis=-1).reshape(-1, 2).astype(np.float32)
    mesh = Mesh(vertices.reshape(-1, 3), faces, uv, texture.repeat(16, 0).repeat(16, 1))
    solid = Solid("mesh", mesh=mesh, colour=(1, 1, 1, 1))
    return [solid], np.array([Pose.from_rpy((0, 0, 3.41), (0.6, 0.2, 0))])


def ours(solids, poses):
    geometry, drawn = Geometry([[solid] for solid in solids]), np.ones(len(solids), bool)
    renderer, image = Renderer(LENS), Image(None, 480, 640, "rgb8", 0, 1920, REAL.ravel())

    def frame():
        renderer.look(geometry, poses, drawn, IDENTITY)
        return draw(image, renderer.overlay()).data.reshape(REAL.shape)

    return frame


def tiny_renderer(solids, poses):
    client = BulletClient(pybullet.DIRECT)
    for solid, pose in zip(solids, poses, strict=True):
        sizes = {"radius": solid.half[0], "halfExtents": solid.half, "length": 2 * solid.half[2]}
        if mesh := solid.mesh:
            sizes = {"vertices": mesh.vertices.tolist(), "indices": mesh.faces.ravel().tolist()}
            sizes |= {"uvs": mesh.uv.tolist(), "normals": mesh.vertices.tolist()}
        kind = getattr(pybullet, f"GEOM_{solid.kind.upper()}")
        shape = client.createVisualShape(kind, rgbaColor=solid.colour, **sizes)
        body = client.createMultiBody(0, -1, shape, pose[:3], pose[3:])
        if mesh:
            with tempfile.TemporaryDirectory() as folder:
                Picture.fromarray(mesh.texture).save(path := Path(folder, "texture.png"))
                client.changeVisualShape(body, -1, textureUniqueId=client.loadTexture(str(path)))
    view = client.computeViewMatrix((0, 0, 0), (0, 0, 1), (0, -1, 0))
    lens = client.computeProjectionMatrixFOV(np.degrees(2 * np.arctan(240 / 525)), 4 / 3, 0.1, 30)

    def frame():
        _, _, rgba, _, ids = client.getCameraImage(640, 480, view, lens, shadow=0)
        result, covered = REAL.copy(), np.reshape(ids, (480, 640)) >= 0
        result[covered] = np.reshape(rgba, (480, 640, 4))[covered, :3]
        return result

    return frame


def run():
    for what, scene, target in (
        ("20 bodies", primitives(), 8),
        ("50,000 triangles", textured_mesh(), 5),
    ):
        frames = {"ours": ours(*scene), "peer": tiny_renderer(*scene)}
        times = race(frames, seconds=0.15)
        mine, theirs = ((frame() != REAL).any(axis=2) for frame in frames.values())
        detail = f"{times['ours'] * 1e3:.2f} ms against {times['peer'] * 1e3:.1f} ms"
        yield Result(
            f"{what}: faster than PyBullet", times["peer"] / times["ours"], "x", detail, target
        )
        yield Result(f"{what}: picture covered", 100 * mine.mean(), "%", at_least=20)
        shared = 100 * (mine & theirs).sum() / (mine | theirs).sum()
        yield Result(f"{what}: pixels shared with PyBullet", shared, "%", at_least=90)
