"""Changes a YAML text so that it holds another value. What stays the same keeps its characters."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from textwrap import indent
from typing import Any

import yaml

from mr_sim_core.scene.yaml_text import dump, parse

_WIDTH = 100


@dataclass
class _Span:
    """Where a value is written. A mapping has a key for each of its items."""

    start: int
    end: int
    block: bool = False
    keys: list["_Span"] = field(default_factory=list)
    items: list["_Span"] = field(default_factory=list)
    name: str = ""  # of a key


def patched(text: str, value: Any) -> str:
    patch = _Patch(text)
    patch.change(patch.root, parse(text, "the scene")[0], value)
    return patch.result()


def renamings(old: dict[str, Any], new: dict[str, Any]) -> dict[str, str]:
    """The keys that went, each with a new one in its place that holds much the same."""

    def by_place(own: dict[str, Any], other: dict[str, Any]) -> dict[str, list[str]]:
        found, last = dict[str, list[str]](), ""
        for key in own:
            if key in other:
                last = key
            else:
                found.setdefault(last, []).append(key)
        return found

    def alike(one: Any, other: Any) -> bool:
        if not (isinstance(one, dict) and isinstance(other, dict)):
            return False
        return 2 * sum(other.get(key) == value for key, value in one.items()) >= len(one)

    went, came = by_place(old, new), by_place(new, old)
    pairs = (pair for at in went for pair in zip(went[at], came.get(at, ()), strict=False))
    return {a: b for a, b in pairs if alike(old[a], new[b])}


class _Patch:
    def __init__(self, text: str) -> None:
        self._text, self._newline = text, "\r\n" if "\r\n" in text else "\n"
        self._edits: list[tuple[int, int, str]] = []
        self._anchors: dict[str, _Span] = {}
        self._aliases: list[tuple[_Span, _Span]] = []  # each with what it stands for
        events = yaml.parse(text, yaml.SafeLoader)
        first = next(event for event in events if isinstance(event, yaml.NodeEvent))
        self.root = self._read(first, events)

    def change(self, span: _Span, old: Any, new: Any, key: _Span | None = None) -> None:
        """``key`` is the span's, if a block mapping holds it."""
        if old == new:
            return
        if span.keys and isinstance(new, dict) and self._change_mapping(span, old, new):
            return
        listed = span.items and not span.keys and isinstance(new, list)
        if listed and self._change_list(span, old, new):
            return
        if key:
            self._edits.append((key.start, span.end, self._entry(key.name, new, key)))
        else:
            self._edits.append((span.start, span.end, dump(new, one_line=True)))

    def result(self) -> str:
        """An alias of something that has changed is written out, so that it keeps its value."""
        for alias, anchored in self._aliases:
            if self._touches(anchored) and not self._covers(alias):
                self._edits.append((alias.start, alias.end, self._former(alias)))
        pieces, at = [], 0
        for start, end, text in sorted(self._edits, key=lambda edit: edit[:2]):
            pieces += [self._text[at:start], text.replace("\n", self._newline)]
            at = max(at, end)
        return "".join([*pieces, self._text[at:]])

    def _read(self, event: Any, events: Iterator[Any]) -> _Span:
        span = _Span(event.start_mark.index, event.end_mark.index)
        if isinstance(event, yaml.AliasEvent):
            self._aliases.append((span, self._anchors[event.anchor or ""]))
            return span
        if isinstance(event, yaml.ScalarEvent):
            span.name = event.value
            span.end = span.start + len(self._text[span.start : span.end].rstrip())
        else:
            parts = []
            while not isinstance(inner := next(events), yaml.CollectionEndEvent):
                parts.append(self._read(inner, events))
            span.block, span.items = not event.flow_style, parts
            span.end = parts[-1].end if span.block else inner.end_mark.index  # type: ignore[union-attr]
            if isinstance(event, yaml.MappingStartEvent):
                span.keys, span.items = parts[::2], parts[1::2]
        if event.anchor:
            self._anchors[event.anchor] = span
        return span

    def _change_mapping(self, span: _Span, old: dict[str, Any], new: dict[str, Any]) -> bool:
        """Returns False if it must be written anew as a whole."""
        written = [key.name for key in span.keys]
        renamed = renamings(old, new)
        kept = [n for n, name in enumerate(written) if name in {*new, *renamed, "<<"}]
        dashed = span.block and 0 not in kept and self._before(span.keys[0]).strip()
        if not kept or dashed or old.keys() - new.keys() - set(written):
            return False
        for n, (key, item) in enumerate(zip(span.keys, span.items, strict=True)):
            if key.name in renamed:
                self._rename(key, item, old[key.name], renamed[key.name], new, span.block)
            elif key.name in new:
                self.change(item, old[key.name], new[key.name], key if span.block else None)
            elif n in kept:
                continue
            elif span.block:
                self._drop_lines(key, item)
            elif n < kept[-1]:
                self._edits.append((key.start, span.keys[n + 1].start, ""))
            else:
                self._edits.append((span.items[n - 1].end, item.end, ""))
        for name, value in new.items():
            if name in written or name in renamed.values() or (name in old and old[name] == value):
                continue
            if span.block:
                self._add_line(span, self._entry(name, value, span.keys[0]), span.keys[0])
            else:
                end = span.items[-1].end
                self._edits.append((end, end, f", {dump({name: value}, one_line=True)[1:-1]}"))
        return True

    def _rename(
        self, key: _Span, item: _Span, old: Any, name: str, new: dict[str, Any], block: bool
    ) -> None:
        count = len(self._edits)
        self.change(item, old, new[name], replace(key, name=name) if block else None)
        if not any(start == key.start for start, _, _ in self._edits[count:]):
            self._edits.append((key.start, key.end, dump(name, one_line=True)))

    def _change_list(self, span: _Span, old: list[Any], new: list[Any]) -> bool:
        if len(old) == len(new):
            for item, before, after in zip(span.items, old, new, strict=True):
                self.change(item, before, after)
            return True
        dashes = [self._before(item) for item in span.items]
        if not (span.block and new and all(dash.strip() == "-" for dash in dashes)):
            return False
        waiting = list(new)
        for item, before in zip(span.items, old, strict=True):
            if waiting[:1] == [before]:
                waiting.pop(0)
            else:
                self._drop_lines(item, item)
        for value in waiting:
            self._add_line(span, dashes[0] + dump(value, one_line=True), None)
        return True

    def _entry(self, name: str, value: Any, beside: _Span) -> str:
        """A key and its value, for the column of another key. Entities get a line each."""
        margin, line = len(self._before(beside)), dump({name: value}, one_line=True)[1:-1]
        members = name in ("entities", "children")
        if not (value and isinstance(value, dict | list)) or (
            margin + len(line) <= _WIDTH and not members
        ):
            return line
        return indent(dump({name: value}), " " * margin).strip()

    def _add_line(self, span: _Span, text: str, beside: _Span | None) -> None:
        end, margin = self._line_end(span), len(self._before(beside)) if beside else 0
        self._edits.append((end, end, f"\n{' ' * margin}{text}"))

    def _drop_lines(self, first: _Span, last: _Span) -> None:
        start = first.start - len(self._before(first)) - len(self._newline)
        self._edits.append((max(start, 0), self._line_end(last), ""))

    def _before(self, span: _Span) -> str:
        """What stands before it on its line."""
        return self._text[self._text.rfind("\n", 0, span.start) + 1 : span.start]

    def _line_end(self, span: _Span) -> int:
        end = self._text.find(self._newline, span.end)
        return len(self._text) if end < 0 else end

    def _touches(self, span: _Span) -> bool:
        last = self._line_end(span) if span.block else span.end
        return any(start <= last and span.start < end for start, end, _ in self._edits)

    def _covers(self, span: _Span) -> bool:
        return any(start <= span.start and span.end <= end for start, end, _ in self._edits)

    def _former(self, alias: _Span) -> str:
        """What an alias stood for, on one line."""
        span, value = self.root, parse(self._text, "the scene")[0]
        while span is not alias:
            n = next(n for n, item in enumerate(span.items) if item.start <= alias.start < item.end)
            if span.keys and span.keys[n].name == "<<":
                own = {key.name for key in span.keys}
                return dump({k: v for k, v in value.items() if k not in own}, one_line=True)
            span, value = span.items[n], value[span.keys[n].name if span.keys else n]
        return dump(value, one_line=True)
