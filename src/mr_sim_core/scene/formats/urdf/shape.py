"""The ``urdf`` shape of a scene."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PrivateAttr, ValidationInfo, model_validator
from typing_extensions import Self

from mr_sim_core.errors import InputError, choices
from mr_sim_core.geometry.solids import Solid
from mr_sim_core.scene.fields import Coordinate, File, Section, Topic
from mr_sim_core.scene.formats.urdf.model import Robot
from mr_sim_core.scene.formats.urdf.parse import parse
from mr_sim_core.scene.formats.urdf.text import file_text, topic_text

_MOST_KEPT = 64
_files: dict[Any, tuple[Robot, list[Path], list[Any]]] = {}


def _word(value: Any) -> Any:
    return str(value).lower() if isinstance(value, bool | int | float) else value


class Urdf(Section):
    """A robot description. Its joints move only if the entity has an `actuator_array`."""

    file: File | None = Field(None, description="URDF or xacro.")
    topic: Topic | None = Field(
        None,
        description="Such as `robot_description`, live or in the bag. `file` serves without it.",
    )
    args: dict[str, Annotated[str, BeforeValidator(_word)]] = Field(
        {}, description="Arguments for xacro."
    )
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

    def solids(self) -> list[Solid]:
        """Of all links at rest, in the root link's frame."""
        return self.robot().solids()

    def _described(self) -> Robot:
        text = None
        try:
            text = topic_text(self.topic) if self.topic else None
        except InputError:
            if not self.file:
                raise
        try:
            if text is not None:
                return _from_text(text, self._folder, self.geometry)
            assert self.file
            return _from_file(self.file, self.args, self.geometry)
        except InputError as error:
            raise InputError(f"{self.file if text is None else self.topic}: {error}") from None


_from_text = lru_cache(maxsize=_MOST_KEPT)(parse)


def _from_file(file: Path, args: dict[str, str], geometry: str) -> Robot:
    """Parsed once, until the file or one that it includes changes."""
    key = file, tuple(args.items()), geometry
    if key not in _files or _versions(_files[key][1]) != _files[key][2]:
        if len(_files) >= _MOST_KEPT:
            _files.clear()
        text, sources = file_text(file, args)
        _files[key] = parse(text, file.parent, geometry), sources, _versions(sources)
    return _files[key][0]


def _versions(files: list[Path]) -> list[Any]:
    return [file.is_file() and (file.stat().st_mtime_ns, file.stat().st_size) for file in files]


def _file_alone(given: Any) -> Any:
    return {"file": given} if isinstance(given, str | Path) else given


UrdfShape = Annotated[Urdf, BeforeValidator(_file_alone)]
