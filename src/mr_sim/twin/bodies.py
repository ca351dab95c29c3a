"""Gives a twin's scene the shapes of real bodies, which are loaded already."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from mr_sim_core.geometry.pose import Pose
from mr_sim_core.geometry.solids import Solid
from mr_sim_core.scene.entity import Entity
from mr_sim_core.scene.tree import Scene, load_scene


def scene_with(data: dict[str, Any], solids: Mapping[str, list[Solid]]) -> Scene:
    """A new scene, in which the entities at these paths have these solids."""
    scene = load_scene(data)
    for path, own in solids.items():
        scene[path].solids = own
    return scene


def rigid_body(robot: Entity, pose_of: Callable[[Entity], Pose], origin: Pose) -> list[Solid]:
    """The real parts of a robot as they stand, in the frame that is at ``origin``."""
    return [
        replace(solid, pose=origin.inverse() @ pose_of(part) @ solid.pose)
        for part in robot.subtree()
        if part.real and part.solids
        for solid in part.solids
    ]
