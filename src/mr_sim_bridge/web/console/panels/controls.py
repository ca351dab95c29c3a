"""The buttons of a running world."""

from typing import Any

import viser

from mr_sim_bridge.web.console import alerts
from mr_sim_bridge.web.console.desk import Desk
from mr_sim_bridge.web.console.moment import Moment
from mr_sim_bridge.web.console.panels import markup
from mr_sim_core.scene.entity import Attached

_RUNNING = ("Pause", "Restart", "Reset")
_TIMES = {"paused": ("Resume", "Step", *_RUNNING[1:]), "waiting": ("Start", *_RUNNING[1:])}


class Switches:
    """Holding and letting go are two buttons, so that a second click cannot undo a hold.

    The one that holds comes before all else, so that no message moves it.
    """

    def __init__(self, gui: viser.GuiApi, desk: Desk) -> None:
        self._desk, self._guards = desk, list[Attached]()
        self._hold = gui.add_button(
            "Hold the robot", color="red", icon=viser.Icon.HAND_STOP, order=-1
        )
        self._unguarded = gui.add_html(
            markup.note("Nothing can be held: the scene has no guard."), visible=False
        )
        self._free = gui.add_button("Let go", color="green", visible=False)
        offers = (_RUNNING, *_TIMES.values())
        self._times = {offer: gui.add_button_group("", offer, visible=False) for offer in offers}
        edits = gui.add_button_group("", ("Undo", "Redo"))
        self._last = gui.add_html("")

        @self._hold.on_click
        async def hold(_event: Any) -> None:
            desk.hold()

        self._free.on_click(desk.later(lambda _: desk.start(self._let_go)))
        for group in (*self._times.values(), edits):
            group.on_click(desk.later(self._pressed))

    def show(self, moment: Moment, guards: list[Attached]) -> None:
        self._guards = guards
        self._hold.visible, self._unguarded.visible = bool(guards), not guards
        self._free.visible = moment.state == "held" or alerts.waits_for_release(moment, guards)
        startable = moment.state != "waiting" or moment.scene.world.start == "service"
        for offer, group in self._times.items():
            group.visible = offer == _TIMES.get(moment.state if startable else "", _RUNNING)

    def _pressed(self, event: Any) -> None:
        if (word := event.target.value) not in event.target.options:
            return

        def done(reply: str | None) -> None:
            lost = "All edits are gone. Undo brings them back." * (word == "Reset")
            self._say(f"{word}ne: {reply}." if reply else lost)

        self._desk.command(word.lower(), done, self._say)

    def _say(self, text: str) -> None:
        self._last.content = text and markup.note(text, "answer")

    def _let_go(self) -> None:
        self._desk.source.send("unhold")
        for guard in self._guards:
            if "release" in guard.kind.services:
                self._desk.source.release(guard)
