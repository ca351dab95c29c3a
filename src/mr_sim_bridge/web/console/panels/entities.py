"""The entity tree, and the choice of a body to add."""

from typing import Any

import viser

from mr_sim_bridge.web.console.desk import Desk
from mr_sim_bridge.web.console.moment import Moment
from mr_sim_bridge.web.console.panels import markup
from mr_sim_core.scene.library import shipped_prefabs
from mr_sim_core.scene.tree import load_scene

_MOST_ROWS = 300


def bodies_to_add() -> list[str]:
    """The shipped prefabs without behaviours. A robot would publish on the real one's topics."""
    scenes = {n: {"version": 1, "entities": {"body": {"prefab": n}}} for n in shipped_prefabs()}
    return [name for name, data in scenes.items() if not load_scene(data).behaviours]


class EntityList:
    """A whole path in "Find" selects its entity. A part of one narrows the list."""

    def __init__(self, gui: viser.GuiApi, desk: Desk) -> None:
        self._desk = desk
        self._find: Any = gui.add_text("Find", "")
        self._find.on_update(desk.later(self._found))
        self._rows = gui.add_html("")
        self._shown: tuple[object, str | None, str] = None, None, ""

    def show(self, moment: Moment) -> None:
        scene, selected = moment.scene, self._desk.selected
        if selected != self._shown[1]:
            self._find.value = selected or ""
        wanted = "" if self._find.value == selected else self._find.value.strip().lower()
        if self._shown != (scene, selected, wanted):
            self._shown = scene, selected, wanted
            found = [entity for entity in scene.entities[:-1] if wanted in entity.path.lower()]
            more = max(len(found) - _MOST_ROWS, 0)
            self._rows.content = markup.tree(found[:_MOST_ROWS], selected, bool(wanted), more)

    def _found(self, _event: Any) -> None:
        moment, path = self._desk.moment, self._find.value
        if moment and path in moment.scene and path != "world":
            self._desk.selected = path
        elif not path:
            self._desk.selected = None


class Adder:
    def __init__(self, gui: viser.GuiApi, desk: Desk) -> None:
        self._desk = desk
        self._kind = gui.add_dropdown("Body", bodies_to_add())
        self._button = gui.add_button("", icon=viser.Icon.PLUS)
        self._button.on_click(desk.later(self._toggle))
        self._kind.on_update(desk.later(self._choose))
        self.show()

    def show(self) -> None:
        placing = self._desk.placing
        self._button.label = "Click the floor, or here to cancel" if placing else "Add with a click"
        self._button.color = "pink" if placing else "gray"

    def _toggle(self, _event: Any) -> None:
        self._desk.placing = None if self._desk.placing else self._kind.value

    def _choose(self, _event: Any) -> None:
        self._desk.placing = self._desk.placing and self._kind.value
