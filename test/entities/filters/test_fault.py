import math

import numpy as np
import pytest

import mr_sim
from mr_sim_bridge.codec import build, encode
from mr_sim_core.errors import InputError
from mr_sim_core.messages import stamp_of
from mr_sim_core.vision.clouds import cloud_of, points_of
from mr_sim_core.vision.images import image_of, pixels_of
from support.build import head, odom, read_bag, save, scan
from support.rig import Rig
from support.vehicles import command, doing, east_north_up, scene, vehicle, zone

HEADER = build("std_msgs/msg/Header", head(1, "sensor"))


def fault(*episodes, **keys):
    return {"type": "fault", "input": "in", "output": "out", "schedule": list(episodes)} | keys


def rig_of(*episodes):
    return Rig(scene(relay=doing(fault(*episodes))))


def stream(rig, count):
    """Odometry at 10 Hz from the start of the scenario, whose x is its number. Returns the x's."""
    for number in range(count):
        rig.send("/in", odom(1 + number / 10, x=number), at=1 + number / 10)
    rig.run_to(rig.now + 1)
    return [message.pose.pose.position.x for message in rig.out("/out")]


def noisy(message, sigma, **keys):
    rig = rig_of({"noise": sigma} | keys)
    rig.send("/in", message)
    return rig.last("/out")


def test_a_repeating_drop_out_takes_exactly_its_messages_and_leaves_the_rest_bit_for_bit():
    rig = rig_of({"start": 0.2, "duration": 0.3, "every": 0.5, "drop": 1})
    assert stream(rig, 12) == [0, 1, 5, 6, 10, 11]
    assert bytes(rig.sent["/out"][2].raw) == bytes(encode(odom(1.5, x=5)))
    assert "relay fault: full: a fault: drop" in map(str, rig.interactions)


def test_a_chance_of_loss_loses_that_share():
    assert len(stream(rig_of({"drop": 0.3}), 600)) == pytest.approx(420, abs=35)


def test_a_freeze_repeats_one_reading_under_fresh_stamps():
    rig = rig_of({"start": 0.2, "duration": 0.3, "every": 0.5, "freeze": True})
    assert stream(rig, 10) == [0, 1, 2, 2, 2, 5, 6, 7, 7, 7]
    assert [stamp_of(m) / 1e9 for m in rig.out("/out")] == pytest.approx(1 + np.arange(10) / 10)


def test_a_delay_keeps_stamps_and_order_when_it_ends():
    rig = rig_of({"start": 0.1, "duration": 0.2, "delay": 0.25})
    assert stream(rig, 6) == [0, 1, 2, 3, 4, 5]
    late = [(sent.time - stamp_of(sent.message)) / 1e9 for sent in rig.sent["/out"]]
    assert late == pytest.approx([0, 0.25, 0.25, 0.15, 0.05, 0], abs=0.003)


def test_held_messages_are_dropped_when_time_goes_back():
    rig = rig_of({"delay": 1})
    rig.send("/in", odom(5), at=5)
    rig.bus.advance(10**9)
    rig.run_to(7)
    assert not rig.out("/out")


@pytest.mark.parametrize(("sporadic", "speed"), [(True, 0.5), (False, 0.0)])
def test_a_guard_holds_for_a_silent_stream_unless_that_is_sporadic(sporadic, speed):
    guard = {"type": "drive_guard", "input": "mr/cmd_vel", "output": "cmd_vel"}
    behaviours = {"type": "position", "input": "odom"}, guard, fault(sporadic=sporadic)
    rig = Rig(scene(robot=doing(*behaviours, reality="real", shape={"box": [0.4, 0.4, 0.2]})))
    for step in range(20):
        rig.send("/odom", odom(1 + step / 10), at=1 + step / 10)
        rig.send("/mr/cmd_vel", command(x=0.5))
    assert rig.last("/cmd_vel").linear.x == speed


def test_a_fault_can_hold_in_a_zone():
    robot = vehicle(fault({"zone": "shed", "drop": 1}))
    rig = Rig(scene(robot=robot, shed=zone((0.3, 0, 0), (0.3, 9, 9))))
    rig.send("/cmd_vel", command(x=1.0))
    assert stream(rig, 7) == [0, 1, 5, 6]


def test_noise_on_a_scan_spares_what_is_no_return_and_keeps_within_the_limits():
    special = [math.inf, -math.inf, math.nan, 0.0, 81.9]
    ranges = noisy(scan(1, special + [5.0] * 2000 + [0.1] * 50), 0.1).ranges
    assert ranges[:5] == pytest.approx(special, nan_ok=True)
    assert (ranges[5:-50].mean(), ranges[5:-50].std()) == pytest.approx((5, 0.1), abs=0.01)
    assert ranges[-50:].min() >= np.float32(0.1)


def test_noise_on_a_cloud_goes_along_its_rays():
    points = np.zeros((1, 2000), [("x", "f4"), ("y", "f4"), ("z", "f4"), ("ring", "u2")])
    points["x"][0, 1:], points["y"][0, 1:], points["ring"] = 3, 4, 7
    (found,) = points_of(noisy(cloud_of(HEADER, points, True), 0.1))
    assert found[0] == points[0, 0]
    assert found["y"][1:] / found["x"][1:] == pytest.approx(4 / 3)
    assert np.hypot(found["x"], found["y"])[1:].std() == pytest.approx(0.1, rel=0.1)
    assert (found["ring"] == 7).all()


def test_noise_on_images_saturates_and_keeps_unknown_depth():
    colour = pixels_of(
        noisy(image_of(HEADER, np.full((40, 50, 3), (0, 128, 255), "u1"), "rgb8"), 5)
    )
    assert colour[..., 1].std() == pytest.approx(5, rel=0.1)
    assert colour[..., 0].max() < 30 < 225 < colour[..., 2].min()
    depth = pixels_of(noisy(image_of(HEADER, np.full((900, 3), (0, 1, 900), "u2"), "16UC1"), 10))
    assert (depth[:, 0].max(), depth[:, 1].min()) == (0, 1)
    assert depth[:, 2].std() == pytest.approx(10, rel=0.1)


def test_noise_goes_on_the_named_fields_alone():
    found = noisy(odom(1), 0.1, fields=["twist.twist.linear"])
    assert found.pose.pose == odom(1).pose.pose
    assert found.twist.twist.linear.z != 0 == found.twist.twist.angular.z


@pytest.mark.parametrize(
    ("message", "fields", "text"),
    [
        (build("std_msgs/msg/String"), [], "name some in 'fields'"),
        (build("std_msgs/msg/String"), ["data"], "only on floating-point fields"),
        (odom(1), ["twist.twst"], "Did you mean 'twist'"),
    ],
)
def test_noise_that_has_no_place_passes_the_message_and_says_why(message, fields, text):
    rig = rig_of({"noise": 1, "fields": fields})
    rig.send("/in", message)
    assert bytes(rig.sent["/out"][0].raw) == bytes(encode(message))
    assert text in str(rig.interactions[-1])


@pytest.mark.parametrize(
    ("episode", "text"),
    [
        ({"start": 1}, "one or more of freeze, noise, drop, delay"),
        ({"drop": 1, "every": 2}, "needs a 'duration'"),
        ({"drop": 1, "zone": "shed"}, "no zone 'shed'"),
        ({"delay": 61}, "delay"),
    ],
)
def test_a_senseless_episode_is_refused(episode, text):
    with pytest.raises(InputError, match=text):
        rig_of(episode)


def test_a_replay_of_the_real_husky_delays_every_fix_and_adds_metres_of_noise(data):
    bag = data / "gps/husky.bag"
    late = fault({"delay": 1.0}, input="fix")
    given = scene(relay=doing(late, fault({"noise": 3}, name="noise", input="fix", output="noisy")))
    records = list(mr_sim.augment(given, bag, duration=30))
    delayed, spoilt = ([r for r in records if r.topic == topic] for topic in ("/out", "/noisy"))
    assert len(delayed) == len(spoilt) == 75
    assert [(r.time - stamp_of(r.message)) / 1e9 for r in delayed[:-3]] == pytest.approx(
        [1] * 72, abs=0.01
    )
    geo = {"latitude": 42.3758, "longitude": -71.1474}
    clean, found = (east_north_up([r.message for r in each], geo) for each in (delayed, spoilt))
    assert (found - clean).std() == pytest.approx(3, rel=0.15)


def test_a_seeded_simulation_repeats_exactly_and_another_seed_differs(tmp_path):
    sensors = [
        {"type": "gps", "output": "fix", "noise": 1, "drift": 1},
        {"type": "imu", "output": "in", "gyro_noise": 0.1, "accel_drift": 0.1},
        {"type": "compass", "output": "mag", "noise": 1e-6},
        fault({"drop": 0.3, "noise": 0.1, "delay": 0.05}),
    ]
    given = scene(
        {"geo": {"latitude": 60, "longitude": 25}},
        robot=vehicle(*sensors, kind="aircraft", at=(0, 0, 2), drift=0.1),
        wind=doing({"type": "wind", "gust": 3}),
    )
    for name, seed in ("a", 1), ("b", 1), ("c", 2):
        assert mr_sim.simulate(given, 1, tmp_path / name, seed=seed).ok
    first, again, other = (read_bag(tmp_path / name, raw=True) for name in "abc")
    assert first == again
    assert all(first[topic] != other[topic] for topic in ("/fix", "/in", "/mag", "/out", "/odom"))


def test_live_a_fault_takes_the_type_that_is_published_and_delays_it(ros, tmp_path):
    ros.run(save(tmp_path, scene(relay=doing(fault({"delay": 0.3})))))
    publisher = ros.publisher("/in", "sensor_msgs/msg/LaserScan", subscribers=1)
    ros.wait_active("/mr/relay")
    found, sent = ros.collect("/out", "sensor_msgs/msg/LaserScan", raw=True), scan(1, [1.0, 2.0])
    ros.until(lambda: found, lambda: publisher.send(sent))
    assert found[0][: len(encode(sent))] == bytes(encode(sent))
