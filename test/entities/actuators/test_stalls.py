"""A guard hangs while it checks a command, for so long that the watchdog stops its robot."""

import pytest

from mr_sim_bridge.codec import build
from mr_sim_core.api import WorldView
from support.arms import WALL, ArmRig, gantry, joints, trajectory
from support.build import ns, twist
from support.guard import Drive, guard_scene


@pytest.fixture
def hang(monkeypatch):
    def in_the_next_query(rig):
        closest, steady = WorldView.closest, rig.host.steady

        def slow(*given, **named):
            monkeypatch.setattr(rig.host, "steady", lambda: steady() + ns(0.6))
            return closest(*given, **named)

        monkeypatch.setattr(WorldView, "closest", slow)

    return in_the_next_query


def test_a_base_gets_zeros_in_place_of_that_command(hang):
    drive = Drive(guard_scene())
    drive.run(0.5, 0.2)
    assert drive.commands[-1] == (0.2, 0, 0)
    before = len(drive.commands)
    hang(drive)
    drive.send("/mr/cmd_vel", twist(0.2))
    assert set(drive.commands[before:]) == {(0, 0, 0)}
    assert drive.outcome.reason == "held: the guard was stalled"


@pytest.mark.parametrize(
    ("keys", "command"),
    [
        ({}, trajectory((2, {"x": 0.5}))),
        ({}, joints(0, x=0.5)),
        (
            {"array": "velocity", "joints": ["x"], "gripper": []},
            build("std_msgs/msg/Float64MultiArray", {"data": [0.2]}),
        ),
    ],
    ids=["trajectory", "position", "velocity"],
)
def test_an_arm_is_told_to_stay(hang, tmp_path, keys, command):
    rig = ArmRig({"arm": gantry(tmp_path, **keys), "wall": WALL})
    hang(rig)
    rig.send("/mr/command", command)
    sent = [each.points[-1] if hasattr(each, "points") else each for each in rig.out("/command")]
    numbers = [
        getattr(each, name, []) for each in sent for name in ("positions", "position", "data")
    ]
    assert {float(number) for some in numbers for number in some} == {0}
    assert rig.reasons()[-1] == "held: the guard was stalled"
