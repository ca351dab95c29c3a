"""Where a description's text comes from: a file, xacro, or a topic that a host can read."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from mr_sim_core.errors import InputError
from mr_sim_core.scene.files import find_package

MOST_BYTES = 32 * 2**20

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


def file_text(file: Path, args: Mapping[str, str]) -> tuple[str | bytes, list[Path]]:
    """The URDF in a file, after xacro if it needs that, and the files that it was made from."""
    try:
        if file.stat().st_size > MOST_BYTES:
            raise InputError(f"a description may hold {MOST_BYTES >> 20} MiB")
        text = file.read_bytes()
    except OSError as error:
        raise InputError(f"it cannot be read: {error.strerror}") from None
    if file.suffix == ".xacro" or b"<xacro:" in text or (b"${" in text and b"xmlns:xacro" in text):
        return _expand(file, args)
    return text, [file]


def _expand(file: Path, args: Mapping[str, str]) -> tuple[str, list[Path]]:
    import xacro
    from xacro import substitution_args

    def find(package: str) -> str:
        return str(find_package(package, file.parent))

    # xacro's own $(find) knows installed packages alone, and needs ROS.
    original, substitution_args._eval_find = substitution_args._eval_find, find
    try:
        text = xacro.process_file(str(file), mappings=dict(args)).toxml()
    except Exception as error:
        cause: BaseException = error
        while isinstance(inner := getattr(cause, "exc", None), BaseException):
            cause = inner
        raise InputError(f"xacro: {cause if isinstance(cause, InputError) else error}") from None
    finally:
        substitution_args._eval_find = original
    return text, [file, *map(Path, xacro.all_includes)]
