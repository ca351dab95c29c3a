"""Writes a rosbag2 sqlite3 file, the storage that Humble has without a plugin."""

import sqlite3
from pathlib import Path

from .channel import Channel

# Schema version 4. Humble selects columns by name, so it passes over the definitions and hashes
# that later releases and other tools need for custom types.
_SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
CREATE TABLE schema(schema_version INTEGER PRIMARY KEY, ros_distro TEXT NOT NULL);
INSERT INTO schema VALUES (4, 'humble');
CREATE TABLE metadata(
  id INTEGER PRIMARY KEY, metadata_version INTEGER NOT NULL, metadata TEXT NOT NULL);
CREATE TABLE topics(
  id INTEGER PRIMARY KEY, name TEXT NOT NULL, type TEXT NOT NULL,
  serialization_format TEXT NOT NULL, offered_qos_profiles TEXT NOT NULL,
  type_description_hash TEXT NOT NULL);
CREATE TABLE message_definitions(
  id INTEGER PRIMARY KEY, topic_type TEXT NOT NULL, encoding TEXT NOT NULL,
  encoded_message_definition TEXT NOT NULL, type_description_hash TEXT NOT NULL);
CREATE TABLE messages(
  id INTEGER PRIMARY KEY, topic_id INTEGER NOT NULL, timestamp INTEGER NOT NULL,
  data BLOB NOT NULL);
CREATE INDEX timestamp_idx ON messages (timestamp ASC);
"""


class SqliteSink:
    storage, suffix, version = "sqlite3", ".db3", 5

    def __init__(self, path: Path) -> None:
        self._database = sqlite3.connect(path, check_same_thread=False)
        self._database.executescript(_SCHEMA)
        self._execute = self._database.cursor().execute
        self._defined: set[str] = set()

    def add(self, key: int, channel: Channel) -> None:
        row = key, channel.topic, channel.msgtype, channel.qos, channel.digest
        self._execute("INSERT INTO topics VALUES (?, ?, ?, 'cdr', ?, ?)", row)
        if channel.encoding and channel.msgtype not in self._defined:
            self._defined.add(channel.msgtype)
            about = channel.msgtype, channel.encoding, channel.definition, channel.digest
            self._execute("INSERT INTO message_definitions VALUES (NULL, ?, ?, ?, ?)", about)

    def write(self, key: int, time: int, data: bytes | memoryview) -> None:
        self._execute("INSERT INTO messages VALUES (NULL, ?, ?, ?)", (key, time, data))

    def flush(self) -> None:
        self._database.commit()

    def finish(self, metadata: str, counts: dict[int, int], start: int, end: int) -> None:
        self._execute("INSERT INTO metadata VALUES (NULL, ?, ?)", (self.version, metadata))
        self._database.commit()
        self._database.close()

    def close(self) -> None:
        self._database.close()
