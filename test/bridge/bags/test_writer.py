import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from mcap.reader import make_reader
from rosbags.highlevel import AnyReader
from rosbags.interfaces import QosDurability

from mr_sim_bridge.bags import BagReader, BagWriter, Channel
from mr_sim_core.errors import InputError

CHATTER = Channel("/chatter", "std_msgs/msg/String")
HI = b"\0\1\0\0\3\0\0\0hi\0"
FILL_THE_DISK = """
import resource, sys
from mr_sim_bridge.bags import BagWriter, Channel
from mr_sim_core.errors import InputError
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
for humble in False, True:
    for count in 2, 100:  # Fails on closing, and on writing.
        try:
            with BagWriter(sys.argv[1], force=True, humble=humble) as out:
                handle = out.add(Channel("/blob", "lab/msg/Blob"))
                for time in range(count):
                    out.write(handle, time, bytes(90_000))
        except InputError as error:
            print(error)
"""


def write(path, time=1, **options):
    with BagWriter(path, **options) as out:
        out.write(out.add(CHATTER), time, HI)
    return path


def tree(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize(("humble", "kind"), [(False, ("mcap", 8)), (True, ("sqlite3", 5))])
def test_rosbags_decodes_what_was_written(tmp_path, humble, kind):
    path = tmp_path / "new" / "run: #1 é"
    with BagWriter(path, humble=humble) as out:
        out.write(out.add(CHATTER), 9, HI)
        out.write(out.add(CHATTER, "raw/chatter"), 5, memoryview(HI))
        assert out.add(Channel("chatter", "std_msgs/String")) == out.add(CHATTER)
        assert not path.exists()
    about = yaml.safe_load((path / "metadata.yaml").read_text())["rosbag2_bagfile_information"]
    assert (about["storage_identifier"], about["version"]) == kind
    assert (about["message_count"], about["duration"]["nanoseconds"]) == (2, 4)
    assert list(path.parent.iterdir()) == [path]
    with AnyReader([path.rename(tmp_path / "plain")]) as peer:
        found = [(c.topic, t, peer.deserialize(x, c.msgtype).data) for c, t, x in peer.messages()]
    assert sorted(found) == [("/chatter", 9, "hi"), ("/raw/chatter", 5, "hi")]


def test_the_mcap_library_can_seek_by_the_index(tmp_path):
    with BagWriter(tmp_path / "out") as out:
        for time in range(300):
            out.write(out.add(CHATTER, f"/t{time // 100}"), time, bytes([time % 256]) * 10_000)
    raw = (tmp_path / "out/out_0.mcap").read_bytes()
    with (tmp_path / "out/out_0.mcap").open("rb") as file:
        peer = make_reader(file, validate_crcs=True)
        found = [m.data for *_, m in peer.iter_messages(["/t1"])]
        assert [record.name for record in peer.iter_metadata()] == ["rosbag2"]
        chunks = peer.get_summary().chunk_indexes
    assert found == [bytes([time]) * 10_000 for time in range(100, 200)]
    assert len(chunks) == 4
    for chunk in chunks:
        content = chunk.chunk_start_offset + chunk.chunk_length - chunk.uncompressed_size
        for index in chunk.message_index_offsets.values():
            message = content + int.from_bytes(raw[index + 23 : index + 31], "little")
            assert (raw[index], raw[message]) == (7, 5)
            assert raw[message + 15 : message + 23] == raw[index + 15 : index + 23]


@pytest.mark.parametrize("humble", [False, True])
def test_latched_channels_stay_transient_local(tmp_path, humble):
    with BagWriter(tmp_path / "out", humble=humble) as out:
        out.add(Channel("/tf_static", "tf/tfMessage"), "/raw/frames")
        out.add(Channel("/map", "nav_msgs/msg/OccupancyGrid", qos="- durability: transient_local"))
        out.add(Channel("/scan", "sensor_msgs/msg/LaserScan", qos="- reliability: best_effort"))
    with AnyReader([tmp_path / "out"]) as peer:
        offers = [c.ext.offered_qos_profiles[0] for c in peer.connections]
    assert [x.durability == QosDurability.TRANSIENT_LOCAL for x in offers] == [True, True, False]
    assert offers[2].reliability.name == "BEST_EFFORT"
    with BagReader(tmp_path / "out") as bag:
        assert [channel.latched for channel in bag.channels] == [True, True, False]


def test_only_force_replaces_a_bag(tmp_path, read):
    path = write(tmp_path / "out")
    with pytest.raises(InputError, match="--force"):
        BagWriter(path)
    write(path, 2, force=True, humble=True)
    assert read(path) == ([(2, "hi")], [])
    assert list(tmp_path.iterdir()) == [path]


def test_force_fills_an_empty_folder(tmp_path, read):
    (tmp_path / "out").mkdir()
    assert read(write(tmp_path / "out", force=True)) == ([(1, "hi")], [])


@pytest.mark.parametrize("name", ["out", "out/notes.txt", "out/run.mcap", "out/metadata.yaml"])
def test_force_never_replaces_anything_else(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    before = tree(tmp_path)
    with pytest.raises(InputError, match="only a bag folder"):
        BagWriter(tmp_path / "out", force=True)
    assert tree(tmp_path) == before


@pytest.mark.parametrize("humble", [False, True])
def test_an_interrupt_leaves_the_old_bag_and_nothing_else(tmp_path, humble):
    path = write(tmp_path / "out")
    before = tree(tmp_path)
    out = BagWriter(path, force=True, humble=humble)
    out.write(out.add(CHATTER), 2, HI)
    with pytest.raises(KeyboardInterrupt), out:
        raise KeyboardInterrupt
    assert tree(tmp_path) == before


def test_an_interrupt_between_the_renames_puts_the_old_bag_back(tmp_path, monkeypatch):
    path, rename = write(tmp_path / "out"), Path.rename
    before = tree(tmp_path)

    def interrupted(source, target):
        if source.name == "new":
            raise KeyboardInterrupt
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write(path, 2, force=True)
    assert tree(tmp_path) == before


def test_a_full_disk_is_named_and_leaves_the_old_bag(tmp_path):
    path = write(tmp_path / "out")
    before = tree(tmp_path)
    said = subprocess.check_output([sys.executable, "-B", "-c", FILL_THE_DISK, path], text=True)
    assert said.count(f"Cannot write the bag {path}: ") == 4
    assert said.count("File too large") == 2
    assert tree(tmp_path) == before


def test_a_time_before_1970_is_refused(tmp_path):
    with pytest.raises(InputError, match="-1 ns"):
        write(tmp_path / "out", -1)
    assert tree(tmp_path) == {}
