"""Lays the report out."""

import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from mr_sim.analysis import tables
from mr_sim.analysis.comparison import Comparison
from mr_sim.analysis.report import curves, plans
from mr_sim.analysis.report.footprints import bodies
from mr_sim.analysis.report.markup import Markup, join, table, tag
from mr_sim.analysis.report.style import CSS, colour
from mr_sim.analysis.runs import Run

Section = tuple[str, str, list[Markup]]  # its title, a line under that, and its content

_MOST_CARDS, _MOST_CHARTS, _MOST_EVENTS = 4, 20, 200
_HEAD = Markup(
    '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
    '<meta http-equiv="Content-Security-Policy" '
    "content=\"default-src 'none'; style-src 'unsafe-inline'\">"
)
_CARDS = {
    "RMSD in x": "rmsd.x",
    "RMSD in y": "rmsd.y",
    "Closest point, mean": "closest.mean",
    "Fréchet distance": "frechet.distance",
    "APE, RMSE": "ape.rmse",
}
_TERMS = {
    "RMSD": "The root mean square deviation of paired points.",
    "Closest point": "From each point of the reference to the nearest point of the run. The pruned "
    "mean leaves out distances more than two standard deviations above the mean.",
    "Fréchet": "The shortest leash with which two walkers can follow the paths, never going back.",
    "APE, RPE": "The error of each pose, and of each step to the next, where stamps match.",
}


def page(comparison: Comparison, remark: str = "") -> str:
    """``remark`` goes under the heading."""
    names = [each.name for each in comparison.sets]
    others = " and ".join(names[1:]) if len(names) <= 3 else f"{len(names) - 1} others"
    title = f"{others} against {names[0]}" if others else names[0]
    sections = [*_sections(comparison)]
    body = tag(
        "main",
        tag("p", "mr_sim · " + ("Comparison" if others else "Run"), class_="brand"),
        tag("h1", title),
        tag("p", f"{_setting(comparison)} {remark}".strip()),
        tag("nav", *(tag("a", name, href=f"#{_anchor(name)}") for name, _, _ in sections)),
        *_cards(comparison.figures),
        *(
            tag(
                "section", tag("h2", name), tag("p", line) if line else "", *parts, id=_anchor(name)
            )
            for name, line, parts in sections
        ),
        tag("footer", f"Made by mr_sim {comparison.figures['mr_sim']}"),
    )
    head = tag("head", _HEAD, tag("title", title), tag("style", Markup(CSS)))
    return f"<!DOCTYPE html>\n{tag('html', head, tag('body', body), lang='en')}\n"


def _anchor(title: str) -> str:
    return title.lower().replace(" ", "-")


def _setting(comparison: Comparison) -> str:
    s, count = comparison.settings, len(comparison.runs)
    poses = sum(len(run.path) for run in comparison.runs)
    text = f"{count:,} run{'s' * (count > 1)}, {poses:,} poses"
    if count > 1:
        aligned = "aligned and scaled" if s.scale else "aligned" if s.align else "not aligned"
        text += f", {aligned}, paired by {'time' if s.pair == 'time' else 'path length'}"
    text += ", in the plane." if s.planar else "."
    if s.origin:
        text += f" x is east and y north of {s.origin.latitude:.6f}, {s.origin.longitude:.6f}."
    return text


def _cards(figures: dict[str, Any]) -> Iterator[Markup]:
    def row(source: Any, cards: dict[str, tuple[str, str]], places: int) -> Markup:
        shown = ((k, tables.figure(source, path, places), u) for k, (path, u) in cards.items())
        made = (
            tag("div", name, tag("b", value, tag("small", unit)), class_="card")
            for name, value, unit in shown
            if value != tables.NOTHING
        )
        return tag("div", *made, class_="cards")

    compared = figures["comparisons"]
    for number, each in enumerate(compared if len(compared) <= _MOST_CARDS else (), 1):
        if len(compared) > 1:
            yield tag("h3", tag("i", class_=colour(number)), each["set"])
        yield row(
            each,
            {name: (path, "m") for name, path in _CARDS.items()},
            4 if each["rmsd"]["distance"] < 1 else 2,
        )
    if not compared and not tables.has_sets(figures):
        cards = {"Length": ("length", "m"), "Duration": ("duration", "s")}
        cards["Mean speed"] = "mean_speed", "m/s"
        cards["Least distance to a person"] = "people.least_distance", "m"
        cards["Least time to collision"] = "people.time_to_collision", "s"
        yield row(figures["sets"][0]["runs"][0], cards, 2)


def _sections(comparison: Comparison) -> Iterator[Section]:
    figures, many = comparison.figures, tables.has_sets(comparison.figures)
    scene = bodies(comparison.scene) if comparison.scene else []
    if comparison.notes:
        yield "Notes", "", [tag("ul", *(tag("li", note) for note in comparison.notes))]
    line = "Seen from above. A ring marks each start, and a dot each end."
    yield "Paths", line, [plans.paths(comparison, scene)]
    if many:
        line = "Bands reach two standard deviations to either side of each set's mean."
        magnified = tag("h3", "Sideways from the reference's mean path")
        parts = [plans.mean_paths(comparison, scene), magnified, curves.offsets(comparison)]
        yield "Mean paths", line, parts
    if figures["comparisons"]:
        yield from _compared(comparison, many)
    if met := [run for run in comparison.runs if run.people and run.path.times is not None]:
        line = "Distances are between origins. Each zone's column is the time spent in it."
        charts = _each(met, curves.distances)
        yield (
            "People",
            line,
            [charts, table(tables.meetings(figures)), table(tables.motions(figures))],
        )
    if eventful := [run for run in comparison.runs if run.events]:
        line = "Each outcome lasts until the next. A partial one was reported but not carried out."
        yield "Interactions", line, [curves.outcome_keys(), _each(eventful, _interactions)]
    line = "Mean speed is taken over steps of 0.2 m or more, so that standing does not count."
    yield "Runs", line, [table(tables.runs(figures)), _provenance(comparison.runs)]


def _compared(comparison: Comparison, many: bool) -> Iterator[Section]:
    figures, line = comparison.figures, "The distance between paired points"
    line += ": the mean over all pairs of runs, and their range." if many else "."
    charts = [curves.errors(comparison)]
    if len(comparison.runs) == 2:
        charts.append(curves.axis_errors(comparison))
    yield "Error along the way", line, charts
    parts = [tag("div", table(tables.measures(figures)), _terms(_TERMS), class_="beside")]
    if many:
        pairs = tables.pairs(figures)
        parts.append(_folded(f"All {len(pairs.rows):,} pairs", table(pairs)))
    line = "Each is the mean over all pairs of runs; a max is the largest of any." if many else ""
    yield "Measures", line, parts


def _each(runs: Sequence[Run], draw: Callable[[Run], Markup]) -> Markup:
    """The first run's chart, and the others' folded away."""
    if len(runs) == 1:
        return draw(runs[0])
    parts = [_folded(run.name, draw(run), run is runs[0]) for run in runs[:_MOST_CHARTS]]
    if len(runs) > _MOST_CHARTS:
        parts.append(tag("p", f"The JSON also has the other {len(runs) - _MOST_CHARTS} runs."))
    return join(parts)


def _interactions(run: Run) -> Markup:
    rows = [[*event[1:], f"{event.time:.2f}"] for event in run.events[:_MOST_EVENTS]]
    head = ["Entity", "Behaviour", "Outcome", "With", "Reason", "Time (s)"]
    title = f"The first {len(rows)} changes" if len(rows) < len(run.events) else "Every change"
    return join([curves.timeline(run), _folded(title, table(tables.Table(head, rows, 5)))])


def _provenance(runs: Sequence[Run]) -> Markup:
    def about(run: Run) -> str:
        facts = (
            f"{key}: {value if isinstance(value, str) else json.dumps(value)}"[:300]
            for key, value in run.recording.items()
        )
        return " · ".join([run.source, *facts])

    return _folded("Sources", _terms({run.name: about(run) for run in runs}))


def _terms(terms: dict[str, str]) -> Markup:
    return tag("dl", *(join([tag("dt", term), tag("dd", text)]) for term, text in terms.items()))


def _folded(title: str, content: Markup, opened: bool = False) -> Markup:
    return tag("details", tag("summary", title), content, **({"open": ""} if opened else {}))
