"""Every use of a private part of xacro. ``test_xacro.py`` fails if one of them changes."""

import threading
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Protocol

_LOCK = threading.Lock()  # xacro keeps its state in its module.


class Hooks(Protocol):
    def find(self, package: str) -> str:
        """Answers ``$(find)``. xacro's own knows installed packages alone, and needs ROS."""

    def opening(self, file: Path) -> None:
        """Comes before a file is parsed."""

    def element(self) -> None:
        """Comes before an element is evaluated."""

    def text(self, value: Any) -> None:
        """Comes with the value of each attribute, text and expression."""


def process(file: Path, args: dict[str, str], hooks: Hooks) -> tuple[str, list[Path]]:
    """The expanded text, and the files that it includes."""
    import xacro
    from xacro import substitution_args

    with _LOCK, ExitStack() as stack:
        parse, eval_all, eval_text = xacro.parse, xacro.eval_all, xacro.eval_text

        def on_parse(stream: Any, filename: str) -> Any:
            hooks.opening(Path(filename))
            return parse(stream, filename)

        def on_element(*arguments: Any) -> Any:
            hooks.element()
            return eval_all(*arguments)

        def on_text(text: str, symbols: Any) -> Any:
            hooks.text(value := eval_text(text, symbols))
            return value

        for module, name, value in (
            (substitution_args, "_eval_find", hooks.find),
            (xacro, "parse", on_parse),
            (xacro, "eval_all", on_element),
            (xacro, "eval_text", on_text),
        ):
            stack.callback(setattr, module, name, getattr(module, name))
            setattr(module, name, value)
        text = xacro.process_file(str(file), mappings=args).toxml()
        return text, [Path(name) for name in xacro.all_includes]


def first_cause(error: BaseException) -> BaseException:
    """xacro wraps an error once for each expression that it passes through."""
    while isinstance(inner := getattr(error, "exc", None), BaseException):
        error = inner
    return error
