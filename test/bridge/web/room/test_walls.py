import math

import numpy as np
import pytest
import shapely
import trimesh
from hypothesis import given
from hypothesis import strategies as st

from mr_sim_bridge.web.room.outlines import outline
from mr_sim_bridge.web.room.walls import RADIUS, Walls
from mr_sim_core.geometry.pose import Pose
from mr_sim_core.geometry.solids import Mesh, Solid

BOXES = [(2, 0, 0.01, 3, 0), (0, 1.5, 3, 0.05, 0.5), (-1, -1, 0.4, 0.4, 1), (0.5, -1, 0.7, 0.1, 0)]


def box(x, y, half_x, half_y, yaw=0.0, z=1.0, half_z=1.0):
    return outline(Solid("box", (half_x, half_y, half_z)), Pose.from_rpy((x, y, z), (0, 0, yaw)))


@given(st.lists(st.tuples(st.floats(-3, 3), st.floats(-3, 3)), max_size=25))
def test_no_walk_ends_in_or_near_a_wall(steps):
    walls, place = Walls([box(*each) for each in BOXES]), (0.0, 0.0)
    turn, shift = shapely.affinity.rotate, shapely.affinity.translate
    solid = shapely.union_all(
        [shift(turn(shapely.box(-a, -b, a, b), math.degrees(t)), x, y) for x, y, a, b, t in BOXES]
    )
    for step in steps:
        place = walls.slide(*place, *step)
        assert solid.distance(shapely.Point(place)) > RADIUS - 1e-3


def test_a_slanting_step_slides_along_a_thin_wall():
    assert Walls([box(2, 0, 0.001, 9)]).slide(0, 0, 4, 3) == pytest.approx((1.999 - RADIUS, 3))


def test_a_table_top_stops_a_person_and_a_rug_or_a_beam_does_not():
    def reached(z):
        return Walls([box(2, 0, 0.5, 2, z=z, half_z=0.02)]).slide(0, 0, 4, 0)[0]

    assert [reached(z) for z in (0.02, 0.6, 2.2)] == pytest.approx([4, 1.5 - RADIUS, 4])


def test_a_mesh_stops_people_from_both_sides_but_not_in_its_doorway():
    parts = [((0.1, 2, 2.5), (0, -1.5, 1.25)), ((0.1, 2, 2.5), (0, 1.5, 1.25))]
    parts.append(((0.1, 1, 0.5), (0, 0, 2.25)))
    whole = trimesh.util.concatenate(
        [trimesh.creation.box(s).apply_translation(p) for s, p in parts]
    )
    solid = Solid("mesh", mesh=Mesh(np.array(whole.vertices), whole.faces.astype(np.int32)))
    walls = Walls(hollow=[outline(solid, Pose())])
    assert walls.slide(-1, 0, 2, 0) == pytest.approx((1, 0))
    assert walls.slide(-1, 1.5, 2, 0)[0] == pytest.approx(-0.05 - RADIUS, abs=0.02)
    assert walls.slide(1, 1.5, -2, 0)[0] == pytest.approx(0.05 + RADIUS, abs=0.02)


def test_a_person_walks_out_of_a_body_that_was_put_on_them():
    assert Walls([box(0, 0, 1, 1)]).slide(0, 0, 2, 0) == pytest.approx((2, 0))


def test_a_robot_stops_a_person_and_never_shoves_one():
    walls = Walls()
    walls.discs = [(1.0, 0.0, 0.3)]
    assert walls.slide(0, 0, 2, 0) == pytest.approx((0.7 - RADIUS, 0))
    assert walls.slide(0.8, 0, 0.05, 0) == pytest.approx((0.8, 0))
    assert walls.slide(0.8, 0, -0.05, 0) == pytest.approx((0.75, 0))


def test_newcomers_stand_apart_and_on_the_entrance_s_side_of_a_wall():
    walls, places = Walls([box(0.5, 0, 0.05, 50)]), []
    for _ in range(30):
        places.append(walls.place_near(0, 0, places))
    assert max(x for x, _ in places) <= 0.45 - RADIUS
    assert min(math.dist(a, b) for a in places for b in places if a is not b) > 2 * RADIUS


def test_nobody_appears_inside_a_body_that_covers_the_entrance():
    assert max(map(abs, Walls([box(0, 0, 2, 2)]).place_near(0, 0, []))) >= 2 + RADIUS
