"""The panels' HTML. viser shows HTML as it is given, so all of it is made here, and escaped."""

from collections.abc import Iterable, Sequence
from html import escape

from mr_sim_bridge.web.console import palette
from mr_sim_bridge.web.console.alerts import duration
from mr_sim_bridge.web.console.moment import Entry, Mark, Moment, Vital
from mr_sim_core.scene.entity import Entity

_LONGEST = 300  # characters of one text
_LONGEST_REPLY = 6000
_STATES = {"silent": "No world", "recorded": "Recording", "error": "Fault"}
_LOOKS = {"Contact": "error", "Hold": "warn", "Trigger": "ok", "Edit": "real", "Failure": "error"}
_LEGEND = (
    ("Real proxy", palette.REAL, "glass"),
    ("Virtual body", (222, 140, 70), "solid"),
    ("Real return", palette.REAL_RETURN, "dot"),
    ("Virtual return", palette.VIRTUAL, "dot"),
    ("Ghost", palette.GHOST, "glass"),
    ("Contact", palette.CONTACT, "dot"),
    ("Path", palette.PATH, "line"),
    ("Frustum", palette.FRUSTUM, "line"),
)
_SWATCHES = {
    "glass": "border: 1.5px solid {0}; background: {0}44",
    "solid": "background: {0}",
    "dot": "background: {0}; border-radius: 50%; scale: .75",
    "line": "background: {0}; scale: 1 .25",
}


def text(value: object, longest: int = _LONGEST) -> str:
    words = str(value)
    return escape(words if len(words) <= longest else f"{words[:longest]}…")


def note(words: str, name: str = "note", look: str = "dim") -> str:
    return _panel(name, f'<span class="{look}">{text(words, 1000)}</span>')


def status(moment: Moment | None, title: str, faults: Sequence[str], holds: Sequence[str]) -> str:
    """It says "Running" only while nothing is at fault, and no robot is held."""
    state = moment.state if moment else "silent"
    clock = f"{moment.time:.1f} s" if moment and state != "silent" else ""
    why = "Scenario time has not started" if state == "waiting" else title
    if state == "running" and (faults or holds):
        state = "error" if faults else "held"
    lines = [("error", fault) for fault in faults[:3]] + [("warn", hold) for hold in holds[:3]]
    return _panel(
        "status",
        f'<div class="split"><span class="state {text(state)}"><i class="dot"></i>'
        f'{text(_STATES.get(state, state.title()))}</span><span class="clock">{clock}</span></div>'
        f'<div class="dim">{text(why)}</div>'
        + "".join(f'<p class="{look}">{text(words, 500)}</p>' for look, words in lines),
    )


def timeline(marks: Sequence[Mark], length: float, position: float) -> str:
    """A lane for each kind of mark, and a line at the time that is shown."""

    def at(time: float) -> str:
        return f"left: {100 * min(time / (length or 1), 1):.1f}%"

    lanes = []
    for kind in dict.fromkeys(mark.kind for mark in marks):
        placed = {at(mark.time): mark for mark in marks if mark.kind == kind}
        ticks = "".join(f'<i style="{x}" title="{text(mark)}"></i>' for x, mark in placed.items())
        lanes.append(
            f'<span class="dim">{text(kind)}</span><div class="lane {_LOOKS[kind]}">{ticks}'
            f'<b style="{at(position)}"></b></div>'
        )
    nothing = '<span class="dim">No contact, hold, trigger, edit or failure.</span>'
    return _panel("timeline", f'<div class="lanes">{"".join(lanes)}</div>' if lanes else nothing)


def legend() -> str:
    items = (
        f'<span><i class="swatch" style="{_SWATCHES[kind].format(palette.css(colour))}"></i>'
        f"{name}</span>"
        for name, colour, kind in _LEGEND
    )
    return _panel("legend", f'<div class="legend">{"".join(items)}</div>')


def tree(entities: Sequence[Entity], selected: str | None, flat: bool, more: int) -> str:
    rows = [
        f'<button type="button" class="row split" data-path="{text(e.path, 10_000)}"'
        f"{' aria-current=true' * (e.path == selected)}>"
        f'<span style="padding-left: {0 if flat else 14 * (len(e.lineage) - 1)}px">'
        f"{text(e.path if flat else e.name)}</span>{_tag(e.reality)}</button>"
        for e in entities
    ]
    rest = f"{more:,} more. Type a part of a name to find them." if more else ""
    rest = rest if entities else "No entity matches." if flat else "The scene has no entities."
    return _panel("tree", f'{"".join(rows)}<div class="dim">{rest}</div>')


def heading(entity: Entity) -> str:
    levels = f"Virtualisation: physical {entity.physical:.0%}, functional {entity.functional:.0%}"
    return _panel(
        "heading",
        f'<div class="split"><span class="title">{text(entity.path)}</span>'
        f'{_tag(entity.reality)}</div><div class="dim">{levels}</div>',
    )


def health(vitals: Sequence[Vital]) -> str:
    if not vitals:
        return note("No health has been reported.")
    head = (
        '<tr><th>Behaviour</th><th class="number">Hz</th><th class="number">Added ms, max</th></tr>'
    )
    worst = sorted(vitals, key=lambda vital: vital.lasted is None)[:200]
    rest = f"{len(vitals) - len(worst):,} more are left out." * (len(vitals) > len(worst))
    return _panel("health", f"<table>{head}{''.join(map(_vital, worst))}</table>{rest}")


def log(entries: Sequence[Entry]) -> str:
    if not entries:
        return note("No interaction has been reported.")
    return _panel("log", f"<table>{''.join(map(_entry, reversed(entries)))}</table>")


def transcript(exchanges: Iterable[tuple[str, bool, str]]) -> str:
    """Each is a command, whether it was carried out, and the reply."""
    blocks = (
        f'<pre><span class="dim">&gt; {text(line)}</span>\n'
        f'<span class="{"" if done else "failed"}">{text(reply, _LONGEST_REPLY)}</span></pre>'
        for line, done, reply in exchanges
    )
    return _panel("transcript", "".join(blocks))


def _panel(name: str, content: str) -> str:
    return f'<div class="mr" data-panel="{name}">{content}</div>'


def _tag(word: str) -> str:
    return f'<span class="tag {text(word)}">{text(word)}</span>'


def _vital(vital: Vital) -> str:
    values = vital.values
    latencies = [values.get(key) for key in ("added_latency_ms", "added_latency_max_ms")]
    latency = ", ".join(value[:-1] for value in latencies if value and value.strip("0.")) or "-"
    remarks = [] if vital.text in ("ok", "running", "full: watching") else [vital.text]
    remarks += [] if vital.lasted is None else [f"for {duration(vital.lasted)}"]
    counts = (key for key in ("not_placed", "dropped") if values.get(key, "0") != "0")
    remarks += [f"{values[key]} {key.replace('_', ' ')}" for key in counts]
    remarks = ["losses unknown" if each == "unknown dropped" else each for each in remarks]
    return (
        f'<tr><td><i class="dot {text(vital.level)}" title="{text(vital.level)}"></i>'
        f'{text(vital.name)}<div class="dim">{text("; ".join(remarks))}</div></td>'
        f'<td class="number">{text(values.get("rate_hz", "-"))}</td>'
        f'<td class="number">{text(latency)}</td></tr>'
    )


def _entry(entry: Entry) -> str:
    others = f" with {', '.join(entry.others)}" if entry.others else ""
    why = ": ".join(filter(None, (entry.reason, entry.detail)))
    return (
        f'<tr><td class="number dim">{entry.time:.1f} s</td>'
        f'<td>{text(f"{entry.entity} {entry.behaviour}{others}")}<div class="dim">{text(why)}</div>'
        f'</td><td class="number">{_tag(entry.level)}</td></tr>'
    )
