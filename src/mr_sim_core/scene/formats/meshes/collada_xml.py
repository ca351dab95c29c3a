"""COLLADA as XML: its references and its lists of numbers."""

import io
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from mr_sim_core.scene.formats.xml_text import LINE


class Ids:
    """Exporters give one id to elements of several kinds, so the kind is part of the key."""

    def __init__(self, root: Element) -> None:
        named = (element for element in root.iter() if "id" in element.attrib)
        self._elements = {(e.tag, e.attrib["id"]): e for e in reversed(list(named))}

    def get(self, name: str, *tags: str) -> Element | None:
        found = (self._elements.get((tag, name.strip().removeprefix("#"))) for tag in tags)
        return next((element for element in found if element is not None), None)

    def find(self, reference: Element | None, *tags: str) -> Element | None:
        """What an element's ``url``, ``source`` or ``target`` names."""
        keys = {} if reference is None else reference.attrib
        return self.get(keys.get("url") or keys.get("source") or keys.get("target", ""), *tags)


def numbers(element: Element | None, kind: Any = np.float64) -> NDArray[Any]:
    """An element's text. Exporters in some locales write decimal commas."""
    if element is None or not element.text or element.text.isspace():
        return np.zeros(0, kind)
    text = element.text.replace(",", ".").replace("\n", " ")
    try:
        return np.loadtxt(io.StringIO(text), kind, comments=None, ndmin=1)
    except ValueError:
        raise ValueError(f"line {element.get(LINE)}: <{element.tag}> should be numbers") from None
