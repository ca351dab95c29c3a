"""SDF as XML: its elements, numbers, poses and URIs."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from xml.etree.ElementTree import Element

from mr_sim_core.errors import InputError
from mr_sim_core.geometry.pose import IDENTITY, Pose
from mr_sim_core.scene.files import first_found
from mr_sim_core.scene.formats.xacro_files import Args, expanded_text
from mr_sim_core.scene.formats.xml_text import LINE, XmlError, parse_xml
from mr_sim_core.scene.packages import find_package, listed_folders

_FILE = "#file"  # No attribute in a file can have this name.
_PATHS = (
    "GZ_SIM_RESOURCE_PATH",
    "IGN_GAZEBO_RESOURCE_PATH",
    "GAZEBO_MODEL_PATH",
    "GAZEBO_RESOURCE_PATH",
    "SDF_PATH",
)


def read_xml(file: Path, args: Args = ()) -> Element:
    """After xacro, if the file needs that. Each element knows its file and line."""
    try:
        root, name = parse_xml(expanded_text(file, args)), str(file)
    except XmlError as problem:
        raise InputError(f"{file}:{problem.line}: {problem}.") from None
    for element in root.iter():
        element.set(_FILE, name)
    return root


def error(element: Element, text: str) -> InputError:
    stop = "" if text.endswith((".", "?")) else "."
    return InputError(f"{element.get(_FILE)}:{element.get(LINE)}: {text}{stop}")


def text_of(parent: Element, path: str) -> str:
    return (parent.findtext(path) or "").strip()


def is_true(text: str) -> bool:
    return text.lower() in ("true", "1")


def numbers(parent: Element, path: str, *default: float) -> tuple[float, ...]:
    """As many numbers as ``default`` has, which stands for an element that is absent or empty."""
    element, words = parent.find(path), text_of(parent, path).split()
    if element is None or not words:
        return default
    with suppress(ValueError):
        values = tuple(map(float, words))
        if len(values) == len(default) and all(abs(value) <= 2e7 for value in values):
            return values
    count = "a number" if len(default) == 1 else f"{len(default)} numbers"
    raise error(element, f"<{element.tag}> should be {count}, not '{' '.join(words)[:80]}'")


def sizes(parent: Element, path: str, *default: float) -> tuple[float, ...]:
    if min(values := numbers(parent, path, *default)) < 0:
        raise error(parent, f"<{path}> should not be negative")
    return values


def pose_of(parent: Element) -> tuple[Pose, str]:
    """An element's pose, and the frame that it is relative to, or "" for the usual one."""
    element = parent.find("pose")
    if element is None:
        return IDENTITY, ""
    frame = element.get("relative_to") or element.get("frame", "")  # the name before SDF 1.7
    if element.get("rotation_format") == "quat_xyzw":
        x, y, z, *turn = numbers(parent, "pose", *IDENTITY)
        if not (length := math.hypot(*turn)):
            raise error(element, "the quaternion is zero")
        return Pose(x, y, z, *(part / length for part in turn)), frame
    values = numbers(parent, "pose", 0, 0, 0, 0, 0, 0)
    unit = math.pi / 180 if is_true(element.get("degrees", "")) else 1.0
    return Pose.from_rpy(values[:3], [angle * unit for angle in values[3:]]), frame


def resolve(element: Element, uri: str) -> Path | None:
    """The file or folder that a URI names, if it is on this machine. Nothing is downloaded."""
    folder = Path(element.get(_FILE, "")).parent
    return first_found(uri, folder, _candidates(uri, folder)) if uri else None


def _candidates(uri: str, folder: Path) -> Iterator[Path]:
    scheme, _, rest = uri.rpartition("://")
    name, _, inside = rest.partition("/")
    if scheme in ("http", "https"):
        yield from _downloaded(rest)
        return
    if scheme in ("", "file"):
        yield folder / rest
    yield from (root / rest for variable in _PATHS for root in listed_folders(variable))
    for above in (folder, *folder.parents):
        yield from (above / rest, above / "models" / rest)
    if scheme in ("model", "package"):
        yield Path("~/.gazebo/models", rest).expanduser()
        yield find_package(name, folder) / inside


def _downloaded(address: str) -> Iterator[Path]:
    """Where Gazebo keeps what it has fetched from Fuel, newest version first."""
    found = re.fullmatch(r"([^/]+)/[^/]+/([^/]+)/models/([^/]+)(?:.*?/files/(.*)|.*)", address)
    if found:
        host, owner, name = (part.lower() for part in found.groups()[:3])
        model = Path("~/.gz/fuel", host, owner, "models", name).expanduser()
        versions = sorted(model.glob("[0-9]*"), key=lambda path: path.name.zfill(9), reverse=True)
        yield from (version / (found[4] or "") for version in versions)
