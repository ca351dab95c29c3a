"""The choice of what a click on the floor does, and of the grid that it snaps to."""

from functools import cache
from typing import Any

import viser

from mr_sim_bridge.web.console.desk import Desk
from mr_sim_bridge.web.console.moment import Moment
from mr_sim_bridge.web.console.panels import markup
from mr_sim_bridge.web.console.tools import route_command
from mr_sim_core.errors import InputError
from mr_sim_core.scene.library import shipped_prefabs
from mr_sim_core.scene.tree import Scene, load_scene

_GRIDS = {"Off": 0.0, "0.05 m": 0.05, "0.1 m": 0.1, "0.25 m": 0.25, "0.5 m": 0.5, "1 m": 1.0}
_TOOLS = ("Add", "Route", "Zone", "Measure")


@cache
def bodies_to_add(robots: bool = False) -> list[str]:
    """The shipped prefabs. A robot would share the topics of one that is there."""
    scenes = {n: {"version": 1, "entities": {"body": {"prefab": n}}} for n in shipped_prefabs()}
    return [name for name, data in scenes.items() if robots or not load_scene(data).behaviours]


class Toolbox:
    def __init__(self, gui: viser.GuiApi, desk: Desk) -> None:
        self._desk = desk
        self._scene: Scene | None = None
        self._kind = gui.add_dropdown("Body", bodies_to_add())
        self._grid = gui.add_dropdown("Grid", [*_GRIDS])
        gui.add_button_group("", _TOOLS).on_click(desk.later(self._choose))
        self._hint = gui.add_html("", visible=False)
        self._finish = gui.add_button("Finish", visible=False)
        self._finish.on_click(desk.later(self._finished))
        for choice in (self._kind, self._grid):
            choice.on_update(desk.later(self._settle))

    def show(self, moment: Moment) -> None:
        sketch = self._desk.sketch
        self._hint.content = markup.note(sketch.hint, "tool")
        self._hint.visible = self._finish.visible = bool(sketch.tool)
        self._finish.label = "Finish" if sketch.points or sketch.tool == "Measure" else "Cancel"
        if moment.scene is not self._scene:
            self._scene = scene = moment.scene
            alone = not any(each.entity.real or each.declared.ports() for each in scene.behaviours)
            if (offered := bodies_to_add(alone)) != list(self._kind.options):
                self._kind.options = offered

    def _settle(self, _event: Any) -> None:
        self._desk.sketch.prefab = self._kind.value
        self._desk.sketch.grid = _GRIDS[self._grid.value]

    def _choose(self, event: Any) -> None:
        if (tool := event.target.value) == "Route" and not self._desk.selected:
            raise InputError("Select what is to follow the route first.")
        self._settle(event)
        self._desk.sketch.choose(tool if tool in _TOOLS else None)

    def _finished(self, _event: Any) -> None:
        desk, sketch = self._desk, self._desk.sketch
        if sketch.tool == "Route" and sketch.points and desk.moment:
            entity = desk.moment.scene[desk.selected or ""]
            desk.command(route_command(desk.moment, entity, sketch.points))
        sketch.choose(None)
