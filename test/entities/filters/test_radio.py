import pytest
from scipy.stats import norm

from mr_sim_bridge.codec import build
from mr_sim_core.errors import InputError
from support.rig import Rig
from support.vehicles import block, drive, scene, vehicle

RADIO = {"type": "radio", "input": "said", "output": "heard", "peer": "base", "range": 40}
HELLO = build("std_msgs/msg/String", {"data": "hello"})


def rig_of(x, keys=None, **others):
    base = block((0, 0, 0), (1, 1, 1))
    return Rig(scene(robot=vehicle(RADIO | (keys or {}), at=(x, 0, 0)), base=base, **others))


def heard(rig, count=1):
    before = len(rig.sent["/heard"])
    for _ in range(count):
        rig.send("/said", HELLO)
    return len(rig.sent["/heard"]) - before


def test_messages_stop_when_the_robot_drives_out_of_range():
    rig = rig_of(39)
    assert heard(rig) == 1
    assert rig.last("/heard") == HELLO
    drive(rig, 1.1, x=1.0)
    assert heard(rig) == 0
    reports = [str(item) for item in rig.interactions if item.behaviour == "radio"]
    assert reports == [f"robot radio with base: full: {s} reach" for s in ("in", "out of")]


@pytest.mark.parametrize("walls", [0, 1, 2])
def test_each_wall_of_6_db_halves_the_range(walls):
    built = {
        f"wall{n}": block((2 + 2 * n, 0, 1), (0.1 + n, 9, 2), reality=("real", "virtual")[n])
        for n in range(walls)
    }
    reach = 40 / 2**walls
    assert (heard(rig_of(0.98 * reach, **built)), heard(rig_of(1.02 * reach, **built))) == (1, 0)


def test_with_fading_the_share_that_arrives_is_log_normal():
    rig = rig_of(20, {"fading": 6, "wall_loss": 0})
    assert heard(rig, 1000) / 1000 == pytest.approx(norm.cdf(6.02 / 6), abs=0.04)


def test_a_message_takes_its_delay():
    rig = rig_of(5, {"delay": 0.25})
    assert heard(rig) == 0
    rig.run_to(2)
    assert [sent.time / 1e9 for sent in rig.sent["/heard"]] == pytest.approx([1.25], abs=0.003)


@pytest.mark.parametrize(
    ("keys", "text"),
    [({"peer": "bse"}, "Did you mean 'base'"), ({"message": "std_msgs/Strng"}, "std_msgs/String")],
)
def test_a_mistyped_name_is_refused(keys, text):
    with pytest.raises(InputError, match=text):
        rig_of(5, keys)
