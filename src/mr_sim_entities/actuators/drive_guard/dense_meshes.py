"""Fixed meshes with many triangles, which a guard can afford to ask about only from close by."""

import math

from mr_sim_core.api import Entity, Pose, Scene, boxes

SIGHT = 0.02  # metres
_MANY = 200  # triangles
_AWAY = Pose(z=-1e5)


def _is_dense(entity: Entity) -> bool:
    faces = sum(len(solid.mesh.faces) for solid in entity.solids if solid.mesh)
    return faces > _MANY and entity.fixed and not entity.children


class DenseMeshes:
    """A query costs as much as there are triangles in its reach."""

    def __init__(self, scene: Scene) -> None:
        self._boxes = [
            (entity.path, low.tolist(), high.tolist())
            for entity in scene.select(_is_dense)
            for low, high in boxes(entity)
        ]

    def away(self, pose: Pose, within: float) -> dict[str, Pose]:
        """Poses that take those whose boxes are within a level distance out of a query."""
        return {
            path: _AWAY
            for path, low, high in self._boxes
            if math.hypot(*(max(low[i] - pose[i], pose[i] - high[i], 0) for i in (0, 1))) <= within
        }
