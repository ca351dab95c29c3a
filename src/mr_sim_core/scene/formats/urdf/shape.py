"""The ``urdf`` shape of a scene."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, PrivateAttr, ValidationInfo, model_validator
from typing_extensions import Self

from mr_sim_core.errors import InputError, choices
from mr_sim_core.scene import sources
from mr_sim_core.scene.fields import Coordinate, File, Section, Topic, file_alone
from mr_sim_core.scene.formats.imported import Imported
from mr_sim_core.scene.formats.urdf.model import Robot
from mr_sim_core.scene.formats.urdf.parse import parse
from mr_sim_core.scene.formats.urdf.text import topic_text
from mr_sim_core.scene.formats.xacro_files import Args, ArgsField, expanded_text


class Urdf(Section):
    """A robot description. Its joints move only if the entity has an `actuator_array`."""

    file: File | None = Field(None, description="URDF or xacro.")
    topic: Topic | None = Field(
        None,
        description="Such as `robot_description`, live or in the bag. `file` serves without it.",
    )
    args: ArgsField = Field({}, description="Arguments for xacro.")
    geometry: Literal["visual", "collision"] = Field(
        "visual", description="The shapes that are seen and touched. A link with one kind uses it."
    )
    joints: dict[str, Coordinate] = Field(
        {}, description="Positions at rest, by joint. By default 0, or the nearer limit."
    )
    _folder: Path = PrivateAttr(Path())

    @model_validator(mode="after")
    def _has_source(self, info: ValidationInfo) -> Self:
        if not (self.file or self.topic):
            raise ValueError("a urdf needs a 'file' or a 'topic'")
        self._folder = (info.context or {}).get("folder", Path())
        return self

    def robot(self) -> Robot:
        robot = self._described()
        for name in self.joints:
            if name not in robot.rest:
                raise InputError(f"there is no moving joint '{name}'. {choices(name, robot.rest)}")
        return replace(robot, rest=robot.rest | self.joints)

    def load(self) -> Imported:
        """All links at rest, in the root link's frame."""
        robot = self.robot()
        return Imported(tuple(robot.solids()), robot.left_out, robot.warnings)

    def _described(self) -> Robot:
        text = None
        try:
            text = topic_text(self.topic) if self.topic else None
        except InputError:
            if not self.file:
                raise
        if text is not None:
            return _from_text(text, str(self.topic), self._folder, self.geometry)
        assert self.file
        return _from_file(self.file, tuple(self.args.items()), self.geometry)


@sources.cached(64)
def _from_text(text: str, source: str, folder: Path, geometry: str) -> Robot:
    try:
        return parse(text, folder, geometry)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


@sources.cached(64)
def _from_file(file: Path, args: Args, geometry: str) -> Robot:
    return _from_text(expanded_text(file, args), str(file), file.parent, geometry)


UrdfShape = Annotated[Urdf, BeforeValidator(file_alone)]
