"""The selected entity's values, as a form and as YAML. What is applied is set all or none."""

import re
from dataclasses import dataclass
from functools import reduce
from typing import Any

import viser

from mr_sim_bridge.web.console import forms
from mr_sim_bridge.web.console.desk import Desk
from mr_sim_bridge.web.console.moment import Moment
from mr_sim_bridge.web.console.panels import markup
from mr_sim_bridge.web.console.panels.yaml_editor import YamlEditor
from mr_sim_bridge.web.console.tools import free_name
from mr_sim_core.commands.reading import pose_data
from mr_sim_core.errors import InputError
from mr_sim_core.scene.entity import Entity


@dataclass
class _Input:
    """``field.value`` is what the console last put in it. Anything else there was typed."""

    field: forms.Field
    handle: Any
    remark: Any

    @property
    def edited(self) -> bool:
        return self.handle.value != self.field.value

    def follow(self, field: forms.Field) -> None:
        if not self.edited or self.handle.value == field.value:
            self.field, self.handle.value = field, field.value

    def say(self, problem: str = "") -> None:
        """Without a problem, it shows the range."""
        bounded = self.field.allowed if re.search(r" -?\d", self.field.allowed) else ""
        words = problem or bounded
        self.remark.content = markup.note(words, *(("wrong", "error") if problem else ("range",)))
        self.remark.visible = bool(words)


class Inspector:
    def __init__(self, gui: viser.GuiApi, panel: viser.PanelHandle, desk: Desk) -> None:
        self._gui, self._desk = gui, desk
        with panel.add_tab("Values", viser.Icon.ADJUSTMENTS_HORIZONTAL) as self._tab:
            self._heading = gui.add_html("")
        with panel.add_tab("YAML", viser.Icon.CODE):
            self._yaml = YamlEditor(gui, desk)
        self._form: Any = None
        self._inputs: dict[str, _Input] = {}
        self._entity: Entity | None = None
        self._layout: object = ()

    def show(self, moment: Moment) -> None:
        path = self._desk.selected
        entity = moment.scene[path] if path and path in moment.scene else None
        frame = moment.pose(entity.parent if entity and not entity.followed else None)
        pose = pose_data(frame.inverse() @ moment.pose(entity))
        placing = forms.pose_fields(entity, pose) if entity else []
        if entity is not self._entity or not self._heading.content:
            self._entity = entity
            self._adopt(moment, entity, placing)
            self._yaml.show(moment, entity)
        for field in placing:
            self._inputs[field.path].follow(field)

    def _adopt(self, moment: Moment, entity: Entity | None, placing: list[forms.Field]) -> None:
        """An edit elsewhere in the scene does not wipe what is being typed."""
        hint = "Click an entity, in the tree or in the view."
        if self._desk.source.editable:
            hint += " Drag a virtual body to move it, or with Shift to turn it."
        self._heading.content = markup.heading(entity) if entity else markup.note(hint)
        groups = [*forms.groups(moment.scene, entity)] if entity else []
        fields = [field for _, group in groups for field in group]
        layout = entity and (
            entity.path,
            entity.followed,
            [(f.path, type(f.value)) for f in fields],
        )
        if layout == self._layout:
            for field in fields:
                self._inputs[field.path].follow(field)
            return
        if self._form:
            self._form.remove()
        self._layout, self._form, self._inputs = layout, None, {}
        if entity:
            with self._tab:
                self._build(entity, placing, groups)

    def _build(
        self,
        entity: Entity,
        placing: list[forms.Field],
        groups: list[tuple[str, list[forms.Field]]],
    ) -> None:
        gui, desk = self._gui, self._desk
        locked = not desk.source.editable or bool(entity.link)
        real = any(part.real for part in entity.subtree())
        self._form = gui.add_form(None)
        self._form.on_submit(desk.later(self._apply))
        with self._form:
            if not locked:
                words = ("Apply", "Discard", *(() if real else ("Copy", "Remove")))
                gui.add_button_group("", words).on_click(desk.later(self._pressed))
            self._problem = gui.add_html("", visible=False)
            self._add(forms.Field("name", "Name", entity.name), locked or real)
            for field in placing:
                self._add(field, locked or entity.followed)
            for title, fields in groups:
                with gui.add_folder(title, expand_by_default=len(groups) < 3 or title == "Body"):
                    for field in fields:
                        self._add(field, not desk.source.editable)

    def _add(self, field: forms.Field, locked: bool) -> None:
        gui = self._gui
        about: dict[str, Any] = {"disabled": locked, "hint": field.description or None}
        handle: Any
        if isinstance(field.value, bool):
            handle = gui.add_checkbox(field.label, field.value, **about)
        elif field.value in field.options:
            handle = gui.add_dropdown(
                field.label, field.options, initial_value=field.value, **about
            )
        else:
            handle = gui.add_text(field.label, field.value, **about)
        self._inputs[field.path] = _Input(field, handle, gui.add_html("", visible=False))
        self._inputs[field.path].say()

    def _pressed(self, event: Any) -> None:
        desk, entity, word = self._desk, self._entity, event.target.value
        if word == "Apply":
            self._apply(event)
        elif word == "Discard":
            self._clear()
            for each in self._inputs.values():
                each.handle.value = each.field.value
        elif word == "Remove" and entity:
            desk.command({"remove": entity.path}, refused=self._refused)
        elif word == "Copy" and entity and desk.moment:
            name = free_name(desk.moment.scene, entity.name, entity.parent)
            self._name_anew("copy", entity, name)

    def _name_anew(self, command: str, entity: Entity, name: str) -> None:
        def select(_reply: Any) -> None:
            self._desk.selected = entity.path.removesuffix(entity.name) + name

        refused = self._inputs["name"].say
        self._desk.command({command: {entity.path: name}}, select, refused)

    def _apply(self, _event: Any) -> None:
        self._clear()
        edited = [(each, each.handle.value) for each in self._inputs.values() if each.edited]
        changes = [self._changes(each) for each, _ in edited if each.field.path != "name"]
        if None in changes or self._entity is None:
            return
        entity, name = self._entity, self._inputs["name"].handle.value.strip()

        def settle(_reply: Any) -> None:
            for each, typed in edited:
                if each.field.path != "name":
                    each.field = each.field._replace(value=typed)
            if name != entity.name and self._entity:
                self._name_anew("rename", entity, name)

        if merged := reduce(lambda a, b: a | (b or {}), changes, dict[str, Any]()):
            self._desk.command({"set": merged}, settle, self._refused)
        else:
            settle(None)

    def _changes(self, edited: _Input) -> dict[str, Any] | None:
        """None if the value is wrong, which is then said beside it."""
        field = edited.field
        try:
            value = field.read(edited.handle.value)
        except InputError as error:
            edited.say(str(error))
            return None
        if not field.path.endswith((".pose.xyz", ".pose.rpy")):
            return {field.path: value}
        pairs = enumerate(zip(value, field.read(field.value), strict=True))
        # The other numbers are shown rounded, and must stay as they are.
        return {f"{field.path}.{n}": new for n, (new, old) in pairs if new != old}

    def _refused(self, reason: str) -> None:
        """Beside the edited field that the reason names, or the only one, or else above all."""
        edited = [each for each in self._inputs.values() if each.edited]
        named = [each for each in edited if each.field.path.rpartition(".")[2] in reason]
        if found := named or edited * (len(edited) == 1):
            found[0].say(forms.plainly(reason))
        elif self._form:
            self._problem.content = markup.note(forms.plainly(reason), "wrong", "error")
            self._problem.visible = True

    def _clear(self) -> None:
        self._problem.visible = False
        for each in self._inputs.values():
            each.say()
