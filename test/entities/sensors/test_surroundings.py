"""The real sensors here are stand-ins, traced in rooms of boxes by the tests' own maths."""

import json
import time
from contextlib import closing

import numpy as np
import pytest

from mr_sim_bridge.codec import build
from mr_sim_bridge.web.console.sources.recorded import RecordedSource
from mr_sim_core.api import pack_mesh, unpack_mesh
from mr_sim_core.errors import InputError
from mr_sim_core.names import Names
from mr_sim_core.scene.tree import load_scene
from mr_sim_core.vision.depths import metres_of
from mr_sim_core.vision.images import image_of, to_rgb
from support import rooms
from support.build import head, odom, pose_stamped, save, twist, write_bag
from support.driver import ODOM, SCAN
from support.rig import Rig
from support.rooms import FLOOR, ROOM, TABLE, post, room_cloud, room_depths, room_scan

EYE, LOOK = (0.0, 0.0, 1.5), (-np.pi / 2 - 0.5, 0, -np.pi / 2)


def laser_scene(keys=None, **others):
    """A real robot with a laser, and a virtual laser at the origin whose beam 0 is along x."""
    reads = [
        {"type": "laser", "input": "scan", "output": "mr/scan"},
        {"type": "surroundings", "input": "scan"} | (keys or {}),
    ]
    robot = {
        "reality": "real",
        "shape": {"box": [0.4, 0.4, 0.2], "pose": {"xyz": [0, 0, 0.15]}},
        "behaviours": [{"type": "position", "input": "odom"}],
        "children": {"laser": {"pose": {"xyz": [0, 0, 0.3]}, "behaviours": reads}},
    }
    looks = {"type": "laser", "output": "seen", "angle_min": 0, "angle_max": 359 * np.pi / 180}
    probe = {"pose": {"xyz": [0, 0, 1]}, "behaviours": [looks]}
    return {"version": 1, "entities": {"robot": robot, "probe": probe, **others}}


def camera_scene(*more, **others):
    reads = {"type": "surroundings", "input": "depth"} | {"lens": rooms.lens(160)}
    pose = {"xyz": list(EYE), "rpy": list(LOOK)}
    camera = {"reality": "real", "pose": pose, "behaviours": [reads, *more]}
    return {"version": 1, "entities": {"camera": camera, **others}}


def watch(rig, seconds, boxes, x=0.0, believed=None, also=None):
    for now in rig.now + np.arange(1, round(10 * seconds) + 1) / 10:
        rig.send("/odom", odom(now, x if believed is None else believed), at=now)
        if also:
            rig.send(*also(now))
        rig.send("/scan", room_scan(now, boxes, x))
    return rig.last("/seen").ranges


def film(rig, seconds, make=room_depths, boxes=(FLOOR, TABLE)):
    message = make(0, boxes, EYE, LOOK)
    for now in rig.now + np.arange(round(10 * seconds)) / 10 + 0.01:
        message.header = head_of(now)
        rig.send("/depth", message, at=now)


def head_of(now):
    return build("std_msgs/msg/Header", head(now, "camera"))


def truth(boxes):
    angles = np.radians(np.arange(360))
    ways = np.column_stack([np.cos(angles), np.sin(angles), np.full(360, 1e-12)])
    return rooms.trace(boxes, (0, 0, 1), ways)


def test_a_virtual_laser_sees_the_real_room_and_the_real_scan_is_untouched():
    rig, boxes = Rig(laser_scene()), [*ROOM, post(2, 1), post(-1, -2, 0.06)]
    errors = np.abs(watch(rig, 1, boxes) - truth(boxes))
    assert np.median(errors) < 0.002
    assert (errors > 0.05).sum() <= 4  # at the posts' edges
    assert rig.last("/seen").ranges[243] == pytest.approx(2.2, abs=0.06)
    assert rig.counts("robot.laser:laser").changed == 0


@pytest.mark.parametrize("behind", [ROOM, []], ids=["before a wall", "in the open"])
def test_it_forgets_what_has_gone(behind):
    rig = Rig(laser_scene())
    assert watch(rig, 2, [*behind, post(2, 0)])[0] == pytest.approx(1.8, abs=0.01)
    assert watch(rig, 1.2 if behind else 3.2, behind)[0] == pytest.approx(
        truth(behind)[0], abs=0.01
    )


def test_it_keeps_what_is_out_of_sight():
    rig = Rig(laser_scene())
    watch(rig, 1, [*ROOM, post(-2, 0)], x=-1)
    assert watch(rig, 3, [*ROOM, post(-2, 0), post(-1.4, 0.0, 0.3)], x=-1)[0] < 4.01
    pieces = [s.mesh.vertices + s.pose.xyz for s in rig.runtime.mirror.surroundings.solids]
    assert np.abs(np.vstack(pieces)[:, :2] - (-1.8, 0.2)).max(axis=1).min() < 0.05


def test_it_leaves_out_the_robot_tracked_bodies_and_virtual_returns():
    cart = {"reality": "real", "shape": {"box": [0.4, 0.4, 0.8]}}
    cart["behaviours"] = [{"type": "position", "input": "cart"}]
    crate = {"prefab": "crate", "pose": {"xyz": [0, 2, 0]}}
    rig = Rig(laser_scene({"input": "mr/scan"}, cart=cart, crate=crate))
    mast = post(-0.17, 0, 0.04)
    seen = watch(
        rig, 1, [*ROOM, post(2, 0), mast], also=lambda t: ("/cart", pose_stamped(t, (2, 0, 0)))
    )
    assert rig.last("/mr/scan").ranges[540] == pytest.approx(1.8)
    assert (seen[90], seen[0], seen[180]) == (pytest.approx(3, abs=0.01), np.inf, np.inf)


def test_a_jump_of_the_pose_leaves_one_room_and_not_two():
    rig = Rig(laser_scene())
    watch(rig, 2, ROOM)
    watch(rig, 0.3, ROOM, believed=0.5)
    xs = np.vstack([s.mesh.vertices + s.pose.xyz for s in rig.runtime.mirror.surroundings.solids])
    ends = xs[np.abs(xs[:, 1]) < 2.5, 0]
    assert set(np.round(ends, 1)) == {-3.5, 4.5}


def test_its_cells_are_limited_and_the_nearest_stay():
    rig = Rig(laser_scene({"max_cells": 1000, "resolution": 0.02}))
    seen = watch(rig, 1, ROOM, x=2)
    assert seen[0] == pytest.approx(4, abs=0.01)
    assert (
        rig.runtime.message_parts["robot.laser:surroundings"].behaviour._map.fusion.cells.count
        <= 1000
    )
    assert any("max_cells" in item.outcome.reason for item in rig.interactions)


def test_a_virtual_robot_stops_at_a_real_wall_and_its_clearance_counts_it():
    rover = {"prefab": "pioneer_3dx", "with": {"topics": "rover/"}, "pose": {"xyz": [2.5, 1, 0]}}
    rig = Rig(laser_scene(rover=rover))
    watch(rig, 3, ROOM, also=lambda now: ("/rover/cmd_vel", twist(1.0)))
    assert rig.pose("rover").x + 0.1775 == pytest.approx(4, abs=0.01)
    assert any(item.outcome.others == ("surroundings",) for item in rig.interactions)


def test_a_real_robot_that_drives_into_a_stale_piece_has_no_contact():
    rig = Rig(laser_scene({"period": 100}))
    watch(rig, 0.1, [*ROOM, post(0.7, 0)])
    for x in np.arange(0, 0.8, 0.1):
        assert watch(rig, 0.1, ROOM, x)[0] == pytest.approx(0.5, abs=0.01)
    assert not any(item.behaviour == "contact" for item in rig.interactions)


def test_every_virtual_sensor_sees_it_and_ground_truth_has_no_box_for_it():
    lens = {"lens": rooms.lens(40), "rate": 5}
    senses = [
        {"type": "depth", "output": "d/image", "truth": "truth"} | lens,
        {"type": "camera", "output": "c/image", "ids": "ids"} | lens,
    ]
    eye = {"pose": {"xyz": [0, 0, 1], "rpy": rooms.OPTICAL}, "behaviours": senses}
    sonar = {"pose": {"xyz": [1, 0, 1]}, "behaviours": [{"type": "range", "output": "range"}]}
    rig = Rig(laser_scene(eye=eye, sonar=sonar))
    watch(rig, 0.5, ROOM)
    assert metres_of(rig.last("/d/image"))[15, 20] == pytest.approx(4, abs=0.01)
    assert rig.last("/range").range == pytest.approx(3, abs=0.01)
    assert rig.runtime.scene["surroundings"].id in rig.last("/ids").data.view("<u2")
    assert json.loads(rig.sent["/truth"][2].message.data)["objects"] == []


def test_a_crowd_goes_round_a_real_wall():
    walker = {"shape": {"cylinder": {"radius": 0.2, "height": 1}}, "pose": {"xyz": [1, -2, 0]}}
    walks = {"type": "crowd", "goals": [[1, 2]], "speed_spread": 0}
    rig = Rig(laser_scene(crowd={"behaviours": [walks], "children": {"one": walker}}))
    wall, path = ((0.4, 0.5, 0), (2, 0.55, 2)), []
    for _ in range(60):
        watch(rig, 0.1, [*ROOM, wall], x=1.5)
        path.append(rig.pose("crowd.one").xyz[:2])
    assert np.linalg.norm(np.subtract(path[-1], (1, 2))) < 0.6
    assert np.linalg.norm(path - np.clip(path, wall[0][:2], wall[1][:2]), axis=1).min() > 0.15


@pytest.mark.parametrize("make", [room_depths, room_cloud])
def test_a_crate_rests_on_a_real_table_and_a_ball_bounces(make):
    crate = {"prefab": "crate", "mass": 2, "pose": {"xyz": [1.7, -0.25, 1.1]}}
    ball = {"shape": {"sphere": {"radius": 0.1}}, "mass": 1, "restitution": 0.8}
    rig = Rig(camera_scene(crate=crate, ball=ball | {"pose": {"xyz": [1.7, 0.3, 1.33]}}))
    rig.run_to(2)  # Nothing falls before the first image.
    film(rig, 0.6, make)
    assert rig.pose("ball").z > 1.05
    film(rig, 1, make)
    assert rig.pose("crate").z == pytest.approx(0.73, abs=0.005)
    assert (
        min(
            (s.mesh.vertices[:, 2].min() + s.pose.z) for s in rig.runtime.mirror.surroundings.solids
        )
        > 0.6
    )
    film(rig, 2.2, make, [FLOOR])
    assert rig.pose("crate").z < 0.41  # It may have tipped over, as the table went in parts.
    assert not rig.runtime.mirror.surroundings.solids


def test_physics_is_made_anew_before_old_pieces_fill_the_memory(monkeypatch):
    monkeypatch.setattr("mr_sim_core.world.physics.bullet._MOST_WASTED", 100)
    crate = {"prefab": "crate", "mass": 2, "pose": {"xyz": [1.7, -0.25, 0.8]}}
    rig = Rig(camera_scene(crate=crate))
    first = rig.runtime.world.dynamics
    for x in (1.4, 2.0, 1.4):
        film(rig, 1, boxes=[FLOOR, TABLE, ((x, 0.3, 0.7), (x + 0.15, 0.5, 0.9))])
    assert rig.runtime.world.dynamics is not first
    assert rig.pose("crate").xyz == pytest.approx((1.7, -0.25, 0.73), abs=0.01)


def test_it_hides_an_insert_from_a_real_camera_and_takes_its_shadow():
    draws = {"type": "camera", "input": "image", "output": "mr/image", "lens": rooms.lens(160)}
    ball = {"shape": {"sphere": {"radius": 0.1}}, "colour": [1, 0, 0]}

    def picture(boxes, xyz):
        scene = camera_scene(draws | {"shadows": True}, ball=ball | {"pose": {"xyz": xyz}})
        rig = Rig(scene | {"world": {"ground": False, "light": {"direction": [0, 0, -1]}}})
        film(rig, 0.1, boxes=boxes)
        rig.send(
            "/image", image_of(head_of(rig.now), np.full((120, 160, 3), 200, np.uint8), "rgb8")
        )
        rgb = to_rgb(rig.last("/mr/image")).astype(int)
        red = rgb[..., 0] > rgb[..., 1] + 20
        return red.sum(), (~red & (rgb[..., 0] < 170)).sum()

    assert picture([], [2.4, 0, 0.45])[0] > 50
    assert picture([TABLE], [2.4, 0, 0.45])[0] == 0
    assert picture([TABLE], [1.7, 0, 1.1])[1] > 30 > picture([], [1.7, 0, 1.1])[1]


def test_a_snapshot_keeps_it_and_it_goes_on_from_there(tmp_path):
    rig = Rig(laser_scene())
    watch(rig, 1, [*ROOM, post(2, 0)])
    again = Rig(save(tmp_path, rig.host.execute("snapshot")), start=rig.now)
    again.send("/odom", odom(again.now + 0.01), at=again.now + 0.01)
    again.run_to(again.now + 0.3)
    assert np.array_equal(again.last("/seen").ranges, rig.last("/seen").ranges)
    seen = watch(again, 1.6, ROOM[:1])  # The post has gone, and three walls return nothing.
    assert (seen[0], seen[60]) == pytest.approx((4, truth(ROOM)[60]), abs=0.01)


def test_it_outlasts_an_edit_and_a_reset_and_goes_with_its_behaviour():
    rig = Rig(laser_scene())
    watch(rig, 1, ROOM)
    rig.world.add("crate", {"prefab": "crate", "pose": {"xyz": [0, 2, 0]}})
    assert watch(rig, 0.2, ROOM[1:])[0] == pytest.approx(4, abs=0.01)
    rig.host.execute("reset")
    assert watch(rig, 0.2, ROOM[1:])[0] == pytest.approx(4, abs=0.01)
    rig.world.remove("robot")
    rig.run_to(rig.now + 0.3)
    assert np.isinf(rig.last("/seen").ranges).all()


def test_a_damaged_piece_in_a_snapshot_is_refused():
    saved = {"surroundings": {"robot.laser:surroundings": {"0_0_0": "AAAA"}}}
    with pytest.raises(InputError, match="packed mesh is damaged"):
        Rig(laser_scene() | {"snapshot": saved})


def test_a_packed_mesh_comes_back_to_a_tenth_of_a_millimetre():
    random = np.random.default_rng(0)
    vertices, faces = random.random((3000, 3)) + 4e6, random.integers(3000, size=(5000, 3))
    solid = unpack_mesh(pack_mesh(vertices, faces))
    assert np.abs(solid.mesh.vertices + solid.pose.xyz - vertices).max() < 1e-4
    assert np.array_equal(solid.mesh.faces, faces)


@pytest.mark.parametrize(
    ("scene", "words"),
    [
        (laser_scene({"input": "seen"}), "made by 'probe', and is not real data"),
        (laser_scene(surroundings={"shape": {"box": [1, 1, 1]}}), "Rename yours"),
        (
            {"entities": {"a": {"behaviours": [{"type": "surroundings", "input": "x"}]}}},
            "real sensor",
        ),
    ],
)
def test_what_cannot_work_is_refused(scene, words):
    with pytest.raises(InputError, match=words):
        Rig(scene)


def test_messages_that_cannot_be_used_are_counted():
    rig = Rig(camera_scene())
    rig.send("/depth", image_of(head_of(1), np.zeros((120, 160, 3), np.uint8), "rgb8"))
    rig.send("/depth", room_scan(1, ROOM))
    counts = rig.counts("camera:surroundings")
    assert "not 'rgb8'" in " ".join(counts.details.values())
    assert "more than 30° from level" in " ".join(counts.failures)
    assert not counts.errors


@pytest.mark.parametrize("ranges", [[], [np.nan] * 5, [0.0, -np.inf, np.inf, 1e30], [2.0] * 50_000])
def test_odd_scans_raise_nothing(ranges):
    rig, message = Rig(laser_scene()), room_scan(1, ROOM)
    message.ranges = np.array(ranges, np.float32)
    rig.send("/odom", odom(1))
    rig.send("/scan", message)
    assert rig.counts("robot.laser:surroundings").placed == 1


def test_the_console_has_it_at_each_time_of_a_recording(tmp_path):
    records = []
    for now in 1 + np.arange(25) / 10:
        boxes = [*ROOM, *[post(2, 0)] * int(now < 2)]
        records += [("/odom", now, odom(now)), ("/scan", now, room_scan(now, boxes, beams=360))]
    bag, nearest = write_bag(tmp_path / "bag", records), []
    with closing(RecordedSource(bag, load_scene(laser_scene()), Names())) as source:
        for source.position in (0.5, 2.3):
            solids = source.moment(returns=False, pictures=False).surroundings
            points = np.vstack([solid.mesh.vertices + solid.pose.xyz for solid in solids])
            nearest.append(np.abs(points[:, :2]).max(axis=1).min())
    assert nearest == pytest.approx([1.8, 3], abs=0.05)


def test_live_it_reaches_another_process_and_the_markers(ros):
    seen, markers = (
        ros.collect("/seen", SCAN),
        ros.collect("/mr/markers", "visualization_msgs/msg/MarkerArray"),
    )
    ros.run(save(ros.folder, laser_scene()))
    scans, poses, boxes = (
        ros.publisher("/scan", SCAN),
        ros.publisher("/odom", ODOM),
        [*ROOM, post(2, 0)],
    )

    def drive():
        poses.send(odom(now := time.time()))
        scans.send(room_scan(now, boxes))

    def shown():
        left = {}
        for marker in (
            m for array in list(markers) for m in array.markers if m.ns == "surroundings"
        ):
            at = marker.pose.position
            left[marker.id] = [(p.x + at.x, p.y + at.y) for p in marker.points]
        return np.reshape([point for points in left.values() for point in points], (-1, 2))

    ros.until(lambda: seen and abs(seen[-1].ranges[0] - 1.8) < 0.01, drive, 0.05)
    ros.until(lambda: (np.abs(shown() - (2, 0)).max(axis=1) < 0.3).any(), drive, 0.05)
    boxes.pop()
    ros.until(lambda: abs(seen[-1].ranges[0] - 4) < 0.01, drive, 0.05)
    ros.until(lambda: (np.abs(shown() / (4, 3)).max(axis=1).round(1) == 1).all(), drive, 0.05)
    assert len(shown()) > 50
