"""The buttons of a running world, and the time slider of a recording."""

import time
from typing import Any

import viser

from mr_sim_bridge.web.console.desk import Desk
from mr_sim_bridge.web.console.moment import Moment
from mr_sim_bridge.web.console.panels import markup
from mr_sim_core.scene.entity import Attached
from mr_sim_core.scene.tree import Scene

_SPEEDS = {"0.25x": 0.25, "0.5x": 0.5, "1x": 1.0, "2x": 2.0, "4x": 4.0, "10x": 10.0}


def guards_of(scene: Scene) -> list[Attached]:
    """The behaviours that a hold of the world reaches."""
    return [
        each
        for each in scene.behaviours
        if each.params.enabled
        if any(
            getattr(p, "guards", None) for p in each.kind(each.params, each.entity).ports().values()
        )
    ]


class Switches:
    """Holding and letting go are two buttons, so that a second click cannot undo a hold."""

    def __init__(self, gui: viser.GuiApi, desk: Desk) -> None:
        self._desk = desk
        self._scene: Scene | None = None
        self._guards: list[Attached] = []
        self._hold = gui.add_button("Hold the robot", color="red", icon=viser.Icon.HAND_STOP)
        self._unguarded = gui.add_html(
            markup.note("Nothing can be held: the scene has no guard."), visible=False
        )
        self._free = gui.add_button("Let go", color="green", visible=False)
        self._world = gui.add_button_group("World", ("Pause", "Resume", "Step"))

        @self._hold.on_click
        async def hold(event: Any) -> None:
            desk.hold(event.client)

        self._free.on_click(desk.later(lambda event: desk.start(self._let_go, event.client)))
        self._world.on_click(desk.later(self._pressed))

    def show(self, moment: Moment) -> None:
        if moment.scene is not self._scene:
            self._scene, self._guards = moment.scene, guards_of(moment.scene)
        names = {(guard.entity.path, guard.name) for guard in self._guards}
        latched = any(e[1:3] in names and "release" in e.reason + e.detail for e in moment.standing)
        self._hold.disabled = not self._guards
        self._unguarded.visible = not self._guards
        self._free.visible = moment.state == "held" or latched

    def _pressed(self, event: Any) -> None:
        if event.target.value in self._world.options:
            self._desk.command(event.target.value.lower(), event.client)

    def _let_go(self) -> None:
        self._desk.source.send("unhold")
        for guard in self._guards:
            if "release" in guard.kind.services:
                self._desk.source.release(guard)


class PlaybackControls:
    def __init__(self, gui: viser.GuiApi, desk: Desk) -> None:
        self._source, self._length = desk.source, desk.source.length or 0.0
        end = max(round(self._length, 2), 0.01)
        self._slider: Any = gui.add_slider("Time, s", 0.0, end, 0.01, 0.0, marks=())
        self._button = gui.add_button("Play", icon=viser.Icon.PLAYER_PLAY)
        self._speed = gui.add_dropdown("Speed", [*_SPEEDS], initial_value="1x")
        self._since: float | None = None  # while it plays, when it last moved on
        self._slider.on_update(desk.later(self._seek))
        self._button.on_click(desk.later(lambda _: self._play(self._since is None)))

    def advance(self) -> None:
        if self._since is None:
            return
        since, self._since = self._since, time.monotonic()
        ahead = (self._since - since) * _SPEEDS.get(self._speed.value, 1.0)
        self._source.position = min(self._source.position + ahead, self._length)
        self._slider.value = round(self._source.position, 2)
        if self._source.position >= self._length:
            self._play(False)

    def _seek(self, event: Any) -> None:
        if event.client:
            self._play(False)
            self._source.position = max(0.0, min(self._length, self._slider.value))

    def _play(self, playing: bool) -> None:
        if playing and self._source.position >= self._length - 0.01:
            self._source.position = 0.0
        self._since = time.monotonic() if playing else None
        self._button.label = "Pause" if playing else "Play"
        self._button.icon = viser.Icon.PLAYER_PAUSE if playing else viser.Icon.PLAYER_PLAY
