"""What a demo is: a scene, and an observer that judges it from its topics alone."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mr_sim.analysis.placing import rest_pose
from mr_sim_core.messages import Message
from mr_sim_core.scene.entity import Entity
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

    @cached_property
    def room(self) -> Scene:
        """The stand-in's world."""
        room = self.scene.stand_in()
        assert room
        return room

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


def clearance(points: ArrayLike, entities: Iterable[Entity]) -> float:
    """The least distance from rows of x and y to the entities, level with each solid's centre."""
    xy, gaps = np.reshape(points, (-1, 2)), []
    for entity in entities:
        for solid in entity.solids:
            pose = rest_pose(entity) @ solid.pose
            local = np.abs(pose.inverse().apply([*xy.T, pose.z])).T
            radius = 0 if solid.kind == "box" else solid.half[0]
            core = (
                solid.half
                if solid.kind == "box"
                else (0, 0, solid.half[2] * (solid.kind != "sphere"))
            )
            gaps.append(np.linalg.norm(np.maximum(local - core, 0), axis=1) - radius)
    return float(np.min(gaps, initial=np.inf))
