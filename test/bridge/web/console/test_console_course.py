"""A course is built in Chromium, saved, and studied in its recording."""

import re
from contextlib import closing

import pytest

import mr_sim
from mr_sim_bridge.offline.lockstep import Lockstep
from mr_sim_bridge.web.console.sources.recorded import RecordedSource
from mr_sim_bridge.web.console.sources.stepped import SteppedSource
from mr_sim_core.names import Names
from mr_sim_core.scene.tree import load_scene
from support.console import Page, serving, until

pytestmark = [pytest.mark.browser, pytest.mark.long]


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
