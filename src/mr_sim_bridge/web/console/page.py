"""viser's page, with the console's name, look and one script."""

import re
from pathlib import Path

import viser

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

_STYLE = """
html:root[data-mantine-color-scheme] { --mantine-color-dimmed: #a9b0bc; }
.mr { font-size: 12px; line-height: 1.45; color: #d5d9e0; padding: 2px 10px 8px; }
.mr .dim { color: #939baa; }
.mr .number { font-variant-numeric: tabular-nums; text-align: right; white-space: nowrap; }
.mr .dot { display: inline-block; flex: none; width: 8px; height: 8px; margin-right: 7px;
  border-radius: 50%; background: currentColor; }
.mr .tag { padding: 0 7px; border-radius: 9px; font-size: 10.5px; font-weight: 600;
  background: color-mix(in srgb, currentColor 16%, transparent); white-space: nowrap; }
.mr :is(.ok, .full, .running) { color: #69db7c; }
.mr :is(.warn, .partial, .paused, .waiting) { color: #ffd43b; }
.mr :is(.error, .failed, .held, .silent, .stale) { color: #ff8787; }
.mr :is(.real, .recorded) { color: var(--real); }
.mr .virtual { color: var(--virtual); }
.mr .augmented { color: var(--ghost); }
.mr .split { display: flex; align-items: center; justify-content: space-between; gap: 8px; }
.mr .title { font-size: 14px; font-weight: 600; color: #f1f3f5; overflow-wrap: anywhere; }
.mr .state { font-size: 15px; font-weight: 600; }
.mr .clock { font-size: 15px; font-variant-numeric: tabular-nums; }
.mr .row { width: 100%; padding: 3px 6px; border: 0; border-radius: 4px; background: none;
  color: inherit; font: inherit; cursor: pointer; text-align: left; }
.mr .row > :first-child { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
.mr .row:hover, .mr .row:focus-visible { background: #ffffff12; }
.mr .row[aria-current] { background: #4dabf730; color: #fff; }
.mr table { width: 100%; border-collapse: collapse; }
.mr th { font-size: 10.5px; font-weight: 500; color: #939baa; text-align: left; }
.mr td, .mr th { padding: 3px 0 3px 8px; vertical-align: top; }
.mr :is(td, th):first-child { padding-left: 0; }
.mr td { border-top: 1px solid #ffffff10; overflow-wrap: anywhere; }
.mr[data-panel=legend] { position: fixed; z-index: 1; bottom: 12px; left: 50%; padding: 6px 14px;
  translate: -50%; border-radius: 6px; background: #14171dd8; font-family: system-ui, sans-serif;
  pointer-events: none; }
.mr .legend { display: grid; grid: auto auto / auto-flow max-content; gap: 1px 18px; }
@media (max-width: 1120px) { .mr[data-panel=legend] { display: none; } }
.mr .swatch { display: inline-block; width: 10px; height: 10px; margin-right: 7px;
  border-radius: 2px; box-sizing: border-box; vertical-align: -1px; }
.mr pre { margin: 0 0 6px; font-size: 11.5px; white-space: pre-wrap; overflow-wrap: anywhere; }
"""

# The address loses its token, and the options by which a link could have viser show other content.
# viser's HTML takes no events, so a click on the tree types the entity's path into "Find".
# viser sends only the last message of any 50 ms, so Enter waits, lest it displace the last key.
_SCRIPT = """
const sharpness = Number(new URLSearchParams(location.search).get("fixedDpr"));
history.replaceState(null, "", location.pathname + (sharpness > 0 ? `?fixedDpr=${sharpness}` : ""));
addEventListener("pointerdown", choose, true);
addEventListener("click", (event) => event.detail === 0 && choose(event), true);
let settled = false;
addEventListener("submit", (event) => {
  if (settled) return;
  event.preventDefault();
  event.stopPropagation();
  const form = event.target;
  setTimeout(() => { settled = true; form.requestSubmit(); settled = false; }, 80);
}, true);
function choose(event) {
  const row = event.target.closest?.("[data-path]");
  const labels = row ? [...document.querySelectorAll("label")] : [];
  let near = labels.find((each) => each.textContent === "Find");
  while (near && !near.querySelector("input")) near = near.parentElement;
  const input = near?.querySelector("input");
  if (!input) return;
  const value = Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value");
  value.set.call(input, row.dataset.path);
  input.dispatchEvent(new Event("input", { bubbles: true }));
}
"""


def page() -> bytes:
    text = (Path(viser.__file__).parent / "client" / "build" / "index.html").read_text("utf-8")
    colours = {"real": palette.REAL, "virtual": palette.VIRTUAL, "ghost": palette.GHOST}
    variables = "".join(f"--{name}: {palette.css(colour)};" for name, colour in colours.items())
    ours = f"<style>:root {{ {variables} }}{_STYLE}</style><script>{_SCRIPT}</script>"
    text = re.sub(r'href="data:image/svg[^"]*"', f'href="{_ICON}"', text, count=1)
    text = text.replace('<div id="root"></div>', f'<div id="root"></div>{markup.legend()}', 1)
    return text.replace("<title>Viser</title>", f"<title>mr_sim console</title>{ours}", 1).encode()
