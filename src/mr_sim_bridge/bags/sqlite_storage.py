"""Reads a rosbag2 sqlite3 file of any schema version, without ever writing beside it."""

import os
import shutil
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from .storage import Record, Storage

MAGIC = b"SQLite format 3\0"
_LATEST = 2**63 - 1
_MOST_MISSES = 2_000


class SqliteStorage(Storage):
    """``scratch`` gives a new temporary path, for when the file must be mended to be read."""

    def __init__(
        self, path: Path, name: str, note: Callable[[str], None], scratch: Callable[[], Path]
    ) -> None:
        super().__init__(path, name, note)
        try:
            self._open(scratch)
        except sqlite3.Error as error:
            raise ValueError(f"it is damaged or not a rosbag2 database ({error})") from error

    def _open(self, scratch: Callable[[], Path]) -> None:
        logs = [Path(f"{self.path.resolve()}-{kind}") for kind in ("wal", "journal")]
        if logs := [log for log in logs if log.is_file() and log.stat().st_size]:
            self.path = _with_logs(self.path, logs, scratch())
        if not _torn_bytes(self.path):
            with suppress(sqlite3.DatabaseError), closing(_connect(self.path)) as database:
                self._read_topics(database)
                self._count(database)
                return
        copy = Path(shutil.copyfile(self.path, scratch()))
        # SQLite would pad half a page with zeros, and hand them out as data.
        os.truncate(copy, copy.stat().st_size - _torn_bytes(copy))
        self.path = scratch()
        with closing(_connect(copy)) as damaged, closing(sqlite3.connect(self.path)) as mended:
            damaged.execute("PRAGMA writable_schema = ON")  # Accepts a file shorter than it says.
            self._read_topics(damaged)
            _salvage(damaged, mended)
            self._count(mended)
        copy.unlink()
        self.note(f"{self.name} was cut short or is damaged: its intact messages were read.")

    def _read_topics(self, database: sqlite3.Connection) -> None:
        types = {}
        with suppress(sqlite3.DatabaseError):  # Before Iron there is no such table.
            types = {row["topic_type"]: row for row in _rows(database, "message_definitions")}
        for topic in _rows(database, "topics"):
            about = types.get(topic["type"], {})
            if not isinstance(topic["name"], str) or not isinstance(topic["type"], str):
                continue
            self._add_ros2(
                topic["id"],
                str(topic.get("serialization_format") or ""),
                topic["name"],
                topic["type"],
                definition=str(about.get("encoded_message_definition") or ""),
                encoding=str(about.get("encoding") or ""),
                digest=str(topic.get("type_description_hash") or ""),
                qos=str(topic.get("offered_qos_profiles") or ""),
            )

    def _count(self, database: sqlite3.Connection) -> None:
        rows = database.execute(
            "SELECT topic_id, count(*), min(timestamp), max(timestamp), "
            "min(typeof(timestamp) = 'integer' AND typeof(data) = 'blob') FROM messages GROUP BY 1"
        ).fetchall()
        if not all(isinstance(row[0], int) and row[4] for row in rows):
            raise sqlite3.DatabaseError("a row is malformed")
        self.counts.update({row[0]: row[1] for row in rows})
        self.start = min((row[2] for row in rows), default=0)
        self.end = max((row[3] for row in rows), default=0)

    def records(self, tags: Mapping[int, Any], start: int, stop: int) -> Iterator[Record]:
        query = (
            "SELECT topic_id, timestamp, data FROM messages WHERE timestamp BETWEEN ? AND ? "
            f"AND topic_id IN ({','.join(str(int(key)) for key in tags)}) ORDER BY timestamp, id"
        )
        with closing(_connect(self.path)) as database:
            try:
                span = max(start, self.start), min(stop - 1, self.end)
                for key, time, data in database.execute(query, span):
                    if key not in tags or type(time) is not int or type(data) is not bytes:
                        raise sqlite3.DatabaseError("its index is damaged")
                    yield tags[key], time, data
            except sqlite3.DatabaseError as error:
                self.note(f"{self.name} could not be read to its end: {error}.")


def _connect(path: Path) -> sqlite3.Connection:
    """Even a read-only connection makes -shm and -wal files. An immutable one does not."""
    uri = f"{path.resolve().as_uri()}?immutable=1"
    return sqlite3.connect(uri, uri=True, check_same_thread=False)


def _rows(database: sqlite3.Connection, table: str) -> list[dict[str, Any]]:
    cursor = database.execute(f"SELECT * FROM {table}")
    names = [column[0] for column in cursor.description]
    return [dict(zip(names, row, strict=True)) for row in cursor]


def _torn_bytes(path: Path) -> int:
    """The bytes past the last whole page."""
    with path.open("rb") as file:
        page = int.from_bytes(file.read(18)[16:], "big")
    return path.stat().st_size % (page if page > 1 else 65_536)


def _with_logs(path: Path, logs: list[Path], copy: Path) -> Path:
    """A copy of the database that includes what a killed recorder left in its log."""
    shutil.copyfile(path, copy)
    for log in logs:
        shutil.copyfile(log, f"{copy}-{log.name.rpartition('-')[2]}")
    with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(copy)) as database:
        database.execute("PRAGMA journal_mode = DELETE")
    return copy


def _salvage(damaged: sqlite3.Connection, mended: sqlite3.Connection) -> None:
    mended.executescript(
        "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
        "CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id, timestamp, data);"
        "CREATE INDEX by_time ON messages(timestamp)"
    )
    mended.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", _intact_rows(damaged))
    mended.commit()


def _intact_rows(database: sqlite3.Connection) -> Iterator[tuple[int, int, int, bytes]]:
    """Steps over a damaged page row by row, and over more damage in growing strides."""
    query = "SELECT id, topic_id, timestamp, data FROM messages WHERE id >= ? ORDER BY id LIMIT 1"
    key = misses = 0
    while key <= _LATEST:
        try:
            row = database.execute(query, (key,)).fetchone()
        except sqlite3.DatabaseError:
            misses += 1
            key += 1 << max(0, misses - _MOST_MISSES)
            continue
        if row is None:
            return
        if [type(value) for value in row] == [int, int, int, bytes] and row[0] >= key:
            yield row
        key, misses = max(key, row[0]) + 1, 0
