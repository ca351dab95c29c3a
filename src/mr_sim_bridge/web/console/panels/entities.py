"""The entity tree."""

from typing import Any

import viser

from mr_sim_bridge.web.console.desk import Desk
from mr_sim_bridge.web.console.moment import Moment
from mr_sim_bridge.web.console.panels import markup

_MOST_ROWS = 300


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
