"""Reads URDF text into a robot."""

import math
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, fromstring

from mr_sim_core.errors import InputError, choices
from mr_sim_core.geometry.pose import IDENTITY, Pose
from mr_sim_core.geometry.solids import Colour, Solid
from mr_sim_core.scene.files import find_file
from mr_sim_core.scene.formats.urdf.model import Joint, Link, Mimic, Robot

MOST_LINKS, LONGEST_CHAIN = 2_000, 100
_RIGID = ("fixed", "floating", "planar")  # JointState cannot carry the last two
_TYPES = (*_RIGID, "revolute", "continuous", "prismatic")


def parse(text: str | bytes, folder: Path, geometry: str) -> Robot:
    """Meshes are found from ``folder``. A link without that ``geometry`` uses the other kind."""
    try:
        root = fromstring(text.lstrip())
    except (ParseError, ValueError, LookupError) as error:
        raise InputError(f"it is not valid XML: {error}") from None
    links = _named(root, "link")
    if root.tag != "robot" or not links:
        raise InputError("a URDF is a <robot> with at least one <link>")
    if len(links) > MOST_LINKS:
        raise InputError(f"it has more links than the limit of {MOST_LINKS:,}")
    joints = _joints(root, links)
    palette = {m.get("name"): rgba for m in root.iter("material") if (rgba := _colour(m))}
    found = {}
    for name in _order(links, joints):
        parts = links[name].findall(geometry)
        parts = parts or links[name].findall("visual") or links[name].findall("collision")
        try:
            solids = [s for part in parts for s in _solids(part, links[name], palette, folder)]
        except InputError as error:
            raise InputError(f"link '{name}': {error}") from None
        found[name] = Link(name, joints.get(name), tuple(solids))
    free = [joint for joint in joints.values() if joint.moves and not joint.mimic]
    return Robot(found, {j.name: min(max(0.0, j.lower), j.upper) for j in free})


def _named(root: Element, tag: str) -> dict[str, Element]:
    found: dict[str, Element] = {}
    for element in root.findall(tag):
        name = element.get("name")
        if not name or name in found:
            raise InputError(f"each <{tag}> needs a name of its own, and '{name or ''}' is not")
        found[name] = element
    return found


def _joints(root: Element, links: dict[str, Element]) -> dict[str, Joint]:
    """By child link."""
    joints: dict[str, Joint] = {}
    for name, element in _named(root, "joint").items():
        try:
            parent, child = (_link(element, end, links) for end in ("parent", "child"))
            if child in joints:
                raise InputError(f"the link '{child}' already hangs on '{joints[child].name}'")
            joints[child] = _joint(name, parent, element)
        except InputError as error:
            raise InputError(f"joint '{name}': {error}") from None
    moving = {joint.name: joint for joint in joints.values() if joint.moves}
    return {child: replace(j, mimic=_leader(j, moving)) for child, j in joints.items()}


def _link(joint: Element, end: str, links: dict[str, Element]) -> str:
    element = joint.find(end)
    name = "" if element is None else element.get("link", "")
    if name not in links:
        raise InputError(f"its {end} '{name}' is not a link. {choices(name, links)}")
    return name


def _joint(name: str, parent: str, element: Element) -> Joint:
    kind = element.get("type", "")
    if kind not in _TYPES:
        raise InputError(f"unknown type '{kind}'. {choices(kind, _TYPES)}")
    if kind in _RIGID:
        return Joint(name, "fixed", parent, _origin(element))
    x, y, z = _numbers(element.find("axis"), "xyz", 1, 0, 0)
    if not (length := math.hypot(x, y, z)):
        raise InputError("its axis is zero")
    limit, copied = element.find("limit"), element.find("mimic")
    lower, upper, mimic = -math.inf, math.inf, None
    if kind != "continuous" and limit is not None:
        lower, upper = _numbers(limit, "lower", 0)[0], _numbers(limit, "upper", 0)[0]
    if lower > upper:
        raise InputError("its lower limit is above its upper limit")
    if copied is not None:
        terms = *_numbers(copied, "multiplier", 1), *_numbers(copied, "offset", 0)
        mimic = Mimic(copied.get("joint", ""), *terms)
    speed = abs(_numbers(limit, "velocity", 0)[0]) or math.inf  # CAD exporters write 0 for none.
    axis = x / length, y / length, z / length
    joint = Joint(name, "revolute", parent, _origin(element), axis, lower, upper, speed, mimic)
    return replace(joint, kind="prismatic") if kind == "prismatic" else joint


def _leader(joint: Joint, moving: dict[str, Joint]) -> Mimic | None:
    """Follows a chain of mimics to the joint that is commanded."""
    mimic = joint.mimic
    for _ in range(LONGEST_CHAIN):
        if mimic is None:
            return None
        if mimic.joint not in moving:
            text = f"joint '{joint.name}' mimics '{mimic.joint}', which is no moving joint"
            raise InputError(f"{text}. {choices(mimic.joint, moving)}")
        if (further := moving[mimic.joint].mimic) is None:
            return mimic
        offset = mimic.multiplier * further.offset + mimic.offset
        mimic = Mimic(further.joint, mimic.multiplier * further.multiplier, offset)
    raise InputError(f"joint '{joint.name}' mimics joints that mimic each other")


def _order(links: dict[str, Element], joints: dict[str, Joint]) -> list[str]:
    """Parents before children."""
    level = [name for name in links if name not in joints]
    if len(level) > 1:
        raise InputError(f"it has two root links, '{level[0]}' and '{level[1]}'. Join them")
    order: list[str] = []
    for _ in range(LONGEST_CHAIN):
        order, above = order + level, set(level)
        level = [child for child, joint in joints.items() if joint.parent in above]
    if level:
        raise InputError(f"it has a chain of more links than the limit of {LONGEST_CHAIN}")
    if len(order) < len(links):
        raise InputError(f"its joints make a loop above '{min(links.keys() - set(order))}'")
    return order


def _solids(
    part: Element, link: Element, palette: dict[str | None, Colour], folder: Path
) -> list[Solid]:
    shape = part.find("geometry/*")
    if shape is None:
        raise InputError(f"a <{part.tag}> has no geometry")
    material = part.find("material") if part.tag == "visual" else link.find("visual/material")
    colour = None if material is None else _colour(material) or palette.get(material.get("name"))
    solids = []
    for solid in _centred(shape, folder):
        painted = solid.mesh and (solid.mesh.texture is not None or solid.mesh.colours is not None)
        own = painted or (solid.mesh and solid.colour != Solid.colour)  # It wins, as in RViz.
        shown = solid.colour if own else colour or solid.colour
        solids.append(replace(solid, pose=_origin(part) @ solid.pose, colour=shown))
    return solids


def _centred(shape: Element, folder: Path) -> list[Solid]:
    if shape.tag == "mesh":
        from mr_sim_core.scene.formats.meshes import load_mesh

        x, y, z = _numbers(shape, "scale", 1, 1, 1)
        return load_mesh(find_file(shape.get("filename", ""), folder), (x, y, z))
    (radius,), (length,) = _numbers(shape, "radius", 0), _numbers(shape, "length", 0)
    x, y, z = _numbers(shape, "size", 0, 0, 0)
    solids = {
        "box": Solid("box", (x / 2, y / 2, z / 2)),
        "sphere": Solid("sphere", (radius, radius, radius)),
        "cylinder": Solid("cylinder", (radius, radius, length / 2)),
        "capsule": Solid("capsule", (radius, radius, length / 2)),
    }
    if shape.tag not in solids:
        raise InputError(f"unknown geometry <{shape.tag}>. {choices(shape.tag, [*solids, 'mesh'])}")
    solid = solids[shape.tag]
    if min(solid.half) < 0:
        raise InputError(f"a <{shape.tag}> has a negative size")
    return [solid] if min(solid.half) > 0 else []  # An empty shape is a common placeholder.


def _origin(element: Element) -> Pose:
    origin = element.find("origin")
    if origin is None:
        return IDENTITY
    return Pose.from_rpy(_numbers(origin, "xyz", 0, 0, 0), _numbers(origin, "rpy", 0, 0, 0))


def _colour(material: Element) -> Colour | None:
    if (colour := material.find("color")) is None:
        return None
    red, green, blue, alpha = (min(max(v, 0.0), 1.0) for v in _numbers(colour, "rgba", 1, 1, 1, 1))
    return red, green, blue, alpha


def _numbers(element: Element | None, key: str, *default: float) -> list[float]:
    if element is None or (text := element.get(key)) is None:
        return [float(value) for value in default]
    try:
        values = [float(word) for word in text.split()]
    except ValueError:
        values = []
    if len(values) != len(default) or not all(map(math.isfinite, values)):
        wanted = "a finite number" if len(default) == 1 else f"{len(default)} finite numbers"
        raise InputError(f'<{element.tag} {key}="{text[:60]}"> should be {wanted}')
    return values
