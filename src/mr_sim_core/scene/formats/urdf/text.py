"""The text of a description that comes from a topic, which a host can read."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from mr_sim_core.errors import InputError

Reader = Callable[[str], str]
"""Gives the text on a topic, or raises ``InputError``."""

_reader: ContextVar[Reader | None] = ContextVar("reader", default=None)
_heard: dict[str, str] = {}  # by topic, for a scene that is rebuilt after an edit


@contextmanager
def reading_topics(reader: Reader) -> Iterator[None]:
    """Scenes that are made inside it get their descriptions from ``reader``."""
    _heard.clear()
    token = _reader.set(reader)
    try:
        yield
    finally:
        _reader.reset(token)


def topic_text(topic: str) -> str:
    if topic not in _heard:
        if (reader := _reader.get()) is None:
            raise InputError(f"no topic can be read here, so '{topic}' needs a 'file' beside it")
        _heard[topic] = reader(topic)
    return _heard[topic]
