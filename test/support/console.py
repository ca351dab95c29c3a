"""A small mixed scene for the console, and its page as a user sees it."""

import io
import threading
import time
from contextlib import contextmanager

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

from mr_sim_bridge.offline.lockstep import Lockstep
from mr_sim_bridge.supervision import StopFlag
from mr_sim_bridge.web.access import Access
from mr_sim_bridge.web.console.app import Console
from mr_sim_core.scene.tree import Scene, load_scene
from support.build import save

RADIUS, WALL = 0.3, 4.0  # of the green virtual post; the x of the stand-in's wall
PATIENCE = 60  # seconds
LEFT, RIGHT, WIDTH, HEIGHT = 310, 340, 1000, 640

# Drawing in software at full rate would starve the robot's processes.
_FEW_FRAMES = """{
  const frame = requestAnimationFrame, waiting = new Set();
  let count = 0;
  window.requestAnimationFrame = (draw) => {
    const id = ++count;
    waiting.add(id);
    setTimeout(() => frame((now) => waiting.delete(id) && draw(now)), 150 - Date.now() % 150);
    return id;
  };
  window.cancelAnimationFrame = (id) => waiting.delete(id);
}"""


def scene_file(folder, guard=None, camera=False):
    """A real robot at the origin faces a virtual post at x = 2. Its stand-in sees a wall."""
    shape = {"box": [0.4, 0.4, 0.2], "pose": {"xyz": [0, 0, 0.15]}}
    beams = {"beams": 181, "angle_min": -np.pi / 4, "angle_max": np.pi / 4}

    def robot(behaviours, laser):
        sensor = {"pose": {"xyz": [0, 0, 0.3]}, "behaviours": [{"type": "laser"} | laser]}
        return {"shape": shape, "behaviours": behaviours, "children": {"laser": sensor}}

    drive = {"type": "drive", "input": "cmd_vel", "output": "odom"}
    wall = {"shape": {"box": [1, 20, 1]}, "pose": {"xyz": [WALL + 0.5, 0, 0.5]}}
    driver = {"robot": robot([drive], {"output": "scan"} | beams), "wall": wall}
    save(folder, {"version": 1, "entities": driver}, "room.yaml")
    behaviours = [{"type": "position", "input": "odom"}]
    if guard is not None:
        behaviours += [{"type": "drive_guard", "input": "mr/cmd_vel", "output": "cmd_vel"} | guard]
    real = robot(behaviours, {"input": "scan", "output": "mr/scan"}) | {"reality": "real"}
    if camera:
        lens = {"width": 64, "height": 48, "fov": 1.0}
        real["children"]["eye"] = {
            "reality": "virtual",
            "process": "main",
            "pose": {"xyz": [0, 0, 0.4], "rpy": [-np.pi / 2, 0, -np.pi / 2]},
            "behaviours": [{"type": "camera", "output": "eye/image", "rate": 2, "lens": lens}],
        }
    post = {
        "shape": {"cylinder": {"radius": RADIUS, "height": 0.5}},
        "pose": {"xyz": [2, 0, 0.25]},
        "colour": [0, 1, 0],
    }
    scene = {"version": 1, "entities": {"robot": real, "post": post}, "stand_in": "room.yaml"}
    return save(folder, scene)


class Pusher:
    """Drives straight ahead."""

    subscribes, publishes, rate = {}, {"mr/cmd_vel": "geometry_msgs/msg/Twist"}, 20

    def __init__(self, speed):
        self.speed = speed

    def tick(self, _seconds):
        return {"mr/cmd_vel": {"linear": {"x": self.speed}}}


def lockstep(file, speed=0.0):
    client = "clients={pusher: {controller: 'support.console:Pusher'}}"
    scene = Scene(load_scene(file).document.overridden([client]))
    return Lockstep(scene, {"pusher": Pusher(speed)}, lambda sent: None, lambda topic: False)


def until(condition, meanwhile=lambda: time.sleep(0.02), timeout=PATIENCE):
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        meanwhile()
    return value


@contextmanager
def serving(source, access=None, save_in=None):
    stop = StopFlag()
    with Console(source, access or Access(), save_in) as console:
        thread = threading.Thread(target=console.serve, args=(stop,))
        thread.start()
        try:
            yield console
        finally:
            stop.set()
            thread.join()


class Page:
    """It notes every address that it asks for, and every error of its scripts."""

    def __init__(self, browser, link, size=(WIDTH, HEIGHT)):
        self.page = page = browser.new_page(viewport={"width": size[0], "height": size[1]})
        self.asked, self.errors = [], []
        page.set_default_timeout(1000 * PATIENCE)
        page.on("request", lambda request: self.asked.append(request.url))
        page.on("websocket", lambda socket: self.asked.append(socket.url))
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("console", lambda m: "Security Policy" in m.text and self.errors.append(m.text))
        page.add_init_script(_FEW_FRAMES)
        page.goto(f"{link}{'&' if '?' in link else '?'}fixedDpr=0.5")
        page.add_style_tag(content=".mantine-Notification-root { display: none !important }")
        self.panel("status").wait_for()

    def panel(self, name):
        return self.page.locator(f"[data-panel={name}]")

    def shows(self, name, text):
        from playwright.sync_api import expect

        expect(self.panel(name)).to_contain_text(text, timeout=1000 * PATIENCE)

    def field(self, label):
        row = f"xpath=//label[normalize-space()='{label}']/ancestor::*[.//input][1]//input"
        return self.page.locator(row).locator("visible=true")

    def fill(self, label, text):
        """Returns once viser has sent it, which a change to another field would prevent."""
        self.field(label).first.fill(text)
        self.page.evaluate("new Promise((sent) => setTimeout(sent, 60))")

    def enter(self, label, text):
        self.field(label).first.fill(text)
        self.page.keyboard.press("Enter")

    def press(self, name, role="button"):
        self.page.get_by_role(role, name=name, exact=True).locator("visible=true").click()

    def choose(self, label, option):
        self.field(label).first.click()
        self.page.get_by_role("option", name=option, exact=isinstance(option, str)).click()

    def click_floor(self, camera, x, y):
        """Clicks where a viewer's camera shows a point of the floor."""
        box = self.page.locator("canvas").first.bounding_box()
        turn = Rotation.from_quat(np.roll(camera.wxyz, -1))
        right, down, ahead = turn.inv().apply(np.subtract((x, y, 0), camera.position))
        scale = box["height"] / 2 / np.tan(camera.fov / 2) / ahead
        middle = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        self.page.mouse.click(middle[0] + right * scale, middle[1] + down * scale)

    def alarm(self, text):
        self.page.locator("#mr-alarm").filter(has_text=text).wait_for()

    def view(self):
        """The pixels of the 3D view."""
        clip = {"x": LEFT, "y": 0, "width": WIDTH - LEFT - RIGHT, "height": HEIGHT}
        picture = Image.open(io.BytesIO(self.page.screenshot(clip=clip)))
        return np.asarray(picture.convert("RGB")).astype(int)

    def spot(self, colour="green"):
        """Where on the page the green post is, or the pink of virtual returns. None if unseen."""
        red, green, blue = self.view().transpose(2, 0, 1)
        masks = {
            "green": (green > 90) & (green > 1.8 * red) & (green > 2.2 * blue),
            "pink": (red > 150) & (red > green + 60) & (blue > green + 15),
        }
        rows, columns = np.nonzero(masks[colour])
        return (LEFT + columns.mean(), rows.mean()) if len(rows) > 10 else None
