"""A batch's folder. Each run is saved as it ends, so that the batch can go on after any stop."""

import dataclasses
import fcntl
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mr_sim.batch.job import Outcome, Result
from mr_sim_core.errors import InputError
from mr_sim_core.outputs import write_atomically

VERSION = 1
_MARK = "batch.json"
_TABLES, _REPORT = ("results.csv", "results.json"), "report.html"
NAMES = (_MARK, *_TABLES, _REPORT, "runs")  # all that a batch writes in its folder


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def place(self, run: str) -> Path:
        return self.folder / "runs" / run

    def finished(self, run: str) -> Result | None:
        """A run's saved result. One that ended in an error is to be tried again."""
        try:
            result = Result(**json.loads((self.place(run) / "result.json").read_bytes()))
        except (OSError, ValueError, TypeError):
            return None
        return result if result.status in ("passed", "failed") else None

    def save(self, outcome: Outcome) -> None:
        """The result comes last, so that a run which has one has everything."""
        place = self.place(outcome.result.run)
        result = json.dumps(dataclasses.asdict(outcome.result), indent=1) + "\n"
        files = {"scene.yaml": outcome.scene, "log.txt": outcome.log, "paths.json": outcome.paths}
        files["result.json"] = result
        place.mkdir(parents=True, exist_ok=True)
        for leftover in place.glob(".bag.*.partial"):
            shutil.rmtree(leftover, ignore_errors=True)
        for name, text in files.items():
            if text:
                write_atomically(place / name, text, durable=True)
            else:
                (place / name).unlink(missing_ok=True)

    def paths(self, run: str) -> dict[str, list[list[float]]]:
        """Rows of time, x and y, by entity. A run without expectations has none."""
        file = self.place(run) / "paths.json"
        return json.loads(file.read_bytes()) if file.exists() else {}

    def save_tables(self, csv: str, document: str) -> None:
        for name, text in zip(_TABLES, (csv, document), strict=True):
            write_atomically(self.folder / name, text, durable=True)

    def save_report(self, page: str) -> None:
        write_atomically(self.folder / _REPORT, page, durable=True)


@contextmanager
def opened(folder: Path, fingerprint: str, *, force: bool) -> Iterator[Store]:
    """Locks the folder. It must be new, empty, or this batch's; ``force`` takes another batch's."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        handle = os.open(folder, os.O_RDONLY)
    except OSError as error:
        raise InputError(f"{folder} cannot be used as a folder: {error.strerror}.") from None
    try:
        _lock(handle, folder)
        _claim(folder, fingerprint, force)
        yield Store(folder.resolve())
    except OSError as error:
        if isinstance(error, BrokenPipeError):
            raise
        raise InputError(f"The batch in {folder} cannot go on: {error}.") from None
    finally:
        os.close(handle)


def _lock(handle: int, folder: Path) -> None:
    try:
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise InputError(f"Another batch is running in {folder}.") from None
    except OSError:
        pass  # Some network file systems cannot lock a folder.


def _claim(folder: Path, fingerprint: str, force: bool) -> None:
    mark = {"format": "mr_sim batch", "version": VERSION, "fingerprint": fingerprint}
    if any(not entry.name.startswith(".") for entry in folder.iterdir()):
        try:
            found = json.loads((folder / _MARK).read_bytes())
        except (OSError, ValueError):
            found = None
        if not isinstance(found, dict) or found.get("format") != mark["format"]:
            raise InputError(f"{folder} holds files, and is no batch's folder. Choose another.")
        if found == mark and not force:
            return
        if not force:
            raise InputError(
                f"{folder} holds a batch of another experiment, or its scenes, bags or controllers "
                "have changed since. Choose another folder with -o, or replace it with --force."
            )
        if (folder / "runs").exists():
            shutil.rmtree(folder / "runs")
        for name in (*_TABLES, _REPORT):
            (folder / name).unlink(missing_ok=True)
    write_atomically(folder / _MARK, json.dumps(mark) + "\n", durable=True)
