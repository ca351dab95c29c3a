"""A real arm's virtual twin, which plays the commands that a keep-out zone holds back."""

from collections.abc import Mapping
from contextlib import suppress

from mr_sim_core.behaviour import Behaviour
from mr_sim_core.interaction import Failed
from mr_sim_core.messages import SECOND, header
from mr_sim_entities.actuators._arm import superseded
from mr_sim_entities.actuators._linkage import Linkage
from mr_sim_entities.actuators._plan import Plan, joint_state


class ArmTwin:
    """Joints that it has no plan for are where the real ones are."""

    def __init__(self, linkage: Linkage, behaviour: Behaviour) -> None:
        self._linkage, self._behaviour = linkage, behaviour
        self.plans: list[Plan] = behaviour.latest.setdefault("twin", [])
        self._shown = bool(behaviour.params.keep_out)  # An earlier process may have left a ghost.

    def play(self, plan: Plan, measured: Mapping[str, float]) -> None:
        start = self._positions(plan.times[0], measured)
        self.plans[:] = [*superseded(self.plans, plan), plan.starting(plan.times[0], start)]

    def rejoin(self, plan: Plan | None = None) -> None:
        """With the joints of a plan that the real arm takes, or else with all."""
        self.plans[:] = superseded(self.plans, plan) if plan else []

    def show(self, measured: Mapping[str, float]) -> None:
        behaviour, world, links = self._behaviour, self._behaviour.world, {}
        if self.plans:
            positions = self._positions(world.now / SECOND, measured)
            state = joint_state(header(world.now, ""), list(positions), list(positions.values()))
            behaviour.publish("ghost_joints", state)
            with suppress(Failed):  # What carries the arm has no pose.
                place = self._linkage.placer(lambda at: world.pose(world.now, at, exact=False))
                links = place(positions)
        if links or self._shown:
            behaviour.tell(links)
        self._shown = bool(links)

    def _positions(self, time: float, measured: Mapping[str, float]) -> dict[str, float]:
        positions = {name: measured[name] for name in self._linkage.names}
        for plan in self.plans:
            positions |= plan.at(time)
        return positions
