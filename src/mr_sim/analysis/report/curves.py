"""Charts along the way: errors, offsets, distances to people, and interactions."""

import numpy as np
from matplotlib.axes import Axes

from mr_sim.analysis.comparison import Comparison
from mr_sim.analysis.measures.people import ZONES, encounter
from mr_sim.analysis.report import chart
from mr_sim.analysis.report.chart import Chart, Key, colour, finish, new_axes
from mr_sim.analysis.report.plans import ground, leftwards, set_keys
from mr_sim.analysis.runs import Event, Run
from mr_sim_core.geometry.pose import Floats
from mr_sim_core.tables.trajectory import norms

_MOST_LANES = 40
_MOST_COLUMNS = 900  # of a curve or a lane: about one for each pixel
_ENDED = "ended"  # the reason with which the end of a contact is reported
_IDLE = "nothing involved"
_OUTCOMES = {_IDLE: chart.RULE, "full": chart.GREEN, "partial": chart.ORANGE, "failed": chart.RED}
_AXES = (Key("x", chart.VERMILION), Key("y", chart.GREEN), Key("z", chart.BLUE))


def errors(comparison: Comparison) -> Chart:
    """For each set, the mean distance over its pairs with the reference, and their range."""
    reference, (x, axes) = comparison.drawn(comparison.sets[0]), _along(comparison, "Distance (m)")
    for number, each in enumerate(comparison.sets[1:], 1):
        runs = comparison.points(each)
        pairs = np.vstack([np.linalg.norm(runs - one, axis=2) for one in reference])
        if len(pairs) > 1:
            axes.fill_between(x, pairs.min(0), pairs.max(0), color=colour(number), alpha=0.18, lw=0)
        axes.plot(x, pairs.mean(axis=0), color=colour(number), url=each.name)
    axes.set_ylim(0, max(1.05 * axes.dataLim.ymax, 1e-3))
    return finish(axes, "The distance from the reference", set_keys(comparison)[1:])


def axis_errors(comparison: Comparison) -> Chart:
    """For one run against one."""
    reference, run = (comparison.drawn(each)[0] for each in comparison.sets)
    keys, (x, axes) = _AXES[: 3 - comparison.settings.planar], _along(comparison, "Error (m)")
    for key, error in zip(keys, (run - reference).T, strict=False):
        axes.plot(x, error, color=key.colour, lw=1.3, url=key.label)
    return finish(_centred(axes), "The error on each axis", keys)


def offsets(comparison: Comparison) -> Chart:
    """How far to the left of the reference's mean path each set keeps."""
    sets = [comparison.drawn(each)[..., ground(comparison)] for each in comparison.sets]
    middle, (x, axes) = sets[0].mean(axis=0), _along(comparison, "To the left (m)")
    for key, runs in zip(set_keys(comparison), sets, strict=True):
        aside = ((runs - middle) * leftwards(middle)).sum(axis=2)
        mean, spread = aside.mean(axis=0), 2 * aside.std(axis=0)
        axes.fill_between(x, mean - spread, mean + spread, color=key.colour, alpha=0.18, lw=0)
        axes.plot(x, mean, color=key.colour, url=key.label)
    return finish(_centred(axes), "The sideways offset of each set from the reference's mean path")


def distances(run: Run) -> Chart:
    """From the robot to each person, over the proxemic zones."""
    assert run.path.times is not None
    start, duration = run.path.times[0], np.ptp(run.path.times)
    axes, keys = new_axes("Time (s)", "Distance (m)", 220), []
    for number, (name, person) in enumerate(run.people.items()):
        if met := encounter(run.path, person):
            gaps = np.flatnonzero(met.starts[1:] > met.starts[:-1] + met.spans[:-1] + 1e-3)
            for rows in np.split(
                np.column_stack([met.starts - start, norms(met.offsets)]), gaps + 1
            ):
                axes.plot(*_dips(rows).T, color=colour(number), url=name)
            keys.append(Key(name, colour(number)))
    top = max(5.0, 1.5 * axes.dataLim.ymin if keys else 0)
    edges, shades = (
        np.minimum([0, *ZONES.values()], top),
        (chart.RED, chart.ORANGE, "#9fb6c9", "none"),
    )
    for zone, low, high, shade in zip(ZONES, edges, edges[1:], shades, strict=False):
        axes.axhspan(low, high, color=shade, alpha=0.18, lw=0)
        axes.text(duration * 0.008, (low + high) / 2, zone, va="center", size=11)
    axes.set(xlim=(0, max(duration, 1e-3)), ylim=(0, top))
    return finish(axes, f"The distance to each person in {run.name}", keys)


def timeline(run: Run) -> Chart:
    """A lane for each behaviour, in which an outcome lasts until the next."""
    lanes: dict[str, list[Event]] = {}
    for event in run.events:
        others = f" {event.others}" if event.behaviour == "contact" else ""
        lanes.setdefault(f"{event.entity} {event.behaviour}{others}", []).append(event)
    duration = 0.0 if run.path.times is None else float(np.ptp(run.path.times))
    first, last = min(run.events[0].time, 0), max(run.events[-1].time, duration, 1e-3)
    names, column = list(lanes)[:_MOST_LANES], (last - first) / _MOST_COLUMNS
    axes = new_axes("Time (s)", "", 28 * len(names), left=220)
    for row, name in enumerate(names):
        bars: dict[tuple[str, int, int], tuple[tuple[float, float], str, str]] = {}
        for event, end in zip(lanes[name], [*(e.time for e in lanes[name][1:]), last], strict=True):
            shade = _OUTCOMES[_IDLE if _is_idle(event) else event.outcome]
            about = ", ".join(filter(None, (event.outcome, event.reason, event.others)))
            span = event.time, max(end - event.time, 2 * column)  # Wide enough to see.
            bar = span, shade, f"{event.time:.2f} to {end:.2f} s: {about}"
            bars.setdefault((shade, round(event.time / column), round(end / column)), bar)
        spans, shades, tooltips = zip(*bars.values(), strict=True)
        axes.broken_barh(spans, (row - 0.32, 0.64), facecolors=shades, urls=tooltips)
        short = name if len(name) <= 30 else f"{name[:29]}…"
        beside = {"xytext": (-10, 0), "textcoords": "offset points", "ha": "right", "va": "center"}
        axes.annotate(short, (first, row), color=chart.INK, url=name, **beside)  # type: ignore[arg-type]
    axes.set(xlim=(first, last), ylim=(len(names) - 0.4, -0.6), yticks=[])
    keys = [Key(text, shade, "") for text, shade in _OUTCOMES.items()]
    return finish(axes, f"The interactions of {run.name}", keys)


def _is_idle(event: Event) -> bool:
    apart = event.behaviour == "contact" and event.reason == _ENDED
    return apart or (event.outcome == "full" and not event.reason and not event.others)


def _along(comparison: Comparison, label: str) -> tuple[Floats, Axes]:
    timed = comparison.settings.pair == "time"
    x = comparison.along * (1 if timed else 100)
    axes = new_axes("Time (s)" if timed else "Share of the path's length (%)", label)
    axes.set_xlim(0, max(x[-1] + x[0], 1e-3))
    return x, axes


def _centred(axes: Axes) -> Axes:
    reach = 1.05 * max(*np.abs(axes.dataLim.intervaly), 1e-3)
    axes.set_ylim(-reach, reach)
    return axes


def _dips(points: Floats) -> Floats:
    """Few enough points to draw: the lowest of each stretch."""
    parts = np.array_split(points, min(len(points), _MOST_COLUMNS))
    return np.array([part[part[:, 1].argmin()] for part in parts])
