import numpy as np
import pytest
import trimesh
from PIL import Image

from mr_sim_core.geometry.pose import IDENTITY, Pose
from mr_sim_core.geometry.solids import Mesh, Solid
from mr_sim_core.rays import Geometry
from mr_sim_core.vision.lens import Lens
from mr_sim_core.vision.render import Light, Renderer
from mr_sim_core.vision.wrapping import wrapped
from support.geometry import random_world, reference_cast, turned

PINHOLE = Lens(101, 75, 80.0, 80.0, 50.0, 37.0)
LENSES = {
    "pinhole": PINHOLE,
    "barrel": Lens(101, 75, 60.0, 61.0, 52.0, 36.0, (-0.27, -0.04, 0.002, -0.0003, 0.24)),
    "fisheye past 180 degrees": Lens(101, 75, 28.0, 28.0, 50.0, 37.0, (0.02, 0, 0, 0), True),
}
FLAT = Light(ambient=(1, 1, 1), direct=(0, 0, 0))
WHITE = (1, 1, 1, 1)


def as_mesh(shape, **keys):
    return Solid("mesh", mesh=Mesh(np.array(shape.vertices), shape.faces.astype("i4")), **keys)


@pytest.fixture
def wrap(tmp_path):
    def with_texture(solid, texels):
        Image.fromarray(texels).save(tmp_path / "texture.png")
        return wrapped(solid, tmp_path / "texture.png")

    return with_texture


def picture(solid, pose, light=FLAT, lens=PINHOLE):
    renderer = Renderer(lens)
    renderer.look(Geometry([[solid]]), np.array([pose]), np.ones(1, bool), IDENTITY)
    pixels, colours = renderer.overlay(light)
    rgba = np.zeros((lens.height * lens.width, 4))
    rgba[pixels] = colours / 255
    return rgba.reshape(lens.height, lens.width, 4)


@pytest.mark.parametrize("name", LENSES)
def test_each_pixel_sees_what_independent_geometry_says(name):
    lens, camera = LENSES[name], Pose.from_rpy((0, 0, 0.1), (-1.6, 0.1, 0.4))
    bodies, poses, drawn = random_world(np.random.default_rng(7), 25)
    bodies[0], poses[0] = [as_mesh(trimesh.creation.icosphere(2, 0.3))], camera @ Pose(0.4, 0, 1.5)
    bodies[1], poses[1] = [as_mesh(trimesh.creation.box((20, 20, 20)))], IDENTITY
    renderer = Renderer(lens)
    renderer.look(Geometry(bodies), poses, drawn, camera)
    pixels, depths, seen = renderer.seen()
    rays = lens.rays().reshape(3, -1).T
    ranges, expected = reference_cast(bodies, poses, drawn, camera.xyz, turned(camera, rays))
    assert len(set(expected)) >= 5
    assert len(pixels) == len(rays)
    np.testing.assert_array_equal(seen, expected[pixels])
    np.testing.assert_allclose(depths, (ranges * rays[:, 2])[pixels], atol=1e-6)


@pytest.mark.parametrize("kind", ["box", "mesh"])
def test_an_edge_pixel_is_as_opaque_as_it_is_covered(kind):
    from shapely import Polygon, box

    half, pose = (0.4, 0.3, 1e-4), Pose.from_rpy((0.013, 0.007, 2), (0, 0, 0.3))
    solid = (
        Solid("box", half) if kind == "box" else as_mesh(trimesh.creation.box(2 * np.array(half)))
    )
    corners = [pose.apply((x * 0.4, y * 0.3, 0)) for x, y in ((1, 1), (-1, 1), (-1, -1), (1, -1))]
    outline = Polygon([(40 * x + 50, 40 * y + 37) for x, y, _ in corners])
    y, x = np.indices((75, 101))
    covered = np.vectorize(lambda cell: cell.intersection(outline).area)(
        box(x - 0.5, y - 0.5, x + 0.5, y + 0.5)
    )
    opacity, edge = picture(solid, pose)[..., 3], (covered > 0) & (covered < 0.999)
    assert np.abs(opacity - covered)[edge].mean() < 0.05
    assert not opacity[covered == 0].any()


@pytest.mark.parametrize("kind", ["sphere", "mesh"])
def test_a_ball_is_shaded_smoothly_by_lamberts_law(kind):
    coarse = as_mesh(trimesh.creation.icosphere(2), colour=WHITE)
    solid = Solid("sphere", (1, 1, 1), colour=WHITE) if kind == "sphere" else coarse
    light = Light((1, 0, 1), (0.2, 0.2, 0.2), (0.7, 0.35, 0))
    rgba = picture(solid, Pose.from_rpy((0, 0, 3), (1, 2, 3)), light)[22:53, 35:66]
    rays = np.moveaxis(PINHOLE.rays(), 0, -1)[22:53, 35:66]
    ahead = 3 * rays[..., 2:]
    normals = rays * (ahead - np.sqrt(ahead**2 - 8)) - (0, 0, 3)
    lit = np.maximum(normals @ (-1, 0, -1) / np.sqrt(2), 0)[..., None]
    np.testing.assert_allclose(rgba[..., :3], 0.2 + lit * (0.7, 0.35, 0), atol=0.025)


def test_a_meshs_sharp_edges_stay_sharp():
    pose, light = Pose.from_rpy((0, 0, 3), (0.5, 0.6, 0)), Light((0.3, 0.5, 1))
    exact = picture(Solid("box", (0.5, 0.5, 0.5)), pose, light)
    meshed = picture(as_mesh(trimesh.creation.box()), pose, light)
    assert np.percentile(np.abs(exact - meshed)[exact[..., 3] > 0], 85) < 0.005


def test_a_texture_is_upright_and_not_mirrored(wrap):
    quarters = np.array([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (255, 255, 0)]], np.uint8)
    solid = wrap(Solid("box", (0.5,) * 3, colour=WHITE), quarters.repeat(8, 0).repeat(8, 1))
    rgba = picture(solid, Pose.from_rpy((0, 0, 2), (np.pi / 2, 0, 0)))
    np.testing.assert_array_equal(rgba[[[24], [50]], [37, 63], :3], quarters / 255)


@pytest.mark.parametrize("kind", ["sphere", "cylinder", "capsule"])
def test_a_wrapped_primitive_keeps_its_outline(kind, wrap):
    solid, pose = Solid(kind, (0.4, 0.4, 0.4)), Pose.from_rpy((0, 0, 3), (1, 0.3, 0))
    dressed = wrap(solid, np.zeros((2, 2, 3), np.uint8))
    assert np.abs(picture(solid, pose) - picture(dressed, pose))[..., 3].max() < 0.3


def test_a_fine_texture_far_away_is_its_mean_colour(wrap):
    checks = np.repeat(np.indices((256, 256)).sum(axis=0)[..., None] % 2 * 255, 3, axis=2)
    solid = wrap(Solid("box", (0.5,) * 3, colour=WHITE), checks.astype(np.uint8))
    np.testing.assert_allclose(picture(solid, Pose(0, 0, 3))[27:47, 40:60, :3], 0.5, atol=0.01)


def test_a_pose_that_is_not_finite_draws_nothing():
    assert not picture(as_mesh(trimesh.creation.box()), Pose(np.nan)).any()
