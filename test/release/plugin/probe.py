"""A user's plugin, which notes the class of each object that it is handed."""

from mr_sim.plugin import Behaviour

HANDED = {}


class Probe(Behaviour):
    def rate(self):
        return 10

    def validate(self, scene):
        HANDED["Scene"] = type(scene)

    def process(self, stimulus):
        sight = self.world.sight(stimulus.stamp)
        HANDED.update(WorldView=type(self.world), Sight=type(sight), Entity=type(self.entity))

    def step(self, world):
        HANDED["WorldHandle"] = type(world)


def handed(world, argument):
    return sorted(HANDED)
