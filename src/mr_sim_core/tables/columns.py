"""What the names in a header row mean."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

_NAMES = {
    "time": "time t timestamp stamp datetime timeutc utc elapsed elapsedtime simtime seconds",
    "stamp": "headerstamp",
    "sec": "sec secs stampsec stampsecs headerstampsec headerstampsecs",
    "nanosec": "nanosec nsec nsecs stampnanosec stampnsecs headerstampnanosec headerstampnsecs",
    "id": "id track trackid run entity agent agentid robotid",
    "kind": "kind class",
    "x": "x tx px posx xpos positionx xposition translationx east easting prsrx",
    "y": "y ty py posy ypos positiony yposition translationy north northing prsry",
    "z": "z tz pz posz zpos positionz zposition translationz up prsrz",
    "qx": "qx quatx orientationx rotationx qrsx",
    "qy": "qy quaty orientationy rotationy qrsy",
    "qz": "qz quatz orientationz rotationz qrsz",
    "qw": "qw quatw orientationw rotationw qrsw",
    "roll": "roll",
    "pitch": "pitch",
    "yaw": "yaw heading theta",
    "unity_yaw": "roty",
    "latitude": "latitude lat",
    "longitude": "longitude lon long lng",
    "altitude": "altitude alt ele elevation height",
}
_ROLES = {name: role for role, names in _NAMES.items() for name in names.split()}
_SECONDS = {"s": 1, "sec": 1, "secs": 1, "seconds": 1, "ms": 1e-3, "us": 1e-6, "µs": 1e-6}
_SECONDS |= {"ns": 1e-9, "min": 60, "h": 3600, "utc": 1}
_METRES = {"m": 1, "metres": 1, "meters": 1, "cm": 0.01, "mm": 1e-3, "km": 1e3}
_METRES |= {"ft": 0.3048, "in": 0.0254}
_DEGREES = {"deg": 1.0, "degrees": 1.0, "°": 1.0}
_RADIANS = {"rad": 1.0, "radians": 1.0, **dict.fromkeys(_DEGREES, math.pi / 180)}
_UNITS = {
    **dict.fromkeys(("time", "stamp"), _SECONDS),
    **dict.fromkeys(("x", "y", "z", "altitude"), _METRES),
    **dict.fromkeys(("roll", "pitch", "yaw"), _RADIANS),
    **dict.fromkeys(("latitude", "longitude"), _DEGREES),
}
_BRACKETED = re.compile(r"(.*?)[\[(]([^\[(]*)[\])]")
_SUFFIXED = re.compile(r"(.+)[_ /]([^_ /]+)")
_MESSAGE_PATH = re.compile(
    r".*[./_]((?:position|orientation|translation|rotation)[./_][xyzw]|latitude|longitude|altitude"
    r"|header[./_]stamp(?:[./_]\w+)?)"
)
TEXT = ("id", "kind")
_PLAIN = {"t", "time", "timestamp", "stamp", "id", "x", "y", "z", "tx", "ty", "tz", "yaw", "theta"}
_PLAIN |= {"qx", "qy", "qz", "qw", "lat", "lon", "latitude", "longitude"}


class Column(NamedTuple):
    number: int
    name: str
    unit: str = ""

    @property
    def plain(self) -> bool:
        """Whether its name can mean nothing else, as that of x can, and unlike east or heading."""
        return self.name.lower() in _PLAIN

    def factor(self, role: str) -> float:
        """What brings its values to SI units."""
        return _UNITS[role][self.unit] if self.unit and role in _UNITS else 1.0


def find_columns(cells: Sequence[str], prefer_plain: bool = False) -> dict[str, Column] | None:
    """The columns by role, if the cells are a header. Raises ValueError for an ambiguous one.

    With ``prefer_plain``, the last column with a plain name wins over others for its role.
    """
    found: dict[str, list[Column]] = {}
    for number, cell in enumerate(cells):
        role, unit = _meaning(cell) if len(cell) < 200 else (None, "")
        if role:
            found.setdefault(role, []).append(Column(number, cell.strip(" #%"), unit))
    pairs = ({"x", "y"}, {"latitude", "longitude"}, {"x", "z", "unity_yaw"})
    if not any(pair <= found.keys() for pair in pairs):
        return None
    if "latitude" not in found:
        found.pop("altitude", None)
    for role, columns in found.items() if prefer_plain else ():
        found[role] = [each for each in columns if each.plain][-1:] or columns
    if prefer_plain and found.keys() >= {"x", "y"} and found["x"][0].plain:
        found.pop("unity_yaw", None)
    if "stamp" in found:  # A message's own stamp comes before the time at which it was received.
        found["time"] = found.pop("stamp")
    if {"sec", "nanosec"} <= found.keys():
        found.pop("time", None)
    elif "sec" in found:
        found.setdefault("time", found.pop("sec"))
    for role, (first, *others) in found.items():
        if others:
            raise ValueError(
                f"the columns '{first.name}' and '{others[0].name}' could each be the {role}. "
                "Rename or remove one"
            )
        if first.unit and role in _UNITS and first.unit not in _UNITS[role]:
            raise ValueError(f"the unit of '{first.name}' is not one of {', '.join(_UNITS[role])}")
    return {role: columns[0] for role, columns in found.items()}


def with_units(columns: dict[str, Column], cells: Sequence[str]) -> dict[str, Column] | None:
    """The columns with the units in a row under the header. None if it is no row of units."""
    units = {
        role: cells[column.number].strip(" []()").lower()
        for role, column in columns.items()
        if role in _UNITS and column.number < len(cells)
    }
    known = {role: unit for role, unit in units.items() if unit in _UNITS[role]}
    if not known or any(unit[-1:].isdigit() for unit in units.values()):
        return None
    return {role: c._replace(unit=known.get(role, c.unit)) for role, c in columns.items()}


def _meaning(cell: str) -> tuple[str | None, str]:
    """A name's role, and the unit that it states."""
    name, unit = cell.strip(' \t\xa0\ufeff#%"').lower(), ""
    if match := _BRACKETED.fullmatch(name):
        name, unit = match[1].strip(), match[2].strip()
    if match := _MESSAGE_PATH.fullmatch(name):
        name = match[1]
    if role := _ROLES.get(_letters(name)):
        return role, unit
    match = _SUFFIXED.fullmatch(name)
    role = _ROLES.get(_letters(match[1]), "") if match else ""
    return (role, match[2]) if match and match[2] in _UNITS.get(role, ()) else (None, "")


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name)
