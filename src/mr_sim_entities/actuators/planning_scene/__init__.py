"""``planning_scene``: keeps MoveIt's planning scene in step with the virtual bodies."""

from pydantic import Field

from mr_sim_core.api import Behaviour, Input, InputError, Output, Parameters, Scene, Stimulus, Topic
from mr_sim_core.api.fields import Duration, Rate
from mr_sim_core.api.messages import build

from .differences import Differences

_TYPE = "moveit_msgs/msg/PlanningScene"


class PlanningScene(Behaviour):
    """Put it on an entity of its own, so that large meshes never delay the arm's commands."""

    class Params(Parameters):
        arm: str = Field(description="The entity whose URDF MoveIt plans for.")
        output: Topic = Field("planning_scene", description="PlanningScene, as differences.")
        hide: list[str] = Field([], description="Entities that the planner is not told of.")
        rate: Rate = Field(10, description="Updates a second, while something changes.")
        refresh: Duration = Field(
            2.0, description="Seconds until all is sent again, for a planner that starts late."
        )

    params: Params
    own_process = True

    def ports(self) -> dict[str, Input | Output]:
        return {"output": Output(self.params.output, _TYPE)}

    def references(self) -> dict[str, list[str]]:
        return {"arm": [self.params.arm], "hide": self.params.hide}

    def validate(self, scene: Scene) -> None:
        if not scene[self.params.arm].links:
            raise InputError(f"'{self.params.arm}' needs a 'urdf' shape and an actuator_array")

    def rate(self) -> float:
        return self.params.rate

    def setup(self) -> None:
        told = self.latest.setdefault("told", {})
        self._differences = Differences(self.world, self.params.arm, self.params.hide, told)
        self._refreshed = -self.params.refresh

    def process(self, stimulus: Stimulus) -> object:
        self.world.require()
        if whole := self.world.steady - self._refreshed >= self.params.refresh:
            self._refreshed = self.world.steady
        difference = self._differences.update(stimulus.stamp, whole)
        return build(_TYPE, difference) if difference else None

    def stop(self) -> None:
        if difference := self._differences.clear():
            self.publish("output", build(_TYPE, difference))
