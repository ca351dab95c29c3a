"""Keeps track of the files that a scene is read from, and caches what is made of them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import lru_cache, wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Lookup = tuple[str, Path]
"""A name as it is written, and the folder of the file that has it."""


@dataclass
class Sources:
    """All that another machine needs in order to read the same."""

    files: set[Path] = field(default_factory=set)
    found: dict[Lookup, Path] = field(default_factory=dict)
    expanded: dict[Lookup, str] = field(default_factory=dict)  # by xacro's arguments and file
    missing: bool = False  # whether a file was looked for in vain

    def add(self, other: "Sources") -> None:
        self.files |= other.files
        self.found |= other.found
        self.expanded |= other.expanded
        self.missing |= other.missing

    def followed_by(self, later: "Sources") -> "Sources":
        """Both together. Most edits read nothing, and cost nothing here."""
        if not later.files:
            return self
        both = Sources()
        both.add(self)
        both.add(later)
        return both


_CURRENT: ContextVar[Sources | None] = ContextVar("sources", default=None)


def current() -> Sources:
    """Where a reader enters what it reads."""
    return _CURRENT.get() or Sources()


@contextmanager
def recording() -> Iterator[Sources]:
    """Gives what is read meanwhile. A recording round this one gets it too."""
    sources = Sources()
    token = _CURRENT.set(sources)
    try:
        yield sources
    finally:
        _CURRENT.reset(token)
        current().add(sources)


def cached(most: int) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    """Keeps a reader's last results, each until a file that it was made from changes."""

    def decorate(read: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        @lru_cache(maxsize=most)
        def slot(_key: Any) -> list[tuple[Result, Sources, Any]]:
            return []

        @wraps(read)
        def reader(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
            kept = slot((arguments, *options.items()))
            for result, sources, versions in kept:
                if versions == _versions(sources):
                    current().add(sources)
                    return result
            with recording() as sources:
                result = read(*arguments, **options)
            kept[:] = [(result, sources, _versions(sources))]
            return result

        return reader

    return decorate


def _versions(sources: Sources) -> list[tuple[int, int]] | None:
    try:
        return [(s.st_mtime_ns, s.st_size) for s in map(Path.stat, sources.files)]
    except OSError:
        return None
