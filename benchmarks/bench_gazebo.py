"""One robot among 50 bodies, with 1,081 beams at 10 Hz and 10 ms steps, here and in Gazebo.

Gazebo is left out unless `gz` and `xvfb-run` are on the PATH. Without a GPU its laser is drawn by
Mesa. Its robot is moved by VelocityControl, which costs it less than wheels would.
"""

import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np

import bench_sim
import mr_sim
from bench_replay import scene
from bench_sim import SPEED, TURN, ours, speeds
from harness import Result
from mr_sim_core.scene.tree import load_scene

DATA = scene("odom", "odom", (1.25, 1.55), bodies=50)  # The robot circles between four posts.
LASER = {"beams": 1081, "angle_min": -2.356, "angle_max": 2.356, "range_max": 30, "rate": 10}
SHAPE = "<collision name='c'><geometry>{0}</geometry></collision><visual name='v'><geometry>{0}</geometry></visual>"  # noqa: E501
SYSTEM = "<plugin filename='gz-sim-{}-system' name='gz::sim::systems::{}'>{}</plugin>"
SECONDS = 20


def our_scene():
    laser = {"pose": {"xyz": [0, 0, 0.3]}}
    laser["behaviours"] = [{"type": "laser", "output": "scan", **LASER}]
    robot = {"shape": {"box": [0.45, 0.38, 0.24]}, "pose": {"xyz": [0, 0, 0.14]}}
    robot |= {"behaviours": [{"type": "drive", "input": "cmd_vel", "output": "odom"}]}
    entities = DATA["entities"] | {"robot": robot | {"children": {"laser": laser}}}
    client = {"controller": f"{bench_sim.__file__}:Circler"}
    return load_scene({"entities": entities, "clients": {"circler": client}})


def their_world(moving):
    post = SHAPE.format("<cylinder><radius>0.2</radius><length>1</length></cylinder>")
    posts = [
        f"<model name='{name}'><static>1</static><pose>{' '.join(map(str, each['pose']['xyz']))}"
        f" 0 0 0</pose><link name='l'>{post}</link></model>"
        for name, each in DATA["entities"].items()
        if name != "robot"
    ]
    command = f"<initial_linear>{SPEED * moving} 0 0</initial_linear>"
    command += f"<initial_angular>0 0 {TURN * moving}</initial_angular>"
    return f"""<sdf version='1.9'><world name='w'><gravity>0 0 0</gravity>
<physics type='ignored' name='p'>
  <max_step_size>0.01</max_step_size><real_time_factor>0</real_time_factor></physics>
{SYSTEM.format("physics", "Physics", "")}
{SYSTEM.format("sensors", "Sensors", "<render_engine>ogre2</render_engine>")}
{"".join(posts)}
<model name='robot'><pose>0 0 0.14 0 0 0</pose><link name='l'>
  {SHAPE.format("<box><size>0.45 0.38 0.24</size></box>")}
  <sensor name='s' type='gpu_lidar'><pose>0 0 0.3 0 0 0</pose><topic>/scan</topic>
    <update_rate>10</update_rate><lidar><range><min>0.05</min><max>30</max></range>
    <scan><horizontal><samples>1081</samples><min_angle>-2.356</min_angle>
    <max_angle>2.356</max_angle></horizontal></scan></lidar></sensor></link>
  {SYSTEM.format("velocity-control", "VelocityControl", command)}
  {SYSTEM.format("odometry-publisher", "OdometryPublisher", "")}
</model></world></sdf>"""


@contextmanager
def gazebo(folder, moving):
    """A function that listens to a topic of a running server, which stays on loopback."""
    (folder / "world.sdf").write_text(their_world(moving))
    private = os.environ | {"GZ_IP": "127.0.0.1", "GZ_PARTITION": f"bench_{os.getpid()}"}
    started = []

    def start(*words, **options):
        options |= {"env": private, "start_new_session": True, "text": True}
        started.append(subprocess.Popen(words, stderr=subprocess.DEVNULL, **options))
        return started[-1]

    def listen(topic, *options):
        return start("gz", "topic", "-t", topic, *options, stdout=subprocess.PIPE)

    try:
        start("xvfb-run", "-a", "gz", "sim", "-s", "-r", folder / "world.sdf")
        yield listen
    finally:
        for process in started:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def their_speed(folder):
    with gazebo(folder, True) as listen:

        def clock():
            text = listen("/stats", "-e", "-n", "1").communicate(timeout=60)[0]
            return int(re.search(r"iterations: (\d+)", text)[1]) / 100, time.perf_counter()

        listen("/scan", "-e", "-n", "1").communicate(timeout=120)
        listen("/scan", "--frequency")  # It draws a scan only while something subscribes.
        time.sleep(3)
        first, _, last = clock(), time.sleep(SECONDS), clock()
    return (last[0] - first[0]) / (last[1] - first[1])


def agreement(folder):
    """The percentage of the first scan's beams that are within 5 cm, or that neither returns."""
    with gazebo(folder, False) as listen:
        text = listen("/scan", "-e", "-n", "1").communicate(timeout=120)[0]
    theirs, made = np.array(re.findall(r"^ranges: (\S+)", text, re.MULTILINE)[:1081], float), []
    mr_sim.simulate(our_scene(), 0.05, on_message=made.append)
    mine = next(record.message.ranges for record in made if record.topic == "/scan")
    return 100 * np.isclose(mine, theirs, rtol=0, atol=0.05).mean()


def run():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        speed = speeds({"bag": ours(our_scene(), 120, folder), "none": ours(our_scene(), 120)})
        detail = f"{speed['bag']:.0f}x while it also writes a bag"
        yield Result("speed over real time", speed["none"], "x", detail, at_least=150)
        if shutil.which("gz") and shutil.which("xvfb-run"):
            theirs = their_speed(folder)
            detail = f"Gazebo {theirs:.2f}x real time"
            yield Result("speed over Gazebo's", speed["none"] / theirs, "x", detail, at_least=100)
            yield Result("beams that agree with Gazebo's", agreement(folder), "%", at_least=90)
