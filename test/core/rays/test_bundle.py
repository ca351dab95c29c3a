import numpy as np
import pytest

from mr_sim_core.geometry.pose import Pose
from mr_sim_core.geometry.solids import Solid
from mr_sim_core.rays import Geometry
from mr_sim_core.rays.bundle import Bundle
from mr_sim_entities.sensors.point_cloud.beams import directions
from support.geometry import random_solid, random_world, reference_cast, turned


@pytest.mark.parametrize("arranged", ["grid", "loose"])
def test_a_bundle_matches_independent_geometry(arranged):
    rng = np.random.default_rng(0)
    bodies, poses, visible = random_world(rng, 20)
    bodies[0], visible[3] = [Solid("plane", pose=Pose(0, 0, -3))], False
    bodies[1] = [random_solid(rng, "box", 0.6) for _ in range(70)]
    rays = directions(np.linspace(-0.5, 0.5, 13)[:, None], np.linspace(-3.1, 3.1, 203))
    rays[:, 5, 7:90] = np.nan
    bundle = Bundle.grid(rays) if arranged == "grid" else Bundle.loose(rays.reshape(3, -1))
    origin, limits = Pose.from_rpy((0.1, 0, 0.1), (0.1, -0.1, 2)), rng.uniform(3, 20, 13 * 203)
    ranges, hit = bundle.cast(Geometry(bodies), poses, visible, origin, limits)
    world_rays = turned(origin, rays.reshape(3, -1).T)
    expected, which = reference_cast(bodies, poses, visible, origin.xyz, world_rays, limits)
    assert len(set(which)) > 12
    np.testing.assert_array_equal(hit, which)
    np.testing.assert_allclose(ranges, expected, atol=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_passing_over_hidden_bodies_loses_no_ray(seed):
    rng = np.random.default_rng(seed)
    bodies, poses, visible = random_world(rng, 600, reach=(20, 20, 1))
    visible &= np.hypot(*poses[:, :2].T) > 2.5
    rays = directions(np.linspace(-0.1, 0.1, 24)[:, None], np.linspace(-3.1, 3.1, 900))
    ways, geometry = rays.reshape(3, -1).T, Geometry(bodies)
    limits = np.repeat(rng.choice([1, 6, 40, np.inf, np.nan], 540), 40)
    ranges, hit = Bundle.grid(rays).cast(geometry, poses, visible, Pose(), limits)
    expected, which = geometry.cast(poses, visible, np.zeros_like(ways), ways, limits)
    assert len(set(which)) > 50
    np.testing.assert_array_equal(hit, which)
    np.testing.assert_allclose(ranges, expected, atol=1e-9)


def test_a_bundle_without_rays_casts_nothing():
    world = Geometry([[Solid("sphere", (1, 1, 1))]]), np.array([Pose()]), np.ones(1, bool)
    assert len(Bundle.loose(np.empty((3, 0))).cast(*world, Pose(), [])[0]) == 0
    assert Bundle.loose(np.full((3, 2), np.nan)).cast(*world, Pose(), [9, 9])[1].tolist() == [
        -1,
        -1,
    ]
