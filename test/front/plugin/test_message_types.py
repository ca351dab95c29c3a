"""Behaviours and controllers use the types that a bag defines or a workspace has installed."""

import sys
from pathlib import Path

import pytest
from rosbags.highlevel import AnyReader

import mr_sim
from mr_sim.plugin import Input, messages
from mr_sim_bridge.bags import BagReader, BagWriter, Channel
from mr_sim_bridge.codec import decode, encode
from mr_sim_core.messages.registry import STANDARD
from support.build import save

GOALS = "nav_msgs/msg/Goals"  # It came after Jazzy's first release, so it is not standard here.
THROTTLE = """
from mr_sim.plugin import Behaviour, Input, Output, messages

Ecu = messages.message_class("barc/ECU")

class Throttle(Behaviour):
    def ports(self):
        return {"input": Input("wheel_speeds", "barc/msg/Encoder"), "output": Output("ecu", Ecu)}

    def model(self, wheels):
        return messages.build("barc/msg/ECU", {"motor": wheels.FL, "servo": wheels.BR})
"""
PLANNING = f"""
class Planner:
    subscribes, publishes, rate = {{}}, {{"goals": "{GOALS}"}}, 10

    def tick(self, seconds):
        return {{"goals": {{"goals": [{{"pose": {{"position": {{"x": x}}}}}} for x in (1, 2)]}}}}
"""
REVERSING = f"""
from mr_sim.plugin import Behaviour, Input, Output

class Reverse(Behaviour):
    def ports(self):
        return {{"input": Input("goals", "{GOALS}"), "output": Output("back", "{GOALS}")}}

    def model(self, message):
        message.goals = message.goals[::-1]
        return message
"""


def recorded(bag, topic):
    """As rosbags reads them, by the bag's own definitions."""
    with AnyReader([bag]) as reader:
        wanted = [c for c in reader.connections if c.topic == topic]
        assert wanted
        return [reader.deserialize(raw, c.msgtype) for c, _, raw in reader.messages(wanted)]


def installed(name):
    assert name not in STANDARD.types
    if not Path(sys.prefix, "share", f"{name}.msg").is_file():
        pytest.skip(f"the installed wheels have no {name}")


def planning_scene(folder):
    installed(GOALS)
    (folder / "planner.py").write_text(PLANNING)
    (folder / "reverse.py").write_text(REVERSING)
    entities = {"a": {"behaviours": [{"type": "reverse.py:Reverse"}]}}
    clients = {"planner": {"controller": "planner.py:Planner"}}
    return save(folder, {"entities": entities, "clients": clients})


def xs(message):
    return [goal.pose.position.x for goal in message.goals]


@pytest.mark.parametrize("humble", [False, True])
def test_a_replay_reads_and_writes_the_types_of_a_real_bag(data, tmp_path, humble):
    (tmp_path / "throttle.py").write_text(THROTTLE)
    late = {"type": "fault", "input": "rc_inputs", "output": "late", "message": "barc/ECU"}
    late["schedule"] = [{"delay": 0.1}]
    scene = {"entities": {"car": {"behaviours": [{"type": "throttle.py:Throttle"}, late]}}}
    bag, out = data / "laser" / "rplidar_mocap.bag", tmp_path / "out"
    assert mr_sim.replay(save(tmp_path, scene), bag, out, topics=[], humble=humble).ok
    wheels = [(each.FL, each.BR) for each in recorded(bag, "/wheel_speeds")]
    assert len(set(wheels)) > 10
    assert [(each.motor, each.servo) for each in recorded(out, "/ecu")] == wheels
    assert [m.motor for m in recorded(out, "/late")] == [
        m.motor for m in recorded(bag, "/rc_inputs")
    ]


def test_a_simulation_carries_and_records_an_installed_type(tmp_path):
    assert mr_sim.simulate(planning_scene(tmp_path), 1, tmp_path / "out").ok
    assert [xs(message) for message in recorded(tmp_path / "out", "/back")] == [[2, 1]] * 10


def test_a_live_graph_carries_an_installed_type(ros):
    scene = planning_scene(ros.folder)
    from nav_msgs.msg import Goals
    from rclpy.serialization import deserialize_message

    heard = ros.collect("/stand_in/back", GOALS, raw=True)
    ros.run(scene, "--stand-in")
    assert xs(deserialize_message(ros.until(lambda: heard)[0], Goals)) == [2, 1]


def bag_defining(path, text, language="ros2msg", name="lab/msg/Rack"):
    with BagWriter(path) as writer:
        writer.write(writer.add(Channel("/a", name, definition=text, encoding=language)), 1, b"")
    BagReader(path).close()


def test_the_latest_bag_decides_what_a_name_means(tmp_path):
    nested = f"Slot[] slots\n{'=' * 80}\nMSG: lab/Slot\nuint8 number\n"
    bag_defining(tmp_path / "old", nested)
    rack = messages.build("lab/Rack", {"slots": [{"number": 3}, messages.build("lab/Slot")]})
    assert bytes(encode(rack)) == b"\0\1\0\0\2\0\0\0\3\0"
    bag_defining(tmp_path / "new", "int16 height\n")
    assert decode(b"\0\1\0\0\7\0", "lab/msg/Rack").height == 7
    bag_defining(tmp_path / "bad", "int16[ height\n")
    with pytest.raises(mr_sim.InputError, match="lab/msg/Rack in the bag is malformed"):
        messages.build("lab/Rack")


def test_a_bag_may_define_a_type_in_idl(tmp_path):
    installed(GOALS)
    text = Path(sys.prefix, "share", f"{GOALS}.idl").read_text().replace("Goals", "Stops")
    name = "nav_msgs/msg/Stops"
    bag_defining(tmp_path / "bag", f"{'=' * 80}\nIDL: {name}\n{text}", "ros2idl", name)
    values = {"goals": [{"pose": {"position": {"x": 4}}}]}
    assert xs(decode(encode(messages.build(GOALS, values)), name)) == [4]


def test_an_unknown_type_is_named():
    assert messages.message_class("no_msgs/Thing") is None
    assert Input(None, "no_msgs/Thing").types == ()
    with pytest.raises(mr_sim.InputError, match="neither a bag nor a sourced workspace"):
        Input("topic", "no_msgs/Thing")
