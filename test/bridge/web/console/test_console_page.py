"""The page in Chromium, on a lockstep world and on a recording."""

import re
from contextlib import closing
from urllib.parse import urlsplit

import pytest

import mr_sim
from mr_sim_bridge.offline.lockstep import Lockstep
from mr_sim_bridge.web.access import Access
from mr_sim_bridge.web.console.sources.recorded import RecordedSource
from mr_sim_bridge.web.console.sources.stepped import SteppedSource
from mr_sim_core.names import Names
from mr_sim_core.scene.tree import load_scene
from support.browser import chromium
from support.console import Page, lockstep, scene_file, serving, until

pytestmark = pytest.mark.browser

MARKUP = "<img src=x id=planted>**bold**"


@pytest.fixture(scope="module")
def browser():
    with chromium() as made:
        yield made


@pytest.fixture(scope="module")
def opened(browser, tmp_path_factory):
    """One page serves several tests, since opening it is the slow part."""
    run = lockstep(scene_file(tmp_path_factory.mktemp("scene")))
    list(run.run(0.3))
    source = SteppedSource(run)
    with serving(source, Access(token="a-token-of-twenty-ch")) as console:
        page = Page(browser, f"{console.server.link}&dummyWindowDimensions=300x300")
        yield page, mr_sim.WorldClient(source.send), console
        page.page.close()


def test_values_change_only_when_applied_and_a_bad_one_changes_nothing(opened):
    page, world, _ = opened
    page.page.locator("[data-path=post]").click()
    page.shows("heading", "post")
    page.fill("Position, m", "abc")
    page.page.keyboard.press("Enter")
    page.shows("wrong", "Position, m must be 3 numbers, not 'abc'.")
    assert page.field("Position, m").input_value() == "abc"
    page.fill("Position, m", "2.25, 0, 0.25")
    page.enter("friction", MARKUP)
    page.page.get_by_text(f"friction must be a number from 0 to 10, not '{MARKUP}'.").wait_for()
    assert world.get_many("post.pose.xyz.0", "post.friction") == {
        "post.pose.xyz.0": 2,
        "post.friction": 0.6,
    }
    page.enter("friction", "0.9")
    until(lambda: world.get("post.friction") == 0.9)
    assert world.get("post.pose.xyz") == [2.25, 0, 0.25]


def test_a_real_robots_pose_cannot_be_edited_but_its_behaviours_can(opened):
    page, world, _ = opened
    page.fill("Find", "robot")
    page.shows("heading", "robot")
    until(lambda: page.field("Position, m").first.is_disabled())
    page.fill("Find", "robot.laser")
    page.enter("noise, m", "0.02")
    until(lambda: world.get("robot.laser.behaviours.laser.noise") == 0.02)


def test_a_click_on_a_body_selects_it(opened):
    page, _, _ = opened
    page.fill("Find", "")
    page.panel("heading").wait_for(state="detached")
    page.page.mouse.click(*until(page.spot))
    page.shows("heading", "post")


def test_the_command_line_runs_commands_and_shows_markup_as_text(opened):
    page, world, _ = opened
    world.set("values.note", MARKUP)
    page.press("Command", "tab")
    for line, reply in (
        ("get values.note", MARKUP),
        (f"remove {MARKUP}", f"'{MARKUP}'"),
        ("set post.reflectivity 0.25", "0.25 ok"),
    ):
        page.enter("Command", line)
        page.shows("transcript", reply)
    assert world.get("post.reflectivity") == 0.25
    assert page.page.locator("#planted, .mr strong").count() == 0


def test_the_page_needs_no_other_server_and_drops_its_token_and_options(opened):
    page, _, console = opened
    fetched = [url for url in page.asked if not url.startswith(("data:", "blob:"))]
    assert {urlsplit(url).netloc for url in fetched} == {urlsplit(console.server.link).netloc}
    assert "token" not in page.page.url
    assert "dummyWindow" not in page.page.url
    assert not page.errors


def test_a_course_is_built_from_nothing_saved_run_and_studied_by_two_viewers(browser, tmp_path):
    (tmp_path / "course.yaml").write_text("version: 1  # my course\n")
    source = SteppedSource(Lockstep(load_scene(tmp_path / "course.yaml"), {}, lambda sent: None))
    world = mr_sim.WorldClient(source.send)
    list(source.run(0.05))
    with serving(source, save_in=tmp_path) as console:
        page = Page(browser, console.server.link)
        build(page, world, console)
        page.press("Save", "tab")
        page.enter("File", "../course")
        page.shows("saved", "no folder")
        page.enter("File", "course")
        page.shows("saved", "course.yaml exists")
        assert "entities" not in (tmp_path / "course.yaml").read_text()
        page.press("Replace it")
        page.shows("saved", "Saved")
    page.alarm("server has not answered")
    assert not page.panel("status").is_visible()
    assert not page.errors
    page.page.close()
    text = (tmp_path / "course.yaml").read_text()
    assert text.startswith("version: 1  # my course\nentities:\n")
    assert "prefab: person" in text

    scene = load_scene(tmp_path / "course.yaml")
    mr_sim.simulate(scene, 4.0, tmp_path / "run")
    with closing(RecordedSource(tmp_path / "run", scene, Names())) as source, serving(source) as ui:
        page, phone = Page(browser, ui.server.link), Page(browser, ui.server.link, (360, 640))
        page.shows("closest", re.compile(r"anna is 0\.\d+ m from barrel_1, at 2\.00 s"))
        page.press("Go to the closest moment")
        page.shows("status", "2.0 s")
        page.page.locator("[data-path=anna]").click()
        page.shows("heading", "anna")
        phone.shows("status", "0.0 s")
        assert sorted(str(viewer.desk.selected) for viewer in ui.viewers.values()) == [
            "None",
            "anna",
        ]
        assert phone.page.evaluate("document.documentElement.scrollWidth") == 360
        phone.page.close()
        page.enter("Time, s", "3.5")
        page.shows("status", "3.5 s")
        page.press("Play")
        page.shows("status", "4.0 s")
        assert not page.errors
        page.page.close()


def build(page, world, console):
    """A barrel and its copy, a zone, and a person who walks past the barrel."""
    (client,), (viewer,) = console.server.get_clients().values(), console.viewers.values()

    def use(tool, *points):
        page.press(tool)
        page.shows("tool", "Click")
        for count, point in enumerate(points, 1):
            page.click_floor(client.camera, *point)
            until(
                lambda n=count: len(viewer.desk.sketch.points) == n or not viewer.desk.sketch.tool
            )

    page.choose("Grid", "0.5 m")
    page.choose("Body", "barrel")
    use("Add", (0.1, 0.9))
    page.shows("heading", "barrel_1")
    assert world.get("barrel_1.pose.xyz") == [0, 1, 0]
    page.press("Copy")
    page.shows("heading", "barrel_2")
    page.enter("Position, m", "2, 2, 0")
    until(lambda: world.get("barrel_2.pose.xyz") == [2, 2, 0])
    page.press("Undo")
    page.shows("answer", "Undone: changed barrel_2.pose")
    assert world.get("barrel_2.pose.xyz") == [0, 1, 0]
    page.press("Redo")
    use("Zone", (1, -1), (2, 0))
    page.shows("heading", "zone_1")
    assert world.get("zone_1.shape.box") == [1, 1, 2]
    use("Measure", (0, 0), (1.5, 0))
    page.shows("tool", "1.500 m")
    page.choose("Body", "person")
    use("Add", (-2, 0))
    page.shows("heading", "person_1")
    page.enter("Name", "anna")
    page.shows("heading", "anna")
    use("Route", (2, 0))
    page.press("Finish")
    until(lambda: world.get("anna.behaviours"))
    page.press("Pause")
    page.press("Step")
    until(lambda: world.get("world.paused") and world.get("anna.pose.xyz.0") > -2)
    page.press("Restart")
    until(lambda: world.get("anna.pose.xyz.0") == -2)
