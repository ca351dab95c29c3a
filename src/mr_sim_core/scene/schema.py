"""The scene file, version 1. Each key's type, default, bounds and meaning are declared here."""

import json
from typing import Any, Literal

from pydantic import Field, field_validator

from mr_sim_core.scene.clients import ClientSpec
from mr_sim_core.scene.fields import (
    Colour,
    Duration,
    File,
    Fraction,
    Frame,
    Length,
    Name,
    PoseSpec,
    Section,
    Topic,
    Triple,
)
from mr_sim_core.scene.room import RoomSpec
from mr_sim_core.scene.shapes import Shapes

VERSION = 1
MOST_ENTITIES = 20_000
MOST_VALUE_BYTES = 2**20  # of all that clients keep under ``values``, as JSON


class Geo(Section):
    """The origin of an east-north-up world, on WGS 84."""

    latitude: float = Field(ge=-90, le=90, description="Degrees north.")
    longitude: float = Field(ge=-180, le=180, description="Degrees east.")
    altitude: float = Field(0.0, ge=-2e4, le=1e6, description="Metres above the ellipsoid.")


class Light(Section):
    """The light that cameras shade virtual bodies with."""

    direction: Triple = Field((-0.3, -0.2, -1), description="The way that it shines.")
    colour: Colour = Field((1, 1, 1, 1), description="Red, green and blue, from 0 to 1.")
    intensity: float = Field(0.6, ge=0, le=10, description="Of the directed light.")
    ambient: float = Field(0.4, ge=0, le=10, description="Of the light from all sides.")


class WorldSpec(Section):
    frame: Frame = Field("odom", description="The frame that the virtual world is fixed in.")
    origin: PoseSpec | None = Field(
        None, description="Where the virtual world's origin is in `frame`. `world align` sets it."
    )
    ground: bool = Field(True, description="A proxy for the real floor at z = 0.")
    seed: int = Field(0, ge=0, description="Seeds all noise.")
    geo: Geo | None = None
    light: Light = Field(default_factory=Light)
    gravity: float = Field(9.80665, ge=0, le=1000, description="Downwards, in m/s².")
    rate: float = Field(100, ge=1, le=2000, description="World steps per second.")
    process: Name | None = Field(None, description="The process for the world's node.")
    start: Literal["placed", "service"] = Field(
        "placed",
        description="Scenario time starts once every real robot is placed, or live on the "
        "world's `start` service.",
    )
    stale_after: Duration = Field(
        0.5, description="Seconds without a placed message after which a stream is stale."
    )
    pose_wait: float = Field(
        0.02, ge=0, le=5, description="Seconds that a live message may wait for a later pose."
    )
    max_extrapolation: float = Field(
        0.2, ge=0, le=5, description="Seconds past the newest pose that a live message is placed."
    )
    max_gap: float = Field(
        1.0, gt=0, le=10, description="Seconds between two poses that are still interpolated."
    )
    max_jump: Length = Field(
        0.3, description="Metres of unexplained motion between two poses that count as a jump."
    )


class EntitySpec(Section):
    # A document expands these four, so a validated entity never has them.
    prefab: str | None = Field(None, description="A shipped prefab's name, or a prefab file.")
    arguments: dict[str, Any] | None = Field(
        None, alias="with", description="Values for the prefab's parameters."
    )
    include: Any = Field(None, description="Scenes or SDF worlds, whose entities become children.")
    repeat: int | None = Field(
        None, description="Makes copies, `name_0` and on, in which `$index` is their number."
    )
    reality: Literal["real", "virtual"] | None = Field(
        None, description="The parent's by default, and virtual at the top."
    )
    functional: Fraction | None = Field(
        None, description="How much of its function is simulated: 0 if real, 1 if virtual."
    )
    surrogate: Topic | None = Field(
        None, description="For a real child of a virtual parent: the topic for its wanted pose."
    )
    pose: PoseSpec | None = Field(
        None, description="Relative to the parent. With `position`, it anchors the source's frame."
    )
    link: str | None = Field(None, description="The link of its parent's URDF that it is on.")
    shape: Shapes = Field([], description="One shape or a list. A real entity's is its proxy.")
    zone: bool = Field(False, description="Makes its shape a region that nothing sees or touches.")
    colour: Colour | None = Field(None, description="Red, green, blue and alpha, from 0 to 1.")
    texture: File | None = Field(None, description="A picture that cameras wrap round it.")
    mass: float | None = Field(
        None, gt=0, le=1e9, description="Kilograms. Without it a body stays where it is put."
    )
    friction: float = Field(0.6, ge=0, le=10, description="Coulomb coefficient.")
    restitution: Fraction = Field(0.0, description="The share of its speed that a bounce keeps.")
    reflectivity: Fraction = Field(
        0.5, description="Sets a laser's intensity. Below 0.1, ever more beams pass through."
    )
    swing: float | None = Field(
        None,
        ge=-1.5,
        le=1.5,
        description="Makes it a limb, which swings so many radians in a walk.",
    )
    label: str | None = Field(None, alias="class", description="Its class in ground truth.")
    id: int | None = Field(
        None, ge=1, le=65535, description="In ground truth. By default it comes from the path."
    )
    process: Name | None = Field(None, description="The process for its node and its children's.")
    behaviours: list[dict[str, Any]] = Field([], description="Each has a `type`, and its keys.")
    children: "dict[Name, EntitySpec]" = Field({}, description="Entities, by name.")


class SceneSpec(Section):
    version: int = Field(VERSION, description="The version of this format.")
    include: Any = Field(None, description="Scenes or SDF worlds that this one is laid over.")
    parameters: dict[str, Any] = Field({}, description="Names for `$name`, with their defaults.")
    world: WorldSpec = Field(default_factory=WorldSpec)
    entities: dict[Name, EntitySpec] = Field({}, description="Entities, by name.")
    stand_in: File | None = Field(
        None, description="A scene that stands in for the real robot and room, in `sim` and demos."
    )
    clients: dict[Name, ClientSpec] = Field(
        {}, description="The software under test. It runs offline, and live beside the stand-in."
    )
    room: RoomSpec | None = Field(
        None, description="How people and operators join it, with `--room`."
    )
    triggers: list[dict[str, Any]] = Field([], description="Each is a [Trigger](#trigger).")
    values: dict[str, Any] = Field(
        {}, description="Shared memory: whatever clients keep in the tree."
    )
    snapshot: dict[str, Any] | None = Field(
        None, description="The motion and memory that `world snapshot` saved."
    )
    expect: list[dict[str, Any]] = Field([], description="Each is an [Expectation](#expectation).")

    @field_validator("values")
    @classmethod
    def _small_values(cls, values: dict[str, Any]) -> dict[str, Any]:
        size = 0
        for piece in json.JSONEncoder(default=str).iterencode(values):  # Aliases multiply text.
            if (size := size + len(piece)) > MOST_VALUE_BYTES:
                raise ValueError(f"it holds more than the limit of {MOST_VALUE_BYTES >> 20} MiB")
        return values

    @field_validator("version")
    @classmethod
    def _known_version(cls, version: int) -> int:
        if version != VERSION:
            raise ValueError(f"this mr_sim reads scenes of version {VERSION}, not {version}")
        return version
