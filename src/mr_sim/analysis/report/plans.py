"""The views from above: every path over the scene, and each set's mean path."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.path import Path
from matplotlib.transforms import Bbox

from mr_sim.analysis.comparison import Comparison
from mr_sim.analysis.report import chart
from mr_sim.analysis.report.chart import Chart, Key, colour, finish, new_axes
from mr_sim.analysis.report.footprints import Body
from mr_sim_core.geometry.pose import Floats
from mr_sim_core.tables.trajectory import Trajectory, norms, spaced

_MOST_POINTS = 150_000  # of all the paths in one picture
_MOST_NAMES = 30
_LAYERS = {  # from the bottom up: each kind's entry in the legend, and its opacity in hexadecimal
    "surface": (Key("", chart.REAL), "26"),
    "zone": (Key("zone", "#2f9e6a", "zone"), "1a"),
    "real": (Key("real body", chart.REAL, ""), "d9"),
    "virtual": (Key("virtual body", chart.VIRTUAL, ""), "d9"),
}


def paths(comparison: Comparison, scene: Sequence[Body]) -> Chart:
    people = [(name, path) for run in comparison.runs for name, path in run.people.items()]
    lines: list[tuple[str, Trajectory, str, float]] = [(*each, chart.SOFT, 1.5) for each in people]
    for number, each in enumerate(comparison.sets):
        width = 1.3 if len(each.runs) > 1 else 2
        lines += [(run.name, run.path, colour(number), width) for run in each.runs]
    most, plane = int(np.clip(_MOST_POINTS // len(lines), 50, 5000)), ground(comparison)
    names, trajectories, shades, widths = zip(*lines, strict=True)
    points = [_with_holes(path, most)[:, plane] for path in trajectories]
    axes = over_scene(np.vstack(points), plane, scene, whole=True)
    for name, line, shade, width in zip(names, points, shades, widths, strict=True):
        axes.plot(*line.T, "--" if shade == chart.SOFT else "-", color=shade, lw=width, url=name)
    for row, word, fill in ((0, "starts", chart.CARD), (-1, "ends", shades)):
        x, y = np.transpose([line[row] for line in points])
        tooltips = [f"{name} {word}" for name in names]
        axes.scatter(x, y, 50, fill, edgecolors=shades, lw=2, urls=tooltips, zorder=3)
    keys = set_keys(comparison) + [Key("person", chart.SOFT, "key person")] * bool(people)
    kinds = {body.kind for body in scene} - {"surface"}
    keys += [key for kind, (key, _) in _LAYERS.items() if kind in kinds]
    return finish(axes, "The paths, seen from above", keys)


def mean_paths(comparison: Comparison, scene: Sequence[Body]) -> Chart:
    """Each band is two standard deviations wide on either side, across the path."""
    plane, keys = ground(comparison), set_keys(comparison)
    runs = [comparison.points(each)[..., plane] for each in comparison.sets]
    axes = over_scene(np.vstack(runs).reshape(-1, 2), plane, scene, whole=False)
    for key, points in zip(keys, runs, strict=True):
        mean = points.mean(axis=0)
        side = leftwards(mean)
        reach = side * 2 * (points * side).sum(axis=2).std(axis=0)[:, None]
        known = np.flatnonzero(comparison.known)
        for rows in np.split(known, np.flatnonzero(np.diff(known) > 1) + 1):
            band = np.vstack([(mean + reach)[rows], (mean - reach)[rows[::-1]]])
            axes.fill(*band.T, color=key.colour, alpha=0.18, lw=0)
        mean[~comparison.known] = np.nan
        axes.plot(*mean.T, color=key.colour, url=key.label)
    return finish(axes, "The mean path of each set", keys)


def ground(comparison: Comparison) -> list[int]:
    """The axes that span the ground. KITTI's poses are a camera's, whose y points down."""
    _, y, z = np.ptp(comparison.points(comparison.sets[0])[0], axis=0)
    return [0, 2] if comparison.runs[0].format == "KITTI" and z > y else [0, 1]


def set_keys(comparison: Comparison) -> list[Key]:
    return [Key(each.name, colour(number)) for number, each in enumerate(comparison.sets)]


def leftwards(path: Floats) -> Floats:
    """Unit vectors to the left of a planar path. They are zero where it stands."""
    rows = np.arange(len(path))
    ahead = path[np.minimum(rows + 3, len(path) - 1)] - path[np.maximum(rows - 3, 0)]
    return ahead[:, ::-1] * (-1, 1) / np.maximum(norms(ahead), 1e-12)[:, None]


def over_scene(points: Floats, plane: list[int], scene: Sequence[Body], whole: bool) -> Axes:
    """A plan that holds the points and, if ``whole``, what there is of the scene near them."""
    low, high = np.nanmin(points, axis=0), np.nanmax(points, axis=0)
    if scene and whole:
        reach = 0.3 * (high - low).max() + 1
        corners = np.vstack([ring for body in scene for ring in body.rings])
        low = np.clip(corners.min(axis=0), low - reach, low)
        high = np.clip(corners.max(axis=0), high, high + reach)
    extent = high - low + max((high - low).max() * 0.08, 0.02)
    size = np.array([chart.WIDTH, np.clip(chart.WIDTH * extent[1] / extent[0], 240, 600)])
    axes = new_axes("x (m)", f"{'xyz'[plane[1]]} (m)", size[1])
    x, y = (low + high)[:, None] / 2 + np.outer((extent / size).max() * size, (-0.5, 0.5))
    axes.set(xlim=x, ylim=y)
    for kind, (key, opacity) in _LAYERS.items():
        some, dashes = (
            [body for body in scene if body.kind == kind],
            "--" if kind == "zone" else "-",
        )
        shapes = PathCollection([_outline(body) for body in some], urls=[b.name for b in some])
        shapes.set(facecolor=key.colour + opacity, edgecolor=key.colour, linestyle=dashes)
        axes.add_collection(shapes)
    if len(wholes := [body for body in scene if body.kind != "surface"]) <= _MOST_NAMES:
        _name(axes, wholes)
    return axes


def _with_holes(path: Trajectory, most: int) -> Floats:
    """About ``most`` points, with NaN in each hole, where a line is then broken."""
    rows = np.union1d(spaced(len(path), most), [*path.holes, *(path.holes + 1)]).astype(np.intp)
    return np.insert(path.xyz[rows], np.searchsorted(rows, path.holes + 1), np.nan, axis=0)


def _outline(body: Body) -> Path:
    rings = (Path(np.vstack([ring, ring[:1]]), closed=True) for ring in body.rings)
    return Path.make_compound_path(*rings)


def _name(axes: Axes, scene: Sequence[Body]) -> None:
    """In a body that has room, and else above it. Not for walls, nor over another name."""
    taken: list[Bbox] = []
    for body in scene:
        name, single = body.name.rpartition(".")[2], len(body.rings) == 1
        box, width = _outline(body).get_extents(axes.transData), 6.4 * len(name)
        inside = single and body.kind != "zone" and box.width > width and box.height > 14
        x, y = box.intervalx.mean(), box.intervaly.mean() if inside else box.ymax + 9
        label = Bbox.from_bounds(x - width / 2, y - 6, width, 12)
        if not label.count_overlaps(taken) and (single or max(box.size) < 200):
            taken.append(label)
            at = axes.transData.inverted().transform((x, y))
            axes.text(at[0], at[1], name, ha="center", va="center", size=11, clip_on=True)
