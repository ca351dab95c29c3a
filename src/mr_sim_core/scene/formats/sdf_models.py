"""Reads an SDF world or model into rigid models, following its includes and its frames."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

from mr_sim_core.geometry.pose import IDENTITY, Pose
from mr_sim_core.geometry.solids import Solid
from mr_sim_core.scene.formats.imported import Notes
from mr_sim_core.scene.formats.sdf_actors import actor_entity
from mr_sim_core.scene.formats.sdf_shapes import Shapes, is_floor
from mr_sim_core.scene.formats.sdf_state import UNSAVED, SavedModel, saved_models
from mr_sim_core.scene.formats.sdf_xml import (
    error,
    is_true,
    pose_of,
    read_xml,
    resolve,
    sizes,
    text_of,
)
from mr_sim_core.scene.formats.xacro_files import Args

MOST_PARTS = 50_000  # models, links and solids
DEEPEST = 32  # models within models, or frames relative to frames

_UNUSED = {
    "light": "lights",
    "sensor": "sensors",
    "plugin": "plugins",
    "joint": "joints, which are rigid",
    "population": "populations",
    "road": "roads",
    "particle_emitter": "particle emitters",
}
_SETTINGS = ("physics", "gravity", "scene", "wind", "atmosphere", "spherical_coordinates")


class _Holder(NamedTuple):
    """A visual or a collision."""

    element: Element
    link: str  # scoped, as in ``arm::hand``
    link_pose: Pose  # in the model
    pose: Pose  # in the link


@dataclass
class Model:
    """``pose`` is in what holds it. Solids and named frames are in its own frame."""

    name: str
    pose: Pose = IDENTITY
    static: bool = False
    mass: float = 0.0
    solids: list[Solid] = field(default_factory=list)
    holders: list[_Holder] = field(default_factory=list)
    frames: dict[str, Pose] = field(default_factory=dict)
    parts: list["Model"] = field(default_factory=list)


class Reader:
    """``geometry`` is "visual" or "collision". A link without the one gives the other."""

    def __init__(self, file: Path, geometry: str, args: Args) -> None:
        self.left_out = self._note = Notes()
        self.warnings = Notes()
        self._shapes = Shapes(self.left_out, self.warnings)
        self._order = ("visual", "collision") if geometry == "visual" else ("collision", "visual")
        self._roots: dict[Path, Element] = {}
        self._count = 0
        self.actors: list[tuple[str, dict[str, Any]]] = []  # each one's name, and its entity's data
        self._files: dict[Element, Path | None] = {}  # by include
        if file.name == "model.config":
            file = self._described(file.parent)
        root = self._root(file, args)
        worlds = root.findall("world")
        for other in worlds[1:]:
            self._note("further worlds", other.get("name", ""))
        top = worlds[0] if worlds else root
        for tag in filter(top.findall, _SETTINGS):
            self._note("world settings", tag)
        self.models = self._model(top, "", (file,)).parts
        saved = saved_models(top)
        for model in self.models:
            self._give_solids(model, saved.get(model.name, UNSAVED))

    def _root(self, file: Path, args: Args = ()) -> Element:
        if file not in self._roots:
            root = self._roots[file] = read_xml(file, args)
            if root.tag not in ("sdf", "gazebo") and file.name != "model.config":
                hint = ". Load a URDF with the 'urdf' shape" if root.tag == "robot" else ""
                raise error(root, f"this is not SDF: it begins with <{root.tag}>{hint}")
        return self._roots[file]

    def _model(self, element: Element, name: str, files: tuple[Path, ...]) -> Model:
        """``files`` has the file of each model that holds this one."""
        if len(files) > DEEPEST:
            raise error(element, f"models are nested deeper than the limit of {DEEPEST}")
        model = Model(name, static=is_true(text_of(element, "static")))
        frames, parts = _Frames(), []
        for child in element:
            if child.tag in ("link", "frame", "joint"):
                usual = child.get("attached_to") or text_of(child, "child")
                frames.add(child.get("name", ""), child, usual)
            elif child.tag == "actor":
                self._add_actor(child, child)
            elif child.tag in ("model", "include") and (part := self._part(child, files, frames)):
                parts.append(part)
        for holder in (element, *element.findall("link")):
            for child in (child for child in holder if child.tag in _UNUSED):
                self._note(_UNUSED[child.tag], child.get("name") or child.get("filename", ""))
        for link in element.findall("link"):
            self._add_link(model, link, frames)
        for part in parts:
            part.pose = frames.pose(part.name, element)
            model.holders += [
                _Holder(held, f"{part.name}::{link}", part.pose @ link_pose, pose)
                for held, link, link_pose, pose in part.holders
            ]
            model.mass += part.mass
        # A model is rigid here, so whatever holds one part of it holds all.
        model.static |= any(part.static for part in parts) or _is_held(element)
        model.frames, model.parts = frames.all(element), parts
        self._count += 1 + len(model.frames) + len(model.holders) * (len(files) > 1)
        if self._count > MOST_PARTS:
            raise error(element, f"more models, links and shapes than the limit of {MOST_PARTS:,}")
        return model

    def _part(self, element: Element, files: tuple[Path, ...], frames: "_Frames") -> Model | None:
        file, source = files[-1], element
        if element.tag == "include":
            if not (found := self._included(element, files)):
                return None
            file, source = found
        name = given = text_of(element, "name") or source.get("name") or "model"
        while name in frames:  # Gazebo Classic allowed one name twice.
            name = f"{given}_{len(frames)}" if name == given else f"{name}_"
        part = self._model(source, name, (*files, file))
        if element.tag == "include":
            part.static = is_true(text_of(element, "static") or str(part.static))
        placed = element if element.find("pose") is not None else source
        anchor = text_of(element, "placement_frame") or source.get("placement_frame")
        if anchor and anchor not in part.frames:
            raise error(element, f"the placement frame '{anchor}' is not in '{name}'")
        frames.add(name, placed, "", part.frames[anchor].inverse() if anchor else IDENTITY)
        frames.nest(name, part.frames, merged=is_true(element.get("merge", "")))
        return part

    def _included(self, element: Element, files: tuple[Path, ...]) -> tuple[Path, Element] | None:
        uri = text_of(element, "uri")
        if element not in self._files:
            found = resolve(element, uri)
            self._files[element] = self._described(found) if found and found.is_dir() else found
        file = self._files[element]
        if file is None or not file.is_file():
            self._note("models that were not found (see GZ_SIM_RESOURCE_PATH)", uri)
            return None
        if file in files:
            raise error(element, f"{file.name} includes itself, by way of '{uri}'")
        source = None if file.suffix == ".urdf" else self._root(file).find("model")
        if file.suffix != ".urdf" and (actor := self._root(file).find("actor")) is not None:
            self._add_actor(actor, element)
        elif source is None:
            self._note("includes that hold no SDF model", uri)
        return None if source is None else (file, source)

    def _add_actor(self, actor: Element, holder: Element) -> None:
        name = text_of(holder, "name") or actor.get("name", "actor")
        pose = pose_of(actor if holder.find("pose") is None else holder)[0]
        if entity := actor_entity(actor, name, pose, self.left_out):
            self.actors.append((name, entity))

    def _described(self, folder: Path) -> Path:
        """The file of a model's folder: of those in its model.config, the newest version."""
        config = folder / "model.config"
        listed = self._root(config).findall("sdf") if config.is_file() else []
        names = {_version(entry): text_of(entry, ".") for entry in reversed(listed)}
        return folder / ((names and names[max(names)]) or "model.sdf")

    def _add_link(self, model: Model, link: Element, frames: "_Frames") -> None:
        model.mass += sizes(link, "inertial/mass", 1)[0]
        name = link.get("name", "")
        for holder in next(filter(None, map(link.findall, self._order)), []):
            (pose, frame), link_pose = pose_of(holder), frames.pose(name, holder)
            if frame:
                pose = link_pose.inverse() @ frames.pose(frame, holder) @ pose
            model.holders.append(_Holder(holder, name, link_pose, pose))

    def _give_solids(self, model: Model, saved: SavedModel) -> None:
        """Where and how large the world's saved state has them, and without the floor."""
        model.pose, floored = saved.pose or model.pose, False
        for holder, link, link_pose, pose in model.holders:
            place = model.pose.inverse() @ saved.links[link] if link in saved.links else link_pose
            for centred in self._shapes.solids(holder, model.name, saved.scale(link)):
                solid = replace(centred, pose=place @ pose @ centred.pose)
                if is_floor(holder, replace(solid, pose=model.pose @ solid.pose)):
                    floored = True
                else:
                    model.solids.append(solid)
        if floored:
            self._note("floors, for which the scene's ground stands", model.name)
        elif not model.solids:
            self._note("models that have no shape", model.name)


def _is_held(model: Element) -> bool:
    """Whether a joint ties it to the world, or gravity has no hold on any of its links."""
    floats = [
        is_true(text_of(link, "kinematic")) or not is_true(text_of(link, "gravity") or "true")
        for link in model.findall("link")
    ]
    tied = any(text_of(joint, "parent") == "world" for joint in model.findall("joint"))
    return tied or (bool(floats) and all(floats))


def _version(entry: Element) -> tuple[int, ...]:
    return tuple(int(part) for part in entry.get("version", "").split(".") if part.isdecimal())


class _Frames:
    """The named frames of one model or world, each given relative to another."""

    def __init__(self) -> None:
        self._given: dict[str, tuple[Pose, str]] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._given

    def __len__(self) -> int:
        return len(self._given)

    def add(self, name: str, element: Element, usual: str, after: Pose = IDENTITY) -> None:
        pose, frame = pose_of(element)
        # Before SDF 1.7 a joint could have its link's name.
        if element.tag != "joint" or name not in self._given:
            self._given[name] = pose @ after, frame or usual

    def nest(self, name: str, frames: dict[str, Pose], merged: bool) -> None:
        prefix = "" if merged else f"{name}::"
        self._given |= {prefix + inner: (pose, name) for inner, pose in frames.items()}

    def all(self, asker: Element) -> dict[str, Pose]:
        """Those that can be placed. A joint may name a link of a model that was not found."""
        return {name: pose for name in self._given if (pose := self._find(name, asker)[0])}

    def pose(self, name: str, asker: Element) -> Pose:
        pose, missing = self._find(name, asker)
        if pose is None:
            raise error(asker, f"there is no frame '{missing}' to place '{name}' in")
        return pose

    def _find(self, name: str, asker: Element) -> tuple[Pose | None, str]:
        pose = IDENTITY
        for _ in range(DEEPEST * 8):
            if name not in self._given:
                return pose if name in ("", "__model__", "world") else None, name
            step, name = self._given[name]
            pose = step @ pose
            if not name:
                return pose, name
        raise error(asker, f"the pose of '{name}' is relative to itself")
