"""matplotlib's axes as SVG in a page: with tooltips, and in colours that follow its theme."""

import io
import re
from collections.abc import Sequence
from typing import NamedTuple
from xml.etree import ElementTree

from markupsafe import Markup
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

INK, SOFT, RULE, CARD = "#1c2430", "#5b6675", "#e3e7ec", "#ffffff"
REAL, VIRTUAL = "#c9d1db", "#d9cff5"
ORANGE, BLUE, GREEN, VERMILION, RED = "#e69f00", "#0a84c9", "#009e73", "#d55e00", "#d1403a"
_SERIES = (ORANGE, BLUE, GREEN, "#cc79a7", VERMILION, "#56b4e9", "#8a7f2c")  # Okabe and Ito's
_THEMED = {INK: "ink", SOFT: "soft", RULE: "rule", CARD: "card", REAL: "real", VIRTUAL: "virtual"}
_SIZE, _LEFT, _RIGHT, _TOP, _BOTTOM = 1000, 72, 14, 10, 44  # pixels
WIDTH = _SIZE - _LEFT - _RIGHT
STYLE = {
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.color", "ytick.color"), SOFT),
    **dict.fromkeys(("axes.edgecolor", "grid.color"), RULE),
    **dict.fromkeys(("axes.grid", "axes.axisbelow"), True),
    **dict.fromkeys(("xtick.major.size", "ytick.major.size", "axes.xmargin"), 0),
    **{"font.size": 12, "lines.linewidth": 2, "axes.formatter.limits": (-6, 12)},
    "axes.formatter.useoffset": False,
    "svg.fonttype": "none",
    "text.parse_math": False,  # A name may hold dollar signs.
}


class Key(NamedTuple):
    """An entry of a legend. ``shape`` is a class in the style sheet."""

    label: str
    colour: str
    shape: str = "key"


class Chart(NamedTuple):
    svg: Markup
    keys: Sequence[Key]


def colour(number: int) -> str:
    """Of a series. The first, the reference's, is never used again."""
    return _SERIES[(number - 1) % len(_SERIES)] if number else INK


def themed(css: str) -> str:
    return re.sub(r"#\w{6}", lambda c: f"var(--{_THEMED[c[0]]})" if c[0] in _THEMED else c[0], css)


def new_axes(x: str, y: str, height: float = 240, left: int = _LEFT) -> Axes:
    """Its display units are the page's pixels. An artist's ``url`` becomes its tooltip."""
    tall = height + _TOP + _BOTTOM
    box = left / _SIZE, _BOTTOM / tall, 1 - (left + _RIGHT) / _SIZE, height / tall
    return Figure((_SIZE / 72, tall / 72), dpi=72).add_axes(box, xlabel=x, ylabel=y)


def finish(axes: Axes, description: str, keys: Sequence[Key] = ()) -> Chart:
    text = io.StringIO()
    with rc_context({"svg.hashsalt": description}):  # Ids differ between charts, not between runs.
        axes.figure.savefig(text, format="svg", transparent=True)  # type: ignore[union-attr]
    # Names may hold characters that XML cannot.
    svg = ElementTree.fromstring("".join(c if c.isprintable() else " " for c in text.getvalue()))
    svg[:] = [part for part in svg if part.find("{*}style") is None and part.find("{*}RDF") is None]
    svg.attrib = {"viewBox": svg.attrib["viewBox"], "role": "img", "aria-label": description}
    for node in list(svg.iter()):
        node.tag = node.tag.rpartition("}")[2]
        node.attrib = {name.rpartition("}")[2]: value for name, value in node.items()}
        if "style" in node.attrib:
            node.set("style", themed(node.attrib["style"]))
        if node.tag == "g":
            node.attrib.pop("id", None)
        elif node.tag == "a":
            ElementTree.SubElement(node, "title").text = node.attrib["href"]
            is_line = "fill: none" in node[0].get("style", "")
            node.tag, node.attrib = "g", {"class": "line"} if is_line else {}
    return Chart(Markup(ElementTree.tostring(svg, encoding="unicode")), keys)
