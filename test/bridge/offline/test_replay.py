import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mr_sim
from mr_sim_bridge.bags import BagReader, BagWriter, Channel
from mr_sim_bridge.codec import decode, encode
from support.build import T0, laser_scene, odom, read_bag, save, scan, tf, twist, write_bag


def journey(steps=50, lag=0.0):
    """A robot at 0.5 m/s, with a scan between each two poses. The poses arrive ``lag`` late."""
    poses = [("/odom", T0 + n / 10 + lag, odom(T0 + n / 10, n / 20)) for n in range(steps + 1)]
    return poses + [("/scan", T0 + (n + 0.5) / 10, scan(T0 + (n + 0.5) / 10)) for n in range(steps)]


def ranges(messages):
    return [float(message.ranges[0]) for message in messages]


EXPECTED = [5 - (n + 0.5) / 20 for n in range(50)]


@pytest.fixture
def bag(tmp_path):
    return write_bag(tmp_path / "in", [*journey(), ("/cmd_vel", T0 + 1, twist(0.5))])


def test_replay_looks_ahead_for_poses_that_arrive_late(tmp_path):
    late = write_bag(tmp_path / "late", journey(lag=0.8))
    found = list(mr_sim.augment(laser_scene(), late))
    assert ranges(record.message for record in found) == pytest.approx(EXPECTED)
    assert (found[0].topic, found[0].time) == ("/mr/scan", T0 * 10**9 + 50_000_000)


def test_replace_swaps_the_outputs_in_and_keeps_the_originals(bag, tmp_path):
    mr_sim.replay(laser_scene(), bag, tmp_path / "out", replace=True)
    written = read_bag(tmp_path / "out")
    assert set(written) == {"/scan", "/raw/scan", "/odom", "/cmd_vel"}
    assert ranges(written["/scan"]) == pytest.approx(EXPECTED)
    assert ranges(written["/raw/scan"]) == [math.inf] * 50


@pytest.mark.parametrize(("topics", "expected"), [([], set()), (["odom"], {"/odom"})])
def test_only_the_chosen_originals_are_copied(bag, tmp_path, topics, expected):
    mr_sim.replay(laser_scene(), bag, tmp_path / "out", topics=topics)
    assert set(read_bag(tmp_path / "out")) == {"/mr/scan"} | expected


@pytest.mark.parametrize("when", [0.0, 1.5, 4.9])
def test_tf_static_applies_whenever_it_was_recorded_and_stays_latched(tmp_path, when):
    mount = ("/tf_static", T0 + when, tf(0, "base_link", "laser", (1, 0, 0)))
    source = write_bag(tmp_path / "in", [*journey(), mount])
    summary = mr_sim.replay(
        laser_scene(mount="tf"), source, tmp_path / "out", start=1.02, duration=2
    )
    written = read_bag(tmp_path / "out")
    assert ranges(written["/mr/scan"]) == pytest.approx([r - 1 for r in EXPECTED[10:30]])
    assert (summary.ok, len(written["/odom"]), len(written["/tf_static"])) == (True, 20, 1)
    with BagReader(tmp_path / "out") as reader:
        assert [c.topic for c in reader.channels if c.latched] == ["/tf_static"]


def test_a_bag_that_loops_is_right_on_every_lap(tmp_path):
    laps = [
        (topic, time + 5.2 * lap, message) for lap in range(3) for topic, time, message in journey()
    ]
    found = mr_sim.augment(laser_scene(), write_bag(tmp_path / "in", laps))
    assert ranges(record.message for record in found) == pytest.approx(EXPECTED * 3)


def test_the_summary_counts_what_was_not_placed_and_min_placed_fails_the_run(tmp_path):
    gapped = [r for r in journey() if r[0] == "/scan" or not T0 + 1.05 < r[1] < T0 + 3.95]
    source = write_bag(tmp_path / "in", gapped)
    summary = mr_sim.replay(laser_scene(), source, tmp_path / "a")
    (stream,) = summary.streams
    assert (summary.ok, stream.total, stream.augmented) == (True, 50, 20)
    assert "30 not placed" in str(summary)
    assert len(read_bag(tmp_path / "a")["/mr/scan"]) == 50
    assert not mr_sim.replay(laser_scene({"min_placed": 0.5}), source, tmp_path / "b").ok


def test_one_behaviour_can_read_anothers_output(bag, tmp_path):
    scene = laser_scene({"output": "middle"})
    second = {"type": "laser", "name": "again", "input": "middle", "output": "mr/scan"}
    scene["entities"]["robot"]["children"]["laser"]["behaviours"].append(second)
    mr_sim.replay(scene, bag, tmp_path / "out", replace=True)
    assert ranges(read_bag(tmp_path / "out")["/scan"]) == pytest.approx(EXPECTED)


def test_a_corrupt_message_is_copied_and_noted(tmp_path):
    with BagWriter(tmp_path / "in") as writer:
        poses = writer.add(Channel("/odom", "nav_msgs/msg/Odometry"))
        scans = writer.add(Channel("/scan", "sensor_msgs/msg/LaserScan"))
        writer.write(poses, 10**9, encode(odom(1)))
        writer.write(scans, 10**9, bytes(encode(scan(1)))[:30])
        writer.write(scans, 10**9, encode(scan(1)))
    summary = mr_sim.replay(laser_scene(), tmp_path / "in", tmp_path / "out")
    assert "1 messages on /scan could not be decoded" in summary.notes
    assert len(read_bag(tmp_path / "out", raw=True)["/scan"]) == 2


@pytest.mark.parametrize(
    ("scene", "options", "expected"),
    [
        (laser_scene({"input": "scans"}), {}, "no /scans. Did you mean '/scan'"),
        (laser_scene({"input": "cmd_vel"}), {}, "/cmd_vel is geometry_msgs/msg/Twist, not"),
        (laser_scene({"output": "cmd_vel"}), {}, "already has /cmd_vel"),
        (laser_scene(), {"remap": {"mr/scan": "scan"}}, "feedback loop"),
        (laser_scene(), {"start": 60}, "5.0 s long"),
        (laser_scene(), {"duration": math.nan}, "must be positive"),
        (laser_scene(), {"topics": ["/odon"]}, "Did you mean '/odom'"),
    ],
)
def test_a_replay_that_cannot_work_is_refused_and_writes_nothing(
    bag, tmp_path, scene, options, expected
):
    with pytest.raises(mr_sim.InputError, match=expected):
        mr_sim.replay(scene, bag, tmp_path / "out", **options)
    assert [path.name for path in tmp_path.iterdir()] == ["in"]


def test_not_even_force_overwrites_the_input(bag):
    with pytest.raises(mr_sim.InputError, match="overlap"):
        mr_sim.replay(laser_scene(), bag, bag, force=True)
    assert len(read_bag(bag)["/scan"]) == 50


def test_every_bag_format_replays_with_no_message_lost(data, tmp_path):
    bags = [next(f.glob("*.bag"), f) for f in (data / "bag_formats").iterdir() if f.is_dir()]
    assert len(bags) >= 13
    for number, source in enumerate(bags):
        assert mr_sim.replay({"version": 1}, source, tmp_path / str(number)).ok, source
        assert read_bag(tmp_path / str(number), raw=True) == read_bag(source, raw=True), source


@given(st.sampled_from([scan(1, [1, 2, 3]), odom(1), tf(1, "a", "b")]), st.data())
def test_damaged_bytes_decode_or_raise_value_error(message, data):
    raw = bytearray(encode(message))
    at = data.draw(st.integers(0, len(raw) - 1))
    raw[at : at + 4] = data.draw(st.binary(max_size=6))
    try:
        answer = decode(bytes(raw), message.__msgtype__).__msgtype__
    except ValueError as error:
        answer = str(error)
    assert message.__msgtype__ in answer


def added_by_a_trigger(topic):
    other = {"shape": {"box": [1, 1, 1]}, "behaviours": [{"type": "position", "input": topic}]}
    return laser_scene() | {"triggers": [{"when": {"time": 1}, "do": [{"add": {"other": other}}]}]}


def passing_bag(folder):
    times = [5 + n / 10 for n in range(50)]
    records = [("/odom", t, odom(t)) for t in times] + [("/scan", t, scan(t)) for t in times]
    return write_bag(folder / "in", records + [("/other", t, odom(t, 3.0)) for t in times])


def test_an_entity_that_a_trigger_adds_is_placed_from_its_own_topic(tmp_path):
    records = mr_sim.augment(added_by_a_trigger("other"), passing_bag(tmp_path))
    assert [record.message.ranges[0] for record in records] == [5.0] * 10 + [2.5] * 40


def test_an_added_input_that_the_bag_lacks_fails_the_replay(tmp_path):
    summary = mr_sim.replay(added_by_a_trigger("otter"), passing_bag(tmp_path), tmp_path / "out")
    assert summary.problems == ["after an edit, the bag has no /otter. Did you mean '/other'?"]


def test_keys_that_a_host_does_not_use_are_named(tmp_path):
    driver = save(tmp_path, {"expect": [{"touch": "nothing"}], "entities": {}}, "driver.yaml")
    unused = {"stand_in": str(driver), "world": {"start": "service"}}
    summary = mr_sim.replay(laser_scene() | unused, passing_bag(tmp_path), tmp_path / "o")
    assert summary.notes == ["these keys have no effect in this replay: stand_in, world.start"]
    assert mr_sim.simulate(unused, 0.1).notes == [
        "these keys have no effect in this sim: world.start",
        f"these keys have no effect in the stand-in {driver}: expect",
    ]
