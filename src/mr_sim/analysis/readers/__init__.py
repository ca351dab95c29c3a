"""Reads a run from any supported file, which it tells by the content."""

from pathlib import Path
from typing import Any

from mr_sim.analysis.trajectory import Run
from mr_sim_core.errors import InputError

_BAGS = (b"#ROS", b"\x89MCAP", b"SQLite format 3", b"\x28\xb5\x2f\xfd", b"version https://")


def read_run(
    file: Path, track: str | None = None, *, optional: bool = False, scene: Any = None
) -> Run:
    """``track`` picks one of the file's paths. If ``optional``, a file of one path ignores it."""
    try:
        return _read(file, track, optional, scene)
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}.") from None


def _read(file: Path, track: str | None, optional: bool, scene: Any) -> Run:
    if file.exists() and not (file.is_file() or file.is_dir()):
        raise InputError(f"{file} is not a regular file. Save its content to one first.")
    start = b""
    if not file.is_dir():
        with file.open("rb") as stream:
            start = stream.read(512)
    if file.is_dir() or file.name == "metadata.yaml" or start.startswith(_BAGS):
        from mr_sim.analysis.readers.bag import read_bag

        return read_bag(file, track, optional, scene)
    if (
        start.startswith(b"PK\x03\x04")
        or start.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")[:1] == b"<"
    ):
        from mr_sim.analysis.readers.gps import read_gps

        return read_gps(file).run(track, optional)
    from mr_sim.analysis.readers.text import read_text

    return read_text(file).run(track, optional)
