"""Reads URDF text into a robot."""

import math
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element

from mr_sim_core.errors import InputError, choices
from mr_sim_core.scene.formats.urdf.elements import numbers, origin_of
from mr_sim_core.scene.formats.urdf.link_shapes import LinkShapes
from mr_sim_core.scene.formats.urdf.model import Joint, Link, Mimic, Robot
from mr_sim_core.scene.formats.xml_text import XmlError, parse_xml

MOST_LINKS, LONGEST_CHAIN = 2_000, 100
_RIGID = ("fixed", "floating", "planar")  # JointState cannot carry the last two
_TYPES = (*_RIGID, "revolute", "continuous", "prismatic")


def parse(text: str, folder: Path, geometry: str) -> Robot:
    """Meshes are found from ``folder``. A link without that ``geometry`` uses the other kind."""
    try:
        root = parse_xml(text)
    except XmlError as error:
        raise InputError(f"line {error.line}: {error}") from None
    links = _named(root, "link")
    if root.tag != "robot" or not links:
        hint = ". A file of xacro macros has none: name the one that calls them"
        raise InputError(f"a URDF is a <robot> with at least one <link>{hint * ('xacro' in text)}")
    if len(links) > MOST_LINKS:
        raise InputError(f"it has more links than the limit of {MOST_LINKS:,}")
    joints, shapes, found = _joints(root, links), LinkShapes(root, folder, geometry), {}
    for name in _order(links, joints):
        try:
            found[name] = Link(name, joints.get(name), shapes.of(links[name]))
        except InputError as error:
            raise InputError(f"link '{name}': {error}") from None
    for joint in (j for j in root.findall("joint") if j.get("type") in ("floating", "planar")):
        shapes.left_out("the motion of floating and planar joints", joint.get("name", ""))
    free = [joint for joint in joints.values() if joint.moves and not joint.mimic]
    rest = {joint.name: min(max(0.0, joint.lower), joint.upper) for joint in free}
    return Robot(found, rest, shapes.left_out.lines(), shapes.warnings.lines())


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
    named = {joint.name: joint for joint in joints.values()}
    return {child: _following(joint, named) for child, joint in joints.items()}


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
        return Joint(name, "fixed", parent, origin_of(element))
    x, y, z = numbers(element.find("axis"), "xyz", 1, 0, 0)
    if not (length := math.hypot(x, y, z)):
        raise InputError("its axis is zero")
    limit, copied = element.find("limit"), element.find("mimic")
    lower, upper, mimic = -math.inf, math.inf, None
    if kind != "continuous" and limit is not None:
        lower, upper = numbers(limit, "lower", 0)[0], numbers(limit, "upper", 0)[0]
    if lower > upper:
        raise InputError("its lower limit is above its upper limit")
    if copied is not None:
        terms = *numbers(copied, "multiplier", 1), *numbers(copied, "offset", 0)
        mimic = Mimic(copied.get("joint", ""), *terms)
    speed = abs(numbers(limit, "velocity", 0)[0]) or math.inf  # CAD exporters write 0 for none.
    axis = x / length, y / length, z / length
    joint = Joint(name, "revolute", parent, origin_of(element), axis, lower, upper, speed, mimic)
    return replace(joint, kind="prismatic") if kind == "prismatic" else joint


def _following(joint: Joint, named: dict[str, Joint]) -> Joint:
    """Follows a chain of mimics to its end. If the joint there is fixed, so is this one."""
    if (mimic := joint.mimic) is None:
        return joint
    for _ in range(LONGEST_CHAIN):
        if mimic.joint not in named:
            text = f"joint '{joint.name}' mimics '{mimic.joint}', which is no joint"
            raise InputError(f"{text}. {choices(mimic.joint, named)}")
        if not named[mimic.joint].moves:
            return Joint(joint.name, "fixed", joint.parent, joint.pose(mimic.offset))
        if (further := named[mimic.joint].mimic) is None:
            return replace(joint, mimic=mimic)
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
