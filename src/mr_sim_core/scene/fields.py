"""The kinds of value that scenes and behaviours' parameters are made of."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationInfo,
    model_validator,
)
from pydantic_core import PydanticCustomError

from mr_sim_core.errors import InputError, choices
from mr_sim_core.geometry.pose import Pose
from mr_sim_core.names import NAME, TOPIC
from mr_sim_core.scene.files import find_file

SPELLINGS = {"color": "colour", "behaviors": "behaviours"}


class Section(BaseModel):
    """A mapping in a scene. Unknown keys, NaN and infinity are refused; an empty value is unset."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return {} if given is None else given
        known = [field.alias or name for name, field in cls.model_fields.items()]
        kept: dict[str, Any] = {}
        for written, value in given.items():
            key = written if written in known else SPELLINGS.get(written, written)
            if key not in known:
                raise at_key(written, f"unknown key '{written}'. {choices(str(written), known)}")
            if key in kept:
                raise at_key(written, f"'{key}' is given twice, in two spellings")
            if value is not None:
                kept[key] = value
        return kept


def at_key(key: str, text: str) -> PydanticCustomError:
    """An error that a validator of a whole section raises about one of its keys."""
    return PydanticCustomError("at_key", "{text}", {"key": key, "text": text})


def _topic(name: str) -> str:
    if not TOPIC.fullmatch(name):
        raise ValueError(
            f"'{name}' is not a valid topic name: use letters, digits, '_' and '/'. "
            "For a bag's topic that breaks this rule, use a valid name here and remap it"
        )
    return name


def _name(name: str) -> str:
    if not NAME.fullmatch(name) or len(name) > 100:
        raise ValueError(
            f"'{name[:110]}' is not a valid ROS name: use up to 100 letters, digits and '_', "
            "and no digit first"
        )
    return name


def _file(written: Any, info: ValidationInfo) -> Path:
    try:
        return find_file(str(written), (info.context or {}).get("folder", Path()))
    except InputError as error:
        raise ValueError(str(error)) from None


def _rgba(given: Any) -> Any:
    return [*given, 1.0] if isinstance(given, list | tuple) and len(given) == 3 else given


Topic = Annotated[str, AfterValidator(_topic)]
Name = Annotated[str, AfterValidator(_name)]
Frame = Annotated[str, BeforeValidator(lambda name: str(name) if type(name) is int else name)]
File = Annotated[Path, BeforeValidator(_file)]
Coordinate = Annotated[float, Field(ge=-2e7, le=2e7)]
Length = Annotated[float, Field(gt=0, le=1e6)]
Fraction = Annotated[float, Field(ge=0, le=1)]
Rate = Annotated[float, Field(ge=0.001, le=10_000)]
Duration = Annotated[float, Field(ge=0, le=1e9)]
Triple = tuple[Coordinate, Coordinate, Coordinate]
Colour = Annotated[tuple[Fraction, Fraction, Fraction, Fraction], BeforeValidator(_rgba)]


class PoseSpec(Section):
    xyz: Triple = Field((0, 0, 0), description="Position in metres.")
    rpy: Triple = Field((0, 0, 0), description="Roll, pitch and yaw in radians, as in URDF.")

    def resolve(self) -> Pose:
        return Pose.from_rpy(self.xyz, self.rpy)


def file_alone(given: Any) -> Any:
    """Lets a path stand for a mapping that has only ``file``."""
    return {"file": given} if isinstance(given, str | Path) else given
