import math

import numpy as np
import pytest
import yaml
from PIL import Image
from shapely import Point, box

import mr_sim
from mr_sim.cli import main
from support.build import T0, laser_scene, odom, read_bag, save, scan, tf, write_bag

ANGLES = np.radians(np.arange(0.25, 360, 0.5))
ROOM = box(-2.02, -3.02, 6.02, 1.02)


def room_ranges(x, y, yaw):
    (left, bottom, right, top), c, s = ROOM.bounds, np.cos(ANGLES + yaw), np.sin(ANGLES + yaw)
    return np.minimum(
        (np.where(c > 0, right, left) - x) / c, (np.where(s > 0, top, bottom) - y) / s
    )


def room_bag(path, placed_by, change=lambda ranges: ranges):
    records = [("/tf_static", T0, tf(T0, "base_link", "laser", (0.3, 0, 0.2)))]
    for n in range(21):
        time, x, yaw = T0 + n / 10, n * 0.1, n * 0.05
        ranges = change(room_ranges(x + 0.3 * math.cos(yaw), 0.3 * math.sin(yaw), yaw))
        message = scan(time, ranges, angle_min=ANGLES[0], angle_increment=math.radians(0.5))
        records.append(("/base_scan", time, message))
        if placed_by == "tf":
            records.append(("/tf", time, tf(time, "map", "base_link", (x, 0, 0), (0, 0, yaw))))
        elif placed_by == "odom":
            records.append(("/wheels", time, odom(time, x, 0, yaw)))
    return str(write_bag(path, records))


def cells(folder):
    """The levels, bottom row first, the corner and the cell size, read without mr_sim."""
    info = yaml.safe_load((folder / "map.yaml").read_text())
    levels = np.asarray(Image.open(folder / info["image"]))[::-1]
    return levels, np.array(info["origin"][:2]), info["resolution"]


@pytest.mark.parametrize(("placed_by", "frame"), [("tf", "map"), ("odom", "odom")])
def test_a_room_is_mapped_where_it_is_without_a_scene(tmp_path, placed_by, frame):
    out = tmp_path / "out"
    assert main(["map", room_bag(tmp_path / "bag", placed_by), "-o", str(out)]) == 0
    levels, corner, size = cells(out)
    walls = corner + (np.argwhere(levels == 0)[:, ::-1] + 0.5) * size
    assert max(ROOM.exterior.distance(Point(wall)) for wall in walls) < size
    assert len(walls) > 0.95 * ROOM.length / size
    assert (levels[2:-2, 2:-2] == 254).all()
    report = mr_sim.check({"include": str(out / "scene.yaml")})
    assert f"world frame: {frame}" in report
    assert "fixed proxy" in report


def test_beams_without_a_return_mark_nothing(tmp_path):
    def blind_behind(ranges):
        junk = np.resize([np.inf, np.nan, 0.0, 0.01, 20.0, -np.inf], len(ranges))
        return np.where(np.cos(ANGLES) > 0.9, ranges, junk)

    main(["map", room_bag(tmp_path / "bag", "tf", blind_behind), "-o", str(tmp_path)])
    levels, corner, size = cells(tmp_path)
    walls = corner + (np.argwhere(levels == 0)[:, ::-1] + 0.5) * size
    assert corner[0] > 0.2
    assert max(ROOM.exterior.distance(Point(wall)) for wall in walls) < size


def test_scans_that_cannot_be_placed_make_no_map_and_say_why(tmp_path, capsys):
    assert main(["map", room_bag(tmp_path / "bag", None), "-o", str(tmp_path / "out")]) == 1
    assert "21 x tf does not connect 'laser' to 'odom'" in capsys.readouterr().out
    assert not (tmp_path / "out").exists()


def test_files_are_replaced_only_by_force_and_others_are_kept(tmp_path, capsys):
    words = ["map", room_bag(tmp_path / "bag", "tf"), "-o", str(tmp_path)]
    (tmp_path / "scene.yaml").write_text("mine")
    assert main(words) == 2
    assert (tmp_path / "scene.yaml").read_text() == "mine"
    assert main([*words, "--force"]) == 0
    assert {f.name for f in tmp_path.iterdir()} == {"bag", "map.pgm", "map.yaml", "scene.yaml"}


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--resolution", "nan"], "--resolution must be"),
        (["--max-range", "0"], "--max-range must be"),
        (["--scan", "base_scna"], "Did you mean '/base_scan'"),
    ],
)
def test_a_bad_option_is_named(tmp_path, capsys, words, said):
    assert main(["map", room_bag(tmp_path / "bag", "tf"), "-o", str(tmp_path), *words]) == 2
    assert said in capsys.readouterr().err


def test_a_map_past_the_limit_is_refused(tmp_path, capsys):
    bag = room_bag(tmp_path / "bag", "tf", lambda ranges: ranges * 3)
    assert main(["map", bag, "-o", str(tmp_path), "--resolution", "0.001"]) == 2
    assert "more cells than the limit" in capsys.readouterr().err


def test_a_map_of_half_the_pioneers_run_predicts_its_later_ranges(data, tmp_path):
    bag, mount, out = data / "laser" / "pioneer_sick", {"xyz": [-0.04, 0, 0.3]}, tmp_path / "map"
    scene = laser_scene(mount=mount)
    words = ["--resolution", "0.025", "--duration", "150", "-o", str(out)]
    assert main(["map", str(save(tmp_path, scene)), str(bag), *words]) == 0
    recorded = read_bag(bag)
    scans, first = recorded["/scan"], recorded["/scan"][0]
    seconds = {
        topic: np.array([m.header.stamp.sec + m.header.stamp.nanosec / 1e9 for m in messages])
        for topic, messages in recorded.items()
    }
    later = np.flatnonzero(seconds["/scan"] > seconds["/scan"][0] + 150.5)[::5]
    poses = [recorded["/odom"][abs(seconds["/odom"] - seconds["/scan"][n]).argmin()] for n in later]
    poses = [message.pose.pose for message in poses]
    x, y, yaw = np.array(
        [
            (p.position.x, p.position.y, 2 * math.atan2(p.orientation.z, p.orientation.w))
            for p in poses
        ]
    ).T
    np.savetxt(tmp_path / "poses.csv", np.c_[np.arange(len(x)), x, y, yaw], delimiter=",")
    angles = first.angle_min + np.arange(len(first.ranges)) * first.angle_increment
    laser = {"type": "laser", "output": "scan", "rate": 1, "beams": len(angles), "range_max": 80}
    laser |= {"angle_min": float(angles[0]), "angle_max": float(angles[-1])}
    track = {
        "type": "track",
        "file": str(tmp_path / "poses.csv"),
        "columns": ["t", "x", "y", "yaw"],
    }
    robot = {"behaviours": [track], "children": {"laser": {"pose": mount, "behaviours": [laser]}}}
    virtual = {"include": str(out / "scene.yaml"), "world": {"rate": 1}, "entities": {"r": robot}}
    made = []
    mr_sim.simulate(virtual, len(x), on_message=made.append)
    predicted = np.array([r.message.ranges for r in made if r.topic == "/scan"])
    real = np.array([scans[n].ranges for n in later])

    levels, corner, size = cells(out)
    seen = np.pad(levels != 205, 1)
    observed, returned = np.zeros(real.shape, bool), (real > 0) & (real < 80)
    for n, beams in enumerate(returned):
        start = np.array((x[n], y[n])) - 0.04 * np.array((np.cos(yaw[n]), np.sin(yaw[n])))
        ways = np.array([np.cos(yaw[n] + angles[beams]), np.sin(yaw[n] + angles[beams])]).T
        counts = (real[n, beams] / (size / 2)).astype(int) + 1
        begins = np.cumsum(counts) - counts
        along = (np.arange(counts.sum()) - np.repeat(begins, counts)) * size / 2
        at = (start + np.repeat(ways, counts, axis=0) * along[:, None] - corner) / size + 1
        column, row = np.clip(at, 0, np.array(seen.shape[::-1]) - 1).astype(int).T
        observed[n, beams] = np.logical_and.reduceat(seen[row, column], begins)
    share, error = observed.sum() / returned.sum(), np.median(abs(predicted - real)[observed])
    print(f"median {error * 100:.1f} cm over {share:.1%} of {returned.sum():,} returns")
    assert share >= 0.65
    assert error <= 0.05
