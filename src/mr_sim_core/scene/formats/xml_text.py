"""Reads XML as leniently as TinyXML does, which urdfdom and Gazebo use."""

import re
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from mr_sim_core.errors import InputError

MOST_TAGS = 500_000
LINE = "#line"  # No attribute in a file can have this name.

_SKIPPED = re.compile(r"<(?:!--.*?(?:-->|\Z)|\?xml\s.*?(?:\?>|\Z))", re.DOTALL)
_BARE_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[0-9a-fA-F]+);)")
_UNQUOTED = re.compile(r"(<\w+\s+\w+=)([\w.]+)")


class XmlError(InputError):
    def __init__(self, line: int, text: str) -> None:
        super().__init__(text)
        self.line = line


def parse_xml(text: str, most_tags: int = MOST_TAGS) -> Element:
    """Namespaces mean nothing, and ``--`` in a comment, a lone ``&`` and ``name=word`` pass.

    Each element has its line as the attribute ``LINE``. Raises ``XmlError``.
    """
    if text.count("<") > most_tags:
        raise XmlError(1, f"more XML tags than the limit of {most_tags:,}")
    text = _SKIPPED.sub(lambda found: "\n" * found[0].count("\n"), text)
    text = _UNQUOTED.sub(r'\1"\2"', _BARE_AMPERSAND.sub("&amp;", text))
    parser, builder = expat.ParserCreate(), TreeBuilder()

    def start(tag: str, attributes: dict[str, str]) -> None:
        attributes[LINE] = str(parser.CurrentLineNumber)
        builder.start(tag, attributes)

    def refuse(*_: object) -> None:
        raise XmlError(parser.CurrentLineNumber, "XML entities are not supported")

    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, builder.end
    parser.CharacterDataHandler, parser.EntityDeclHandler = builder.data, refuse
    try:
        parser.Parse(text, True)
    except expat.ExpatError as problem:
        reason = expat.ErrorString(problem.code)
        raise XmlError(problem.lineno, f"not valid XML: {reason}") from None
    return builder.close()
