"""The text of a URDF or SDF file, after xacro if it needs that."""

import json
import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator

from mr_sim_core.errors import InputError
from mr_sim_core.scene import received, sources
from mr_sim_core.scene.formats import xacro_compat
from mr_sim_core.scene.packages import find_package
from mr_sim_core.scene.yaml_text import read_text

MOST_BYTES = 32 * 2**20
MOST_ELEMENTS = 30_000  # that xacro evaluates
MOST_INCLUDES = 1_000

Args = tuple[tuple[str, str], ...]
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)


def _word(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool | int | float) else value


ArgsField = dict[str, Annotated[str, BeforeValidator(_word)]]


def expanded_text(file: Path, args: Args = ()) -> str:
    """An error names the file."""
    sources.current().files.add(file)
    text = read_text(file, MOST_BYTES)
    live = _COMMENT.sub("", text) if "xacro" in text else ""
    substitutes = "xmlns:xacro" in live and "${" in live
    if not (file.suffix == ".xacro" or "<xacro:" in live or substitutes):
        return text
    key = json.dumps(args)
    try:
        text = received.expansion(key, file) or _expand(file, args)
    except InputError as error:
        raise InputError(f"{file}: xacro: {error}") from None
    sources.current().expanded[key, file] = text
    return text


class _Expansion:
    """Finds packages for xacro, and stops it at the limits."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._packages: dict[str, Path] = {}
        self._includes = self._elements = self._size = 0

    def find(self, package: str) -> str:
        if package not in self._packages:
            self._packages[package] = find_package(package, self._folder)
        return str(self._packages[package])

    def opening(self, file: Path) -> None:
        self._includes += 1
        _check(self._includes, MOST_INCLUDES, "includes")
        if file.is_file():  # Else xacro says so, unless the include is optional.
            text = read_text(file, MOST_BYTES)
            _check(text.count("<") - text.count("</"), MOST_ELEMENTS, "elements")

    def element(self) -> None:
        self._elements += 1
        _check(self._elements, MOST_ELEMENTS, "elements")

    def text(self, value: Any) -> None:
        self._size += len(value) if isinstance(value, str) else 0
        _check(self._size, MOST_BYTES, "characters")


def _check(count: int, most: int, what: str) -> None:
    if count > most:
        raise InputError(f"it expands to more than the limit of {most:,} {what}")


def _expand(file: Path, args: Args) -> str:
    try:
        text, included = xacro_compat.process(file, dict(args), _Expansion(file.parent))
    except Exception as error:  # An expression can raise anything.
        raise InputError(_explained(error)) from None
    sources.current().files.update(found.resolve() for found in included if found.is_file())
    return text


def _explained(error: Exception) -> str:
    cause = xacro_compat.first_cause(error)
    if isinstance(cause, RecursionError):
        return "a macro or an include uses itself without end"
    text = " ".join(str(cause if isinstance(cause, InputError) else error).split())
    hint = ". Give it in the shape's 'args'" if "Undefined substitution argument" in text else ""
    return (text or repr(cause)) + hint
