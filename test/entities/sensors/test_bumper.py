from mr_sim_bridge.codec import build
from support.guard import WALL, Base, Drive, guard_scene

BUMPER = {"type": "bumper", "output": "mr/bumper"}


def with_bumper(x, bumper=None, part=None, **others):
    child = {"behaviours": [BUMPER | (bumper or {})]} | (part or {})
    return Drive(guard_scene(robot={"children": {"bumper": child}}, **others), Base(x))


def pressed(drive):
    return drive.last("/mr/bumper").data


def test_it_is_pressed_while_the_robot_is_stopped_at_a_wall():
    drive = with_bumper(1.5)
    assert not pressed(drive)
    assert pressed(drive.run(2, 0.5))
    assert ("full", "pressed", ("wall",)) in [item.outcome for item in drive.interactions]
    assert not pressed(drive.run(0.2, -0.5))


def test_with_a_shape_it_feels_only_there():
    def bar(x):
        return {"shape": {"box": [0.02, 0.3, 0.05]}, "pose": {"xyz": [x, 0, 0.1]}}

    assert pressed(with_bumper(1.775, part=bar(0.215)))
    assert not pressed(with_bumper(1.775, part=bar(-0.215)))


def test_neither_a_floor_nor_a_real_body_presses_a_real_bumper():
    floor = {"shape": {"box": [9, 9, 0.05]}}
    assert not pressed(with_bumper(1.78, floor=floor, wall=WALL | {"reality": "real"}))


def test_a_real_switch_is_combined_and_remembered():
    for x, real, expected in [(0, True, True), (0, False, False), (1.775, False, True)]:
        drive = with_bumper(x, {"input": "bumper"})
        drive.send("/bumper", build("std_msgs/msg/Bool", {"data": real}))
        assert pressed(drive) == pressed(drive.run(0.2)) == expected
