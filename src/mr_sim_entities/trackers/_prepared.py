"""Lets ``mr-sim check`` find the faults that take the whole scene, or a file, to see."""

from mr_sim_core.behaviour import Behaviour
from mr_sim_core.errors import InputError
from mr_sim_core.scene.tree import Scene


class Prepared(Behaviour):
    def prepare(self, scene: Scene) -> None:
        """Loads what it needs, without a running world. Raises ``InputError``."""

    def setup(self) -> None:
        self.prepare(self.world.scene)

    def warnings(self, scene: Scene) -> list[str]:
        try:
            self.prepare(scene)
        except InputError as error:
            place = next(a.place for a in self.entity.behaviours if a.params is self.params)
            raise scene.document.error(place, str(error)) from None
        return []
