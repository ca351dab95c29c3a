"""A command line, in the language of the text protocol."""

import json
from collections import deque
from functools import partial
from typing import Any, NoReturn

import viser

from mr_sim_bridge.text.protocol import Conversation
from mr_sim_bridge.web.console.desk import Desk
from mr_sim_bridge.web.console.forms import written
from mr_sim_bridge.web.console.panels import markup
from mr_sim_core.client import WorldClient
from mr_sim_core.errors import InputError

_KEPT = 12  # exchanges


class _NoRobots:
    def drive(self, *_: Any, **__: Any) -> NoReturn:
        raise InputError("The console neither drives nor reads a robot. Type help.")

    read = drive

    def stop(self, owner: object) -> None:
        """Nothing was driven."""


def laid_out(reply: Any) -> str:
    """A mapping or a list of them has one item a line."""
    if isinstance(reply, dict) and reply:
        return "\n".join(f"{key}: {written(value)}" for key, value in reply.items())
    if isinstance(reply, list) and reply and all(isinstance(item, dict) for item in reply):
        return "\n".join(f"- {written(item)}" for item in reply)
    return "ok" if reply is None else written(reply)


class CommandLine:
    def __init__(self, gui: viser.GuiApi, desk: Desk) -> None:
        self._desk, self._exchanges = desk, deque[tuple[str, bool, str]](maxlen=_KEPT)
        self._conversation = Conversation(WorldClient(desk.source.send), _NoRobots(), None)
        with gui.add_form(None) as form:
            self._line: Any = gui.add_text("Command", "")
        form.on_submit(desk.later(self._enter))
        hint = "Type help, or a command such as: set barrel.pose.xyz [2, 0, 0]"
        self._replies = gui.add_html(markup.note(hint))

    def _enter(self, _event: Any) -> None:
        if line := self._line.value.strip():
            self._line.value = ""
            answer = partial(self._conversation.answer, line.encode(errors="replace"))
            self._desk.start(answer, partial(self._answered, line))

    def _answered(self, line: str, reply: bytes) -> None:
        word, _, rest = reply.decode().strip().partition(" ")
        done = word == "ok"
        self._exchanges.appendleft((line, done, laid_out(json.loads(rest)) if done else rest))
        self._replies.content = markup.transcript(self._exchanges)
