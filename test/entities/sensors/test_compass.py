import math

import numpy as np
import pytest

from mr_sim_bridge.codec import build
from mr_sim_core.errors import InputError
from support.build import head
from support.rig import Rig
from support.vehicles import doing, run, scene, vectors, zone

COMPASS = {"type": "compass", "output": "mag"}


def read(at=(0, 0, 0), rpy=(0, 0, 0), keys=None, **others):
    rig = run(scene(compass=doing(COMPASS | (keys or {}), at=at, rpy=rpy), **others), 0.01)
    return vectors(rig.out("/mag"), "magnetic_field")[0]


@pytest.mark.parametrize("yaw", [0, math.pi / 2, -2.0])
def test_it_reads_tesla_and_yaw_0_is_east(yaw):
    x, y, z = read(rpy=(0, 0, yaw))
    assert math.atan2(x, y) == pytest.approx(yaw)
    assert 25e-6 < math.hypot(x, y, z) < 65e-6
    assert z < 0


def test_a_field_in_microtesla_is_refused():
    with pytest.raises(InputError, match="earth_field"):
        read(keys={"earth_field": [0, 22, -42]})


def test_a_dipole_has_its_textbook_field_on_its_axis_and_beside_it():
    magnet = doing({"type": "magnet", "moment": [100, 0, 0]}, at=(1, 1, 0), rpy=(0, 0, math.pi / 2))
    keys, unit = {"earth_field": [0, 0, 0]}, 1e-7 * 100 / 2**3
    assert read((1, 3, 0), keys=keys, magnet=magnet) == pytest.approx((0, 2 * unit, 0), abs=1e-15)
    assert read((3, 1, 0), keys=keys, magnet=magnet) == pytest.approx((0, -unit, 0), abs=1e-15)
    assert np.isfinite(read((1, 1, 0), magnet=magnet)).all()


def test_errors_have_the_stated_bias_and_covariance():
    errors = {"earth_field": [0, 0, 0], "noise": 1e-6, "bias": [5e-6, 0, 0]}
    readings = run(scene(compass=doing(COMPASS | errors)), 40).out("/mag")
    found = vectors(readings, "magnetic_field") * 1e6
    assert found.mean(axis=0) == pytest.approx((5, 0, 0), abs=0.15)
    assert found.std(axis=0) == pytest.approx((1, 1, 1), rel=0.1)
    assert readings[0].magnetic_field_covariance * 1e12 == pytest.approx(np.eye(3).ravel())


@pytest.mark.parametrize(("x", "expected"), [(0, (3e-5, 1e-5, 0)), (5, (3e-5, 2e-5, 0))])
def test_a_real_compass_is_disturbed_along_its_own_axes_inside_the_zone(x, expected):
    compass = doing(
        COMPASS | {"input": "raw"}, at=(x, 0, 0), rpy=(0, 0, math.pi / 2), reality="real"
    )
    steel = zone((0, 0, 0), (2, 2, 2), {"type": "magnet", "field": [1e-5, 0, 0]})
    rig = Rig(scene(compass=compass, steel=steel))
    sent = {"header": head(1, "mag"), "magnetic_field": {"x": 3e-5, "y": 2e-5}}
    rig.send("/raw", build("sensor_msgs/msg/MagneticField", sent))
    assert vectors(rig.out("/mag"), "magnetic_field")[0] == pytest.approx(expected, abs=1e-15)
    assert rig.counts("compass:compass").changed == (x == 0)
