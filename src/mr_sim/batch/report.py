"""A batch's one HTML page: verdicts, each measure against each varied value, and the worst runs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from mr_sim.analysis.report import chart
from mr_sim.analysis.report.chart import Chart, Key, colour, finish, new_axes
from mr_sim.analysis.report.footprints import Body, bodies
from mr_sim.analysis.report.page import render
from mr_sim.analysis.report.plans import over_scene
from mr_sim.batch import table
from mr_sim.batch.job import Result
from mr_sim.batch.plan import Plan
from mr_sim.batch.search import Finding
from mr_sim.batch.store import Store
from mr_sim_core.errors import InputError
from mr_sim_core.scene.tree import load_scene

_MOST_PLOTS, _MOST_RUNS, _WORST = 24, 2000, 3
_MARKS = {"passed": (chart.GREEN, "o"), "failed": (chart.RED, "X"), "unjudged": (chart.ORANGE, "s")}


class Worst(NamedTuple):
    result: Result
    paths: Chart | None


def page(plan: Plan, store: Store, results: Sequence[Result], findings: Sequence[Finding]) -> str:
    """Its commands are for the batch's folder, so that the page is the same wherever that is."""
    ranked = sorted(results, key=_severity)
    shown = sorted(ranked[:_MOST_RUNS], key=lambda result: result.run)
    varied = table.varied(shown)
    names = list(dict.fromkeys(each["name"] for result in shown for each in result.expectations))
    return render(
        "batch.html",
        table=table,
        plan=plan,
        results={result.run: result for result in results},
        counts=Counter(result.status for result in results),
        shown=shown,
        varied=varied,
        names=names,
        findings=findings,
        plots=islice(_plots(shown, names, varied), _MOST_PLOTS),
        most_plots=_MOST_PLOTS,
        worst=(Worst(result, _paths(store, result)) for result in ranked[:_WORST]),
    )


def _severity(result: Result) -> tuple[int, float]:
    """Failures come first, and then errors. Margins count as shares of their limits."""
    shares = [
        each["margin"] / (abs(each["limit"] or 0) or 1)
        for each in result.expectations
        if each.get("margin") is not None
    ]
    return ("failed", "error", "passed").index(result.status), min(shares, default=0.0)


def _plots(
    results: Sequence[Result], names: list[str], varied: dict[str, list[Any]]
) -> Iterator[tuple[str, Chart]]:
    for name in names:
        verdicts = [table.verdict_of(result, name) for result in results]
        rows = [row for row, each in enumerate(verdicts) if each.get("measured") is not None]
        for key, values in varied.items() if rows else ():
            if not all(type(value) in (int, float) for value in values):
                values = [table.brief(value)[:24] for value in values]
            points = [(results[row].run, values[row], verdicts[row]) for row in rows]
            yield f"{name}, against {key}", _scatter(name, key, points)


def _scatter(name: str, key: str, points: list[tuple[str, Any, dict[str, Any]]]) -> Chart:
    axes, keys = new_axes(key, points[0][2]["unit"] or "value", 200), []
    axes.margins(0.03, 0.1)
    axes.xaxis.update_units([x for _, x, _ in points])  # Texts keep the order of the runs.
    for status, (shade, marker) in _MARKS.items():
        if some := [point for point in points if point[2]["status"] == status]:
            x, y = [x for _, x, _ in some], [verdict["measured"] for _, _, verdict in some]
            tips = [f"{run}: {verdict['detail']}" for run, _, verdict in some]
            axes.scatter(x, y, 60, shade, marker=marker, lw=0, alpha=0.85, urls=tips, zorder=3)
            keys.append(Key(status, shade, ""))
    limits = {verdict["limit"] for _, _, verdict in points}
    if len(limits) == 1 and (limit := limits.pop()) is not None:
        axes.axhline(limit, color=chart.SOFT, lw=1.2, ls="--")
        keys.append(Key("limit", chart.SOFT, "key person"))
    return finish(axes, f"{name}, against {key}", keys)


def _paths(store: Store, result: Result) -> Chart | None:
    paths = {name: np.array(points) for name, points in store.paths(result.run).items()}
    if not paths:
        return None
    points = np.vstack(list(paths.values()))[:, 1:]
    axes, keys = over_scene(points, [0, 1], _bodies(store, result), whole=True), []
    timed = [each for each in result.expectations if each.get("time") is not None]
    moment = min(timed, key=lambda each: each["status"] == "passed")["time"] if timed else None
    for number, (name, path) in enumerate(paths.items(), 1):
        shade, (times, x, y) = colour(number), path.T
        axes.plot(x, y, color=shade, url=name)
        axes.scatter(x[0], y[0], 50, chart.CARD, edgecolors=shade, lw=2, zorder=3)
        if moment is not None:
            at = np.interp(moment, times, x), np.interp(moment, times, y)
            axes.scatter(*at, 90, chart.RED, marker="X", lw=0, zorder=4, urls=[name])
        keys.append(Key(name, shade))
    keys += [Key(f"at {moment:.2f} s", chart.RED, "")] if moment is not None else []
    return finish(axes, f"The paths of run {result.run}", keys)


def _bodies(store: Store, result: Result) -> list[Body]:
    try:
        return bodies(load_scene(store.place(result.run) / "scene.yaml"))
    except InputError:  # Its robot's description is in the bag.
        return []
