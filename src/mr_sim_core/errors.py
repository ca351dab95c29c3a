"""The error for input that a user can mend."""

from collections.abc import Iterable
from difflib import get_close_matches

_MOST_CHOICES = 20


class InputError(Exception):
    """A scene, bag, asset or argument is wrong. The message names the place and the mend."""


def choices(wrong: str, valid: Iterable[str]) -> str:
    """A sentence that offers the nearest valid name, or else lists the valid ones."""
    names = sorted(valid)
    if near := get_close_matches(wrong, names, n=1, cutoff=0.7):
        return f"Did you mean '{near[0]}'?"
    if not names:
        return "There are none to choose from."
    return f"Choose from: {some_of(names, _MOST_CHOICES)}."


def some_of(names: Iterable[str], most: int) -> str:
    """The first few names, and how many more there are."""
    every = list(names)
    more = f" and {len(every) - most} more" if len(every) > most else ""
    return ", ".join(every[:most]) + more
