"""What a demo is: a scene, and an observer that judges it from its topics alone."""

from pathlib import Path
from typing import ClassVar, NamedTuple

from mr_sim_core.messages import Message
from mr_sim_core.scene.tree import Scene


class Verdict(NamedTuple):
    succeeded: bool
    lines: list[str]  # what was measured


class Demo:
    """It sees the same messages live and in lockstep."""

    scene_file: ClassVar[str]  # in config/scenes
    topics: ClassVar[dict[str, type]]  # relative names, and their message classes
    pictures: ClassVar[tuple[str, ...]]  # the files that ``draw`` writes
    limit: ClassVar[float] = 60.0  # seconds from the first message, after which it has failed

    def __init__(self, scene: Scene) -> None:
        self.scene = scene

    def see(self, topic: str, message: Message) -> None:
        raise NotImplementedError

    def victims(self) -> list[str]:
        """The clients to kill now. Each is started again a second later."""
        return []

    def finished(self) -> bool:
        raise NotImplementedError

    def judge(self) -> Verdict:
        raise NotImplementedError

    def draw(self, folder: Path) -> None:
        raise NotImplementedError
