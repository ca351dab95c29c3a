"""Where the things that move have been, for a report to draw."""

from mr_sim_core.expect.checks import known_pose
from mr_sim_core.messages import SECOND
from mr_sim_core.scene.tree import Scene
from mr_sim_core.world.world import World

_MOST_ENTITIES = 20
_MOST_POINTS = 600  # of one path; a longer run is sampled less often


class Paths:
    """``points`` has rows of scenario time, x and y, by entity. The ``subjects`` come first."""

    def __init__(self, subjects: list[str]) -> None:
        self.points: dict[str, list[tuple[float, float, float]]] = {}
        self._subjects, self._period, self._due = subjects, SECOND // 10, 0
        self._scene: Scene | None = None

    def look(self, world: World) -> None:
        if not self._due - self._period <= world.elapsed < self._due:
            self._due = world.elapsed - world.elapsed % self._period + self._period
            self._sample(world)

    def _sample(self, world: World) -> None:
        scene = world.scene
        if scene is not self._scene:
            movers = (entity.path for entity in scene.mobile if entity.assembly is entity)
            paths = dict.fromkeys([*(path for path in self._subjects if path in scene), *movers])
            self._scene, self._entities = scene, [scene[p] for p in list(paths)[:_MOST_ENTITIES]]
        for entity in self._entities:
            if pose := known_pose(world, entity):
                point = world.elapsed / SECOND, pose.x, pose.y
                self.points.setdefault(entity.path, []).append(point)
        if any(len(points) > _MOST_POINTS for points in self.points.values()):
            self.points = {path: points[::2] for path, points in self.points.items()}
            self._period *= 2
