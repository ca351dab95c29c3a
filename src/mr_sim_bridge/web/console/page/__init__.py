"""viser's page, with the console's name, look and one script."""

import json
import re
from pathlib import Path

import viser
from viser._messages import RunJavascriptMessage

from mr_sim_bridge.web.console import palette
from mr_sim_bridge.web.console.panels import markup

POLICY = (
    "default-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; "
    "script-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; "
    "frame-ancestors 'none'; form-action 'none'; base-uri 'none'"
)
"""The page reaches no other server, and no other site can show it in a frame."""

_ICON = (
    "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 32 32'%3E"
    "%3Ccircle cx='12' cy='16' r='10' fill='%234dabf7'/%3E"
    "%3Ccircle cx='20' cy='16' r='10' fill='%23ff5fa8' opacity='.8'/%3E%3C/svg%3E"
)


def beat(client: viser.ClientHandle, alarm: str, *, live: bool) -> None:
    """Tells a page that its server runs, and what it must show over all its panels."""
    call = f"mrBeat({json.dumps(alarm)}, {json.dumps(live)})"
    client.gui._websock_interface.queue_message(RunJavascriptMessage(source=call))


def page() -> bytes:
    text = (Path(viser.__file__).parent / "client" / "build" / "index.html").read_text("utf-8")
    colours = {"real": palette.REAL, "virtual": palette.VIRTUAL, "ghost": palette.GHOST}
    variables = "".join(f"--{name}: {palette.css(colour)};" for name, colour in colours.items())
    style, script = (
        Path(__file__).with_name(name).read_text("utf-8") for name in ("console.css", "console.js")
    )
    ours = f"<style>:root {{ {variables} }}{style}</style><script>{script}</script>"
    text = re.sub(r'href="data:image/svg[^"]*"', f'href="{_ICON}"', text, count=1)
    text = text.replace('<div id="root"></div>', f'<div id="root"></div>{markup.legend()}', 1)
    return text.replace("<title>Viser</title>", f"<title>mr_sim console</title>{ours}", 1).encode()
