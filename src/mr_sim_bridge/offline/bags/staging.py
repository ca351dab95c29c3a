"""Builds a bag folder beside its destination, and moves it there only once it is whole."""

import os
import shutil
from pathlib import Path
from tempfile import mkdtemp

from mr_sim_core.errors import InputError

from . import metadata

_BAG_FILES = (".mcap", ".db3", ".zstd", ".db3-shm", ".db3-wal", ".db3-journal")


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


def _why_not_a_bag(path: Path) -> str | None:
    if not path.is_dir():
        return "is a file"
    entries = sorted(path.iterdir())
    for entry in entries:
        if entry.is_dir() or not (entry.name == metadata.NAME or entry.name.endswith(_BAG_FILES)):
            return f"holds {entry.name}, which is no part of a bag"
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
