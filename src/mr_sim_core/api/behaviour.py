"""The behaviour API. A behaviour is written once, and runs under every host."""

from __future__ import annotations

from typing import Any, ClassVar

from numpy.random import Generator
from typing_extensions import Self

from mr_sim_core.api.capabilities import Checking, Drawing, Guarding, Locating, Stepping
from mr_sim_core.api.ports import UNCHANGED, Input, Output, Stimulus
from mr_sim_core.api.process import Outputs
from mr_sim_core.api.view import WorldView
from mr_sim_core.interaction import Failed, Outcome
from mr_sim_core.messages import Message
from mr_sim_core.scene.entity import Declared, Entity
from mr_sim_core.scene.parameters import Parameters


class Behaviour(Declared, Checking, Drawing, Locating, Guarding, Stepping):
    """A simple one has ``ports``, and ``process`` or ``model``. Every hook has a default.

    The *message part* runs in the entity's node and only reads the world. The *step part* runs in
    the world and may change it. They are separate instances, which may be in separate processes:
    ``tell`` sends data to the step part, and ``WorldHandle.share`` sends data back.

    Each part runs three stages: pre-conditions, the model, and the response with its
    post-conditions. Any stage may raise ``Failed``.

    When the running scene is edited, each part is made anew. ``setup`` and ``setup_steps`` then run
    beside the old instance, off the control loop, and must change nothing but the new one.
    ``state``, ``latest`` and ``rng`` carry over, so keep in them all that must last.
    """

    order: ClassVar[int] = 0
    """The readers of one message run in this order."""
    waits: ClassVar[bool] = True
    """Whether a live message may wait for a later pose. If not, it is extrapolated at once."""
    services: ClassVar[tuple[str, ...]] = ()
    """Methods that its node offers as Trigger services. Each returns text or raises ``Failed``."""

    rng: Generator
    """Seeded by the scene's seed, the entity's path and the behaviour's name."""
    state: dict[str, Any]
    """What it remembers, as plain data. It is emptied when time goes back."""
    latest: dict[str, Message]
    """The newest message of each side input."""
    world: WorldView
    """The world as the message part sees it."""
    _outputs: Outputs

    def __init__(self, params: Parameters, entity: Entity) -> None:
        super().__init__(params, entity)
        self.state, self.latest = {}, {}

    # What it is. These may read only ``params`` and ``entity``, and may raise ``InputError``.

    def ports(self) -> dict[str, Input | Output]:
        """Its topics, by port name."""
        return {}

    def rate(self) -> float | None:
        """Ticks per second. Each is a stimulus without a message."""
        return None

    def own_frame(self) -> str | None:
        """The tf frame that it broadcasts for its entity, for virtual devices to mount on."""
        return None

    # The message part.

    def setup(self) -> None:
        """Prepares, when the node is configured. Compile kernels and load files here."""

    def start(self) -> None:
        """Runs when the node has been activated."""

    def stop(self) -> None:
        """Runs when the node is about to be deactivated. It can still publish."""

    def finish(self) -> None:
        """Runs when a replay or a simulation ends. Send here whatever is still held back."""

    def receive(self, port: str, message: Message) -> None:
        """Takes a side input."""
        self.latest[port] = message

    def process(self, stimulus: Stimulus) -> Any:
        """Stage 1: checks the pre-conditions, and gathers what the model needs.

        Look poses up here, before changing anything: while a pose has yet to arrive, the lookup
        ends this call, and the stages are run again later.
        """
        return stimulus.message

    def model(self, given: Any, /) -> Any:
        """Stage 2: works out the response."""
        return given

    def respond(self, response: Any, /) -> Outcome | None:
        """Stage 3: carries the response out. Returning None means a full interaction."""
        if response is not None:
            self.publish("output", response)
        return None

    def fail(self, stimulus: Stimulus, failure: Failed) -> None:
        """Runs when a stage has failed. By default the message passes through unchanged."""
        if getattr(self.params, "unplaced", "pass") == "pass":
            for port in self._outputs.outputs_like(stimulus.port):
                self.publish(port, UNCHANGED)

    def publish(self, port: str, message: Message) -> None:
        """Sends a message, or ``UNCHANGED``, on an output. An unused port ignores it."""
        self._outputs.publish(port, message)

    def wanted(self, port: str) -> bool:
        """Whether anything listens to an output, so that work nobody reads can be skipped."""
        return self._outputs.wanted(port)

    def output_type(self, port: str) -> type | None:
        """Of an output's several types, the one that its subscribers take, or None if unknown."""
        return self._outputs.output_type(port)

    def tell(self, data: Any) -> None:
        """Sends plain data to the step part's ``hear``."""
        self._outputs.tell(data)

    def carry_over(self, old: Self) -> None:
        """After an edit, and before ``setup``, takes from the old instance what is slow to make."""

    def _inherit(self, old: Behaviour) -> None:
        if type(old) is type(self):
            self.state, self.latest, self.rng = old.state, old.latest, old.rng
            self.carry_over(old)
