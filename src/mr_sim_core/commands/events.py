"""What has happened in the world, kept for clients to ask for."""

from collections import deque
from functools import lru_cache
from itertools import islice
from typing import Any

import regex

from mr_sim_core.client import Event
from mr_sim_core.errors import InputError

KEPT = 20_000
LONGEST_LABEL = 500
# How the labels of edits begin.
EDITS = ("changed/", "added/", "removed/", "restored", "reset", "undone", "redone")
_PATIENCE = 0.02  # seconds for one match


@lru_cache(maxsize=256)
def pattern(text: str) -> Any:
    # The engine unrolls counted repeats, so that a short pattern could fill the memory.
    counts = [int(count) for count in regex.findall(r"\{(\d+)", text[:LONGEST_LABEL])]
    if len(text) > LONGEST_LABEL or len(counts) > 2 or max(counts, default=0) > 100:
        raise InputError(
            f"A pattern has at most {LONGEST_LABEL} characters, and two counted repeats up to 100."
        )
    try:
        return regex.compile(text)
    except (regex.error, RecursionError) as error:
        raise InputError(f"'{text}' is not a regular expression: {error}.") from None


def matches(text: str, label: str) -> bool:
    try:
        return pattern(text).search(label, timeout=_PATIENCE) is not None
    except TimeoutError:
        raise InputError(f"The pattern '{text}' takes too long to match. Simplify it.") from None


class Events:
    """Numbered from 1. The oldest are forgotten."""

    def __init__(self) -> None:
        self._kept: deque[Event] = deque(maxlen=KEPT)
        self.count = 0

    def add(self, time: float, label: str, data: Any = None) -> None:
        self.count += 1
        self._kept.append(Event(self.count, time, label[:LONGEST_LABEL], data))

    def since(self, number: int) -> list[Event]:
        return list(islice(reversed(self._kept), max(self.count - number, 0)))[::-1]

    def page(self, text: str, after: int | None, most: int = 500) -> dict[str, Any]:
        """The matching events after a number, by default the newest, and where to go on from."""
        pattern(text)
        after = self.count if after is None else 0 if after > self.count else after
        waiting = self.since(after)
        missed, looked = self.count - after - len(waiting), waiting[:most]
        found = [event._asdict() for event in looked if matches(text, event.label)]
        last = looked[-1].number if looked else self.count
        return {"events": found, "last": last, "missed": missed, "more": last < self.count}
