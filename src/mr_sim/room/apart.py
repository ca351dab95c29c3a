"""A lockstep world in a process of its own, so that its steps never hold up the server's loop."""

import gc
import logging
import socket
import subprocess
import sys
from contextlib import ExitStack
from multiprocessing.connection import Connection
from typing import Any

from mr_sim.room.worlds import LocalWorld, edited
from mr_sim_core.client import WorldClient
from mr_sim_core.errors import InputError
from mr_sim_core.scene.tree import Scene

_GRACE = 5.0  # seconds for the process to end by itself


class WorldApart:
    """The process only answers, and ends when this side hangs up."""

    def __init__(self, scene: Scene, console: str | None = None) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            words = [sys.executable, "-m", __name__, str(theirs.fileno())]
            self._process = subprocess.Popen(
                words, stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()], start_new_session=True
            )
        self._scene, self._line = scene, Connection(ours.detach())
        self._commands: dict[str, tuple[float, float]] = {}
        self.client = WorldClient(lambda request: self._ask("call", request))
        try:
            self._commanded = self._ask("begin", (scene.document, console))
        except BaseException:
            self.close()
            raise

    def tend(self) -> int:
        """0 while all is well, and else the status to exit with."""
        return int(self._process.poll() is not None)

    def load(self, snapshot: dict[str, Any]) -> Scene:
        return edited(self._scene, snapshot)

    def commanded(self) -> set[str]:
        return self._commanded

    def advance(self) -> None:
        self._ask("advance", [self._commands.popitem() for _ in range(len(self._commands))])

    def drive(self, topic: str, speed: float, turn: float) -> None:
        self._commands[topic] = speed, turn

    def close(self) -> None:
        self._line.close()
        try:
            self._process.wait(_GRACE)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def _ask(self, what: str, argument: Any) -> Any:
        try:
            self._line.send((what, argument))
            refusal, answer = self._line.recv()
        except (EOFError, OSError):
            raise InputError(f"The world of {self._scene.document.name} has ended.") from None
        if refusal:
            raise InputError(refusal)
        return answer


def _serve(line: Connection, stack: ExitStack) -> None:
    document, console = line.recv()[1]
    try:
        world = LocalWorld(Scene(document))
        if console is not None:
            from mr_sim.console.lockstep import watching

            stack.enter_context(watching(world.run, console, lock=world.lock))
    except InputError as error:
        line.send((str(error), None))
        return
    gc.freeze()
    line.send((None, world.commanded()))
    while True:
        what, argument = line.recv()
        try:
            line.send((None, _answer(world, what, argument)))
        except InputError as error:
            line.send((str(error), None))


def _answer(world: LocalWorld, what: str, argument: Any) -> Any:
    if what == "call":
        return world.client.call(*next(iter(argument.items())))
    for topic, speeds in argument:
        world.drive(topic, *speeds)
    world.advance()
    return None


if __name__ == "__main__":
    logging.basicConfig(format="mr-sim: %(message)s")
    try:
        with ExitStack() as kept:
            _serve(Connection(int(sys.argv[1])), kept)
    except (EOFError, ConnectionError):
        sys.exit(0)
