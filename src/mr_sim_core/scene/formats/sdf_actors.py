"""An SDF actor, as the data of an entity that walks through its script's waypoints."""

from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from mr_sim_core.errors import InputError
from mr_sim_core.geometry.pose import Pose
from mr_sim_core.scene.formats.imported import Notes
from mr_sim_core.scene.formats.sdf_xml import is_true, numbers, pose_of, resolve, text_of
from mr_sim_core.scene.lifelike import ActorFile


def actor_entity(actor: Element, name: str, pose: Pose, left_out: Notes) -> dict[str, Any] | None:
    """It stands on the ground. The height and the tilt in its poses only suit its skin's origin."""
    skin = _file(actor, "skin")
    if skin is None:
        left_out("actors whose skin was not found (see GZ_SIM_RESOURCE_PATH)", name)
        return None
    shape: dict[str, Any] = {"file": str(skin), "scale": numbers(actor, "skin/scale", 1)[0]}
    clips = {clip.get("name", ""): clip for clip in actor.findall("animation")}
    walk = next((clip for clip in clips if "walk" in clip.lower()), next(iter(clips), None))
    for clip in (clip for clip in clips if clip != walk):
        left_out("an actor's animations other than its walk", clip)
    if walk is not None and (file := _file(clips[walk], ".")) != skin:
        if file:
            shape["animation"] = str(file)
        else:
            left_out("animations that were not found", walk)
    try:
        ActorFile.model_validate(shape).surfaces()
    except (InputError, ValueError) as error:
        left_out("actors that cannot walk", f"{name} ({str(error).rstrip('.')})")
        return None
    place = {"xyz": [pose.x, pose.y, 0.0], "rpy": [0.0, 0.0, pose.rpy[2]]}
    entity = {"class": "person", "shape": {"actor": shape}, "pose": place}
    route = _route(actor, pose)
    return entity | {"behaviours": [route]} if route else entity


def _file(parent: Element, path: str) -> Path | None:
    return resolve(parent, text_of(parent, f"{path}/filename"))


def _route(actor: Element, origin: Pose) -> dict[str, Any] | None:
    """Trajectories follow one another, and each counts its own time. Waypoints add to the pose."""
    times: list[float] = []
    points: list[list[float]] = []
    start = numbers(actor, "script/delay_start", 0)[0]
    for trajectory in sorted(actor.findall("script/trajectory"), key=_order):
        timed = [(numbers(w, "time", 0)[0], pose_of(w)[0]) for w in trajectory.findall("waypoint")]
        for time, pose in sorted(timed):
            times.append(start + time)
            points.append(list((origin @ pose).xyz[:2]))
        start = times[-1] if times else start
    loop = is_true(text_of(actor, "script/loop") or "true")
    return {"type": "route", "points": points, "times": times, "loop": loop} if points else None


def _order(trajectory: Element) -> int:
    number = trajectory.get("id", "")
    return int(number) if number.isdecimal() else 0
