"""Real arms' descriptions among obstacles: how exact, and how fast, the checks are.

The Panda's and the UR5e's come from moveit_resources_panda_description and ur_description, which
must be in a sourced workspace or on ROS_PACKAGE_PATH. FCL measures the depths.
"""

import math
import statistics
import sys
import tempfile
import time
from pathlib import Path

import fcl
import numpy as np
import trimesh
from scipy.interpolate import CubicHermiteSpline

from bench_live import in_new_graph
from harness import Result, race, stamped

sys.path.append(str(Path(__file__).parents[1] / "test"))

from mr_sim_bridge.codec import build, encode
from mr_sim_core.api import ActionEvent
from mr_sim_core.errors import InputError
from mr_sim_core.geometry.pose import Pose
from mr_sim_core.scene.tree import load_scene
from support.actions import ActionRig
from support.arms import joints
from support.build import head, save
from support.live import Ros

ARRAY = "std_msgs/msg/Float64MultiArray"
UR = ["shoulder_pan", "shoulder_lift", "elbow", "wrist_1", "wrist_2", "wrist_3"]
ARMS = {
    "Panda": (
        {"file": "package://moveit_resources_panda_description/urdf/panda.urdf"},
        {f"panda_joint{n}": at for n, at in enumerate([0, -0.4, 0, -2.0, 0, 1.6, 0.8], 1)},
    ),
    "UR5e": (
        {
            "file": "package://ur_description/urdf/ur.urdf.xacro",
            "args": {"ur_type": "ur5e", "name": "ur"},
        },
        {f"{name}_joint": at for name, at in zip(UR, [0, -1.3, 1.4, -1.6, -1.6, 0], strict=True)},
    ),
}
TRIALS = 100  # for each arm: half are goals, and half streams


def arm(name, reality="real", **keys):
    urdf, rest = ARMS[name]
    array = {"type": "actuator_array", "joints": list(rest)} | keys
    return {"reality": reality, "shape": {"urdf": urdf | {"joints": rest}}, "behaviours": [array]}


def goal(names, times, spline):
    points = [
        {
            "positions": spline(t).tolist(),
            "velocities": spline(t, 1).tolist(),
            "time_from_start": head(t, "")["stamp"],
        }
        for t in times
    ]
    return {"trajectory": {"joint_names": names, "points": points}}


class Oracle:
    """FCL's test of the links' own triangles against boxes."""

    def __init__(self, name):
        (shape,) = load_scene({"entities": {"arm": arm(name, input="states")}})["arm"].spec.shape
        self.robot, self.names, self._links = shape.urdf.robot(), list(ARMS[name][1]), {}
        for link in self.robot.links.values():
            points = [np.transpose(s.pose.apply(s.mesh.vertices.T)) for s in link.solids if s.mesh]
            if points:
                mesh = trimesh.util.concatenate(
                    [
                        trimesh.Trimesh(p, s.mesh.faces)
                        for p, s in zip(points, link.solids, strict=True)
                    ]
                )
                self._links[link.name] = fcl.CollisionObject(trimesh.collision.mesh_to_BVH(mesh))

    def nearer(self, angles, boxes, margin):
        """Whether any link comes within a margin of a box. A negative margin is a depth."""
        at, poses = self.robot.rest | dict(zip(self.names, angles, strict=True)), {}
        for name, link in self.robot.links.items():
            joint = link.joint
            local = joint and (joint.pose(joint.position(at)) if joint.moves else joint.origin)
            poses[name] = poses[joint.parent] @ local if joint else Pose()
        for name, link in self._links.items():
            link.setTransform(fcl.Transform(poses[name].matrix[:3, :3], poses[name].xyz))
        grown = [
            fcl.CollisionObject(fcl.Box(*(size + 2 * margin)), fcl.Transform(at))
            for at, size in boxes
        ]
        return any(fcl.collide(link, box) for link in self._links.values() for box in grown)

    def depth(self, path, boxes):
        """The most whole millimetres that it goes in, up to 6."""
        deep = 0
        for angles in path:
            while deep < 6 and self.nearer(angles, boxes, -(deep + 1) / 1000):
                deep += 1
        return deep


def trials(name):
    """The deepest overlap, and counts of the trials that were held back and wrongly changed."""
    oracle, rest = Oracle(name), np.array(list(ARMS[name][1].values()))
    deepest = held = clear = changed = 0
    for seed in range(TRIALS):
        rng, boxes = np.random.default_rng(seed), []
        while len(boxes) < 4:
            box = rng.uniform((0, -0.6, 0), (0.8, 0.6, 0.9)), rng.uniform(0.03, 0.25, 3)
            boxes += [] if oracle.nearer(rest, [box], 0.03) else [box]
        kind, move = (
            (None, None, "velocity", "position")[seed % 4],
            rng.uniform(-0.8, 0.8, len(rest)),
        )
        keys = {"array": kind, "action_input": "mr/controller", "action_output": "controller"}
        keys |= {"input": "states", "command_input": "mr/command", "command_output": "command"}
        far = {
            "array": kind,
            "action_input": "controller",
            "output": "states",
            "command_input": "command",
        }
        entities = {
            "arm": arm(name, **keys),
            "stand_in": arm(name, "virtual", **far, delay=0.02) | {"pose": {"xyz": [0, 50, 0]}},
        }
        entities |= {
            f"box{n}": {"shape": {"box": size.tolist()}, "pose": {"xyz": at.tolist()}}
            for n, (at, size) in enumerate(boxes)
        }
        rig = ActionRig({"entities": entities})
        spline = CubicHermiteSpline([0, 1.5], [rest, rest + move], np.zeros((2, len(rest))))
        if kind is None:
            rig.ask("a", data=(sent := goal(oracle.names, np.linspace(0.15, 1.5, 10), spline)))
            rig.run(2)
            same = rig.events("a", "/controller/_requests")[-1].data == sent
            if not any(
                oracle.nearer(angles, boxes, 0.01) for angles in spline(np.linspace(0, 1.5, 150))
            ):
                clear, changed = clear + 1, changed + (not same)
        else:
            sent = [spline(t, kind == "velocity").tolist() for t in np.linspace(0, 1.5, 76)]
            for values in sent:
                rig.send("/mr/command", build(ARRAY, {"data": values}))
                rig.run(0.02)
            rig.run(0.2)
            same = [message.data.tolist() for message in rig.out("/command")] == sent
        held += not same
        deepest = max(
            deepest, oracle.depth([state.position for state in rig.out("/states")], boxes)
        )
    return deepest, held, clear, changed


def crowded(**keys):
    """The Panda among 50 posts that stand round it, from 10 cm outside its path."""
    rng, post = np.random.default_rng(0), {"cylinder": {"radius": 0.03, "height": 1.0}}
    places = zip(rng.uniform(0.75, 1.1, 50), np.linspace(0, 6.2, 50), strict=True)
    bodies = {
        f"post{n}": {
            "shape": post,
            "pose": {"xyz": [float(r * np.cos(a)), float(r * np.sin(a)), 0.5]},
        }
        for n, (r, a) in enumerate(places)
    }
    return {"entities": {"arm": arm("Panda", input="states", **keys)} | bodies}


def goal_time():
    rest = ARMS["Panda"][1]
    rig = ActionRig(crowded(action_input="mr/controller", action_output="controller"))
    rig.send("/states", joints(rig.now, **rest))
    start = np.array(list(rest.values()))
    spline = CubicHermiteSpline(
        [0, 4], [start, start + np.array([1.5, 0.5, 0.3, 0.4, 0.5, 0.4, 1])], np.zeros((2, 7))
    )
    sent = goal(list(rest), np.linspace(0.04, 4, 100), spline)
    request = ActionEvent("a", "goal", sent).message()
    seconds = race({"": lambda: rig.send("/mr/controller/_requests", request)}, rounds=3)[""]
    assert rig.events("a", "/controller/_requests")[-1].data == sent
    return seconds


def on_a_table(array):
    """A rig in which the Panda rests on a table, and a command that presses it down."""
    rest, scene = (
        ARMS["Panda"][1],
        crowded(array=array, command_input="mr/command", command_output="command"),
    )
    rig = ActionRig(scene)
    rig.send("/states", joints(rig.now, **rest))
    rig.world.add("table", {"shape": {"box": [0.2, 0.4, 0.1]}, "pose": {"xyz": [0.45, 0, 0.2]}})
    view = rig.runtime.message_parts["arm:actuator_array"].behaviour.world
    gap = min(c.distance for c in view.closest(view.now, 0.4) if c.other == "table")
    rig.world.set("table.pose.xyz.2", 0.2 + gap - 0.0005)
    down = np.array([0, 0.3, 0, 0, 0, 0, 0])
    return rig, down if array == "velocity" else list(rest.values()) + down / 30


def pressing(array):
    """The seconds that a command takes, on average, while the Panda is pressed against a table."""
    rest, (rig, values) = ARMS["Panda"][1], on_a_table(array)
    start = time.perf_counter()
    for _ in range(250):
        rig.send("/states", joints(rig.now, **rest))
        rig.send("/mr/command", build(ARRAY, {"data": values}))
        rig.run(0.004)
    assert rig.last("/command").data[1] < values[1] - 0.005
    return (time.perf_counter() - start) / 250


def lifting(ros, rate):
    """Seconds until a command to lift the Panda passes, after 4 s of pressing at a rate."""
    rest, (rig, down) = ARMS["Panda"][1], on_a_table("position")
    up, state = 2 * np.array(list(rest.values())) - down, bytearray(encode(joints(0, **rest)))
    press, lift = (bytes(encode(build(ARRAY, {"data": values}))) for values in (down, up))
    ros.run(save(ros.folder, rig.runtime.scenario.data))
    heard, commands = [], ros.publisher("/mr/command", ARRAY, subscribers=1)
    states = ros.publisher("/states", "sensor_msgs/msg/JointState", subscribers=1)
    ros.listen("/command", ARRAY, lambda raw: heard.append((raw, time.perf_counter())))

    def send(command):
        states.send(stamped(state))
        commands.send(command)

    ros.until(lambda: heard and heard[-1][0] == lift, lambda: send(lift))
    start = time.perf_counter()
    for number in range(9 * rate):
        time.sleep(max(start + number / rate - time.perf_counter(), 0))
        send(press if number < 4 * rate else lift)
    assert not any(raw == press for raw, _ in heard), "the table did not hold it back"
    after = (when - start - 4 for raw, when in heard if raw == lift and when > start + 4)
    return next(after, math.inf)


def stream(array):
    """Median round trips of ours and of the relay, and the commands lost, at 250 Hz."""
    rest = ARMS["Panda"][1]
    with tempfile.TemporaryDirectory() as folder, Ros(folder) as ros:
        ros.run(
            save(
                ros.folder,
                crowded(array=array, command_input="mr/command", command_output="command"),
            )
        )
        ros.spawn(sys.executable, Path(__file__).with_name("bare_relay.py"), ARRAY)
        state, sent, trips = bytearray(encode(joints(0, **rest))), {}, {"ours": [], "bare": []}
        states = ros.publisher("/states", "sensor_msgs/msg/JointState", subscribers=1)

        def hear(raw):
            if found := sent.pop(raw[-8:], None):
                trips[found[0]].append(time.perf_counter() - found[1])

        outlets = {}
        for name, there, back in (
            ("ours", "/mr/command", "/command"),
            ("bare", "/bare/in", "/bare/out"),
        ):
            ros.listen(back, ARRAY, hear)
            outlets[name] = ros.publisher(there, ARRAY)

        def play(name, count):
            start, base = time.perf_counter(), np.array(list(rest.values())) * (array == "position")
            for number in range(count):
                time.sleep(max(start + number / 250 - time.perf_counter(), 0))
                if number % 2 == 0:
                    states.send(stamped(state))
                    time.sleep(0.002)
                offset = np.random.default_rng().uniform(0.005, 0.01) * (
                    30 if array == "velocity" else 1
                )
                raw = bytes(encode(build(ARRAY, {"data": base + offset})))
                sent[raw[-8:]] = name, time.perf_counter()
                outlets[name].send(raw)

        for name, found in trips.items():
            ros.until(
                lambda found=found: len(found) > 100, lambda name=name: play(name, 50), period=0
            )
        play("ours", 100)
        sent.clear()
        for found in trips.values():
            found.clear()
        for name in [*trips] * 3:
            play(name, 375)
        time.sleep(0.1)
        return statistics.median(trips["ours"]), statistics.median(trips["bare"]), len(sent)


def run():
    try:
        load_scene({"entities": {name: arm(name, input="states") for name in ARMS}})
    except InputError as error:
        print(f"  Skipped: {error}")
        return
    yield Result(
        "a 100-point goal of the Panda among 50 bodies", 1e3 * goal_time(), "ms", at_most=20
    )
    for array in ("position", "velocity"):
        ours, bare, lost = stream(array)
        detail = f"{1e3 * ours:.2f} ms against {1e3 * bare:.2f} ms"
        yield Result(
            f"{array} commands at 250 Hz, over a relay", ours / bare, "x", detail, at_most=2
        )
        yield Result("lost or changed", lost, "", "of 2,250", at_most=0)
        yield Result(
            "work for each 4 ms, pressed on a table", 1e3 * pressing(array), "ms", at_most=4
        )
    delay = 1e3 * in_new_graph(lifting, 500)
    yield Result("from pressing at 500 Hz until a command to lift passes", delay, "ms", at_most=200)
    for name in ARMS:
        deepest, held, clear, changed = trials(name)
        detail = f"{held} of {TRIALS} trials were held back"
        yield Result(
            f"the {name}'s deepest overlap, rounded down", deepest, "mm", detail, at_most=4
        )
        yield Result("goals changed that clear by 10 mm", changed, "", f"of {clear}", at_most=0)
