"""The selected entity's values. Nothing changes until they are applied, all or none."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import viser

from mr_sim_bridge.web.console.desk import Desk
from mr_sim_bridge.web.console.moment import Moment
from mr_sim_bridge.web.console.panels import markup
from mr_sim_core.commands.reading import pose_data
from mr_sim_core.errors import InputError
from mr_sim_core.scene import yaml_text
from mr_sim_core.scene.entity import Entity

_BODY = ("colour", "mass", "friction", "restitution", "reflectivity")
_FIXED = ("type", "name", "when")  # of a behaviour
_LONGEST = 2000  # characters; a longer value, such as a map's walls, is left to the command line
_PLAIN = re.compile(r"[A-Za-z_/~][\w/.~]*")


def written(value: Any) -> str:
    """A value as one line of YAML."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{written(k)}: {written(item)}" for k, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(written, value))}]"
    if isinstance(value, str) and _PLAIN.fullmatch(value) and _read(value) == value:
        return value
    return json.dumps(value, ensure_ascii=False).removesuffix(".0")


def _read(text: str) -> Any:
    return yaml_text.parse(text, "the value")[0]


def sections(entity: Entity) -> Iterator[tuple[str, str, Any, dict[str, Any]]]:
    """Each group of values: its title, its path, its model for descriptions, and the values."""
    if entity.spec.shape:
        shapes = [
            s.model_dump(mode="json", by_alias=True, exclude_unset=True) for s in entity.spec.shape
        ]
        values = entity.spec.model_dump(mode="json", include=set(_BODY))
        shape = {"shape": shapes[0] if len(shapes) == 1 else shapes}
        yield "Body", entity.path, type(entity.spec), shape | values
    for each in entity.behaviours:
        values = each.params.model_dump(mode="json", by_alias=True, exclude=set(_FIXED))
        yield each.name, f"{entity.path}.behaviours.{each.name}", type(each.params), values


@dataclass
class _Field:
    """``shown`` is what the console last put in it. If it holds anything else, it was edited."""

    handle: Any
    shown: Any

    @property
    def edited(self) -> bool:
        return self.handle.value != self.shown

    def follow(self, value: Any) -> None:
        if not self.edited or self.handle.value == value:
            self.handle.value = self.shown = value


class Inspector:
    def __init__(self, gui: viser.GuiApi, tab: viser.GuiTabHandle, desk: Desk) -> None:
        self._gui, self._tab, self._desk = gui, tab, desk
        self._heading = gui.add_html("")
        self._form: Any = None
        self._fields: dict[str, _Field] = {}
        self._entity: Entity | None = None
        self._layout: object = ()

    def show(self, moment: Moment) -> None:
        path = self._desk.selected
        entity = moment.scene[path] if path and path in moment.scene else None
        if entity is not self._entity or not self._heading.content:
            self._entity = entity
            self._adopt(entity, _placing(moment, entity))
        for key, numbers in _placing(moment, entity).items():
            self._fields[key].follow(numbers)

    def _adopt(self, entity: Entity | None, pose: dict[str, Any]) -> None:
        """An edit elsewhere in the scene does not wipe what is being typed."""
        hint = "Click an entity, in the tree or in the view."
        if self._desk.source.editable:
            hint += " Drag a virtual body to move it, or with Shift to turn it."
        self._heading.content = markup.heading(entity) if entity else markup.note(hint)
        groups = [*sections(entity)] if entity else []
        values = {
            f"{path}.{key}": shown
            for _, path, _, given in groups
            for key, value in given.items()
            if isinstance(shown := _shown(value), bool) or len(shown) <= _LONGEST
        }
        layout = entity and (
            entity.path,
            entity.followed,
            [(k, type(v)) for k, v in values.items()],
        )
        if layout == self._layout:
            for path, value in values.items():
                self._fields[path].follow(value)
            return
        if self._form:
            self._form.remove()
        self._layout, self._form, self._fields = layout, None, {}
        if entity:
            with self._tab:
                self._build(entity, groups, values | pose)

    def _build(self, entity: Entity, groups: list[Any], values: dict[str, Any]) -> None:
        gui, desk, locked = self._gui, self._desk, not self._desk.source.editable
        self._form = gui.add_form(None)
        self._form.on_submit(desk.later(self._apply))
        with self._form:
            for key, label in (("xyz", "Position, m"), ("rpy", "Angles, rad")):
                still = locked or entity.followed or bool(entity.link)
                path = f"{entity.path}.pose.{key}"
                vector = gui.add_vector3(label, values[path], step=0.001, disabled=still)
                self._fields[path] = _Field(vector, vector.value)
            if not (locked or entity.link):
                buttons = gui.add_button_group("Changes", ("Apply", "Discard"))
                buttons.on_click(desk.later(self._pressed))
            for number, (title, path, model, given) in enumerate(groups):
                with gui.add_folder(title, expand_by_default=number == 0):
                    for key in (key for key in given if f"{path}.{key}" in values):
                        value, about = values[f"{path}.{key}"], model.model_fields.get(key)
                        add: Any = gui.add_checkbox if isinstance(value, bool) else gui.add_text
                        handle = add(key, value, disabled=locked, hint=about and about.description)
                        self._fields[f"{path}.{key}"] = _Field(handle, value)
            if not (locked or entity.link or any(part.real for part in entity.subtree())):
                remove = gui.add_button("Remove", color="gray", icon=viser.Icon.TRASH)
                remove.on_click(
                    desk.later(lambda e: desk.command({"remove": entity.path}, e.client))
                )

    def _pressed(self, event: Any) -> None:
        if event.target.value == "Apply":
            self._apply(event)
            return
        for field in self._fields.values():
            field.handle.value = field.shown

    def _apply(self, event: Any) -> None:
        edited = {path: (f, f.handle.value) for path, f in self._fields.items() if f.edited}
        changes: dict[str, Any] = {}
        for path, (field, value) in edited.items():
            if isinstance(value, tuple):  # The other numbers are shown rounded, and must stay.
                pairs = enumerate(zip(value, field.shown, strict=True))
                changes |= {f"{path}.{n}": new for n, (new, old) in pairs if new != old}
                continue
            try:
                changes[path] = _read(value) if isinstance(value, str) else value
            except InputError as error:
                self._desk.refuse(event.client, f"{path}: {error}")
                return

        def settle(_reply: Any) -> None:
            for field, value in edited.values():
                field.shown = value

        if changes:
            self._desk.command({"set": changes}, event.client, settle)


def _placing(moment: Moment, entity: Entity | None) -> dict[str, Any]:
    """By path, an entity's pose as `set` takes it: in its parent's frame, unless it is followed."""
    if entity is None:
        return {}
    frame = moment.pose(None if entity.followed else entity.parent)
    return {
        f"{entity.path}.pose.{key}": tuple(round(number, 3) + 0.0 for number in numbers)
        for key, numbers in pose_data(frame.inverse() @ moment.pose(entity)).items()
    }


def _shown(value: Any) -> Any:
    return value if isinstance(value, bool) else "" if value is None else written(value)
