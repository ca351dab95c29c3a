import sqlite3
from contextlib import closing

import pytest
from rosbags.rosbag2 import Reader, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

import mr_sim
from mr_sim_bridge.codec import build
from support.build import head

RANGE = "sensor_msgs/msg/Range"


@pytest.mark.parametrize("frame", ["s", "son", "sonar"])
def test_each_range_is_written_with_the_definition_that_its_bytes_follow(tmp_path, frame):
    humble, values = get_typestore(Stores.ROS2_HUMBLE), {"header": head(1, frame), "range": 1.5}
    message = build(RANGE, values | {"field_of_view": 0.1, "max_range": 4})
    raw = bytes(humble.serialize_cdr(message, RANGE))
    with Writer(tmp_path / "in", version=8) as writer:
        writer.write(writer.add_connection("/range", RANGE, typestore=humble), 10**9, raw)
    with closing(sqlite3.connect(next(tmp_path.glob("in/*.db3")))) as database:
        database.execute("DROP TABLE message_definitions")
    sonar = {"type": "range", "input": "range", "output": "mr/range"}
    entity = {"reality": "real", "pose": {"xyz": [0, 0, 1]}, "behaviours": [sonar]}
    mr_sim.replay({"entities": {"sonar": entity}}, tmp_path / "in", tmp_path / "out")
    for topic in "/range", "/mr/range":
        with Reader(tmp_path / "out") as reader:
            (connection,) = [c for c in reader.connections if c.topic == topic]
            ((_, _, data),) = reader.messages([connection])
        store = get_typestore(Stores.EMPTY)
        store.register(get_types_from_msg(connection.msgdef.data, RANGE))
        assert store.deserialize_cdr(data, RANGE).range == 1.5
        assert bytes(data) == raw
