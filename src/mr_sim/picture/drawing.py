"""The picture: a plan and a view from an angle, side by side."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator

from mr_sim.picture.sensors import SensorView, sensor_views
from mr_sim.picture.views import CEILING, StandingScene, View
from mr_sim_core.geometry.pose import Floats
from mr_sim_core.outputs import replacing
from mr_sim_core.scene.entity import Entity
from mr_sim_core.scene.tree import Scene

_VIRTUAL, _REAL, _ZONE, _ROBOT, _SENSOR = "#8fb8e8", "#c9c4ba", "#e8c33c", "#d4451f", "#1a9160"
_ROUTE = "#7b52b8"
_AXES = {"x": "#d62728", "y": "#2ca02c", "z": "#1f4fd6"}
_LIGHT = np.array([-0.25, -0.5, 0.83])
_FLOOR = 0.05  # metres from z = 0 within which a surface is pale
_MOST_NAMES = 25


def draw(scene: Scene, file: Path) -> None:
    """The file's suffix gives its format."""
    standing, figure = StandingScene(scene), Figure((15, 8), dpi=100, layout="constrained")
    sensors = list(sensor_views(standing))
    plan, angled = figure.subplots(1, 2)
    for axes, direction in (plan, (-90, 90)), (angled, (-120, 35)):
        view = standing.view(*direction, standing.solid)
        axes.imshow(_shaded(standing, view), origin="lower", extent=view.extent, zorder=2)
        _outlines(axes, standing, direction)
        _sensors(axes, standing, view, sensors)
        for route in standing.routes:
            axes.plot(*view.project(route).T, "--", color=_ROUTE, linewidth=1.2, zorder=1.5)
        _scale(axes, standing, view)
        if axes is plan:
            _names(axes, standing, view, sensors)
        axes.set(xlim=view.extent[:2], ylim=view.extent[2:])
    plan.set(title="From above", xlabel="x (m)", ylabel="y (m)")
    angled.set(title="From an angle", xticks=[], yticks=[])
    size = " by ".join(f"{side:.3g}" for side in standing.high - standing.low)
    cut = f", shown up to z = {CEILING:g} m" * standing.unroofed
    figure.suptitle(f"{Path(scene.document.name).name}: {size} m{cut}", parse_math=False)
    keys = [Patch(color=_VIRTUAL, label="virtual"), Patch(color=_REAL, label="real")]
    lines = {"robot": _ROBOT, "sensor's view": _SENSOR, "zone": _ZONE, "route": _ROUTE}
    marks = [Line2D([], [], color=colour, label=label) for label, colour in lines.items()]
    figure.get_layout_engine().set(rect=(0, 0.05, 1, 0.95))  # type: ignore[union-attr,call-arg]
    figure.legend(handles=[*keys, *marks], loc="lower center", ncols=6, frameon=False)
    with replacing(file) as stream:
        figure.savefig(stream.buffer, format=file.suffix[1:].lower())


def _shaded(scene: StandingScene, view: View) -> Floats:
    """Red, green, blue and alpha. An edge is dark, so that a thin wall shows from above."""
    colours = [to_rgb(_REAL if entity.real else _VIRTUAL) for entity in scene.entities]
    down, across = np.gradient(view.points, axis=(0, 1))
    normals = np.cross(across, down)
    light = np.abs(normals @ _LIGHT) / np.maximum(np.linalg.norm(normals, axis=2), 1e-30)
    depth, pixel = view.points @ view.axes[2], np.ptp(view.extent[:2]) / len(view.entities)
    edges = np.zeros(depth.shape, bool)
    for axis in 0, 1:
        step = np.abs(depth - np.roll(depth, 1, axis)) > 8 * pixel
        edges |= (step & (view.entities >= 0)) | (view.entities != np.roll(view.entities, 1, axis))
    shade = np.where(edges, 0.3, 0.55 + 0.45 * light)[..., None]
    painted = np.array([*colours, (1.0, 1.0, 1.0)])[view.entities] * shade
    level = np.abs(normals[..., 2]) > np.abs(normals[..., :2]).sum(axis=2)
    floor = level & (np.abs(view.points[..., 2]) < _FLOOR) & ~edges
    painted[floor] = 0.7 + 0.3 * painted[floor]
    return np.dstack([painted.clip(0, 1), edges | (view.entities >= 0)])


def _is_robot(entity: Entity) -> bool:
    return entity.is_robot or bool(entity.links) or any(shape.urdf for shape in entity.spec.shape)


def _outlines(axes: Axes, scene: StandingScene, direction: tuple[int, int]) -> None:
    """Of robots and zones, also where something else hides them."""
    robots = np.array([any(map(_is_robot, entity.lineage)) for entity in scene.entities], bool)
    for shown, colour in (robots & scene.solid, _ROBOT), (~scene.solid, _ZONE):
        if shown.any() and ((view := scene.view(*direction, shown)).entities >= 0).any():
            covered = view.entities >= 0
            axes.contour(
                covered, [0.5], colors=colour, extent=view.extent, origin="lower", zorder=4
            )


def _sensors(axes: Axes, scene: StandingScene, view: View, sensors: list[SensorView]) -> None:
    for entity, lines in sensors:
        drawn = LineCollection(list(view.project(lines)), colors=_SENSOR, linewidths=0.9, zorder=3)
        axes.add_collection(drawn, autolim=False)
        x, y = view.project(np.array(scene.pose(entity).xyz))
        axes.plot(x, y, "o", color=_SENSOR, markersize=4, zorder=5)
    for robot in (entity for entity in scene.entities if entity.is_robot):
        pose = scene.pose(robot)
        ahead = np.array([pose.xyz, pose.apply((scene.size / 15, 0, 0))])
        _arrow(axes, view.project(ahead), _ROBOT, "")


def _scale(axes: Axes, scene: StandingScene, view: View) -> None:
    """A grid on the floor, a bar as long as its squares, and the world's axes."""
    width = view.extent[1] - view.extent[0]
    step = float(np.diff(MaxNLocator(10, steps=[1, 2, 5, 10]).tick_values(0, scene.size))[0])
    low, high = np.floor(scene.low / step - 1) * step, np.ceil(scene.high / step + 1) * step
    xs, ys = (np.arange(low[n], high[n] + step / 2, step) for n in (0, 1))
    grid = [[(x, low[1], 0), (x, high[1], 0)] for x in xs]
    grid += [[(low[0], y, 0), (high[0], y, 0)] for y in ys]
    lines = LineCollection(list(view.project(np.array(grid))), colors="0.88", linewidths=0.7)
    axes.add_collection(lines, autolim=False).set_zorder(1)
    left, bottom = view.extent[0] + 0.04 * width, view.extent[2] + 0.025 * width
    axes.plot([left, left + step], [bottom] * 2, color="black", linewidth=3, zorder=6)
    _label(axes, f"{step:g} m", (left, bottom), "black")
    for (name, colour), way in zip(_AXES.items(), np.eye(3), strict=True):
        if np.linalg.norm(end := view.project(way)) > 0.01:
            _arrow(axes, np.array([(0, 0), end * width / 14]), colour, name)


def _names(axes: Axes, scene: StandingScene, view: View, sensors: list[SensorView]) -> None:
    """Robots and sensors first, and then the largest bodies. A name covers no other."""
    tops = np.array([*(entity.lineage[-1].index for entity in scene.entities), -1])[view.entities]
    indices, counts = np.unique(tops[tops >= 0], return_counts=True)
    first = [*filter(_is_robot, scene.entities), *(sensor.entity for sensor in sensors)]
    places = [(entity, np.array(scene.pose(entity).xyz)) for entity in first]
    for index in indices[np.argsort(-counts)][:_MOST_NAMES]:
        own = view.points[tops == index]
        nearest = np.linalg.norm(own - own.mean(axis=0), axis=1).argmin()
        places += [(scene.entities[index], own[nearest])] * (scene.entities[index] not in first)
    width, taken = view.extent[1] - view.extent[0], list[tuple[float, float, float]]()
    for entity, place in places:
        (x, y), name = view.project(place), entity.name
        name = name if len(name) <= 20 else f"…{name[-18:]}"
        end = x + 0.011 * width * (len(name) + 1)
        if not any(x < b and a < end and abs(y - row) < 0.025 * width for a, b, row in taken):
            taken.append((x, end, y))
            _label(axes, name, (x, y), "black")


def _arrow(axes: Axes, ends: Floats, colour: str, name: str) -> None:
    style = {"arrowstyle": "->", "color": colour, "linewidth": 1.5, "shrinkA": 0}
    axes.annotate("", tuple(ends[1]), tuple(ends[0]), arrowprops=style, zorder=6)
    _label(axes, name, tuple(ends[1]), colour)


def _label(axes: Axes, text: str, at: tuple[float, float], colour: str) -> None:
    note = axes.annotate(text, at, (3, 4), textcoords="offset points", color=colour, zorder=7)
    note.set(
        fontsize=9, path_effects=[withStroke(linewidth=2, foreground="white")], in_layout=False
    )
