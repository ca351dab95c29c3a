"""``surrogate``: tells a device where a real child of a virtual parent should be."""

from pydantic import Field

from mr_sim_core.api import Behaviour, Input, Outcome, Output, Parameters, Stimulus, Topic
from mr_sim_core.api.fields import Rate
from mr_sim_core.api.messages import PoseStamped, header, pose_message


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
