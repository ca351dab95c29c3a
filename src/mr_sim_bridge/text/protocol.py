"""One request a line, one reply a line: ``ok JSON`` or ``error TEXT``."""

import base64
import dataclasses
import hmac
import json
import math
from typing import Any, Protocol

import numpy as np

from mr_sim_core.client import WorldClient
from mr_sim_core.errors import InputError
from mr_sim_core.messages import Message
from mr_sim_core.scene import yaml_text

LONGEST_LINE = 2**20  # bytes


class Robots(Protocol):
    """The way to a graph's topics."""

    def drive(self, owner: object, robot: str, speeds: list[float]) -> None: ...

    def read(self, sensor: str) -> Message: ...

    def stop(self, owner: object) -> None: ...


class Conversation:
    """One client's connection. After a reply, ``ended`` says whether to hang up."""

    def __init__(self, world: WorldClient, robots: Robots, token: str | None) -> None:
        self._world, self._robots, self._token = world, robots, token
        self.trusted, self.ended = token is None, False

    def answer(self, line: bytes) -> bytes:
        try:
            reply = f"ok {json.dumps(_plain(self._run(line)), allow_nan=False)}"
        except InputError as error:
            reply = f"error {' '.join(str(error).split())}"
        return reply.encode(errors="replace") + b"\n"

    def close(self) -> None:
        self._robots.stop(self)

    def _run(self, line: bytes) -> Any:
        text = line.decode("utf-8-sig", errors="replace").strip()
        # Any web page can make a browser post lines to a port on loopback.
        if len(line) > LONGEST_LINE or text.endswith(("HTTP/1.0", "HTTP/1.1")):
            self.ended = True
            raise InputError(f"Send commands, not HTTP, in lines of at most {LONGEST_LINE} bytes.")
        name, rest = _split(text)
        if name == "token" or not self.trusted:
            given = rest.encode() if name == "token" else b""
            self.trusted = self._token is None or hmac.compare_digest(given, self._token.encode())
            self.ended = not self.trusted
            if self.ended:
                raise InputError("Begin with: token TOKEN")
            return None
        if name == "quit":
            self.ended = True
            return None
        if name == "drive":
            robot, numbers = _split(rest)
            return self._robots.drive(self, robot, _speeds(numbers.split()))
        if name == "read":
            return self._robots.read(rest)
        if name in ("set", "add") and not rest.startswith("{"):
            path, value = _split(rest)
            if not value:
                raise InputError(f"{name} takes PATH VALUE, or a mapping of paths to values.")
            return self._world.call(name, {path: _value(value)})
        return self._world.call(name, _value(rest))


def _split(text: str) -> tuple[str, str]:
    first, *rest = text.split(maxsplit=1) or [""]
    return first, "".join(rest)


def _value(text: str) -> Any:
    return yaml_text.parse(text, "the line")[0]


def _speeds(words: list[str]) -> list[float]:
    try:
        speeds = [float(word) for word in words]
    except ValueError:
        speeds = []
    if len(speeds) not in (2, 6) or not all(map(math.isfinite, speeds)):
        raise InputError("drive takes ROBOT SPEED TURN, or ROBOT and six velocities.")
    return speeds if len(speeds) == 6 else [speeds[0], 0, 0, 0, 0, speeds[1]]


def _plain(value: Any) -> Any:
    """As strict JSON can hold it: bytes are base64, and NaN and infinities are words."""
    if dataclasses.is_dataclass(value):
        fields = (field.name for field in dataclasses.fields(value))
        return {
            name: _plain(getattr(value, name))
            for name in fields
            if name.islower() and name[0] != "_"
        }
    if isinstance(value, np.ndarray):
        return (
            base64.b64encode(value.tobytes()).decode()
            if value.dtype == np.uint8
            else _plain(value.tolist())
        )
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
