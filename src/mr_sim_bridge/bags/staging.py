"""Builds a bag folder beside its destination, and moves it there only once it is whole."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from tempfile import mkdtemp

from mr_sim_core.errors import InputError
from mr_sim_core.outputs import Folder, PathLike

from . import metadata

RUN, SCENE = "run.json", "scene.yaml"  # what a recorded run holds beside its bag
CLIENT_LOG = "clients.log"  # what the programs of a run printed
VERDICTS = "verdicts.json"  # of a run that has expectations
RUN_FORMAT = "mr_sim run"
_BAG_FILES = (".mcap", ".db3", ".zstd", ".db3-shm", ".db3-wal", ".db3-journal")


def bag_folder(path: PathLike | None) -> Folder | None:
    """A bag that is to be written, for ``check_outputs``."""
    names = (
        metadata.NAME,
        RUN,
        SCENE,
        CLIENT_LOG,
        VERDICTS,
        *(f"*{ending}" for ending in _BAG_FILES),
    )
    return None if path is None else Folder(path, names)


class Staging:
    """``folder`` is where to write. Nothing at the destination changes before ``commit``."""

    def __init__(self, path: Path, force: bool) -> None:
        self._shown, self._force = path, force
        self.target = Path(os.path.realpath(path))
        self._check()
        self.target.parent.mkdir(parents=True, exist_ok=True)
        prefix = f".{self.target.name[:40]}."
        self._root = Path(mkdtemp(".partial", prefix, self.target.parent))
        self.folder = self._root / "new"
        try:
            self.folder.mkdir()
        except OSError:
            self.discard()
            raise

    def _check(self) -> None:
        if not self.target.exists():
            return
        if obstacle := _why_not_a_bag(self.target):
            raise InputError(
                f"{self._shown} exists and {obstacle}. Choose another name: "
                "--force replaces only a bag folder."
            )
        if not self._force:
            raise InputError(f"{self._shown} exists. Choose another name, or give --force.")

    def commit(self) -> None:
        self._check()
        old = self._root / "old"
        try:
            if self.target.exists():
                _sync(self.folder)
                self.target.rename(old)
            self.folder.rename(self.target)
        finally:
            if old.exists() and self.folder.exists():
                old.rename(self.target)
        self.discard()

    def discard(self) -> None:
        """Removes what was staged. An old bag that could not be put back is kept."""
        if not (self.folder.exists() and (self._root / "old").exists()):
            shutil.rmtree(self._root, ignore_errors=True)


class InPlace:
    """In place of a ``Staging``: a folder that exists, in which a crash leaves what was written."""

    def __init__(self, path: Path) -> None:
        self.folder = self.target = path

    def commit(self) -> None:
        _sync(self.folder)

    def discard(self) -> None:
        """Keeps everything."""


def begin_run(path: Path, force: bool, files: Mapping[str, str]) -> Path:
    """Makes the folder of a run that is yet to be recorded, with these texts in it."""
    try:
        staging = Staging(path, force)
        try:
            for name, text in files.items():
                (staging.folder / name).write_text(text, encoding="utf-8")
            staging.commit()
        finally:
            staging.discard()
    except OSError as error:
        raise InputError(f"Cannot write the bag {path}: {error.strerror}.") from error
    return staging.target


def _why_not_a_bag(path: Path) -> str | None:
    if not path.is_dir():
        return "is a file"
    entries = sorted(path.iterdir())
    # A scene in any other folder is the user's own work. A run that crashed has no metadata.
    recorded = (path / RUN).is_file() and f'"{RUN_FORMAT}"'.encode() in (path / RUN).read_bytes()
    known = (metadata.NAME, CLIENT_LOG, VERDICTS, *((RUN, SCENE) if recorded else ()))
    for entry in entries:
        if entry.is_dir() or not (entry.name in known or entry.name.endswith(_BAG_FILES)):
            return f"holds {entry.name}, which is no part of a bag"
    if recorded:
        return None
    described = path / metadata.NAME
    if entries and not (
        described.exists() and metadata.ROOT_KEY.encode() in described.read_bytes()
    ):
        return f"has no {metadata.NAME} of a bag"
    return None


def _sync(folder: Path) -> None:
    """The new bag must be on the disk before the old one is given up."""
    for path in folder.iterdir():
        with path.open("rb+") as file:
            os.fsync(file.fileno())
