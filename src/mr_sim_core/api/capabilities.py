"""What a behaviour can do beyond answering messages. It has a capability if it overrides a hook.

``Behaviour`` inherits them all, so a plugin need not name one.
"""

from typing import Any, Protocol

from mr_sim_core.api.handle import WorldHandle
from mr_sim_core.api.hold import StopCommand
from mr_sim_core.geometry.pose import Vector
from mr_sim_core.interaction import Contact, Outcome
from mr_sim_core.messages import Message
from mr_sim_core.scene.tree import Scene


class Checking(Protocol):
    """Says what is wrong with a scene, before it runs."""

    def validate(self, scene: Scene) -> None:
        """Raises ``InputError`` if it cannot work in this scene."""
        return

    def warnings(self, scene: Scene) -> list[str]:
        """What ``mr-sim check`` should point out about a scene that is valid."""
        return []


class Drawing(Protocol):
    """Shows itself in RViz and the console."""

    def outline(self) -> list[tuple[Vector, Vector]]:
        """Line segments in the entity's frame for displays to draw, such as a frustum."""
        return []

    def planned_path(self) -> list[Vector]:
        """The points that its entity will pass, in the parent's frame."""
        return []


class Locating(Protocol):
    """Places an entity from messages. Every process runs an instance of its own for this."""

    def follow(self) -> None:
        """Runs once in every process. It may call ``world.follow`` to declare a pose's source."""
        return

    def locate(self, port: str, message: Message, stamp: int) -> None:
        """Takes a pose input. It runs in every process, so it may only call ``world.place``."""
        return


class Guarding(Protocol):
    """Keeps a robot safe. An ``Output`` that ``guards`` an input gives it a watchdog."""

    def watch_period(self) -> float | None:
        """Seconds between calls of ``watch``."""
        return None

    def watch(self) -> None:
        """Runs by the steady clock, even while sim time stands still. It is for safety checks."""
        return

    def stop_command(self) -> StopCommand | None:
        """How the watchdog stops the robot. Without one, an output of velocities gets zeros."""
        return None


class Stepping(Protocol):
    """The *step part*, which runs in the world and may change it."""

    def setup_steps(self, scene: Scene) -> None:
        """Prepares for ``begin``, off the control loop. Compile kernels and load files here."""
        return

    def begin(self, world: WorldHandle) -> None:
        """Runs when the world is made, before its first step."""
        return

    def hear(self, data: Any, world: WorldHandle) -> None:
        """Takes what the message part told."""
        return

    def before_step(self, world: WorldHandle) -> None:
        """Stage 1: checks the pre-conditions of a step."""
        return

    def step(self, world: WorldHandle) -> None:
        """Stage 2: moves bodies or applies forces, for the next ``world.dt`` seconds."""
        return

    def after_step(self, world: WorldHandle) -> Outcome | None:
        """Stage 3: checks the post-conditions, once physics has run."""
        return None

    def on_contact(self, contact: Contact, world: WorldHandle) -> Outcome | None:
        """Runs each step that its entity, or one that it carries, touches another.

        An outcome that it returns is reported in place of the world's own.
        """
        return None


def overrides(kind: type, capability: type, *only: str) -> bool:
    """Whether a class has its own version of any of a capability's hooks, or of those named."""
    hooks = only or [name for name in vars(capability) if not name.startswith("_")]
    return any(getattr(kind, hook) is not getattr(capability, hook) for hook in hooks)
