"""A real arm's virtual twin, which plays the commands that a keep-out zone holds back."""

from collections.abc import Mapping
from contextlib import suppress

from mr_sim_core.api import Behaviour, Failed
from mr_sim_core.api.messages import SECOND, header
from mr_sim_entities.shared.joint_states import joint_state

from .arm import superseded
from .joint_trajectory import Command
from .linkage import Linkage
from .plan import Plan


class ArmTwin:
    """Joints that it has no plan for are where the real ones are."""

    def __init__(self, linkage: Linkage, behaviour: Behaviour) -> None:
        self._linkage, self._behaviour = linkage, behaviour
        self.plans: list[Plan] = behaviour.latest.setdefault("twin", [])
        self._shown = bool(behaviour.params.keep_out)  # An earlier process may have left a ghost.

    def play(self, plan: Plan) -> None:
        self.plans.append(plan)

    def rejoin(self, command: Command | None = None) -> None:
        """With the joints that a new command takes over, or else with all."""
        self.plans[:] = superseded(self.plans, command) if command else []

    def show(self, measured: Mapping[str, float]) -> None:
        behaviour, world, links = self._behaviour, self._behaviour.world, {}
        if self.plans:
            positions = self.positions(world.now / SECOND, measured)
            state = joint_state(header(world.now, ""), list(positions), list(positions.values()))
            behaviour.publish("ghost_joints", state)
            with suppress(Failed):  # What carries the arm has no pose.
                place = self._linkage.placer(lambda at: world.pose(world.now, at, exact=False))
                links = place(positions)
        if links or self._shown:
            behaviour.tell(links)
        self._shown = bool(links)

    def positions(self, time: float, measured: Mapping[str, float]) -> dict[str, float]:
        positions = {name: measured[name] for name in self._linkage.names}
        for plan in self.plans:
            positions |= plan.at(time)
        return positions
