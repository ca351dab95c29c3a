"""What the demos' pictures share."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mr_sim.analysis.placing import rest_pose
from mr_sim.analysis.report.footprints import outlines
from mr_sim_core.geometry.pose import Pose
from mr_sim_core.scene.entity import Entity

REAL, VIRTUAL, PATH = "#2b6cb0", "#dd6b20", "#1a202c"
REAL_BODY, VIRTUAL_BODY = "#cbd5e0", "#fbd38d"
_STYLE = {"axes.spines.top": False, "axes.spines.right": False, "axes.titlelocation": "left"}


@contextmanager
def picture(
    file: Path,
    title: str,
    size: tuple[float, float],
    panels: str = "P",
    columns: int = 7,
    **grid: Any,
) -> Iterator[list[Axes]]:
    """Axes in the order of their letters in ``panels``. P is a view from above.

    The picture is saved with a legend below it, which has each label once.
    """
    with matplotlib.style.context(["default", _STYLE]):
        figure = Figure(figsize=size, dpi=120, layout="constrained")
        figure.suptitle(title)
        axes = figure.subplot_mosaic(panels, **grid)
        if "P" in axes:
            axes["P"].set(aspect="equal", xlabel="x (m)", ylabel="y (m)")
        yield list(axes.values())
        found = (zip(*each.get_legend_handles_labels(), strict=True) for each in axes.values())
        keys = {label: handle for pairs in found for handle, label in pairs}
        figure.legend(
            keys.values(),
            keys,
            loc="outside lower center",
            ncols=columns,
            frameon=False,
            markerscale=4,
        )
        figure.savefig(file)


def draw_bodies(
    axes: Axes, entities: Iterable[Entity], pose: Pose | None = None, **style: Any
) -> None:
    """Bodies or zones, at ``pose`` or else where the scene puts them."""
    for entity in entities:
        for solid in (*entity.solids, *entity.region):
            for ring in outlines(solid, ((pose or rest_pose(entity)) @ solid.pose).matrix):
                axes.fill(*ring.T, **style)


def draw_path(axes: Axes, poses: Iterable[Pose], **style: Any) -> None:
    places = [pose[:2] for pose in poses]
    axes.plot(*zip(*places, strict=True), **{"color": PATH, **style})


def mark(axes: Axes, point: Any, text: str, symbol: str = "x", colour: str = PATH) -> None:
    axes.plot(*point, symbol, ms=11, mew=2, color=colour)
    axes.annotate(text, point, (0, 14), textcoords="offset points", ha="center", color=colour)
