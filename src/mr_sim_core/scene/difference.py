"""The difference between two scenes' data, so that an edit is sent as what it changes."""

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
    removed = list(before.keys() - after.keys())
    order = [name for name in before if name in after] if removed else list(before)
    if order != list(after)[: len(order)]:
        return Difference(new | {"entities": None}, after, list(before))
    changed = {name: data for name, data in after.items() if before.get(name, before) is not data}
    return Difference(new | {"entities": None}, changed, removed)
