import math

import numpy as np
from pytest import approx  # noqa: PT013

from mr_sim.analysis.measures import people
from mr_sim_core.tables.trajectory import Trajectory


def walk(start, velocity, times=range(11)):
    times = np.array(times, float)
    return Trajectory(np.array([*start, 0.0]) + np.outer(times, (*velocity, 0)), times)


STANDING = walk((0, 0), (0, 0))


def test_passing_is_measured_between_the_samples():
    found = people.measure(STANDING, {"ann": walk((-5.5, 0.3), (1, 0))})
    inside = [2 * math.sqrt(edge**2 - 0.3**2) for edge in (0.45, 1.2, 3.6)]
    assert found["least_distance"] == approx(0.3)
    assert list(found["zones"].values()) == approx(np.diff([0, *inside, 10]))
    assert found["time_to_collision"] == 0
    assert found["each"]["ann"]["speed"] == approx({"mean": 1, "max": 1})


def test_time_to_collision_is_the_least_before_they_stop():
    robot, person = walk((0, 0), (0.5, 0), range(3)), walk((8, 0), (-1, 0), range(3))
    assert people.measure(robot, {"ann": person})["time_to_collision"] == approx((5 - 0.5) / 1.5)


def test_there_is_no_time_to_collision_for_those_who_miss_or_part():
    missing, parting = walk((-5, 0.6), (1, 0)), walk((1, 0), (1, 0))
    assert people.measure(STANDING, {"a": missing, "b": parting})["time_to_collision"] is None


def test_zone_times_count_the_nearest_person_once():
    found = people.measure(STANDING, {"a": walk((1, 0), (0, 0)), "b": walk((0, 1), (0, 1))})
    assert found["zones"] == approx({"intimate": 0, "personal": 10, "social": 0, "public": 0})
    expected = {"intimate": 0, "personal": 0.2, "social": 2.4, "public": 7.4}
    assert found["each"]["b"]["zones"] == approx(expected)


def test_a_person_who_leaves_is_not_dragged_through_the_robot():
    person = walk((-5, 0), (1, 0), [0, 0.5, 1, 9, 9.5, 10])
    found = people.measure(STANDING, {"ann": person, "later": walk((0, 0), (0, 0), [20, 21])})
    assert found["least_distance"] == approx(4)
    assert sum(found["zones"].values()) == approx(2)
    assert found["each"]["later"]["least_distance"] is None
