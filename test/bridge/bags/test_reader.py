import os
import random
import shutil
import sqlite3
import tracemalloc
from contextlib import closing

import pytest
import zstandard
from mcap.writer import Writer as McapWriter

from mr_sim_bridge.bags import BagReader, BagWriter, Channel, chunked
from mr_sim_core.errors import InputError

KINDS = ["mcap", "mcap_zstd", "mcap_lz4", "mcap_unchunked", "mcap_bare"]
KINDS += ["ros1", "ros1_bz2", "ros1_lz4", "sqlite"]
TALK = [(1000 + i, random.Random(i).randbytes(100).hex()) for i in range(200)]


@pytest.mark.parametrize("kind", KINDS)
def test_shuffled_messages_come_in_order_of_time(record, read, kind):
    path = record(kind, random.Random(0).sample(TALK, len(TALK)))
    assert read(path) == (TALK, [])
    assert read(path, start=1050, stop=1060)[0] == TALK[50:60]
    assert read(path, channels=[])[0] == []


@pytest.mark.parametrize("kind", KINDS)
def test_an_empty_bag_spans_zero_to_zero(record, kind):
    with BagReader(record(kind, [])) as bag:
        assert (bag.start, bag.end, bag.notes, list(bag.messages())) == (0, 0, [], [])


@pytest.mark.parametrize("kind", ["mcap", "ros1", "sqlite"])
def test_two_passes_run_at_once_and_equal_times_keep_their_order(record, kind):
    talk = [(0, text) for _, text in TALK]
    with BagReader(record(kind, talk)) as bag:
        pairs = list(zip(bag.messages(), bag.messages(bag.channels), strict=True))
    assert all(one == other for one, other in pairs)
    assert [data[8:-1].decode() for (_, _, data), _ in pairs] == [text for _, text in talk]


@pytest.mark.parametrize("kind", KINDS)
def test_a_recording_cut_short_gives_what_came_before_the_cut(record, read, kind):
    path = record(kind, TALK)
    size = path.stat().st_size
    for share, least in (0.85, 140), (0.7, 80), (0.61, 50):
        os.truncate(path, int(size * share))
        found, notes = read(path)
        assert found == TALK[: len(found)]
        assert least <= len(found) < len(TALK)
        assert "cut short" in " ".join(notes)


@pytest.mark.parametrize("kind", ["mcap", "mcap_unchunked", "ros1"])
def test_the_last_whole_message_before_a_cut_is_kept(record, read, kind):
    path = record(kind, TALK)
    os.truncate(path, path.read_bytes().index(TALK[77][1].encode()) + 199)
    assert read(path)[0] == TALK[:77]


@pytest.mark.parametrize("kind", ["ros1", "ros1_lz4", "ros1_bz2"])
def test_a_ros1_chunk_that_was_never_closed_is_read(record, read, kind):
    path = record(kind, TALK[:5])
    raw = bytearray(path.read_bytes())
    index = raw.index(b"index_pos=") + 10
    raw[index : index + 8] = bytes(8)
    size = raw.index(b"size=") + 5
    length = size + 4
    end = length + 4 + int.from_bytes(raw[length : length + 4], "little")
    raw[size : size + 4] = raw[length : length + 4] = bytes(4)
    path.write_bytes(raw[:end])
    assert read(path)[0] == TALK[:5]


def test_a_chunk_that_fails_its_checksum_costs_only_its_own_messages(record, read):
    path = record("mcap", TALK)
    path.write_bytes(path.read_bytes().replace(TALK[77][1].encode(), b"x" * 200))
    found, notes = read(path)
    assert set(TALK[:55] + TALK[100:]) <= set(found) < set(TALK)
    assert "checksum" in notes[0]


@pytest.mark.parametrize("kind", KINDS)
def test_damage_gives_messages_or_an_input_error(record, kind):
    path = record(kind, TALK[:40])
    whole, rng, outcomes = path.read_bytes(), random.Random(1), []
    for _ in range(25):
        raw = bytearray(whole[: rng.choice([len(whole), rng.randrange(1, len(whole))])])
        for _ in range(rng.randrange(12)):
            raw[rng.randrange(len(raw))] = rng.randrange(256)
        path.write_bytes(raw)
        try:
            with BagReader(path) as bag:
                outcomes.append(len(list(bag.messages())))
        except InputError:
            outcomes.append(0)
    assert max(outcomes) > 0


def test_a_killed_recorders_log_is_read_and_left_alone(record, read, tmp_path):
    path, crashed = record("sqlite", TALK[:1]), tmp_path / "crashed #1?"
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("INSERT INTO messages SELECT NULL, topic_id, 2000, data FROM messages")
        database.commit()
        shutil.copytree(path.parent, crashed, ignore=shutil.ignore_patterns("*.yaml"))
    before = {file: file.read_bytes() for file in crashed.iterdir()}
    assert read(crashed)[0] == [TALK[0], (2000, TALK[0][1])]
    assert before == {file: file.read_bytes() for file in crashed.iterdir()}


@pytest.mark.parametrize("metadata", [None, "", "rosbag2_bagfile_information: {vers"])
def test_files_without_usable_metadata_are_merged_by_time(record, read, tmp_path, metadata):
    record("mcap", TALK[:100:2], "a_2.mcap")
    record("mcap", TALK[1:100:2], "a_10.mcap")
    last = record("mcap", TALK[100:], "last")
    (tmp_path / "a_0.mcap.zstd").write_bytes(zstandard.compress(last.read_bytes()))
    (tmp_path / "a_11.mcap").touch()
    if metadata is not None:
        (tmp_path / "metadata.yaml").write_text(metadata)
    found, notes = read(tmp_path)
    assert found == TALK
    assert "metadata.yaml" in notes[0]
    assert "a_11.mcap" in notes[1]


def test_a_missing_part_is_named(data, tmp_path):
    for file in (data / "bag_formats/split_mcap").iterdir():
        if file.name != "wbag_2.mcap":
            (tmp_path / file.name).symlink_to(file)
    with BagReader(tmp_path) as bag:
        assert 4000 < len(list(bag.messages())) < 6074
    assert bag.notes[0] == "wbag_2.mcap is listed in metadata.yaml but is missing."


def test_a_topic_in_another_encoding_is_named_and_left_out(tmp_path):
    with (tmp_path / "a.mcap").open("wb") as file:
        writer = McapWriter(file)
        writer.start()
        writer.add_message(writer.register_channel("/status", "json", 0), 1, b"{}", 1)
        writer.finish()
    with BagReader(tmp_path / "a.mcap") as bag:
        assert (bag.channels, list(bag.messages())) == ([], [])
    assert "/status" in bag.notes[0]


@pytest.mark.parametrize("stragglers", [False, True])
def test_memory_stays_far_below_the_bags_size(tmp_path, monkeypatch, stragglers):
    monkeypatch.setattr(chunked, "_MOST_HELD_BYTES", 1 << 20)
    times = [i if stragglers and i % 20 == 0 else 10_000 + i for i in range(3000)]
    tracemalloc.start()
    try:
        with BagWriter(tmp_path / "out") as out:
            handle = out.add(Channel("/blob", "lab/msg/Blob"))
            for time in times:
                out.write(handle, time, bytes(16_000))
        with BagReader(tmp_path / "out") as bag:
            assert [time for _, time, _ in bag.messages()] == sorted(times)
        assert tracemalloc.get_traced_memory()[1] < 48e6 / 4
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "does not exist"),
        (b"", "empty"),
        (b"entities: {}", "not a ROS 1 .bag"),
        (b"version https://git-lfs", "Git LFS"),
        (b"SQLite format 3\0", "not a rosbag2 database"),
    ],
)
def test_what_is_no_bag_is_refused_with_the_cause(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "x.bag").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        BagReader(tmp_path / "x.bag")


def test_a_folder_of_bags_is_refused_with_one_to_try(record, tmp_path):
    record("ros1", [], "run.bag")
    with pytest.raises(InputError, match=r"such as .*run\.bag"):
        BagReader(tmp_path)
