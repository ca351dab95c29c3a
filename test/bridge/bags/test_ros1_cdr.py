"""ROS 1 bytes are packed here by hand or by rosbags, and the result is decoded by rosbags."""

import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rosbags import rosbag1
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from mr_sim_bridge.bags import BagReader
from mr_sim_bridge.bags.ros1_cdr import converter

JAZZY, NOETIC = get_typestore(Stores.ROS2_JAZZY), get_typestore(Stores.ROS1_NOETIC)
SIZES = {"uint8": 1, "int16": 2, "float32": 4, "float64": 8}
SHAPES = st.sampled_from(["", "[]", "[2]"])
PLAIN = st.sampled_from([*SIZES, "string"])


@given(
    outer=st.lists(st.tuples(PLAIN | st.just("Inner"), SHAPES), min_size=1, max_size=6),
    inner=st.lists(st.tuples(PLAIN, SHAPES), min_size=1, max_size=3),
    rng=st.randoms(use_true_random=True),
)
def test_any_layout_is_aligned_as_cdr_prescribes(outer, inner, rng):
    ros1, cdr = bytearray(), bytearray()

    def number(raw):
        ros1.extend(raw)
        cdr.extend(bytes(-len(cdr) % len(raw)) + raw)

    def fill(fields):
        for kind, shape in fields:
            count = {"": 1, "[2]": 2, "[]": rng.randrange(3)}[shape]
            if shape == "[]":
                number(struct.pack("<I", count))
            for _ in range(count):
                if kind == "Inner":
                    fill(inner)
                elif kind == "string":
                    text = b"x" * rng.randrange(8)
                    ros1.extend(struct.pack("<I", len(text)) + text)
                    cdr.extend(
                        bytes(-len(cdr) % 4) + struct.pack("<I", len(text) + 1) + text + b"\0"
                    )
                else:
                    number(rng.randbytes(SIZES[kind]))

    def text(fields):
        return "".join(f"{kind}{shape} f{i}\n" for i, (kind, shape) in enumerate(fields))

    fill(outer)
    _, convert = converter(
        "lab/msg/Outer", f"{text(outer)}{'=' * 80}\nMSG: lab/Inner\n{text(inner)}"
    )
    assert convert(bytes(ros1)) == b"\0\1\0\0" + cdr


def sample(kind):
    node, detail = kind
    if node == Nodetype.NAME:
        return NOETIC.types[detail](*(sample(x) for _, x in NOETIC.fielddefs[detail][1]))
    if node == Nodetype.BASE:
        return "abc" if detail[0] == "string" else 1
    items = [sample(detail[0])] * (detail[1] or 2)
    return np.array(items, detail[0][1][0]) if items[0] == 1 else items


@pytest.mark.parametrize(
    ("msgtype", "field", "value"),
    [
        ("sensor_msgs/msg/Range", "range", 1),
        ("sensor_msgs/msg/CameraInfo", "binning_x", 1),
        ("visualization_msgs/msg/Marker", "mesh_resource", "abc"),
        ("shape_msgs/msg/SolidPrimitive", "type", 1),
        ("std_msgs/msg/Empty", "structure_needs_at_least_one_member", 0),
    ],
)
def test_a_type_that_changed_since_ros1_takes_jazzys_form(msgtype, field, value):
    definition, convert = converter(msgtype, NOETIC.generate_msgdef(msgtype)[0])
    old = (
        b""
        if "Empty" in msgtype
        else NOETIC.serialize_ros1(sample((Nodetype.NAME, msgtype)), msgtype)
    )
    assert getattr(JAZZY.deserialize_cdr(convert(bytes(old)), msgtype), field) == value
    assert get_types_from_msg(definition, msgtype)[msgtype][1] in (JAZZY.fielddefs[msgtype][1], [])


def test_what_cannot_be_converted_is_named_and_the_rest_is_read(tmp_path):
    with rosbag1.Writer(tmp_path / "a.bag") as out:
        good = out.add_connection("n", "std_msgs/msg/UInt8", msgdef="", md5sum="0", latching=1)
        loop = out.add_connection("/loop", "lab/msg/Loop", msgdef="Loop next", md5sum="0")
        lost = out.add_connection("/lost", "lab/msg/Lost", msgdef="Absent a", md5sum="0")
        for connection, raw in (good, b"long"), (loop, b""), (lost, b""), (good, b"\7"):
            out.write(connection, 1, raw)
    with BagReader(tmp_path / "a.bag") as bag:
        assert [(c.topic, c.latched, x) for c, _, x in bag.messages()] == [
            ("/n", True, b"\0\1\0\0\7")
        ]
    assert all(
        topic in note for topic, note in zip(["/loop", "/lost", "/n"], bag.notes, strict=True)
    )
