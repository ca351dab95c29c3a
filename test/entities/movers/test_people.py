import math
import re

import numpy as np
import pytest
import shapely
from PIL import Image
from pyproj import Geod
from scipy.spatial.distance import pdist

import mr_sim
from mr_sim_core.errors import InputError
from support.build import odom, twist
from support.rig import Rig

SHOULDERS = 1.75 * (0.115 + 0.025)  # the radius of the shipped person


def person(*behaviours, **keys):
    return {"prefab": "person", "behaviours": list(behaviours), **keys}


def crowd(count, **keys):
    return {
        "behaviours": [{"type": "crowd", **keys}],
        "children": {"p": {"prefab": "person", "repeat": count}},
    }


def rig_of(seed=0, **entities):
    return Rig({"world": {"rate": 20, "seed": seed}, "entities": entities}, start=0.0)


def watch(rig, paths, seconds, each=lambda time: None):
    """[time, entity, x and y], every tenth of a second."""
    places, start = [], rig.now
    for tick in range(1, round(seconds * 10) + 1):
        rig.run_to(start + tick / 10)
        each(rig.now)
        places.append([rig.pose(path).xyz[:2] for path in paths])
    return np.array(places)


def members(count):
    return [f"c.p_{n}" for n in range(count)]


def blobs(scan):
    """The middle of each run of returns, as [x, y]."""
    beams = np.flatnonzero(np.isfinite(scan.ranges))
    angles = scan.angle_min + beams * scan.angle_increment
    points = np.column_stack([np.cos(angles), np.sin(angles)]) * scan.ranges[beams, None]
    return [run.mean(axis=0) for run in np.split(points, np.flatnonzero(np.diff(beams) > 1) + 1)]


@pytest.mark.parametrize("mover", ["route", "track", "crowd", "drive"])
def test_a_laser_at_shin_height_sees_two_legs_that_pass_each_other(tmp_path, mover):
    (tmp_path / "t.csv").write_text("0,6,0\n5,0,0\n")
    start = {"pose": {"xyz": [6, 0, 0], "rpy": [0, 0, math.pi]}}
    herd = {"type": "crowd", "goals": [[0, 0]], "speed": 1.2, "speed_spread": 0}
    walker = {
        "route": person({"type": "route", "points": [[6, 0], [0, 0]], "speed": 1.2}),
        "track": person({"type": "track", "file": str(tmp_path / "t.csv")}),
        "crowd": {"behaviours": [herd], "children": {"p": person(**start)}},
        "drive": person({"type": "drive", "input": "go", "timeout": 0}, {"type": "gait"}, **start),
    }[mover]
    laser = {"type": "laser", "output": "scan", "beams": 400, "angle_min": -0.2, "angle_max": 0.2}
    rig = rig_of(walker=walker, eye={"pose": {"xyz": [0, 0, 0.25]}, "behaviours": [laser]})
    rig.send("/go", twist(1.2))
    rig.run_to(3.5)
    legs = np.array([blobs(scan) for scan in rig.out("/scan")[10:]])
    assert legs.shape[1:] == (2, 2)
    assert legs[:, 1, 1] - legs[:, 0, 1] == pytest.approx(0.2, abs=0.02)
    lead = legs[:, 0, 0] - legs[:, 1, 0]
    assert 0.4 < lead.max() < 0.6
    assert -0.6 < lead.min() < -0.4
    assert np.count_nonzero(np.diff(lead > 0)) in (4, 5)  # People take about two steps a second.


def test_a_walker_that_stops_stands_with_its_legs_together():
    rig = rig_of(p=person({"type": "route", "points": [[0, 0], [1, 0]]}))
    rig.run_to(1.0)
    assert abs(rig.pose("p.left_leg").rpy[1]) > 0.2
    rig.run_to(3.0)
    assert abs(rig.pose("p.left_leg").rpy[1]) < 1e-3


def test_a_depth_camera_a_lidar_and_a_sonar_see_a_person():
    lens = {"width": 32, "height": 24, "fov": 1.0}
    optical = {"xyz": [0, 0, 1.2], "rpy": [-math.pi / 2, 0, -math.pi / 2]}
    level = [{"type": "range", "output": "range"}]
    level += [{"type": "point_cloud", "output": "cloud", "model": "velodyne_vlp16"}]
    rig = Rig(
        {
            "world": {"ground": False},
            "entities": {
                "p": person(pose={"xyz": [2, 0, 0]}),
                "a": {"pose": {"xyz": [0, 0, 1.2]}, "behaviours": level},
                "b": {
                    "pose": optical,
                    "behaviours": [{"type": "depth", "output": "d", "lens": lens}],
                },
            },
        }
    )
    chest = pytest.approx(2 - 1.75 * 0.065, abs=0.03)  # A figure's clothes stand off its capsule.
    cloud, depth = rig.last("/cloud"), rig.last("/d")
    x = cloud.data.reshape(-1, cloud.point_step)[:, :4].copy().view("<f4")
    metres = depth.data.view("<f4") if depth.encoding == "32FC1" else depth.data.view("<u2") / 1000
    assert (rig.last("/range").range, x[x > 0].min(), metres[metres > 0].min()) == (chest,) * 3


def test_a_dense_crowd_keeps_walking_and_nobody_touches():
    table = {"prefab": "table", "pose": {"xyz": [5, 5, 0]}}
    rig = rig_of(c=crowd(30, area=[[0, 0], [10, 10]]), table=table)
    places = watch(rig, members(30), 15)
    assert min(pdist(moment).min() for moment in places) >= 2 * SHOULDERS - 1e-6
    from_table = shapely.distance(shapely.points(places), shapely.box(4.2, 4.6, 5.8, 5.4))
    assert from_table.min() > SHOULDERS - 0.05
    speeds = np.linalg.norm(np.diff(places, axis=0), axis=2) * 10
    assert speeds.mean() > 0.75
    assert speeds.mean(axis=0).min() > 0.5
    assert speeds.max() < 1.3 * 1.15 * 1.21


def test_a_crowd_gives_way_to_a_real_robot_that_drives_through_it():
    robot = {"reality": "real", "shape": {"cylinder": {"radius": 0.3, "height": 1}}}
    robot["behaviours"] = [{"type": "position", "input": "odom", "clock_offset": 0}]
    rig = rig_of(c=crowd(8, area=[[2, -1], [8, 1]], goals=[[0, 0], [8, 0]]), robot=robot)
    rig.send("/odom", odom(0.05, 0), at=0.05)
    places = watch(rig, [*members(8), "robot"], 14, lambda t: rig.send("/odom", odom(t, 0.6 * t)))
    apart = np.linalg.norm(places[:, :-1] - places[:, -1:], axis=2)
    assert 0.3 + SHOULDERS < apart.min() < 1.0


def test_a_walker_finds_the_door_in_a_map(tmp_path):
    pixels = np.full((60, 80), 254, np.uint8)
    pixels[[0, -1]] = pixels[:, [0, -1]] = pixels[15:, 40] = 0
    Image.fromarray(pixels).save(tmp_path / "m.png")
    (tmp_path / "m.yaml").write_text("image: m.png\nresolution: 0.1\norigin: [0, 0, 0]")
    walls = {"shape": {"map": str(tmp_path / "m.yaml")}}
    group = crowd(1, goals=[[6, 1]])
    group["children"]["p"]["pose"] = {"xyz": [2, 1, 0]}
    places = watch(rig_of(c=group, walls=walls), members(1), 12)[:, 0]
    assert math.dist(places[-1], (6, 1)) < 0.6
    assert shapely.LineString(places).distance(shapely.box(4, 0, 4.1, 4.5)) > SHOULDERS - 0.06
    group["behaviours"][0]["goals"] = [[10, 1]]
    assert "'p_0' has no way" in mr_sim.check({"entities": {"c": group, "walls": walls}})


def test_a_crowd_repeats_with_its_seed():
    first, again, other = (
        watch(rig_of(seed, c=crowd(5, area=[[0, 0], [5, 5]], pause=1)), members(5), 4)
        for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again)
    assert not np.allclose(first, other)


def test_a_running_crowd_takes_in_a_newcomer_and_walks_round_a_new_wall():
    rig = rig_of(c=crowd(3, area=[[0, -2], [8, 2]], goals=[[0, 0], [8, 0]]))
    before = watch(rig, members(3), 1)[-1]
    rig.world.add("c.p_3", {"prefab": "person"})
    rig.world.add(
        "wall", {"prefab": "wall", "pose": {"xyz": [4, 0, 0], "rpy": [0, 0, math.pi / 2]}}
    )
    places = watch(rig, members(4), 17)
    assert places[0, :3] == pytest.approx(before, abs=0.2)
    assert (np.ptp(places[..., 0], axis=0) > 6).all()
    assert (
        shapely.distance(shapely.points(places[30:]), shapely.box(3.95, -2, 4.05, 2)).min() > 0.18
    )


def test_a_crowd_goes_on_from_a_snapshot_as_it_would_have():
    rig = rig_of(c=crowd(5, area=[[0, 0], [6, 6]]))
    rig.run_to(2.0)
    saved = rig.world.snapshot()
    expected = watch(rig, members(5), 5)
    assert watch(Rig(saved, start=2.0), members(5), 5) == pytest.approx(expected, abs=1e-6)


def test_a_walker_that_is_put_elsewhere_walks_on_from_there():
    rig = rig_of(c=crowd(2, area=[[0, 0], [6, 6]]))
    rig.run_to(1.0)
    rig.world.set("c.p_0.pose.xyz", [12, 3, 0])
    places = watch(rig, members(1), 2)[:, 0]
    assert places[0] == pytest.approx((12, 3), abs=0.2)
    assert places[-1, 0] < 11


def test_a_crowd_without_room_or_a_start_is_explained():
    with pytest.raises(InputError, match="no room"):
        rig_of(c=crowd(30, area=[[0, 0], [1, 1]]))
    with pytest.raises(InputError, match="'p_0' has no pose"):
        mr_sim.check({"entities": {"c": crowd(1, goals=[[0, 0]])}})


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("\ufeffTime, X, Y, note\r\n10,0,0,a\r\n12,0,4,b\r\n\r\n", {}),
        ("sep=,\nA walk\nt,x,y\ns,m,m\n10,0,0\n12,0,4\n", {}),
        ("t;x;y\n12,0;0;4,0\n10;0;0\n10;0;0\n", {}),
        ("t,x,y,z,yaw,east\n10,0,0,,,9\n12,0,4,,,9\n", {}),
        ("t,x,y,yaw\n10,0,0,7.8539816\n12,0,4,7.8539816,7\n", {}),
        ("t,x,y\n1700000010000,0,0\n1700000012000,0,4\n", {}),
        ("t,x,y\n1700000010000,0,0\n1700000012000,0,4\n", {"time_scale": 0.001}),
        ("a b c d\n0 x 10 0 7\n0 y 12 4 7\n", {"columns": ["x", "_", "t", "y"]}),
        ("10,0 0,0 0,0\n12,0 0,0 4,0\n", {"columns": ["t", "x", "y"]}),
        ("t;x;y;heading;up;run;roty;qw\n10.0;0;0;N;no;a;1;1\n12.0;0;4,0;E;no;b;1;1\n", {}),
        ("# TUM\n10 0 0 0 0 0 1 1\n12 0 4 0 0 0 1 1\n", {}),
        (
            "0\t7.0\t0\t0\n0\t8.0\t5\t5\n50\t7.0\t0\t4\n",
            {"columns": ["t", "id", "x", "y"], "id": 7, "time_scale": 0.04},
        ),
    ],
)
def test_a_track_is_read_in_each_layout_and_interpolated(tmp_path, text, keys):
    (tmp_path / "t.txt").write_text(text)
    rig = rig_of(p=person({"type": "track", "file": str(tmp_path / "t.txt"), "start": 1, **keys}))
    places = watch(rig, ["p"], 4)[:, 0]
    assert places[[4, 14, 39]] == pytest.approx(np.array([(0, 0), (0, 1), (0, 4)]))
    assert rig.pose("p").rpy[2] == pytest.approx(math.pi / 2)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("0,0,0\n\n1,nan,0\n", "1 of the 2 poses"),
        ("0,0,0\n#REF!,1,0\n", "1 of the 2 poses"),
        ("0,0,0\n1,0", "cut short"),
        ("t,x,y,z\n0,0,0,\n1,1,0,\n", "column 'z' .* holds no number"),
        ("t,x,y\n0,1,5,2,5\n", "cells past the last column"),
        ("t,x,y,yaw\n0,0,0,90\n", "read as radians"),
    ],
)
def test_what_a_track_leaves_out_or_assumes_is_said(tmp_path, text, said):
    (tmp_path / "t.csv").write_text(text)
    walker = person({"type": "track", "file": str(tmp_path / "t.csv")})
    assert re.search(said, mr_sim.check({"entities": {"p": walker}}))


def test_a_track_and_a_comparison_agree_on_a_euroc_file_without_a_header(tmp_path):
    turn = f"{math.cos(0.25)},0,0,{math.sin(0.25)}"  # w comes first
    rows = (f"140363658{t}000000000,{3 * t},0,1,{turn}" + ",0" * 9 for t in (0, 1, 2))
    (tmp_path / "t.csv").write_text("\n".join(rows))
    rig = rig_of(p=person({"type": "track", "file": str(tmp_path / "t.csv")}))
    rig.run_to(1.5)
    assert (*rig.pose("p").xyz, *rig.pose("p").rpy) == pytest.approx((4.5, 0, 1, 0, 0, 0.5))
    run = mr_sim.compare(tmp_path / "t.csv")["sets"][0]["runs"][0]
    assert (run["format"], run["duration"], run["mean_speed"]) == ("EuRoC", 2, 3)


@pytest.mark.parametrize(("column", "roll"), [("note", 0.3), ("roll", 0)])
def test_a_track_that_gives_only_a_yaw_keeps_the_entitys_tilt(tmp_path, column, roll):
    (tmp_path / "t.csv").write_text(f"t,x,y,yaw,{column}\n0,0,0,1,0\n")
    track = {"type": "track", "file": str(tmp_path / "t.csv")}
    rig = rig_of(p={"pose": {"rpy": [0.3, 0, 0]}, "behaviours": [track]})
    rig.run_to(0.1)
    assert rig.pose("p").rpy == pytest.approx((roll, 0, 1))


def test_several_tracks_take_turns_on_the_children_and_are_absent_between(tmp_path):
    rows = "0,a,0,0\n1,a,1,0\n0.5,b,0,5\n3,b,0,5\n2,c,7,7\n3,c,7,8\n2.2,d,1,1\n2.4,d,1,1\n"
    (tmp_path / "t.csv").write_text(f"t,id,x,y\n{rows}")
    group = crowd(2) | {
        "behaviours": [{"type": "track", "file": str(tmp_path / "t.csv"), "loop": True}]
    }
    rig = rig_of(c=group)
    expected = {
        0.25: [(0.25, 0, 0)],
        1.5: [(0, 5, 0)],
        2.5: [(7, 7.5, 0), (0, 5, 0)],
        3.25: [(0.25, 0, 0)],
    }
    for time, present in expected.items():
        rig.run_to(time)
        above = [xyz for path in members(2) if (xyz := rig.pose(path).xyz)[2] > -100]
        assert np.array(above) == pytest.approx(np.array(present))
    assert "1 tracks are not played" in mr_sim.check({"entities": {"c": group}})


def test_a_real_gpx_track_ends_where_geodesy_says(data):
    file = data / "gps" / "visnjan.gpx"
    points = np.array(re.findall(r'<trkpt lat="(.+?)" lon="(.+?)"', file.read_text()), float)
    origin = {"latitude": points[0, 0] + 0.001, "longitude": points[0, 1] + 0.001}
    cow = {
        "prefab": "cow",
        "behaviours": [{"type": "track", "file": str(file), "time_scale": 1e-4}],
    }
    rig = Rig({"world": {"geo": origin}, "entities": {"cow": cow}})
    rig.run_to(1.5)
    bearing, _, metres = Geod(ellps="WGS84").inv(
        origin["longitude"], origin["latitude"], *points[-1, ::-1]
    )
    east, north = metres * np.sin(np.radians(bearing)), metres * np.cos(np.radians(bearing))
    assert rig.pose("cow").xyz == pytest.approx((east, north, 0), abs=0.01)
    with pytest.raises(InputError, match=r"world\.geo"):
        rig_of(cow=cow)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "is empty"),
        ("a,b,c\n1,2,3", "names no x and y"),
        ("x,y\n1,2", "needs a time"),
        ("0,0,0\n\n1,O,0", "line 3: 'O' under 'x' is not a number"),
        ("0,0,0\n1,0\n2,0,0", "line 2: it has 2 cells"),
        ("0,0,0\n1,3e7,0", "position beyond"),
        ("1403636580500000000,1,2,3,1,0,0,0\n", "EuRoC .* or TUM"),
        ("t,id,x,y\n0,1,0,0\n0,2,0,0", "has 2 tracks. Pick one"),
    ],
)
def test_a_bad_track_is_explained(tmp_path, text, said):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=said):
        mr_sim.check(
            {"entities": {"p": person({"type": "track", "file": str(tmp_path / "t.csv")})}}
        )
