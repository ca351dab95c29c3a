"""Charts along the way: errors, offsets, distances to people, and interactions."""

import numpy as np

from mr_sim.analysis.comparison import Comparison
from mr_sim.analysis.measures.people import ZONES, encounter
from mr_sim.analysis.report.chart import Chart
from mr_sim.analysis.report.markup import Markup, join, legend
from mr_sim.analysis.report.plans import ground, leftwards, set_keys
from mr_sim.analysis.report.style import colour
from mr_sim.analysis.runs import Event, Run
from mr_sim_core.tables.trajectory import Floats, norms

MOST_LANES = 40
_MOST_COLUMNS = 900  # of a curve or a lane: about one for each pixel
_ENDED = "ended"  # the reason with which the end of a contact is reported
_OUTCOMES = {
    "idle": "nothing involved",
    "full": "full",
    "partial": "partial",
    "failed": "failed",
}


def errors(comparison: Comparison) -> Markup:
    """For each set, the mean distance over its pairs with the reference, and their range."""
    reference, curves = comparison.points(comparison.sets[0]), []
    for each in comparison.sets[1:]:
        runs = comparison.points(each)
        pairs = np.vstack([np.linalg.norm(runs - one, axis=2) for one in reference])
        curves.append((pairs.mean(axis=0), pairs.min(axis=0), pairs.max(axis=0)))
    x, chart = _along(comparison, (0, 1.05 * np.max(curves)), "Distance (m)")
    for number, (mean, low, high) in enumerate(curves, 1):
        if (low < high).any():
            chart.band(x, low, high, colour(number))
        chart.line(np.column_stack([x, mean]), colour(number), comparison.sets[number].name)
    return join([chart.svg("The distance from the reference"), legend(set_keys(comparison, 1))])


def axis_errors(comparison: Comparison) -> Markup:
    """For one run against one."""
    reference, run = (comparison.points(each)[0] for each in comparison.sets)
    axes = "xy" if comparison.settings.planar else "xyz"
    reach = 1.05 * max(np.abs(run - reference).max(), 1e-3)
    x, chart = _along(comparison, (-reach, reach), "Error (m)", 200)
    for axis, error in zip(axes, (run - reference).T, strict=False):
        chart.line(np.column_stack([x, error]), f"thin axis-{axis}", axis)
    return join([chart.svg("The error on each axis"), legend((a, f"key axis-{a}") for a in axes)])


def offsets(comparison: Comparison) -> Markup:
    """How far to the left of the reference's mean path each set keeps."""
    sets = [comparison.points(each)[..., ground(comparison)] for each in comparison.sets]
    middle = sets[0].mean(axis=0)
    side = leftwards(middle)
    aside = [((runs - middle) * side).sum(axis=2) for runs in sets]
    curves = [(runs.mean(axis=0), 2 * runs.std(axis=0)) for runs in aside]
    reach = 1.05 * max(1e-3, *((np.abs(mean) + spread).max() for mean, spread in curves))
    x, chart = _along(comparison, (-reach, reach), "To the left (m)", 220)
    for number, (mean, spread) in enumerate(curves):
        chart.band(x, mean - spread, mean + spread, colour(number))
    for number, (mean, _) in enumerate(curves):
        chart.line(np.column_stack([x, mean]), colour(number), comparison.sets[number].name)
    return chart.svg("The sideways offset of each set from the reference's mean path")


def distances(run: Run) -> Markup:
    """From the robot to each person, over the proxemic zones."""
    assert run.path.times is not None
    start, duration = run.path.times[0], run.path.times[-1] - run.path.times[0]
    meetings = {name: encounter(run.path, person) for name, person in run.people.items()}
    nearest = min((norms(met.offsets).min() for met in meetings.values() if met), default=0.0)
    edges = [0.0, *(min(edge, max(5.0, 1.5 * nearest)) for edge in ZONES.values())]
    chart, keys = Chart((0, duration), (0, edges[-1]), ("Time (s)", "Distance (m)"), 220), []
    for zone, low, high in zip(ZONES, edges, edges[1:], strict=False):
        chart.band(np.array([0, duration]), np.full(2, low), np.full(2, high), f"zone-{zone}")
        chart.text((duration * 0.008, (low + high) / 2), zone, "name left")
    for number, (name, met) in enumerate(meetings.items()):
        if met:
            gaps = np.flatnonzero(met.starts[1:] > met.starts[:-1] + met.spans[:-1] + 1e-3)
            for points in np.split(
                np.column_stack([met.starts - start, norms(met.offsets)]), gaps + 1
            ):
                chart.line(_dips(points), colour(number), name)
            keys.append((name, f"key {colour(number)}"))
    return join([chart.svg(f"The distance to each person in {run.name}"), legend(keys)])


def timeline(run: Run) -> Markup:
    """A lane for each behaviour, in which an outcome lasts until the next."""
    lanes: dict[str, list[Event]] = {}
    for event in run.events:
        others = f" {event.others}" if event.behaviour == "contact" else ""
        lanes.setdefault(f"{event.entity} {event.behaviour}{others}", []).append(event)
    duration = 0.0 if run.path.times is None else float(np.ptp(run.path.times))
    first, last = min(run.events[0].time, 0), max(run.events[-1].time, duration)
    shown = list(lanes.items())[:MOST_LANES]
    chart = Chart((first, last), (0.4 - len(shown), 0.6), ("Time (s)", ""), 28 * len(shown), 220)
    for row, (name, events) in enumerate(shown):
        chart.name_row(-row, name)
        drawn = set()
        for event, end in zip(events, [*(e.time for e in events[1:]), last], strict=True):
            kind = "idle" if _is_idle(event) else event.outcome
            columns = (
                round(t / max(last - first, 1e-9) * _MOST_COLUMNS) for t in (event.time, end)
            )
            if (mark := (kind, *columns)) not in drawn:
                drawn.add(mark)
                about = ", ".join(filter(None, (event.outcome, event.reason, event.others)))
                chart.bar(
                    (event.time, end), -row, kind, f"{event.time:.2f} to {end:.2f} s: {about}"
                )
    return chart.svg(f"The interactions of {run.name}")


def outcome_keys() -> Markup:
    return legend((text, kind) for kind, text in _OUTCOMES.items())


def _is_idle(event: Event) -> bool:
    apart = event.behaviour == "contact" and event.reason == _ENDED
    return apart or (event.outcome == "full" and not event.reason and not event.others)


def _along(
    comparison: Comparison, y: tuple[float, float], label: str, height: int = 240
) -> tuple[Floats, Chart]:
    timed = comparison.settings.pair == "time"
    x = comparison.along * (1 if timed else 100)
    name = "Time (s)" if timed else "Share of the path's length (%)"
    return x, Chart((0, x[-1] + x[0]), y, (name, label), height)


def _dips(points: Floats) -> Floats:
    """Few enough points to draw: the lowest of each stretch."""
    if len(points) <= _MOST_COLUMNS:
        return points
    return np.array([part[part[:, 1].argmin()] for part in np.array_split(points, _MOST_COLUMNS)])
