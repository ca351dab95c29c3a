"""The selected entity as YAML, for the keys that no field of the form has."""

from typing import Any

import viser

from mr_sim_bridge.web.console import forms
from mr_sim_bridge.web.console.desk import Desk
from mr_sim_bridge.web.console.moment import Moment
from mr_sim_bridge.web.console.panels import markup
from mr_sim_core.errors import InputError
from mr_sim_core.plain_data import plain
from mr_sim_core.scene import yaml_text
from mr_sim_core.scene.entity import Entity

_LONGEST = 20_000  # characters
_ELSEWHERE = ("pose", "children")  # The form has the one, and the tree the others.


def changes_in(path: str, shown: str, typed: str) -> dict[str, Any]:
    """What `set` needs. A key that was taken out is set to nothing, which is its default."""
    old, new = (forms.parsed(text) or {} for text in (shown, typed))
    if not isinstance(new, dict):
        raise InputError("An entity is a mapping of keys to values.")
    return {f"{path}.{key}": new.get(key) for key in old | new if old.get(key) != new.get(key)}


class YamlEditor:
    def __init__(self, gui: viser.GuiApi, desk: Desk) -> None:
        self._desk, self._path, self._shown = desk, "", ""
        locked = not desk.source.editable
        self._button = gui.add_button("Apply the YAML", visible=False)
        self._button.on_click(desk.later(self._apply))
        self._problem = gui.add_html("")
        self._text: Any = gui.add_text("", "", multiline=True, disabled=locked, visible=False)

    def show(self, moment: Moment, entity: Entity | None) -> None:
        """What was typed stays for as long as the same entity is selected."""
        path, text = "", ""
        if entity and not entity.link:
            data = forms.data_of(moment.scene, entity)
            own = {key: value for key, value in data.items() if key not in _ELSEWHERE}
            path, text = entity.path, yaml_text.dump(plain(own)) if own else ""
        if path != self._path or self._text.value == self._shown:
            self._path, self._shown = path, text[:_LONGEST]
            self._text.value, self._text.visible = self._shown, bool(path)
            self._button.visible = bool(path) and self._desk.source.editable
            self._button.disabled = long = len(text) > _LONGEST
            self._say("It is too long to edit here." * long)

    def _apply(self, _event: Any) -> None:
        typed = self._text.value

        def settle(_reply: Any) -> None:
            self._shown = typed
            self._say("")

        try:
            changes = changes_in(self._path, self._shown, typed)
        except InputError as error:
            self._say(str(error))
        else:
            self._desk.command({"set": changes}, settle, self._say)

    def _say(self, problem: str) -> None:
        self._problem.content = problem and markup.note(forms.plainly(problem), "wrong", "error")
