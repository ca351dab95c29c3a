"""Messages and values, as the console draws and writes them."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mr_sim_bridge.web.access import Access
from mr_sim_bridge.web.console.app import Console
from mr_sim_bridge.web.console.forms import written
from mr_sim_bridge.web.console.moment import Entry, Mark, Vital
from mr_sim_bridge.web.console.panels import markup
from mr_sim_bridge.web.console.panels.cameras import picture_of
from mr_sim_bridge.web.console.panels.toolbox import bodies_to_add
from mr_sim_bridge.web.console.sources.stepped import SteppedSource
from mr_sim_bridge.web.console.view.bodies import Bodies
from mr_sim_bridge.web.console.view.overlays import Overlays
from mr_sim_bridge.web.console.view.pointer import on_level
from mr_sim_bridge.web.console.view.returns import MOST_POINTS, split
from mr_sim_core.messages import header
from mr_sim_core.scene import yaml_text
from mr_sim_core.vision.clouds import cloud_of
from mr_sim_core.vision.images import image_of
from support.build import scan
from support.console import lockstep, scene_file


def cloud(points):
    rows = np.array([tuple(point) for point in points], [(axis, "<f4") for axis in "xyz"])
    return cloud_of(header(0, "lidar"), rows[None], False)


def test_no_returns_are_not_drawn_and_changed_beams_are_virtual():
    before = [1.0, np.inf, np.nan, 0.0, 81.9, 3.0, np.inf, 5.0]
    after = [1.0, np.inf, np.nan, 0.0, 81.9, 2.0, 19.998, -np.inf]
    real, virtual = split(*(scan(0, r, angle_increment=-math.pi / 10) for r in (after, before)))
    assert real == pytest.approx(np.array([[1, 0, 0]]))
    assert virtual == pytest.approx(np.array([[0, -2, 0]]), abs=1e-5)


def test_a_clouds_changed_and_appended_points_are_virtual():
    before = [(1, 0, 0), (0, 0, 0), (np.nan,) * 3, (0, 4, 0)]
    after = [(1, 0, 0), (0, 0, 0), (np.nan,) * 3, (0, 2, 0), (0, 0, 7)]
    real, virtual = split(cloud(after), cloud(before))
    assert (real.tolist(), virtual.tolist()) == ([[1, 0, 0]], [[0, 2, 0], [0, 0, 7]])


def test_a_large_cloud_is_thinned_without_losing_its_few_virtual_points():
    before = np.random.default_rng(0).uniform(1, 9, (3 * MOST_POINTS, 3))
    after = before.copy()
    after[[5, 70]] /= 2
    assert [len(part) for part in split(cloud(after), cloud(before))] == [MOST_POINTS, 2]


def test_near_depth_is_red_far_is_blue_and_unknown_is_black():
    depth = np.array([[[0.2], [5.0], [np.nan], [0.0]]], np.float32)
    near, far, *unknown = picture_of(image_of(header(0, ""), depth, "32FC1"), True)[0].tolist()
    assert (np.argmax(near), np.argmax(far), unknown) == (0, 2, [[0, 0, 0]] * 2)


def test_a_wide_picture_is_shrunk_and_keeps_its_colours():
    pixels = np.full((720, 1280, 3), (255, 0, 0), np.uint8)
    picture = picture_of(image_of(header(0, ""), pixels, "bgr8"), False)
    assert (picture.shape, picture[9, 9].tolist()) == ((360, 640, 3), [0, 0, 255])


def test_a_drag_towards_the_horizon_does_not_hurl_the_body():
    assert on_level((0, 0, 3), (1, 0, -1), 1.0) == (2, 0, 1)
    assert on_level((0, 0, 3), (1, 0, -0.001), 1.0) is None
    assert on_level((0, 0, 3), (1, 0, 1), 1.0) is None
    assert on_level((0, 0, math.nan), (1, 0, -1), 1.0) is None


_WORDS = st.text("ab1.e-:, #'\"é", max_size=6) | st.sampled_from(["true", "null", "no", "~"])
_SCALARS = st.none() | st.booleans() | st.floats(-1e9, 1e9) | _WORDS


@given(
    st.recursive(
        _SCALARS, lambda inner: st.lists(inner) | st.dictionaries(_WORDS, inner), max_leaves=6
    )
)
def test_a_value_reads_back_as_it_was_shown(value):
    assert yaml_text.parse(written(value), "the value")[0] == value


def test_what_a_node_reports_stays_text():
    bad = '"><script>alert(1)</script>'
    counts = dict.fromkeys(("rate_hz", "added_latency_ms", "dropped"), bad)
    for html in (
        markup.log([Entry(0, bad, bad, bad, bad, (bad,), bad)]),
        markup.health([Vital(bad, bad, bad, counts)]),
        markup.transcript([(bad, False, bad)]),
        markup.status(None, bad, [bad], [bad]),
        markup.timeline([Mark(0, "Edit", bad)], 1, 0),
    ):
        assert "<script" not in html
        assert "&quot;&gt;&lt;script&gt;" in html


def test_every_body_on_offer_is_drawn_and_an_edit_redraws_only_what_changed(tmp_path):
    run = lockstep(scene_file(tmp_path))
    list(run.run(0.2))
    source, offered = SteppedSource(run), bodies_to_add()
    assert {"barrel", "person"} <= {*offered}
    assert "pioneer_3dx" not in offered
    with Console(source, Access()) as console:
        bodies = Bodies(console.server.scene, lambda path, body: None)

        def drawn():
            bodies.show(source.moment(returns=False, pictures=False))
            return dict(bodies.drawn)

        source.send({"add": {name: {"prefab": name} for name in offered}})
        before = drawn()
        assert {path.partition(".")[0] for path in before} == {"robot", "post", *offered}
        source.send({"set": {"post.colour": [1, 0, 0]}})
        source.send({"remove": "barrel"})
        after = drawn()
    assert [path for path in before if after.get(path) is not before[path]] == ["post", "barrel"]


def test_returns_are_placed_by_a_frame_that_outlasts_each_scan(tmp_path):
    source, frames = SteppedSource(lockstep(scene_file(tmp_path))), []
    with Console(source, Access()) as console:
        overlays = Overlays(console.server.scene)
        source.moment(returns=True, pictures=False)
        for _ in range(2):
            list(source.run(0.25))
            overlays.show(source.moment(returns=True, pictures=False), {"Returns"}, None)
            ((_, frame),) = overlays._nodes.values()
            frames.append(frame)
        points = console.server.scene.get_handle_by_name(f"{frame.name}/shape")
    assert frames[0] is frames[1]
    assert (frame.position[2], len(points.points)) == (pytest.approx(0.3), 181)
    assert not points.position.any()
