"""The page in Chromium, on a lockstep world."""

from urllib.parse import urlsplit

import pytest

import mr_sim
from mr_sim_bridge.web.access import Access
from mr_sim_bridge.web.console.sources.stepped import SteppedSource
from support.console import Page, lockstep, scene_file, serving, until

pytestmark = pytest.mark.browser

MARKUP = "<img src=x id=planted>**bold**"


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
