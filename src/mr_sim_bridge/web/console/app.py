"""The console: lays the page out, and keeps it up with a source."""

import threading
import time
from dataclasses import replace
from typing import Any

import numpy as np
import viser
from typing_extensions import Self

from mr_sim_bridge.web.access import Access
from mr_sim_bridge.web.console.desk import Desk
from mr_sim_bridge.web.console.moment import Moment, WorldSource
from mr_sim_bridge.web.console.panels import markup
from mr_sim_bridge.web.console.panels.cameras import Cameras
from mr_sim_bridge.web.console.panels.command_line import CommandLine
from mr_sim_bridge.web.console.panels.controls import PlaybackControls, Switches
from mr_sim_bridge.web.console.panels.entities import Adder, EntityList
from mr_sim_bridge.web.console.panels.inspector import Inspector
from mr_sim_bridge.web.console.server import ConsoleServer
from mr_sim_bridge.web.console.view import stage
from mr_sim_bridge.web.console.view.bodies import Bodies
from mr_sim_bridge.web.console.view.overlays import LAYERS, Overlays
from mr_sim_bridge.web.console.view.pointer import Pointer
from mr_sim_core.errors import InputError

_PERIOD, _IDLE_PERIOD = 1 / 15, 1 / 4  # seconds, with a viewer and without
_PANEL_PERIOD = 1 / 5
_BRAND = (51, 154, 240)
_LEFT, _RIGHT = 310, 340  # pixels


class Console:
    """It serves from when it is made. A slow viewer gets the latest state, and never a queue."""

    def __init__(self, source: WorldSource, access: Access) -> None:
        self.server = server = ConsoleServer(access)
        self.desk = Desk(source)
        self._pointer = Pointer(server.scene, self.desk)
        self._bodies = Bodies(server.scene, self._pointer.adopt)
        self._overlays = Overlays(server.scene)
        self._fitted, self._panels_due = False, 0.0
        stage.light(server.scene)
        server.gui.configure_theme(
            dark_mode=True, brand_color=_BRAND, show_logo=False, show_share_button=False
        )
        self._lay_out_left(server.gui)
        self._lay_out_right(server.gui)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.desk.close()
        self.server.stop()

    def serve(self, stop: threading.Event) -> None:
        """Refreshes the page until ``stop`` is set. It rests at least as long as it works."""
        rest = 0.0
        while not stop.wait(rest):
            began = time.monotonic()
            period = _PERIOD if self.refresh() else _IDLE_PERIOD
            took = time.monotonic() - began
            rest = max(period - took, min(took, 0.5))

    def refresh(self) -> bool:
        """Handles the page's events, and shows the present. Returns whether anyone is looking."""
        desk, watched = self.desk, bool(self.server.get_clients())
        desk.work()
        if self._player:
            self._player.advance()
        layers = {name for name, box in self._layers.items() if box.value and watched}
        problem = ""
        try:
            desk.moment = desk.source.moment(
                returns="Returns" in layers, pictures="Cameras" in layers
            )
        except InputError as error:
            desk.moment, problem = None, str(error)
        moment = desk.moment and self._pointer.carried(desk.moment)
        if moment and (watched or not self._fitted):
            with self.server.atomic():
                self._show_view(moment, layers)
        if time.monotonic() >= self._panels_due or self._player:
            self._panels_due = time.monotonic() + _PANEL_PERIOD
            self._status.content = markup.status(moment, desk.source.title, problem)
            if moment:
                self._show_panels(moment, layers)
        return watched

    def _show_view(self, moment: Moment, layers: set[str]) -> None:
        if not self._fitted:
            self._fit(moment)
        self._bodies.show(moment if "Ghosts" in layers else replace(moment, ghosts={}))
        self._pointer.update(moment, self._bodies.drawn)
        self._overlays.show(moment, layers, self.desk.selected)

    def _show_panels(self, moment: Moment, layers: set[str]) -> None:
        self._tree.show(moment)
        self._inspector.show(moment)
        self._cameras.show(moment, "Cameras" in layers)
        self._health.content = markup.health(moment.health)
        self._log.content = markup.log(moment.log)
        if self._switches and self._adder:
            self._switches.show(moment)
            self._adder.show()

    def _fit(self, moment: Moment) -> None:
        """A robot that has not been placed yet counts as being where the scene has it."""
        tops = [entity for entity in moment.scene.entities[:-1] if entity.parent is None]
        points = [self._overlays.extent(moment, entity) for entity in tops] or [2 * np.eye(3)]
        spread = stage.fit(self.server, np.vstack([*points, *moment.trails.values()]))
        self._fitted, self._overlays.point_size = True, min(spread / 190, 0.3)

    def _refit(self, _event: Any) -> None:
        self._fitted = False

    def _lay_out_left(self, gui: viser.GuiApi) -> None:
        desk, upper, lower = self.desk, gui.add_panel(), gui.add_panel()
        with upper.add_tab("Entities", viser.Icon.SITEMAP):
            self._tree = EntityList(gui, desk)
            self._adder = Adder(gui, desk) if desk.source.editable else None
        with upper.add_tab("View", viser.Icon.EYE):
            self._layers = {name: gui.add_checkbox(name, True) for name in (*LAYERS, "Cameras")}
            fit = gui.add_button("Fit the view", color="gray", icon=viser.Icon.FOCUS_CENTERED)
            fit.on_click(desk.later(self._refit))
        with lower.add_tab("Values", viser.Icon.ADJUSTMENTS_HORIZONTAL) as tab:
            self._inspector = Inspector(gui, tab, desk)
        upper.dock_left()
        lower.dock_below(upper)
        upper.set_width(_LEFT)

    def _lay_out_right(self, gui: viser.GuiApi) -> None:
        desk, editable = self.desk, self.desk.source.editable
        self._status = gui.add_html(markup.status(None, desk.source.title))
        self._switches = Switches(gui, desk) if editable else None
        self._player = None if desk.source.length is None else PlaybackControls(gui, desk)
        self._cameras = Cameras(gui)
        lower = gui.add_tab_group()
        with lower.add_tab("Health", viser.Icon.HEARTBEAT):
            self._health = gui.add_html("")
        with lower.add_tab("Log", viser.Icon.LIST_DETAILS):
            self._log = gui.add_html("")
        if editable:
            with lower.add_tab("Command", viser.Icon.TERMINAL_2):
                CommandLine(gui, desk)
        gui.main_panel.dock_right()
        gui.main_panel.set_width(_RIGHT)
