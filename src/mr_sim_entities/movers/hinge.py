"""``hinge``: turns an entity about its own z axis to an angle, as a door opens."""

from pydantic import Field

from mr_sim_core.api import AT_REST, Behaviour, Parameters, Pose, Velocity, WorldHandle
from mr_sim_core.api.fields import Duration


class Hinge(Behaviour):
    """Turns its entity to `angle`, whatever is in the way, and again whenever that is set."""

    class Params(Parameters):
        angle: float = Field(ge=-100, le=100, description="Radians from the entity's pose.")
        speed: float = Field(1.0, gt=0, le=100, description="Radians per second.")
        delay: Duration = Field(0.0, description="Seconds before it first turns.")

    params: Params
    writes_pose = "moves"

    def begin(self, world: WorldHandle) -> None:
        world.move(self._at(self.state.get("angle", 0.0)), AT_REST)

    def step(self, world: WorldHandle) -> None:
        params, state = self.params, self.state
        state["time"] = state.get("time", 0.0) + world.dt
        most = params.speed * min(max(state["time"] - params.delay, 0), world.dt)
        before = state.get("angle", 0.0)
        state["angle"] = min(max(params.angle, before - most), before + most)
        rate = (state["angle"] - before) / world.dt
        x, y, z = self.entity.pose.matrix[:3, 2] * rate
        world.move(self._at(state["angle"]), Velocity((0.0, 0.0, 0.0), (x, y, z)))

    def _at(self, angle: float) -> Pose:
        return self.entity.pose @ Pose.from_rpy((0, 0, 0), (0, 0, angle))
