"""`mr-sim run --console` on a stand-in robot, over DDS, in Chromium."""

import re
from contextlib import contextmanager, suppress

import numpy as np
import psutil
import pytest

import mr_sim
from mr_sim_core.scene.tree import load_scene
from support.browser import chromium
from support.console import RADIUS, WALL, Page, scene_file

pytestmark = [pytest.mark.browser, pytest.mark.long]


def expected(scan, centre):
    """The ranges from the origin to a circle, or else to the wall, and which beams graze it."""
    angles = scan.angle_min + scan.angle_increment * np.arange(len(scan.ranges))
    along = centre[0] * np.cos(angles) + centre[1] * np.sin(angles)
    inside = RADIUS**2 - (centre[0] ** 2 + centre[1] ** 2 - along**2)
    ranges = np.where(inside > 0, along - np.sqrt(np.abs(inside)), WALL / np.cos(angles))
    return ranges, np.abs(inside) < 1e-3


def agrees(scan, centre):
    ranges, grazing = expected(scan, centre)
    return np.allclose(scan.ranges[~grazing], ranges[~grazing], atol=2e-3)


@contextmanager
def suspended(ros, name):
    (found := psutil.Process(ros.pid(name))).suspend()
    try:
        yield
    finally:
        with suppress(psutil.NoSuchProcess):  # The supervisor ends one that hangs for long.
            found.resume()


def test_a_dragged_body_changes_the_stand_ins_scan_and_the_button_holds_it(ros, tmp_path):
    scans = ros.collect("/stand_in/mr/scan", "sensor_msgs/msg/LaserScan")
    scene = scene_file(tmp_path, guard={"long_hold": 0.2, "requires": []}, camera=True)

    def lookers():
        return ros.node.count_subscribers("/stand_in/eye/image")

    with chromium() as browser, mr_sim.connect("/stand_in", timeout=60) as world:
        ros.run(scene, "--stand-in", "--console", "127.0.0.1:0", "--save-in", tmp_path)
        link = ros.until(lambda: re.search(r"The console is at (\S+)", ros.log()), timeout=120)[1]
        ros.until(lambda: scans and agrees(scans[-1], (2, 0)))
        assert lookers() == 0

        page = Page(browser, link)
        page.shows("tree", re.compile("robot.*augmented.*laser.*real.*post.*virtual"))
        x, y = ros.until(page.spot)
        mouse = page.page.mouse
        mouse.move(x, y)
        mouse.down()
        mouse.move(x - 70, y + 10, steps=4)
        ros.until(lambda: world.get("post.pose.xyz")[1] > 0.2)  # It moves before it is let go.
        mouse.up()
        assert next(world.events("changed/post.pose", past=True, wait=60))
        centre = world.get("post.pose.xyz")
        assert centre[2] == pytest.approx(0.25)
        ros.until(lambda: agrees(scans[-1], centre))
        assert not agrees(scans[-1], (2, 0))
        ros.until(lambda: np.allclose(page.spot() or (0, 0), (x - 70, y + 10), atol=10))
        ros.until(lambda: page.spot("pink"))

        counts, figures = r"(\d+ (not placed|dropped)(; )?)*", r"[\d.]+\s*\d+\.\d\d, \d+\.\d\d"
        page.shows("health", re.compile(rf"robot\.laser laser\s*{counts}\s*{figures}"))
        page.shows("status", "Running")
        page.page.locator("img[src^=blob]").wait_for()
        ros.until(lambda: lookers() == 1)
        page.press("Hold the robot")
        page.shows("status", re.compile("Held.*drive_guard holds robot, because.*Press Let go"))
        assert world.get("world.held")
        page.press("Log", "tab")
        page.shows("log", "the world is held")
        page.press("Let go")
        page.page.get_by_role("button", name="Let go").wait_for(state="hidden")
        assert not world.get("world.held")
        page.press("Undo")
        ros.until(lambda: agrees(scans[-1], (2, 0)))
        page.press("Redo")
        ros.until(lambda: agrees(scans[-1], centre))

        with suspended(ros, "robot"):
            page.alarm("its process 'robot' hangs")
            page.shows("status", re.compile("Fault.*The watchdog holds robot"))
        with suspended(ros, "main"):
            page.alarm("The world has been silent")
            page.shows("status", "No world")
        # It now makes its shared memory anew, and a kill in that moment hangs Fast DDS's senders.
        world.get("world.held")
        page.shows("status", "Held")
        psutil.Process(ros.pid("main")).kill()
        assert next(world.events("^restored", past=True, wait=60))
        page.shows("status", re.compile("Held.*(was restarted|time went back).*press Let go"))
        page.press("Save", "tab")
        page.enter("File", "saved")
        page.shows("saved", "Saved")
        assert load_scene(tmp_path / "saved.yaml")["post"].pose.xyz == pytest.approx(centre)
        assert not page.errors

        page.page.close()
        ros.until(lambda: lookers() == 0)
    assert "Traceback" not in ros.log()
