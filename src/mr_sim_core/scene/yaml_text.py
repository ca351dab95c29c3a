"""Reads YAML as people write it, and remembers the line of every value.

Scalars follow YAML 1.2, so ``1e-3`` is a number and ``on`` a word. Values are built from the
parser's events, which lets a repeated key, deep nesting and an alias bomb be refused at once.
"""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from mr_sim_core.errors import InputError
from mr_sim_core.outputs import check_outputs, write_atomically

MOST_BYTES = 16 * 2**20
MOST_VALUES = 1_000_000
DEEPEST = 100

Place = tuple[str | int, ...]

_INTEGER = re.compile(r"[-+]?[0-9]{1,30}")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False, ".nan": float("nan")}
_WORDS |= {".inf": float("inf"), "+.inf": float("inf"), "-.inf": float("-inf")}
_SLIPS = {
    "\t": " Indent with spaces, not tabs.",
    "\xa0": " Retype the spaces here: some are no-break spaces, as pasted from a page.",
    "```": " Remove the ``` lines round the YAML.",
}
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def read_text(file: Path, most: int = MOST_BYTES) -> str:
    """A text file in UTF-8 or UTF-16, or failing those in Windows' code page."""
    try:
        with file.open("rb") as stream:
            raw = stream.read(most + 1)
    except OSError as error:
        raise InputError(f"{file}: cannot be read: {error.strerror}.") from None
    if len(raw) > most:
        raise InputError(f"{file}: is larger than the limit of {most >> 20} MiB.")
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return raw.decode("utf-16", errors="replace")
    if b"\0" in (raw := raw.rstrip(b"\0")):
        raise InputError(f"{file}: is not a text file.")
    try:
        return raw.decode("utf-8-sig")
    except UnicodeDecodeError:
        return raw.decode("cp1252", errors="replace")


def parse(text: str, source: str) -> tuple[Any, dict[Place, int]]:
    """The value of a YAML text, and the line of each place in it."""
    builder = _Builder(source)
    try:
        return builder.document(yaml.parse(text, _LOADER)), builder.lines
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        rows = text.splitlines()
        row = rows[line - 1] if line <= len(rows) else ""
        begun = error.context_mark.line + 1 if error.context_mark else line
        near = "".join(rows[max(line - 2, 0) : line - 1]) + row
        hint = "".join(text for mark, text in _SLIPS.items() if mark in near)
        hint += f" It is in what begins on line {begun}." if begun != line else ""
        raise InputError(f"{source}:{line}: not valid YAML: {error.problem}.{hint}") from None
    except (yaml.YAMLError, UnicodeError) as error:
        raise InputError(f"{source}: not valid YAML: {str(error).splitlines()[0]}.") from None


class _Dumper(getattr(yaml, "CSafeDumper", yaml.SafeDumper)):  # type: ignore[misc]
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _text(dumper: Any, text: str) -> Any:
    """Quotes a text that YAML 1.2 would read as a number or as nothing."""
    ambiguous = _FLOAT.fullmatch(text) or text.lower() in _WORDS
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style="'" if ambiguous else None)


_Dumper.add_representer(str, _text)


def dump(value: Any, *, one_line: bool = False) -> str:
    """Plain data as YAML that ``parse`` reads back exactly."""
    options: dict[str, Any] = {
        "sort_keys": False,
        "default_flow_style": None,
        "allow_unicode": True,
        "width": 100,
    }
    if one_line:  # Within a list, a text is quoted as it must be anywhere.
        options |= {"default_flow_style": True, "width": MOST_BYTES}
        return yaml.dump([value], Dumper=_Dumper, **options).strip()[1:-1]
    return yaml.dump(value, Dumper=_Dumper, **options).removesuffix("...\n")


def save(file: Path, value: Any, *, force: bool = False) -> None:
    """Writes a YAML file whole or not at all."""
    check_outputs([file], [], force=force)
    write_atomically(file, dump(value), durable=True)


def _line(event: Any) -> int:
    return event.start_mark.line + 1


def _scalar(event: yaml.ScalarEvent) -> Any:
    text = event.value
    if event.style or event.tag:
        return text
    if _INTEGER.fullmatch(text):
        return int(text)
    return float(text) if _FLOAT.fullmatch(text) else _WORDS.get(text.lower(), text)


class _Builder:
    def __init__(self, source: str) -> None:
        self.lines: dict[Place, int] = {}
        self._source = source
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._count = 0

    def document(self, events: Iterator[Any]) -> Any:
        self._events = events
        values = []
        for event in events:
            if isinstance(event, yaml.DocumentStartEvent):
                values.append(self._value(next(events), ()))
                if len(values) > 1 and values[-1] is not None:
                    raise self._error(event, "a second YAML document begins. Remove the '---'")
        return values[0] if values else None

    def _error(self, event: Any, text: str) -> InputError:
        return InputError(f"{self._source}:{_line(event)}: {text}.")

    def _value(self, event: Any, place: Place) -> Any:
        before = self._count
        self.lines.setdefault(place, _line(event))
        if len(place) > DEEPEST:
            raise self._error(event, f"nested deeper than the limit of {DEEPEST} levels")
        value: Any
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._error(event, f"no anchor '&{event.anchor}' ends before this line")
            value, size = self._anchors[event.anchor]
            self._count += size
        elif isinstance(event, yaml.ScalarEvent):
            value = _scalar(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = []
            while not isinstance(item := next(self._events), yaml.SequenceEndEvent):
                value.append(self._value(item, (*place, len(value))))
        else:
            value = self._mapping(place)
        self._count += 1
        if self._count > MOST_VALUES:
            raise self._error(event, f"more values than the limit of {MOST_VALUES:,}")
        if event.anchor and not isinstance(event, yaml.AliasEvent):
            self._anchors[event.anchor] = value, self._count - before
        return value

    def _mapping(self, place: Place) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        while not isinstance(key := next(self._events), yaml.MappingEndEvent):
            if not isinstance(key, yaml.ScalarEvent):
                raise self._error(key, "a key must be a word")
            inner = (*place, key.value)
            if key.value in mapping:
                text = f"the key '{key.value}' is repeated from line {self.lines[inner]}"
                raise self._error(key, f"{text}. Rename or remove one")
            self.lines[inner] = _line(key)
            mapping[key.value] = self._value(next(self._events), inner)
        merged = mapping.pop("<<", [])
        for base in merged if isinstance(merged, list) else [merged]:
            if not isinstance(base, dict):
                raise self._error(key, "'<<' merges only mappings")
            mapping = base | mapping
        return mapping
