"""A pair of axes in SVG. Colours and line styles come from the page's classes."""

import math
from collections.abc import Iterable

import numpy as np

from mr_sim.analysis.report.markup import Markup, tag
from mr_sim_core.tables.trajectory import Floats

WIDTH = 1000
Span = tuple[float, float]
_PITCH = 80.0  # pixels between ticks, roughly
_LEFT, _RIGHT, _TOP, _BOTTOM = 64, 12, 10, 44


class Chart:
    """Without a label for y there are no ticks on it either."""

    def __init__(
        self, x: Span, y: Span, labels: tuple[str, str], height: float = 260, left: int = _LEFT
    ) -> None:
        self._x, self._y, self._labels, self._left = _opened(x), _opened(y), labels, left
        self._size = np.array([WIDTH - left - _RIGHT, height])
        self._row_pitch = _PITCH * 0.6
        self._marks: list[Markup] = []
        self._beside: list[Markup] = []

    @classmethod
    def plan(cls, low: Floats, high: Floats, labels: tuple[str, str]) -> "Chart":
        """A view from above that holds a box, with a metre as long on one axis as on the other."""
        width, extent = WIDTH - _LEFT - _RIGHT, (high - low) + max((high - low).max() * 0.08, 0.02)
        height = float(np.clip(width * extent[1] / extent[0], 240, 600))
        half = max(extent[0] / width, extent[1] / height) * np.array([width, height]) / 2
        (west, south), (east, north) = (low + high) / 2 - half, (low + high) / 2 + half
        chart = cls((west, east), (south, north), labels, height)
        chart._row_pitch = _PITCH  # The grid's cells are squares.
        return chart

    def pixels(self, points: object) -> Floats:
        (left, right), (bottom, top) = self._x, self._y
        return (np.asarray(points, float) - (left, top)) / (right - left, bottom - top) * self._size

    def line(self, points: Floats, classes: str, title: str = "") -> None:
        self._path(self._trace(points), f"line {classes}", title)

    def areas(self, rings: Iterable[Floats], classes: str, title: str = "") -> None:
        self._path("".join(f"{self._trace(ring)}Z" for ring in rings), classes, title)

    def band(self, x: Floats, low: Floats, high: Floats, classes: str) -> None:
        ring = np.vstack([np.column_stack([x, low]), np.column_stack([x, high])[::-1]])
        self.areas([ring], f"band {classes}")

    def dot(self, point: Floats, classes: str, title: str = "") -> None:
        x, y = self.pixels(point)
        self._marks.append(tag("circle", tag("title", title), cx=x, cy=y, r=4, class_=classes))

    def bar(self, x: Span, row: float, classes: str, title: str) -> None:
        """A horizontal bar, wide enough to see however short it is."""
        (left, top), (right, bottom) = self.pixels([(x[0], row + 0.32), (x[1], row - 0.32)])
        size = {"width": max(right - left, 2.0), "height": bottom - top}
        self._marks.append(tag("rect", tag("title", title), x=left, y=top, **size, class_=classes))

    def text(self, point: object, text: str, classes: str = "name", lift: float = 0) -> None:
        x, y = self.pixels(point)
        self._marks.append(tag("text", text, x=x, y=y + 4 - lift, class_=classes))

    def name_row(self, row: float, text: str) -> None:
        most = self._left // 7 - 1
        short = text if len(text) <= most else f"{text[: most - 1]}…"
        y = self.pixels((0, row))[1] + _TOP + 4
        self._beside.append(
            tag("text", short, tag("title", text), x=self._left - 10, y=y, class_="end row")
        )

    def svg(self, description: str) -> Markup:
        width, height = self._size
        # An inner svg clips what lies outside it.
        inner = tag("svg", *self._marks, x=self._left, y=_TOP, width=width, height=height)
        box = f"0 0 {WIDTH} {height + _TOP + _BOTTOM:.0f}"
        whole = tag(
            "svg",
            *self._axes(),
            inner,
            *self._beside,
            viewBox=box,
            role="img",
            aria_label=description,
        )
        return tag("div", whole, class_="scroll chart")

    def _trace(self, points: Floats) -> str:
        pixels = self.pixels(points).clip(-1e6, 1e6).round(1)
        moved = np.concatenate([[True], (pixels[1:] != pixels[:-1]).any(axis=1)])
        return "M" + " ".join(f"{x:g},{y:g}" for x, y in pixels[moved].tolist())

    def _path(self, trace: str, classes: str, title: str) -> None:
        self._marks.append(
            tag("path", tag("title", title) if title else "", d=trace, class_=classes)
        )

    def _axes(self) -> list[Markup]:
        (width, height), left, marks = self._size, self._left, []
        bottom, grid = _TOP + height, ""
        for value, text in _ticks(self._x, width / _PITCH):
            x = left + self.pixels((value, 0))[0]
            grid += f"M{x:.1f},{_TOP}V{bottom:.1f}"
            marks.append(tag("text", text, x=x, y=bottom + 17, class_="middle"))
        marks.append(
            tag("text", self._labels[0], x=left + width / 2, y=bottom + 38, class_="middle")
        )
        if self._labels[1]:
            for value, text in _ticks(self._y, height / self._row_pitch):
                y = _TOP + self.pixels((0, value))[1]
                grid += f"M{left},{y:.1f}h{width:.0f}"
                marks.append(tag("text", text, x=left - 7, y=y + 4, class_="end"))
            turn = f"translate(12 {_TOP + height / 2:.0f}) rotate(-90)"
            marks.append(tag("text", self._labels[1], transform=turn, class_="middle"))
        frame = tag("rect", x=left, y=_TOP, width=width, height=height, class_="frame")
        return [tag("path", d=grid, class_="grid"), frame, *marks]


def _opened(span: Span) -> Span:
    """Never empty."""
    low, high = map(float, span)
    return (low, high) if high - low > 1e-6 else (low, low + 1e-3)


def _ticks(span: Span, count: float) -> list[tuple[float, str]]:
    """About ``count`` round values."""
    low, high = span
    rough = (high - low) / count
    power = 10.0 ** math.floor(math.log10(rough))
    step = power * next(round_ for round_ in (1, 2, 5, 10) if round_ * power >= 0.75 * rough)
    places = max(-math.floor(math.log10(step) + 1e-9), 0)
    numbers = range(math.ceil(low / step), math.floor(high / step + 1e-9) + 1)
    return [(n * step, f"{n * step:.{places}f}".replace("-", "\u2212")) for n in numbers]
