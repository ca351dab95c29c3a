"""Reads a file of trajectories in any format, which it tells by the content."""

from pathlib import Path

from mr_sim_core.errors import InputError
from mr_sim_core.tables.csv_files import read_csv
from mr_sim_core.tables.gps_files import read_gps
from mr_sim_core.tables.trajectory import Playback, Trajectories


def first_bytes(file: Path) -> bytes:
    if file.exists() and not file.is_file():
        raise InputError(f"{file} is not a regular file. Save its content to one first.")
    with file.open("rb") as stream:
        return stream.read(512)


def read_trajectories(file: Path, playback: Playback | None = None) -> Trajectories:
    start = first_bytes(file).lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")
    return (read_gps if start.startswith((b"<", b"PK\x03\x04")) else read_csv)(file, playback)
