"""Scene data in which every value remembers where it was written, as prefabs are merged in."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from mr_sim_core.errors import InputError
from mr_sim_core.scene.fields import SPELLINGS
from mr_sim_core.scene.python_files import behaviour_name
from mr_sim_core.scene.yaml_text import DEEPEST, Place


class Source(NamedTuple):
    """One use of a file. ``via`` is the place that asked for it."""

    name: str
    folder: Path
    via: "Origin | None" = None


class Origin(NamedTuple):
    source: Source
    line: int | None

    def __str__(self) -> str:
        return f"{self.source.name}:{self.line}" if self.line else self.source.name

    def chain(self) -> Iterator["Origin"]:
        """This place, then those that led to it, out to the scene."""
        origin: Origin | None = self
        while origin:
            yield origin
            origin = origin.source.via

    def error(self, text: str) -> InputError:
        text = text if text.endswith((".", "?")) else f"{text}."
        users = ", from ".join(map(str, list(self.chain())[1:]))
        return InputError(f"{self}: {text} It is used at {users}." if users else f"{self}: {text}")


class Node(NamedTuple):
    """``value`` is a scalar, or a list or a mapping of nodes."""

    value: Any
    origin: Origin

    def holding(self, value: Any) -> "Node":
        return Node(value, self.origin)

    def mapping(self, what: str) -> dict[str, "Node"]:
        """A copy of its keys. An empty value has none."""
        if self.value is not None and not isinstance(self.value, dict):
            raise self.origin.error(f"{what} should be a mapping of keys to values")
        return dict(self.value or {})

    def get(self, key: str) -> Any:
        """The value at a key, if this is a mapping that has it."""
        found = self.value.get(key) if isinstance(self.value, dict) else None
        return found and found.value


def lift(
    data: Any,
    origin: Origin,
    lines: Mapping[Place, int],
    origins: Mapping[Place, Origin],
    place: Place = (),
) -> Node:
    """Plain data as nodes. A value without a line of its own has that of what holds it."""
    if place in origins:
        origin = origins[place]
    elif place in lines:
        origin = Origin(list(origin.chain())[-1].source if origins else origin.source, lines[place])
    if len(place) > DEEPEST:
        raise origin.error(f"nested deeper than the limit of {DEEPEST} levels")
    if isinstance(data, dict):
        data = {k: lift(v, origin, lines, origins, (*place, k)) for k, v in data.items()}
    elif isinstance(data, list | tuple):
        data = [lift(v, origin, lines, origins, (*place, n)) for n, v in enumerate(data)]
    return Node(data, origin)


def merge(base: Node, over: Node) -> Node:
    """``over`` laid on ``base``.

    Mappings merge by key and behaviours by name. An empty value removes a key. Anything else,
    a ``shape`` included, replaces what was there.
    """
    if not (isinstance(base.value, dict) and isinstance(over.value, dict)):
        return over
    merged = dict(base.value)
    spelt = {SPELLINGS.get(key, key): key for key in merged}
    for written, node in over.value.items():
        key = SPELLINGS.get(written, written)
        old = merged.get(spelt.get(key))
        if old is None:
            merged[written] = node
        elif node.value is None:
            del merged[spelt[key]]
        elif key == "behaviours" and isinstance(old.value, list) and isinstance(node.value, list):
            merged[spelt[key]] = node.holding(_merge_behaviours(old.value, node.value))
        else:
            merged[spelt[key]] = node if key == "shape" else merge(old, node)
    return over.holding(merged)


def _merge_behaviours(base: list[Node], over: list[Node]) -> list[Node]:
    merged = list(base)
    for node in over:
        alike = [number for number, old in enumerate(base) if _same_behaviour(old, node)]
        for number in alike:
            merged[number] = merge(merged[number], node)
        if not alike:
            merged.append(node)
    return merged


def _same_behaviour(old: Node, new: Node) -> bool:
    names = [behaviour_name(node.get("name"), node.get("type")) for node in (old, new)]
    whens = [old.get("when"), new.get("when")]
    return names[0] == names[1] and (None in whens or whens[0] == whens[1])
