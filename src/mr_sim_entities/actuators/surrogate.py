"""``surrogate``: tells a device where a real child of a virtual parent should be."""

from pydantic import Field

from mr_sim_core.behaviour import Behaviour
from mr_sim_core.interaction import Outcome
from mr_sim_core.messages import PoseStamped, header, pose_message
from mr_sim_core.parameters import Parameters
from mr_sim_core.ports import Input, Output, Stimulus
from mr_sim_core.scene.fields import Rate, Topic


class Surrogate(Behaviour):
    """Publishes the pose that the scene gives its entity. An entity's `surrogate` key adds it."""

    class Params(Parameters):
        output: Topic = Field(description="PoseStamped, in the world frame.")
        rate: Rate = Field(50, description="Messages per second.")

    params: Params

    def ports(self) -> dict[str, Input | Output]:
        return {"output": Output(self.params.output, PoseStamped)}

    def rate(self) -> float:
        return self.params.rate

    def process(self, stimulus: Stimulus) -> PoseStamped:
        self.world.require()
        parent = self.entity.parent
        pose = self.entity.pose
        if parent:
            pose = self.world.pose(stimulus.stamp, parent.path) @ pose
        return PoseStamped(header(stimulus.stamp, self.world.frame), pose_message(pose))

    def respond(self, wanted: PoseStamped) -> Outcome | None:
        self.publish("output", wanted)
        return None if self.wanted("output") else Outcome.partial("no device listens")
