"""The keys of ``drive_guard``, and what they mean in a scene."""

from typing import Literal

from pydantic import Field

from mr_sim_core.api import Entity, InputError, Parameters, Scene, Topic, choices


class GuardParams(Parameters):
    input: Topic = Field(description="The client's commands: Twist or TwistStamped.")
    output: Topic = Field(description="The base's commands.")
    stamped: bool | None = Field(
        None,
        description="Whether `output` is TwistStamped. By default it is what the base subscribes "
        "to, or else what the client sends.",
    )
    kind: Literal["differential", "omnidirectional", "aircraft"] = Field(
        "omnidirectional",
        description="What the base obeys besides the turn about z: x, x and y, or x, y and z.",
    )
    latency: float = Field(
        0.1, ge=0, le=5, description="Seconds from a command until the base acts on it."
    )
    deceleration: float = Field(
        0.5, ge=0.01, le=1e4, description="The least that the base brakes with, in m/s²."
    )
    turn_deceleration: float = Field(
        1.5, ge=0.01, le=1e4, description="The least that it brakes a turn with, in rad/s²."
    )
    push_force: float = Field(
        200, gt=0, le=1e9, description="Newtons of a pushed body's friction that stall the base."
    )
    respond: Literal["stop", "report"] = Field(
        "stop", description="With `report` the base drives through bodies, and its ghost stops."
    )
    max_speed: float | None = Field(None, gt=0, description="The base's limit, in m/s.")
    max_turn_rate: float | None = Field(None, gt=0, description="The base's limit, in rad/s.")
    keep_out: list[str] = Field([], description="The paths of zones that the base must not enter.")
    ghost: Topic = Field(
        "~/ghost", description="PoseStamped of the virtual twin, while it is apart from the robot."
    )
    requires: list[str] | None = Field(
        None,
        description="The paths of the entities whose streams must be fresh: by default, all that "
        "the robot carries. The world and the robot's pose are always required.",
    )
    timeout: float = Field(
        0.5, ge=0.05, le=3600, description="Seconds of the client's silence that stop the base."
    )
    long_hold: float = Field(
        3.0, ge=0, le=1e9, description="Seconds of holding after which it waits for `release`."
    )
    watchdog: float = Field(
        0.3,
        ge=0.15,
        le=10,
        description="Seconds of the guard's silence after which the watchdog stops the base.",
    )

    def required(self, scene: Scene, base: Entity) -> list[str]:
        """The paths of the entities that must not be stale."""
        if self.requires is None:
            return [part.path for part in base.subtree() if part.behaviours]
        own = {name: f"{base.path}.{name}" for name in self.requires}
        paths = [path if path in scene else name for name, path in own.items()]
        for path in paths:
            if path not in scene:
                known = [entity.path for entity in scene.entities if entity.behaviours]
                raise InputError(f"'requires' names no entity '{path}'. {choices(path, known)}")
        return [base.path, *paths]

    def zones(self, scene: Scene, base: Entity) -> list[str]:
        known = [zone.path for zone in scene.zones]
        for path in self.keep_out:
            if path not in known:
                mend = choices(path, known) if known else "Give an entity 'zone: true'."
                raise InputError(f"'keep_out' names no zone '{path}'. {mend}")
        if self.keep_out and not any(p.solids and p.real == base.real for p in base.subtree()):
            raise InputError(f"'{base.path}' needs a shape, to be kept out of a zone.")
        return self.keep_out
