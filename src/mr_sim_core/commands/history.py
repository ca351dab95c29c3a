"""The edits that can be taken back, and the scene that they add up to."""

from collections import deque
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from mr_sim_core.geometry.pose import Pose
from mr_sim_core.scene.difference import difference

KEPT = 200  # steps
Data = dict[str, Any]
_ABSENT: Any = object()


class Step(NamedTuple):
    """One edit. Its scenes share all that it left alone."""

    label: str
    before: Data
    after: Data
    authored: Data  # what `History.authored` was before it
    rebuilds: bool = True  # if not, it only moved passive bodies
    places: Mapping[str, Pose] = {}  # where the robots that it moved had got to


class History:
    """``authored`` is the first scene with users' edits, and without what triggers have done."""

    def __init__(self, first: Data) -> None:
        self.authored = first
        self.done: deque[Step] = deque(maxlen=KEPT)
        self.undone: deque[Step] = deque()
        self.suspended = False  # while a trigger runs

    def record(self, step: Step, authored: Data | None = None) -> None:
        """A new edit. By default its changes are made to ``authored`` too."""
        if self.suspended or (step.before == step.after and not step.places):
            return
        self.authored = authored or rebased(self.authored, step.before, step.after)
        self.done.append(step)
        self.undone.clear()


def rebased(data: Any, before: Any, after: Any) -> Any:
    """``data``, changed as ``before`` was changed into ``after``. Its other differences stay."""
    if data is before or not all(isinstance(each, dict) for each in (data, before, after)):
        return after
    result = {}
    for key in after | data:
        own, old, new = (each.get(key, _ABSENT) for each in (data, before, after))
        if old is not new and old != new:
            gone = own is _ABSENT and old is not _ABSENT and isinstance(old, dict)
            own = _ABSENT if gone else rebased(own, old, new)
        if own is not _ABSENT:
            result[key] = own
    return result


def reposed(before: Data, after: Data, above: str = "") -> Iterator[tuple[str, Any]]:
    """The entities of both scenes whose poses are written differently, with the later poses."""
    key = "children" if above else "entities"
    earlier = before.get(key) or {}
    later = (after.get(key) or {}) if above else difference(before, after).changed
    for name, new in later.items():
        if (old := earlier.get(name, new)) is not new:
            old, new = old or {}, new or {}
            if old.get("pose") != new.get("pose"):
                yield above + name, new.get("pose")
            yield from reposed(old, new, f"{above}{name}.")
