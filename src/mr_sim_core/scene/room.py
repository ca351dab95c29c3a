"""The scene's ``room`` section: how people and operators join it."""

from pydantic import Field

from mr_sim_core.scene.fields import PoseSpec, Section

VISITORS = "room_visitors"  # the entity that the people in a room are the children of


class RoomSpec(Section):
    title: str | None = Field(
        None, min_length=1, max_length=60, description="On the start page. By default, its name."
    )
    entrances: list[PoseSpec] = Field(
        [], description="Where people appear, in turn. By default, near the origin."
    )
    robots: list[str] | None = Field(
        None,
        description="The robots that operators may drive. By default, every virtual one that no "
        "client of the scene commands. A real one must be named, and have a `drive_guard`.",
    )
    speed: float = Field(0.6, gt=0, le=10, description="An operator's full stick, in m/s.")
    turn_rate: float = Field(1.0, gt=0, le=10, description="An operator's full turn, in rad/s.")
