"""Finds a bag's depth images, clouds and pictures, for a map that is made without a scene."""

from itertools import islice
from typing import Any

from mr_sim.mapping.scans import placed_by_tf
from mr_sim.mapping.survey import PICTURES
from mr_sim_bridge.bags import BagReader, Channel
from mr_sim_bridge.codec import decode
from mr_sim_core.errors import InputError, choices
from mr_sim_core.messages import PointCloud2, type_name
from mr_sim_core.names import Names
from mr_sim_entities.shared.image_topics import info_beside

_DEPTHS = ("16uc1", "32fc1", "64fc1", "mono16")
_TYPES = {"depth": "depth", "cloud": "point_cloud", "colour": "camera"}


def topics_by_kind(reader: BagReader) -> dict[str, list[str]]:
    """Under "depth", "cloud" and "colour"."""
    found: dict[str, list[str]] = {kind: [] for kind in _TYPES}
    for channel in reader.channels:
        if channel.msgtype == type_name(PointCloud2):
            found["cloud"].append(channel.topic)
        elif channel.msgtype in PICTURES and (encoding := _encoding(reader, channel)):
            found["depth" if encoding.startswith(_DEPTHS) else "colour"].append(channel.topic)
    return found


def _encoding(reader: BagReader, channel: Channel) -> str:
    for _, _, raw in islice(reader.messages([channel]), 5):
        try:
            image = decode(raw, channel.msgtype)
        except ValueError:
            continue
        return str(getattr(image, "encoding", None) or getattr(image, "format", "")).lower()
    return ""


def chosen(found: dict[str, list[str]], named: dict[str, str | None]) -> dict[str, list[str]]:
    """The topics that the flags name, or all where none is named. Depths and clouds go together."""
    wanted = {kind: ["/" + topic.lstrip("/")] for kind, topic in named.items() if topic}
    for kind, (topic,) in wanted.items():
        if topic not in found[kind]:
            offer = choices(topic, found[kind]) if found[kind] else "There is none of that kind."
            raise InputError(f"--{kind} cannot be {topic}. {offer}")
    if wanted.keys() & {"depth", "cloud"}:
        return {"depth": [], "cloud": [], "colour": found["colour"]} | wanted
    return found | wanted


def guess_scene(
    reader: BagReader, topics: dict[str, list[str]], frame: str | None
) -> tuple[Any, Names]:
    """Each camera has the CameraInfo beside it. One for colours is left out if it has none."""
    if len(shapes := topics["depth"] + topics["cloud"]) > 1:
        raise InputError(f"Name one with --depth or --cloud: {', '.join(shapes)}.")
    recorded, children, remaps = (
        {channel.topic for channel in reader.channels},
        dict[str, Any](),
        [],
    )
    for kind, topic in ((kind, topic) for kind, some in topics.items() for topic in some):
        name, info = f"sensor_{len(children)}", info_beside(topic)
        keys: dict[str, Any] = {
            "type": _TYPES[kind],
            "input": f"{name}/in",
            "output": f"{name}/mr/out",
        }
        if kind == "depth" and info not in recorded:
            raise InputError(f"The bag has no {info}. A SCENE can name the 'info' or the 'lens'.")
        if kind != "cloud":
            keys |= {"info": f"{name}/info", "rectified": "image_rect" in topic}
        if kind == "cloud" or info in recorded:
            children[name] = {"behaviours": [keys]}
            remaps += [f"{name}/in:={topic}", f"{name}/info:={info}"]
    return placed_by_tf(reader, children, remaps, frame)
