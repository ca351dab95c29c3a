"""A small experiment whose controller can misbehave, or wait to be let through."""

import json
import re
import shlex
import time
from html.parser import HTMLParser

from mr_sim.cli import main
from support.build import save

CONTROLLER = """
import os, pathlib, random, signal, time

class Driver:
    subscribes, publishes, rate = {}, {"cmd_vel": "geometry_msgs/msg/Twist"}, 10

    def __init__(self, speed=0.5, does="drive", jitter=0.0):
        self.speed, self.does = speed + jitter * random.random(), does
        here = pathlib.Path(__file__).parent
        with (here / "starts").open("a") as starts:
            print(os.getpid(), os.getppid(), does, file=starts)
        while does == "wait" and not (here / "go").exists():
            time.sleep(0.01)

    def tick(self, seconds):
        if self.does == "crash":
            print("last words")
            os.kill(os.getpid(), signal.SIGKILL)
        if self.does == "raise":
            raise RuntimeError("no road")
        return {"cmd_vel": {"linear": {"x": self.speed}}}
"""
SCENE = """\
version: 1
parameters: {far: 9}
world: {seed: 7}
entities:
  robot:
    shape: {sphere: {radius: 0.2}, pose: {xyz: [0, 0, 0.3]}}
    behaviours: [{type: drive, input: cmd_vel, output: odom, max_speed: 5, acceleration: 50}]
  post: {shape: {box: [1, 1, 1]}, pose: {xyz: [$far, 0, 0.5]}}
clients:
  driver: {controller: "driver.py:Driver"}
expect:
  - {max_speed: 1.0, name: slow}
"""
SPEED, DOES = "clients.driver.params.speed", "clients.driver.params.does"


def experiment(folder, **keys):
    (folder / "driver.py").write_text(CONTROLLER)
    save(folder, SCENE)
    return str(save(folder, {"scenes": "scene.yaml", "duration": 1, **keys}, "trial.yaml"))


def runs_in(output):
    return json.loads((output / "results.json").read_text())["runs"]


def starts(folder):
    """The process, its parent and the deed of each run that has begun."""
    file = folder / "starts"
    rows = map(str.split, file.read_text().splitlines() if file.exists() else [])
    return [(int(process), int(parent), does) for process, parent, does in rows]


class Page(HTMLParser):
    def __init__(self, file):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(file.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, text):
        self.texts.append((self.tags[-1] if self.tags else "", text.strip()))

    def commands(self, name):
        """By run, the arguments of the report's `mr-sim NAME`."""
        lines = [t for tag, t in self.texts if tag == "code" and t.startswith(f"mr-sim {name} ")]
        return {re.search(r"runs/(\d+)/", line)[1]: shlex.split(line)[1:] for line in lines}


def marks_shown(arguments, monkeypatch):
    """Runs `mr-sim console` up to where it would serve, and gives its timeline's marks."""
    marks = []

    def serve(source, access):
        assert source.subjects()
        marks.extend(source.marks)
        source.close()

    monkeypatch.setattr("mr_sim.console.opening._serve", serve)
    assert main([arguments[0], "--address", "127.0.0.1:0", *arguments[1:]]) == 0
    return marks


def until(condition, patience=120):
    deadline = time.monotonic() + patience
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found
