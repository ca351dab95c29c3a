import struct
from functools import partial

import pytest
from mcap.writer import CompressionType
from mcap.writer import Writer as McapWriter
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from mr_sim_bridge.bags import BagReader

STRING = "std_msgs/msg/String"


def cdr(text):
    return b"\0\1\0\0" + struct.pack("<I", len(text) + 1) + text.encode() + b"\0"


def write_mcap(path, messages, compression=CompressionType.NONE, **options):
    with path.open("wb") as file:
        writer = McapWriter(file, chunk_size=4000, compression=compression, **options)
        writer.start("ros2")
        schema = writer.register_schema(STRING, "ros2msg", b"string data")
        channel = writer.register_channel("/chatter", "cdr", schema)
        for time, text in messages:
            writer.add_message(channel, time, cdr(text), time)
        writer.finish()
    return path


def write_ros1(path, messages, compression=None):
    writer = rosbag1.Writer(path)
    writer.chunk_threshold = 4000
    if compression:
        writer.set_compression(writer.CompressionFormat[compression])
    with writer:
        connection = writer.add_connection("chatter", STRING, msgdef="string data", md5sum="0")
        for time, text in messages:
            writer.write(connection, time, struct.pack("<I", len(text)) + text.encode())
    return path


def write_sqlite(path, messages):
    with rosbag2.Writer(path, version=8) as writer:
        store = get_typestore(Stores.ROS2_JAZZY)
        connection = writer.add_connection("/chatter", STRING, typestore=store)
        for time, text in messages:
            writer.write(connection, time, cdr(text))
    return next(path.glob("*.db3"))


@pytest.fixture
def record(tmp_path):
    """Has a peer library write (time, text) pairs on /chatter, and gives the storage file."""
    writers = {
        "mcap": write_mcap,
        "mcap_zstd": partial(write_mcap, compression=CompressionType.ZSTD),
        "mcap_lz4": partial(write_mcap, compression=CompressionType.LZ4),
        "mcap_unchunked": partial(write_mcap, use_chunking=False),
        "mcap_bare": partial(write_mcap, repeat_channels=False, repeat_schemas=False),
        "ros1": write_ros1,
        "ros1_bz2": partial(write_ros1, compression="BZ2"),
        "ros1_lz4": partial(write_ros1, compression="LZ4"),
        "sqlite": write_sqlite,
    }
    return lambda kind, messages, name="bag": writers[kind](tmp_path / name, messages)


@pytest.fixture
def read():
    """Gives a bag's String messages as (time, text) pairs, and its notes."""

    def texts(path, **window):
        with BagReader(path) as bag:
            found = [(time, bytes(data[8:-1]).decode()) for _, time, data in bag.messages(**window)]
            return found, bag.notes

    return texts
