"""Where the virtual twins of real robots are, for whatever draws them.

A step part shares either ``ghost``, a pose for its entity, or ``ghosts``, poses by path with
parents first.
"""

from collections.abc import Callable, Mapping, Sequence

from mr_sim_core.geometry.pose import Pose
from mr_sim_core.scene.entity import Entity
from mr_sim_core.scene.tree import Scene
from mr_sim_core.world.state import WorldState


def ghosts_in(state: WorldState | None, scene: Scene) -> dict[str, Pose]:
    found: dict[str, Sequence[float]] = {}
    for key, data in state.shared.items() if state else ():
        if isinstance(data, dict):
            own = {key.partition(":")[0]: data["ghost"]} if data.get("ghost") else {}
            found |= own | (data.get("ghosts") or {})
    return {path: Pose(*pose) for path, pose in found.items() if path in scene}


def ghostly_parts(
    ghosts: Mapping[str, Pose], scene: Scene, pose_of: Callable[[Entity], Pose]
) -> dict[Entity, Pose]:
    """A twin has the parts of its original, as they stand now."""
    parts: dict[Entity, Pose] = {}
    for path, pose in ghosts.items():
        shift = pose @ pose_of(scene[path]).inverse()
        parts |= {part: shift @ pose_of(part) for part in scene[path].subtree() if part.solids}
    return parts
