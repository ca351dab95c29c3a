"""HTML and SVG in which text is always escaped."""

from collections.abc import Iterable
from html import escape

from mr_sim.analysis.tables import Table


class Markup(str):
    """Text that is HTML already. Any other string is escaped where it is used."""


def join(parts: Iterable[str]) -> Markup:
    return Markup("".join(part if isinstance(part, Markup) else escape(part) for part in parts))


def tag(name: str, *children: str, **attributes: object) -> Markup:
    """An underscore in an attribute's name is a hyphen, and a last one is dropped."""
    pairs = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{_value(value)}"'
        for key, value in attributes.items()
    )
    return Markup(f"<{name}{pairs}>{join(children)}</{name}>")


def _value(value: object) -> str:
    return f"{value:.1f}" if isinstance(value, float) else escape(str(value))


def table(content: Table) -> Markup:
    def row(cells: list[str], kind: str) -> Markup:
        sides = ["text"] * content.labels + ["number"] * (len(cells) - content.labels)
        return tag("tr", *(tag(kind, c, class_=s) for c, s in zip(cells, sides, strict=True)))

    head = tag("thead", row(content.head, "th"))
    body = tag("tbody", *(row(cells, "td") for cells in content.rows))
    return tag("div", tag("table", head, body), class_="scroll")


def legend(entries: Iterable[tuple[str, str]]) -> Markup:
    """Each entry is a label, and the classes of its swatch."""
    items = (tag("li", tag("i", class_=classes), text) for text, classes in entries)
    return tag("ul", *items, class_="legend")
