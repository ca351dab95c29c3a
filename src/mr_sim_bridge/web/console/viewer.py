"""One viewer's page, with a selection, switches and a time of its own."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import viser

from mr_sim_bridge.web.console import alerts
from mr_sim_bridge.web.console.desk import Desk
from mr_sim_bridge.web.console.moment import Moment, WorldSource
from mr_sim_bridge.web.console.page import beat
from mr_sim_bridge.web.console.panels import markup
from mr_sim_bridge.web.console.panels.cameras import Cameras
from mr_sim_bridge.web.console.panels.command_line import CommandLine
from mr_sim_bridge.web.console.panels.controls import Switches
from mr_sim_bridge.web.console.panels.entities import EntityList
from mr_sim_bridge.web.console.panels.inspector import Inspector
from mr_sim_bridge.web.console.panels.playback import Playback
from mr_sim_bridge.web.console.panels.saving import SavePanel
from mr_sim_bridge.web.console.panels.toolbox import Toolbox
from mr_sim_bridge.web.console.sources.recorded import RecordedSource
from mr_sim_bridge.web.console.view import stage
from mr_sim_bridge.web.console.view.bodies import Bodies
from mr_sim_bridge.web.console.view.overlays import LAYERS, Overlays
from mr_sim_bridge.web.console.view.pointer import Pointer
from mr_sim_core.scene.entity import Attached
from mr_sim_core.scene.tree import Scene

_PANEL_PERIOD = 1 / 5  # seconds
_LEFT, _RIGHT = 310, 340  # pixels
_EMPTY = np.array([(-4.0, -4.0, 0.0), (4.0, 4.0, 0.0)])  # the floor that an empty scene shows


class Viewer:
    def __init__(
        self, client: viser.ClientHandle, source: WorldSource, save_in: Path | None
    ) -> None:
        self._client, self.desk = client, Desk(source, self._notify)
        self._pointer = Pointer(client.scene, self.desk)
        self._bodies = Bodies(client.scene, self._pointer.adopt)
        self._overlays = Overlays(client.scene)
        self._fitted, self._panels_due = False, 0.0
        self._guards: tuple[Scene | None, list[Attached]] = None, []
        self._lay_out_left(client.gui)
        self._lay_out_right(client.gui, save_in)

    @property
    def layers(self) -> set[str]:
        return {name for name, box in self._layers.items() if box.value}

    def refresh(self, present: Moment | None, problem: str, unseen: float) -> None:
        """``unseen`` is for how many seconds there has been no ``present``."""
        desk, layers = self.desk, self.layers
        desk.work()
        desk.moment = self._player.moment(layers) if self._player else present
        moment = desk.moment and self._pointer.carried(desk.moment)
        if moment:
            with self._client.atomic():
                self._show_view(moment, layers)
        if time.monotonic() < self._panels_due:
            return
        self._panels_due = time.monotonic() + _PANEL_PERIOD
        if moment:
            self._show_panels(moment, layers)
            return
        cause = problem or "It has not started, or has another namespace or ROS domain."
        fault = (
            f"Nothing from the world ({desk.source.title}) for {alerts.duration(unseen)}. {cause}"
        )
        self._status.content = markup.status(None, "", [fault], [])
        beat(self._client, fault, live=False)

    def _show_view(self, moment: Moment, layers: set[str]) -> None:
        if not self._fitted:
            self._fit(moment)
        self._bodies.show(moment if "Ghosts" in layers else replace(moment, ghosts={}))
        self._pointer.update(moment, self._bodies.drawn)
        line = self._player.gap if self._player else self.desk.sketch.points
        self._overlays.show(moment, layers, self.desk.selected, line)

    def _show_panels(self, moment: Moment, layers: set[str]) -> None:
        if self._guards[0] is not moment.scene:
            self._guards = moment.scene, alerts.guards_of(moment.scene)
        guards, faults = self._guards[1], alerts.faults(moment)
        holds = [*alerts.holds(moment, guards)]
        self._status.content = markup.status(moment, self.desk.source.title, faults, holds)
        more = f" {len(faults) - 1} more in Health." * (len(faults) > 1)
        alarm = faults[0] + more if faults and not self._player else ""
        beat(self._client, alarm, live=moment.state != "silent")
        self._tree.show(moment)
        self._inspector.show(moment)
        self._cameras.show(moment, "Cameras" in layers)
        self._health.content = markup.health(moment.health)
        self._log.content = markup.log(moment.log)
        if self._switches and self._toolbox:
            self._switches.show(moment, guards)
            self._toolbox.show(moment)

    def _fit(self, moment: Moment) -> None:
        """A robot that has not been placed yet counts as being where the scene has it."""
        tops = [entity for entity in moment.scene.entities[:-1] if entity.parent is None]
        points = [self._overlays.extent(moment, entity) for entity in tops] or [_EMPTY]
        ways = self._player.ways() if self._player else moment.trails
        spread = stage.fit(self._client, np.vstack([*points, *ways.values()]))
        self._fitted, self._overlays.point_size = True, min(spread / 190, 0.3)

    def _refit(self, _event: Any) -> None:
        self._fitted = False

    def _notify(self, text: str) -> None:
        self._client.add_notification("Not done", text, color="red", auto_close_seconds=10)

    def _lay_out_left(self, gui: viser.GuiApi) -> None:
        desk, upper, lower = self.desk, gui.add_panel(), gui.add_panel()
        with upper.add_tab("Entities", viser.Icon.SITEMAP):
            self._toolbox = Toolbox(gui, desk) if desk.source.editable else None
            self._tree = EntityList(gui, desk)
        with upper.add_tab("View", viser.Icon.EYE):
            self._layers = {name: gui.add_checkbox(name, True) for name in (*LAYERS, "Cameras")}
            fit = gui.add_button("Fit the view", color="gray", icon=viser.Icon.FOCUS_CENTERED)
            fit.on_click(desk.later(self._refit))
        self._inspector = Inspector(gui, lower, desk)
        upper.dock_left()
        lower.dock_below(upper)
        upper.set_width(_LEFT)

    def _lay_out_right(self, gui: viser.GuiApi, save_in: Path | None) -> None:
        desk, source = self.desk, self.desk.source
        self._status = gui.add_html("")
        self._switches = Switches(gui, desk) if source.editable else None
        self._player = Playback(gui, desk, source) if isinstance(source, RecordedSource) else None
        self._cameras = Cameras(gui)
        lower = gui.add_tab_group()
        with lower.add_tab("Health"):
            self._health = gui.add_html("")
        with lower.add_tab("Log"):
            self._log = gui.add_html("")
        if source.editable:
            with lower.add_tab("Command"):
                CommandLine(gui, desk)
            with lower.add_tab("Save"):
                SavePanel(gui, self._client, desk, save_in)
        gui.main_panel.dock_right()
        gui.main_panel.set_width(_RIGHT)
