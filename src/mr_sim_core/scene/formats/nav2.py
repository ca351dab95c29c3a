"""A Nav2 map, read as its map server reads it, and raised into walls."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from mr_sim_core.errors import InputError
from mr_sim_core.geometry.pose import Pose
from mr_sim_core.geometry.pose_arrays import Flags
from mr_sim_core.scene import sources, yaml_text
from mr_sim_core.scene.fields import Fraction, Triple
from mr_sim_core.scene.files import find_file
from mr_sim_core.scene.formats.grid import extrude
from mr_sim_core.scene.formats.imported import Imported
from mr_sim_core.scene.formats.pictures import read_grey

_GREY = 0.2  # An occupancy just above that of the grey which map savers write for "unknown".


class _Description(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    image: str
    resolution: float = Field(ge=1e-4, le=1000)
    origin: Triple
    negate: bool = False
    occupied_thresh: Fraction = 0.65
    free_thresh: Fraction = 0.196
    mode: Annotated[
        Literal["trinary", "scale", "raw"], BeforeValidator(lambda mode: str(mode).lower())
    ] = "trinary"


class Grid(NamedTuple):
    """Cells by [row, column], where rows go along y from ``origin``, the first cell's corner."""

    occupied: Flags
    free: Flags
    grey: Flags  # darker than unknown, as walls are in a map that was scaled or turned
    resolution: float
    origin: Pose


def read_map(file: Path, threshold: float | None = None) -> Grid:
    """``threshold`` takes the place of the file's ``occupied_thresh``."""
    return _grid(*_describe(file, threshold))


@sources.cached(8)
def load_map(file: Path, height: float, unknown_is_wall: bool, threshold: float | None) -> Imported:
    """Walls from z = 0 up."""
    description, image = _describe(file, threshold)
    grid = _grid(description, image)
    walls = ~grid.free if unknown_is_wall else grid.occupied
    notes = []
    if grey := np.count_nonzero(grid.grey & ~walls):
        notes.append(
            f"{grey:,} grey cells, too light for its occupied_thresh, beside {walls.sum():,} that "
            f"are walls. 'threshold: {_GREY}' makes walls of them"
        )
    if unknown := np.count_nonzero(~(grid.free | walls | grid.grey)):
        share = f"{unknown:,} unknown cells ({unknown / walls.size:.0%})"
        notes.append(f"{share}, which are open space. 'unknown: wall' fills them")
    if not walls.any():
        return Imported((), (*notes, "everything: no cell is occupied"))
    try:
        solids = extrude(walls, grid.resolution, height, grid.origin)
    except InputError as error:
        raise InputError(f"{image}: {error}") from None
    return Imported(tuple(solids), tuple(notes), tuple(_warnings(description)))


def _warnings(description: _Description) -> Iterator[str]:
    if yaw := description.origin[2]:
        yield (
            f"its origin has a yaw of {yaw:g}, which turns the walls here. Nav2's costmaps and "
            "AMCL ignore it, so their map will not line up with them"
        )
    if description.resolution >= 1:
        yield f"its cells are {description.resolution:g} m wide. 'resolution' is in metres"


def _describe(file: Path, threshold: float | None) -> tuple[_Description, Path]:
    if file.suffix.lower() in (".pgm", ".png", ".bmp"):
        raise InputError(f"{file}: this is a map's picture. Name the YAML file that describes it.")
    sources.current().files.add(file)
    data, lines = yaml_text.parse(yaml_text.read_text(file), str(file))
    try:
        description = _Description.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        key = first["loc"][:1]
        where = f"{file}:{lines[key]}" if key in lines else file
        text = f"'{key[0]}': {first['msg'].lower()}" if key else "it has no keys"
        raise InputError(f"{where}: not a valid Nav2 map: {text}.") from None
    if threshold is not None:
        description = description.model_copy(update={"occupied_thresh": threshold})
    try:
        return description, find_file(description.image, file.parent)
    except InputError as error:
        raise InputError(f"{file}:{lines.get(('image',), 1)}: {error}.") from None


def _grid(description: _Description, image: Path) -> Grid:
    level, opaque = read_grey(image)
    if description.mode == "raw":  # A level is a percentage, and above 100 is unknown.
        occupancy = np.rint(level * 255) / 100
        known = occupancy <= 1
    else:
        occupancy = level if description.negate else 1 - level
        known = np.ones(level.shape, bool) if opaque is None else opaque
    occupied = known & (occupancy > description.occupied_thresh)
    free = known & ~occupied
    if description.mode == "trinary":
        free &= occupancy < description.free_thresh
    x, y, yaw = description.origin
    grey = known & ~occupied & (occupancy > _GREY)
    return Grid(occupied, free, grey, description.resolution, Pose.from_rpy((x, y, 0), (0, 0, yaw)))
