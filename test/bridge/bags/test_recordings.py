"""Real recordings, against rosbags, mcap and the bags' own metadata."""

from collections import Counter

import pytest
import yaml
from mcap.reader import make_reader
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from mr_sim_bridge.bags import BagReader, BagWriter

JAZZY = get_typestore(Stores.ROS2_JAZZY)
ROS1 = [
    "laser/hokuyo.bag",
    "laser/rplidar_mocap.bag",
    "wrench/drill.bag",
    "gps/husky.bag",
    "camera/realsense_depth.bag",
    "camera/raspicam_aruco.bag",
    "camera/spot_encodings/raw.bag",
    "camera/spot_encodings/compressed.bag",
    "camera/spot_encodings/compressedDepth.bag",
    "bag_formats/ros1_bz2/example-bz2.bag",
]
ROS2 = [
    "empty",
    "service_events_mcap",
    "split_mcap",
    "split_sqlite",
    "talker_mcap",
    "talker_sqlite",
    "v1_sqlite",
    "v3_sqlite",
    "zstd_file_mcap",
    "zstd_file_split",
    "zstd_file_sqlite",
    "zstd_message_split",
    "../laser/pioneer_sick",
]


def copy(source, target, **options):
    with BagReader(source) as bag, BagWriter(target, **options) as out:
        handles = {channel: out.add(channel) for channel in bag.channels}
        messages = list(bag.messages())
        for channel, time, message in messages:
            out.write(handles[channel], time, message)
    return [(channel.topic, time, message) for channel, time, message in messages]


@pytest.mark.parametrize("name", ROS1)
def test_ros1_messages_become_the_cdr_that_rosbags_makes(data, name):
    with AnyReader([data / name]) as peer, BagReader(data / name) as bag:
        header = "std_msgs/msg/Header"
        store = get_typestore(Stores.EMPTY)
        store.register({**peer.typestore.fielddefs, header: JAZZY.fielddefs[header]})
        expected = Counter(
            ("/" + c.topic.lstrip("/"), time, bytes(store.ros1_to_cdr(raw, c.msgtype)))
            for c, time, raw in peer.messages()
        )
        found = [(channel.topic, time, message) for channel, time, message in bag.messages()]
    assert Counter(found) == expected
    times = [time for _, time, _ in found]
    assert times == sorted(times)
    assert (bag.start, bag.end, bag.notes) == (times[0], times[-1], [])
    assert sum(channel.count for channel in bag.channels) == len(found)
    assert not any(channel.msgtype.startswith("tf/") for channel in bag.channels)


@pytest.mark.parametrize("humble", [False, True])
@pytest.mark.parametrize("name", ROS2)
def test_every_format_is_copied_with_no_message_lost(data, tmp_path, name, humble):
    folder = data / "bag_formats" / name
    before = {path: path.stat().st_mtime_ns for path in [folder, *folder.iterdir()]}
    found = copy(folder, tmp_path / "out", humble=humble)
    about = yaml.safe_load((folder / "metadata.yaml").read_text())["rosbag2_bagfile_information"]
    assert len(found) == about["message_count"]
    assert not any(message.startswith(b"\x28\xb5") for *_, message in found)
    with AnyReader([tmp_path / "out"], default_typestore=JAZZY) as peer:
        assert Counter((c.topic, t, bytes(raw)) for c, t, raw in peer.messages()) == Counter(found)
    assert before == {path: path.stat().st_mtime_ns for path in [folder, *folder.iterdir()]}


def test_the_storage_decides_a_type_that_the_metadata_gets_wrong(data):
    with BagReader(data / "bag_formats/v3_sqlite/metadata.yaml") as bag:
        found = [(c.msgtype, c.count) for c in bag.channels if c.topic == "/test_topic"]
    assert found == [("test_msgs/msg/Primitives", 3)]
    assert bag.notes == ["test.db3 is not listed in metadata.yaml and was not read."]


def test_custom_ros1_types_can_be_decoded_from_the_copy(data, tmp_path):
    def values(path):
        with AnyReader([path]) as peer:
            custom = [c for c in peer.connections if c.msgtype.startswith("barc/")]
            return [repr(peer.deserialize(raw, c.msgtype)) for c, _, raw in peer.messages(custom)]

    copy(data / "laser/rplidar_mocap.bag", tmp_path / "out")
    expected = values(data / "laser/rplidar_mocap.bag")
    assert expected
    assert values(tmp_path / "out") == expected


def test_service_events_can_be_decoded_from_the_copy(data, tmp_path):
    copy(data / "bag_formats/service_events_mcap", tmp_path / "out")
    with BagReader(tmp_path / "out") as bag:
        channel = next(c for c in bag.channels if c.msgtype.endswith("_Event"))
        store = get_typestore(Stores.EMPTY)
        store.register(get_types_from_msg(channel.definition, "test_msgs/msg/Event"))
        events = [
            store.deserialize_cdr(x, "test_msgs/msg/Event") for *_, x in bag.messages([channel])
        ]
    assert sum(len(event.request) + len(event.response) for event in events) == 4


def test_an_mcap_of_the_ros1_profile_gives_jazzy_clouds(data):
    path, kind = data / "cloud/ouster_os1.mcap", "sensor_msgs/msg/PointCloud2"
    noetic = get_typestore(Stores.ROS1_NOETIC)
    with path.open("rb") as file, BagReader(path) as bag:
        peer = list(make_reader(file).iter_messages())
        found = list(bag.messages())
    assert [time for _, time, _ in found] == [message.log_time for *_, message in peer]
    clouds = [JAZZY.deserialize_cdr(x, kind) for c, _, x in found if c.msgtype == kind]
    old = [noetic.deserialize_ros1(m.data, kind) for s, _, m in peer if "PointCloud2" in s.name]
    assert len(clouds) == 2
    assert [x.data.tobytes() for x in clouds] == [x.data.tobytes() for x in old]
