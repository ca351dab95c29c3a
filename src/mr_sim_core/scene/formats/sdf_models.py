"""Reads an SDF world or model into rigid models, following its includes and its frames."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from xml.etree.ElementTree import Element

from mr_sim_core.geometry.pose import IDENTITY, Pose
from mr_sim_core.geometry.solids import Solid
from mr_sim_core.scene.formats.sdf_shapes import Shapes, is_floor
from mr_sim_core.scene.formats.sdf_xml import (
    error,
    is_true,
    pose_of,
    read_xml,
    resolve,
    sizes,
    text_of,
)

MOST_PARTS = 50_000  # models, links and solids
DEEPEST = 32  # models within models, or frames relative to frames

_UNUSED = {
    "light": "lights",
    "sensor": "sensors",
    "plugin": "plugins",
    "actor": "actors",
    "joint": "joints, which are rigid",
    "population": "populations",
    "road": "roads",
    "particle_emitter": "particle emitters",
}
_SETTINGS = ("physics", "gravity", "scene", "wind", "atmosphere", "spherical_coordinates")


@dataclass
class Model:
    """``pose`` is in what holds it. Solids and named frames are in its own frame."""

    name: str
    pose: Pose = IDENTITY
    static: bool = False
    mass: float = 0.0
    solids: list[Solid] = field(default_factory=list)
    sources: dict[int, Element] = field(default_factory=dict)  # by solid: its visual or collision
    frames: dict[str, Pose] = field(default_factory=dict)
    parts: list["Model"] = field(default_factory=list)


class Reader:
    """``geometry`` is "visual" or "collision". A link without the one gives the other."""

    def __init__(self, file: Path, geometry: str) -> None:
        self.left_out: dict[str, dict[str, None]] = {}
        self._shapes = Shapes(self._note)
        self._order = ("visual", "collision") if geometry == "visual" else ("collision", "visual")
        self._roots: dict[Path, Element] = {}
        self._count = 0
        root = self._root(file)
        worlds = root.findall("world")
        for other in worlds[1:]:
            self._note("further worlds", other.get("name", ""))
        top = worlds[0] if worlds else root
        for tag in filter(top.findall, _SETTINGS):
            self._note("world settings", tag)
        self.models = self._model(top, "", (file,)).parts
        for model in self.models:
            self._settle(model, top)
        self.files = {*self._roots, *self._shapes.files}

    def _note(self, kind: str, name: str) -> None:
        self.left_out.setdefault(kind, {})[name] = None

    def _root(self, file: Path) -> Element:
        if file not in self._roots:
            root = self._roots[file] = read_xml(file)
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
            elif child.tag in ("model", "include") and (part := self._part(child, files, frames)):
                parts.append(part)
        for holder in (element, *element.findall("link")):
            for child in (child for child in holder if child.tag in _UNUSED):
                self._note(_UNUSED[child.tag], child.get("name") or child.get("filename", ""))
        for link in element.findall("link"):
            self._add_link(model, link, frames)
        for part in parts:
            part.pose = frames.pose(part.name, element)
            model.sources |= {len(model.solids) + n: source for n, source in part.sources.items()}
            model.solids += [replace(s, pose=part.pose @ s.pose) for s in part.solids]
            model.mass += part.mass
        model.static |= any(text_of(j, "parent") == "world" for j in element.findall("joint"))
        model.frames, model.parts = frames.all(element), parts
        self._count += 1 + len(model.frames) + len(model.solids) * (len(files) > 1)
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
        file = resolve(element, uri)
        if file and file.is_dir():
            config = file / "model.config"
            listed = self._root(config).findall("sdf") if config.is_file() else []
            file /= ((listed[-1].text if listed else "") or "model.sdf").strip()
        if file is None or not file.is_file():
            self._note("models that were not found (see GZ_SIM_RESOURCE_PATH)", uri)
            return None
        if file in files:
            raise error(element, f"{file.name} includes itself, by way of '{uri}'")
        source = None if file.suffix == ".urdf" else self._root(file).find("model")
        if source is None:
            self._note("includes that hold no SDF model", uri)
            return None
        return file, source

    def _add_link(self, model: Model, link: Element, frames: "_Frames") -> None:
        model.mass += sizes(link, "inertial/mass", 1)[0]
        for holder in next(filter(None, map(link.findall, self._order)), []):
            pose, frame = pose_of(holder)
            pose = frames.pose(frame or link.get("name", ""), holder) @ pose
            for solid in self._shapes.solids(holder, model.name):
                model.sources[len(model.solids)] = holder
                model.solids.append(replace(solid, pose=pose @ solid.pose))

    def _settle(self, model: Model, world: Element) -> None:
        """Puts a model where the world's saved state has it, and takes the floor out."""
        for saved in world.findall("state/model"):
            if saved.get("name") == model.name and saved.find("pose") is not None:
                model.pose = pose_of(saved)[0]
        floors = {
            number
            for number, solid in enumerate(model.solids)
            if is_floor(model.sources[number], replace(solid, pose=model.pose @ solid.pose))
        }
        if floors:
            self._note("floors, for which the scene's ground stands", model.name)
            model.solids = [solid for n, solid in enumerate(model.solids) if n not in floors]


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
