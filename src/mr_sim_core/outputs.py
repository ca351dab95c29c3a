"""Checks the files that a command will write, and writes each whole or not at all."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import TextIO

from mr_sim_core.errors import InputError

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class Folder:
    """An output folder, and the patterns of the names that are written or replaced in it."""

    path: PathLike
    names: Sequence[str]


def check_outputs(
    outputs: Iterable[PathLike | Folder | None], inputs: Iterable[PathLike | None], *, force: bool
) -> None:
    """Refuses, before any work, an output that would harm an input or another output.

    No flag overrides that. ``force`` only lets a file replace one that is no part of the run.
    Whether a folder may be replaced is for its writer to say.
    """
    wanted = [output for output in outputs if output is not None]
    sources = [(given, _real(given)) for given in inputs if given is not None]
    for number, output in enumerate(wanted):
        shown = _path(output)
        for given, source in sources:
            if _covers(output, source) or (source.is_dir() and _real(shown).is_relative_to(source)):
                raise InputError(
                    f"The output {shown} would overlap {given}, which exists as one of the inputs. "
                    "Choose another name."
                )
        for other in wanted[:number]:
            if _covers(output, _real(_path(other))) or _covers(other, _real(shown)):
                raise InputError(
                    f"{shown} would be written twice, also as {_path(other)}. Choose another name."
                )
    for output in wanted:
        if not isinstance(output, Folder):
            _check_file(output, force)


def cache_folder(*inside: str) -> Path:
    """Where what can be made again is kept. It may not exist yet."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "mr_sim", *inside)


@contextmanager
def replacing(file: Path, *, durable: bool = False, make_folder: bool = True) -> Iterator[TextIO]:
    """A text stream, with bytes in its ``buffer``, that becomes ``file`` if all goes well."""
    target = _real(file)
    partial = target.with_name(f".{target.name[:40]}.{os.getpid()}.partial")
    try:
        if make_folder:
            target.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("w", encoding="utf-8", errors="replace", newline="") as stream:
            yield stream
            if durable:
                stream.flush()
                os.fsync(stream.fileno())
        partial.replace(target)
    except OSError as error:
        raise InputError(f"{file} cannot be written: {error.strerror}.") from None
    finally:
        with suppress(OSError):
            partial.unlink()


def write_atomically(file: Path, text: str, *, durable: bool, make_folder: bool = True) -> None:
    with replacing(file, durable=durable, make_folder=make_folder) as stream:
        stream.write(text)


def _path(output: PathLike | Folder) -> PathLike:
    return output.path if isinstance(output, Folder) else output


def _real(path: PathLike) -> Path:
    return Path(os.path.realpath(path))


def _covers(output: PathLike | Folder, place: Path) -> bool:
    """Whether writing the output would replace what is at a place, or stand in its way."""
    own = _real(_path(output))
    with suppress(OSError):
        if own.samefile(place):
            return True
    if not place.is_relative_to(own):
        return False
    if place == own or not isinstance(output, Folder):
        return True
    return any(fnmatch(place.relative_to(own).parts[0], name) for name in output.names)


def _check_file(file: PathLike, force: bool) -> None:
    path = _real(file)
    if os.path.lexists(path):
        if not path.is_file():
            what = "a folder" if path.is_dir() else "not a plain file"
            raise InputError(f"{file} exists and is {what}. Give the name of a file.")
        if not force:
            raise InputError(f"{file} exists. Choose another name, or give --force.")
    folder = next(above for above in path.parents if os.path.lexists(above))
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"{file} cannot be written: {folder} is no folder that you may write in.")
