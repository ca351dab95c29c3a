"""One viewer's way through a recording: the slider, the timeline, and the plots."""

import time
from functools import partial
from typing import Any

import numpy as np
import viser
from viser import uplot

from mr_sim_bridge.web.console import palette
from mr_sim_bridge.web.console.desk import Desk
from mr_sim_bridge.web.console.moment import Moment
from mr_sim_bridge.web.console.panels import markup
from mr_sim_bridge.web.console.sources.profiles import REACH, Closest, Profile
from mr_sim_bridge.web.console.sources.recorded import RecordedSource
from mr_sim_core.geometry.pose import Floats, Vector

_SPEEDS = {"0.25x": 0.25, "0.5x": 0.5, "1x": 1.0, "2x": 2.0, "4x": 4.0, "10x": 10.0}
_MOST_JUMPS = 500


class Playback:
    def __init__(self, gui: viser.GuiApi, desk: Desk, source: RecordedSource) -> None:
        self._gui, self._desk, self._source, self.ways = gui, desk, source, source.ways
        self._position = 0.0
        self._closest: Closest | None = None
        self._since: float | None = None  # while it plays, when it last moved on
        self._shown: tuple[object, Moment] | None = None
        end = max(round(source.length, 2), 0.01)
        self._slider: Any = gui.add_slider("Time, s", 0.0, end, 0.01, 0.0, marks=())
        self._button = gui.add_button("Play", icon=viser.Icon.PLAYER_PLAY)
        self._speed = gui.add_dropdown("Speed", [*_SPEEDS], initial_value="1x")
        self._timeline = gui.add_html("")
        kept = sorted(source.marks, key=lambda mark: mark.kind != "Failure")[:_MOST_JUMPS]
        jumps = {str(mark): mark.time for mark in sorted(kept)}
        jump = gui.add_dropdown("Jump to", ["", *jumps], visible=bool(jumps))
        jump.on_update(desk.later(lambda _: self._go(jumps.get(jump.value, self._position))))
        self._slider.on_update(desk.later(self._seek))
        self._button.on_click(desk.later(lambda _: self._play(self._since is None)))
        if subjects := source.subjects():
            self._lay_out_plots(subjects)

    @property
    def gap(self) -> list[Vector]:
        """The ends of the least distance, while its moment is shown."""
        closest = self._closest
        return closest.ends if closest and closest.time == self._position else []

    def moment(self, layers: set[str]) -> Moment:
        if self._since is not None:
            since, self._since = self._since, time.monotonic()
            self._move(self._position + (self._since - since) * _SPEEDS.get(self._speed.value, 1))
            if self._position >= self._source.length:
                self._play(False)
        source, asked = self._source, (self._position, layers)
        if not (self._shown and self._shown[0] == asked):
            source.position = self._position
            moment = source.moment(returns="Returns" in layers, pictures="Cameras" in layers)
            self._shown = asked, moment
            self._timeline.content = markup.timeline(source.marks, source.length, self._position)
        return self._shown[1]

    def _lay_out_plots(self, subjects: list[str]) -> None:
        gui, desk = self._gui, self._desk
        self._subject = gui.add_dropdown("Plots of", subjects)
        self._nearest = gui.add_button("Go to the closest moment", color="gray", disabled=True)
        self._finding, self._folder = gui.add_html(""), gui.add_folder(None)
        self._plots: list[Any] = []
        self._subject.on_update(desk.later(self._measure))
        self._nearest.on_click(desk.later(lambda _: self._go(self._closest and self._closest.time)))
        self._measure(None)

    def _measure(self, _event: Any) -> None:
        self._finding.content, self._nearest.disabled = markup.note("Measuring…", "closest"), True
        path = self._subject.value
        self._desk.start(partial(self._source.profile, path), partial(self._plot, path))

    def _plot(self, path: str, profile: Profile) -> None:
        self._closest = found = profile.closest
        words = f"{path} never came within {REACH:g} m of another body."
        if found:
            how = "from" if found.distance >= 0 else "into"
            gap = f"{abs(found.distance):.3f} m {how} {found.other}"
            words = f"Closest: {path} is {gap}, at {found.time:.2f} s."
        self._finding.content, self._nearest.disabled = markup.note(words, "closest", ""), not found
        while self._plots:
            self._plots.pop().remove()
        for label, values, colour in (
            ("Clearance in m", profile.clearances, palette.VIRTUAL),
            ("Speed in m/s", profile.speeds, palette.PATH),
        ):
            with self._folder:
                self._plots.append(_add_plot(self._gui, label, profile.times, values, colour))

    def _seek(self, event: Any) -> None:
        if event.client:
            self._go(self._slider.value)

    def _go(self, second: float | None) -> None:
        self._play(False)
        self._move(second or 0.0)

    def _move(self, second: float) -> None:
        self._position = max(0.0, min(self._source.length, second))
        self._slider.value = round(self._position, 2)

    def _play(self, playing: bool) -> None:
        if playing and self._position >= self._source.length - 0.01:
            self._position = 0.0
        self._since = time.monotonic() if playing else None
        self._button.label = "Pause" if playing else "Play"
        self._button.icon = viser.Icon.PLAYER_PAUSE if playing else viser.Icon.PLAYER_PLAY


def _add_plot(
    gui: viser.GuiApi, title: str, times: Floats, values: Floats, colour: palette.Rgb
) -> Any:
    """uPlot draws a line across NaN, so each stretch of known values is a series of its own."""
    known = np.isfinite(values)
    numbers = np.cumsum(known & ~np.append(False, known[:-1]))
    stretches = [np.where(numbers == n, values, np.nan) for n in range(1, max(numbers[-1], 1) + 1)]
    low, high = float(values[known].min(initial=0)), float(values[known].max(initial=0.1))
    return gui.add_uplot(
        (times, *stretches),
        (uplot.Series(), *(uplot.Series(stroke=palette.css(colour)) for _ in stretches)),
        title=title,
        scales={"x": {"time": False}, "y": {"auto": False, "range": (low, 1.15 * high)}},
        legend={"show": False},
        aspect=2.6,
    )
