"""The views from above: every path over the scene, and each set's mean path."""

from collections.abc import Sequence

import numpy as np

from mr_sim.analysis.comparison import Comparison
from mr_sim.analysis.report.chart import Chart
from mr_sim.analysis.report.footprints import Body
from mr_sim.analysis.report.markup import Markup, join, legend
from mr_sim.analysis.report.style import colour
from mr_sim_core.tables.trajectory import Floats, Trajectory, norms, spaced

_MOST_POINTS = 150_000  # of all the paths in one picture
_MOST_NAMES = 30
_LAYERS = ("surface", "zone", "real", "virtual")
_KINDS = {"real": "real body", "virtual": "virtual body", "zone": "zone"}


def paths(comparison: Comparison, scene: Sequence[Body]) -> Markup:
    people = [(name, path) for run in comparison.runs for name, path in run.people.items()]
    axes = ground(comparison)
    most = int(np.clip(_MOST_POINTS // (len(comparison.runs) + len(people)), 50, 5000))

    def points(path: Trajectory) -> Floats:
        return path.xyz[spaced(len(path), most)][:, axes]

    every = [*(run.path for run in comparison.runs), *(path for _, path in people)]
    chart = _over_scene(np.vstack([points(path) for path in every]), axes, scene)
    for name, path in people:
        chart.line(points(path), "person", name)
        chart.dot(path.xyz[0, axes], "start person", f"{name} starts")
    runs = [(run, each, colour(n)) for n, each in enumerate(comparison.sets) for run in each.runs]
    for run, each, series in runs:
        chart.line(points(run.path), series + " thin" * (len(each.runs) > 1), run.name)
    for run, _, series in runs:
        chart.dot(run.path.xyz[0, axes], f"start {series}", f"{run.name} starts")
        chart.dot(run.path.xyz[-1, axes], f"finish {series}", f"{run.name} ends")
    kinds = [
        (text, f"body {kind}")
        for kind, text in _KINDS.items()
        if any(b.kind == kind for b in scene)
    ]
    keys = [*set_keys(comparison), *[("person", "key person")] * bool(people), *kinds]
    return join([chart.svg("The paths, seen from above"), legend(keys)])


def mean_paths(comparison: Comparison, scene: Sequence[Body]) -> Markup:
    """Each band is two standard deviations wide on either side, across the path."""
    axes = ground(comparison)
    runs = [comparison.points(each)[..., axes] for each in comparison.sets]
    chart = _over_scene(
        np.vstack([points.reshape(-1, 2) for points in runs]), axes, scene, whole=False
    )
    for number, (each, points) in enumerate(zip(comparison.sets, runs, strict=True)):
        mean = points.mean(axis=0)
        side = leftwards(mean)
        reach = side * 2 * (points * side).sum(axis=2).std(axis=0)[:, None]
        chart.areas([np.vstack([mean + reach, (mean - reach)[::-1]])], f"band {colour(number)}")
        chart.line(mean, colour(number), each.name)
    return join([chart.svg("The mean path of each set"), legend(set_keys(comparison))])


def ground(comparison: Comparison) -> list[int]:
    """The axes that span the ground. KITTI's poses are a camera's, whose y points down."""
    first = comparison.runs[0]
    _, y, z = np.ptp(comparison.points(comparison.sets[0])[0], axis=0)
    return [0, 2] if first.format == "KITTI" and z > y else [0, 1]


def set_keys(comparison: Comparison, first: int = 0) -> list[tuple[str, str]]:
    keys = [(each.name, f"key {colour(number)}") for number, each in enumerate(comparison.sets)]
    return keys[first:]


def leftwards(path: Floats) -> Floats:
    """Unit vectors to the left of a planar path. They are zero where it stands."""
    rows = np.arange(len(path))
    ahead = path[np.minimum(rows + 3, len(path) - 1)] - path[np.maximum(rows - 3, 0)]
    return ahead[:, ::-1] * (-1, 1) / np.maximum(norms(ahead), 1e-12)[:, None]


def _over_scene(
    points: Floats, axes: list[int], scene: Sequence[Body], whole: bool = True
) -> Chart:
    """A plan that holds the points and, if ``whole``, what there is of the scene near them."""
    low, high = points.min(axis=0), points.max(axis=0)
    if scene and whole:
        reach = 0.3 * (high - low).max() + 1
        corners = np.vstack([ring for body in scene for ring in body.rings])
        low = np.clip(corners.min(axis=0), low - reach, low)
        high = np.clip(corners.max(axis=0), high, high + reach)
    chart = Chart.plan(low, high, ("x (m)", f"{'xyz'[axes[1]]} (m)"))
    for body in sorted(scene, key=lambda body: _LAYERS.index(body.kind)):
        chart.areas(body.rings, f"body {body.kind}", body.name)
    wholes = [body for body in scene if body.kind != "surface"]
    if len(wholes) <= _MOST_NAMES:
        _name(chart, wholes)
    return chart


def _name(chart: Chart, scene: Sequence[Body]) -> None:
    """In a body that has room, and else above it. Not for walls, nor over another name."""
    taken: list[tuple[Floats, float]] = []
    for body in scene:
        corners, name = np.vstack(body.rings), body.name.rpartition(".")[2]
        least, most = corners.min(axis=0), corners.max(axis=0)
        size, half = np.ptp(chart.pixels([least, most]), axis=0), 3.2 * len(name)
        single = len(body.rings) == 1
        inside = single and body.kind != "zone" and (size > (2 * half, 14)).all()
        point, lift = (least + most) / 2, 0 if inside else 9
        point[1] = point[1] if inside else most[1]
        at = chart.pixels(point) - (0, lift)
        free = not any((np.abs(at - other) < (half + reach, 12)).all() for other, reach in taken)
        if free and (single or size.max() < 200):
            taken.append((at, half))
            chart.text(point, name, lift=lift)
