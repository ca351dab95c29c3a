"""Writes files whole or not at all, and never over an input."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TextIO

from mr_sim_core.errors import InputError


def check_outputs(files: Sequence[Path], inputs: Sequence[Path], force: bool) -> None:
    places = [file.resolve() for file in files]
    for file, place in zip(files, places, strict=True):
        if places.count(place) > 1:
            raise InputError(f"{file} would be written twice. Choose another name.")
        if not os.path.exists(file):  # noqa: PTH110
            continue
        if any(source.exists() and file.samefile(source) for source in inputs):
            raise InputError(f"{file} is one of the inputs. Choose another name.")
        if not file.is_file():
            raise InputError(f"{file} exists and is not a file. Choose another name.")
        if not force:
            raise InputError(f"{file} exists. Choose another name, or give --force.")


def write_file(file: Path, fill: Callable[[TextIO], object]) -> None:
    target = file.resolve()
    partial = target.with_name(f".{target.name[:40]}.{os.getpid()}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("w", encoding="utf-8", errors="replace", newline="") as stream:
                fill(stream)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{file} cannot be written: {error.strerror}.") from None
