"""The page in headless Chromium, with the iwer emulator as the headset."""

import io
import math
import threading
from pathlib import Path

import numpy as np
import pytest
import shapely
import trimesh
from PIL import Image

from mr_sim_bridge.web.room import vendor
from mr_sim_bridge.web.room.walls import RADIUS
from mr_sim_core.scene.files import shipped
from mr_sim_core.scene.tree import load_scene
from support.browser import chromium
from support.room import Served, robot, wait, wall

pytestmark = pytest.mark.browser

IWER = Path(__file__).parents[4] / "node_modules" / "iwer" / "build" / "iwer.min.js"
HEADSET = """;
window.device = new IWER.XRDevice(IWER.metaQuest3);
device.installRuntime({forceInstall: true});
window.frames_drawn = (n) => new Promise((done) => {
  const next = () => (n-- ? requestAnimationFrame(next) : done());
  next();
});
"""


@pytest.fixture(scope="module")
def browser():
    if not vendor.is_built():
        pytest.skip("the page is not built: `make page` fetches three.js, and needs Node")
    with chromium() as made:
        yield made


@pytest.fixture
def visit(browser, serve):
    """Opens the start page and joins. No page may raise an error, or ask any other server."""
    pages, faults = [], []

    def join(hall, role="person", *, name="", record="yes", headset=False, link=None, **screen):
        if headset and not IWER.is_file():
            pytest.skip("the headset emulator is not installed: `npm ci` fetches it")
        page = browser.new_page(
            viewport={"width": 300, "height": 200}, device_scale_factor=0.5, **screen
        )
        pages.append(page)
        page.set_default_timeout(90_000)
        ours = f"http://127.0.0.1:{hall.port}/"
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda asked: asked.url.startswith(ours) or faults.append(asked.url))
        if headset:
            page.add_init_script(IWER.read_text() + HEADSET)
        page.goto(link or hall.server.link)
        if role:
            page.check(f"[value={role}]")
            page.fill("[name=name]", name)
            page.check(f"[value={record}]")
            page.click("#enter")
            page.wait_for_selector("#who:has-text('here'), #problem:visible", state="attached")
        if headset:
            page.click("text=Enter VR")
            page.wait_for_selector("text=Leave VR", state="attached")
            page.evaluate("frames_drawn(3)")
        return page

    yield join
    for page in pages:
        page.close()
    assert not faults


def walk(page, corners, step=0.15):
    """Carries the headset along a path: metres ahead and to the left of where it began."""
    path = shapely.LineString(corners).segmentize(step).coords
    page.evaluate(
        """async (path) => {
          for (const [ahead, left] of path) {
            device.position.set(-left, 1.6, -ahead);
            await Promise.all([frames_drawn(1), new Promise((done) => setTimeout(done, 45))]);
          }
        }""",
        [list(point) for point in path],
    )


def stick(page, hand, x, y):
    page.evaluate(f"device.controllers.{hand}.updateAxes('thumbstick', {x}, {y})")


def hold(page, key, condition):
    page.keyboard.down(key)
    wait(condition)
    page.keyboard.up(key)


def track(hall, who):
    return np.array([(float(row["x"]), float(row["y"])) for row in hall.rows(who)])


def middle(page):
    picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    return picture.getpixel((picture.width // 2, picture.height // 2))


@pytest.mark.long
def test_a_person_and_a_robot_swap_places_and_the_log_shows_it(serve, visit):
    room = {"entrances": [{"xyz": [1, 0.5, 0]}]}
    scene = {"entities": {"bot": robot("bot", 2.5, 0.5, math.pi)}, "room": room}
    hall = serve(scene, topics=["/bot/odom"])
    person, operator = visit(hall, headset=True), visit(hall, "operator", headset=True)
    walk(person, [(0, 0), (0.3, 0.8), (1.5, 0.8)])

    def steer():
        """By the robot's odometry, which the log does not come from."""
        odometry = hall.world.heard["/bot/odom"][-1]
        to_go = odometry.pose.pose.position.x - 1
        arrived = abs(to_go) < 0.03
        push = math.copysign(0.12 + min(abs(to_go) + 0.04, 0.88), to_go)
        stick(operator, "left", 0, 0 if arrived else -push)
        return arrived and odometry.twist.twist.linear.x == 0

    wait(steer)
    walk(person, [(1.5, 0.8), (1.5, 0)])
    wait(lambda: math.dist(hall.last("person_1"), (2.5, 0.5)) < 0.05)
    wait(steer)
    walked, driven = track(hall, "person_1"), track(hall, "bot")
    assert [*walked[0], *driven[0]] == pytest.approx([1, 0.5, 2.5, 0.5], abs=0.001)
    assert math.dist(walked[-1], driven[0]) < 0.05
    assert math.dist(driven[-1], walked[0]) < 0.05


def test_the_log_of_a_planned_walk_is_within_5_cm_of_the_plan(serve, visit):
    entrance = {"xyz": [3, -2, 0], "rpy": [0, 0, math.pi / 2]}
    hall = serve({"entities": {}, "room": {"entrances": [entrance]}})
    corners = [(0, 0), (2, 0), (2, 1.5), (0.5, 2), (-0.5, 0.5)]
    walk(visit(hall, headset=True), corners)
    plan = shapely.LineString([(3 - left, -2 + ahead) for ahead, left in corners])
    wait(lambda: math.dist(hall.last("person_1"), plan.coords[-1]) < 0.05)
    logged = track(hall, "person_1")
    assert max(plan.distance(shapely.Point(point)) for point in logged) < 0.05
    along = [plan.project(shapely.Point(point)) for point in logged]
    assert 0 <= np.diff(along).min() <= np.diff(along).max() < 1  # all of it, and in order


def test_a_headset_tracks_the_head_and_hands_and_its_sticks_walk_and_turn(serve, visit):
    hall = serve({"entities": {}})
    page = visit(hall, headset=True)
    page.evaluate(
        """() => {
          device.position.set(0, 1.3, 0);
          device.quaternion.set(0, Math.sin(0.25), 0, Math.cos(0.25));
          device.controllers.left.position.set(-0.4, 1.7, -0.3);
          device.controllers.right.position.set(0.3, 0.9, -0.5);
        }"""
    )

    def is_at(part, place):
        pose = hall.world.call("poses").get(f"room_visitors.person_1.{part}")
        return pose and math.dist(pose[:3], place) < 0.07  # A grip is a little behind its ray.

    wait(lambda: is_at("head", (0, 0, 1.3)) and is_at("left_hand", (0.3, 0.4, 1.7)))
    assert is_at("right_hand", (0.5, -0.3, 0.9))
    stick(page, "right", -1, 0)
    turned = 0.5 + math.pi / 6
    wait(lambda: hall.last("person_1", "heading") == pytest.approx([turned], abs=1e-3))
    stick(page, "left", 0, -1)
    wait(lambda: math.hypot(*hall.last("person_1")) > 0.5)
    x, y = hall.last("person_1")
    assert math.atan2(y, x) == pytest.approx(turned, abs=0.01)


def test_a_person_who_walks_by_keyboard_changes_the_stand_in_s_scan(serve, visit):
    pioneer = load_scene(shipped("config", "scenes", "pioneer.yaml"))
    entities = {"pioneer": pioneer.document.data["entities"]["pioneer"], "wall": wall(3.0)}
    scene = {"entities": entities, "stand_in": str(pioneer.spec.stand_in)}
    scene["room"] = {"entrances": [{"xyz": [1.5, 0.085, 0]}]}  # The right leg is on the x axis.
    hall = serve(scene, topics=["/scan", "/mr/scan"])

    def ahead(topic):
        scans = hall.world.heard[topic]
        return scans and 0.15 + scans[-1].ranges[len(scans[-1].ranges) // 2]

    wait(lambda: ahead("/mr/scan") == pytest.approx(3.0, abs=0.04))
    page, calf = visit(hall), 0.08 + 0.068
    wait(lambda: ahead("/mr/scan") == pytest.approx(1.5 - calf, abs=0.04))
    hold(page, "w", lambda: hall.room.seating.people[0].offset[0] < -0.3)
    assert hall.last("person_1") == pytest.approx([3 - RADIUS, 0.085], abs=1e-3)
    wait(lambda: ahead("/mr/scan") == pytest.approx(3 - RADIUS - calf, abs=0.04))
    assert ahead("/scan") == pytest.approx(8.0, abs=0.1)


def test_an_operator_sees_from_the_robot_looks_round_and_stops_it_by_closing(
    serve, visit, tmp_path
):
    trimesh.creation.box((6, 0.1, 3)).export(tmp_path / "screen.stl")
    red = wall(30) | {"colour": [1, 0, 0], "shape": {"box": [0.1, 20, 9]}}
    green = {"shape": {"mesh": str(tmp_path / "screen.stl")}, "pose": {"xyz": [0, 2, 1.5]}}
    entities = {"bot": robot("bot"), "red": red, "green": green | {"colour": [0, 1, 0]}}
    hall = serve({"entities": entities}, topics=["/bot/odom"])
    page = visit(hall, "operator")
    wait(lambda: (colour := middle(page))[0] > 2 * colour[1])
    page.mouse.move(290, 100)
    page.mouse.down()
    page.mouse.move(10, 100, steps=2)
    page.mouse.up()
    wait(lambda: hall.last("bot", "look_heading")[0] > 0.5)
    assert hall.last("bot", "heading") == [0]
    wait(lambda: (colour := middle(page))[1] > 2 * colour[0])
    page.keyboard.down("w")
    wait(lambda: hall.world.heard["/bot/odom"][-1].twist.twist.linear.x > 0)
    page.close()
    wait(lambda: hall.world.heard["/bot/odom"][-1].twist.twist.linear.x == 0)


def test_a_reload_rejoins_with_the_token_the_name_and_the_refusal_to_be_recorded(serve, visit):
    hall, name = serve({"entities": {}}, token="a-token-of-this-test"), "<img src=x><b>A</b>"
    page = visit(hall, name=name, record="no")
    (seat,) = hall.room.seating.people
    hold(page, "a", lambda: seat.avatar.figure[0].y > 0.3)
    page.reload()
    page.wait_for_selector("#who:has-text('here')", state="attached")
    assert hall.room.seating.people == [seat]
    assert seat.avatar.figure[0].y > 0.3
    assert page.text_content("#who") == f"{name} · 1 person here"
    assert (page.text_content("#recording"), hall.room.log.file) == ("Not recorded", None)
    assert "token" not in page.url
    page.click("#leave")
    page.wait_for_selector("#rooms small:has-text('Open')")
    assert not hall.room.seating.seats


def test_the_start_page_says_why_it_cannot_let_someone_in(serve, visit):
    hall = serve({"entities": {}}, token="a-token-of-this-test")
    page = visit(hall, None, link=hall.server.link.partition("#")[0])
    assert "needs a token" in page.wait_for_selector("#problem").text_content()
    assert "No robot is free" in visit(hall, "operator").text_content("#problem")


def test_the_page_outlasts_a_hang_and_a_restart_of_its_server_and_keeps_a_refusal(
    serve, visit, tmp_path
):
    with Served(tmp_path, {"hall": {"entities": {}}}) as first:
        page = visit(first, name="Anna", record="no")
        going_on, first.room.tick = threading.Event(), lambda now: going_on.wait(60)
        page.wait_for_selector("#notice:has-text('has been silent for')")
        going_on.set()
    page.wait_for_selector("#room.stale #notice:has-text('No connection')")
    second = serve({"entities": {}}, port=first.port)
    page.wait_for_selector("#room:not(.stale)")
    assert [(seat.name, seat.record) for seat in second.room.seating.people] == [("Anna", False)]
    assert page.text_content("#recording") == "Not recorded"


def test_an_operator_drives_by_touch_and_learns_why_the_robot_stands(serve, visit):
    hall = serve({"entities": {"bot": robot("bot"), "secret_wall": wall(0.4)}})
    page = visit(hall, "operator", has_touch=True)
    assert "Robots' sensors see you" in page.text_content("#remains")
    pad, fingers = page.locator("#stick").bounding_box(), page.context.new_cdp_session(page)
    thumb = {"x": pad["x"] + pad["width"] / 2, "y": pad["y"] + 10}
    fingers.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [thumb]})
    page.wait_for_selector("#notice:has-text('something is in its way')")
    assert hall.last("bot")[0] == pytest.approx(0.2, abs=0.03)
    fingers.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    page.wait_for_selector("#notice", state="hidden")
    hall.world.call("pause")
    page.wait_for_selector("#notice:has-text('has paused it')")
    assert "secret" not in page.content()
