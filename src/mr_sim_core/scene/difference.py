"""The difference between two scenes' data, so that an edit is sent as what it changes."""

from collections.abc import Iterable
from itertools import compress, count
from operator import is_not, ne
from typing import Any, NamedTuple


class Difference(NamedTuple):
    sections: dict[str, Any]  # all but the entities, whose key stands in its place with None
    changed: dict[str, Any]  # top-level entities, with the new ones last
    removed: list[str]

    def applied_to(self, data: dict[str, Any]) -> dict[str, Any]:
        entities = dict(data.get("entities") or {})
        for name in self.removed:
            del entities[name]
        return self.sections | {"entities": entities | self.changed}


def difference(old: dict[str, Any], new: dict[str, Any]) -> Difference:
    """An entity that an edit left alone is the same object. A new order changes them all."""
    before, after = old.get("entities") or {}, new.get("entities") or {}
    sections, removed = new | {"entities": None}, []
    if same_start(before, after) < len(before):
        removed = list(before.keys() - after.keys())
        kept = {name: data for name, data in before.items() if name in after}
        if same_start(kept, after) < len(kept):
            return Difference(sections, after, list(before))
        before = kept
    names = list(after)
    changed = [names[row] for row in replaced_rows(before, after)] + names[len(before) :]
    return Difference(sections, {name: after[name] for name in changed}, removed)


# These two pass over every entity in each edit, so they leave the loop to the interpreter's C.


def same_start(before: dict[str, Any], after: dict[str, Any]) -> int:
    """How many names both begin with."""
    return next(compress(count(), map(ne, before, after)), min(len(before), len(after)))


def replaced_rows(before: dict[str, Any], after: dict[str, Any]) -> Iterable[int]:
    """The places in their order at which the two have different objects."""
    return compress(count(), map(is_not, before.values(), after.values()))
