"""Draws a scene from above."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Polygon

from mr_sim_core.geometry.pose import Pose
from mr_sim_core.geometry.solids import Solid
from mr_sim_core.scene.entity import Entity

REAL, VIRTUAL, PATH = "#2b6cb0", "#dd6b20", "#1a202c"
REAL_BODY, VIRTUAL_BODY = "#cbd5e0", "#fbd38d"


def plan(title: str, size: tuple[float, float] = (10, 5.6)) -> tuple[Figure, Any]:
    figure = Figure(figsize=size, dpi=120, layout="constrained")
    axes = figure.add_subplot(aspect="equal", xlabel="x (m)", ylabel="y (m)")
    axes.set_title(title, loc="left")
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def legend(figure: Figure, columns: int = 6) -> None:
    """Below the picture, with each label once."""
    found = [
        pair for axes in figure.axes for pair in zip(*axes.get_legend_handles_labels(), strict=True)
    ]
    unique = {label: handle for handle, label in found}
    figure.legend(
        unique.values(),
        unique.keys(),
        loc="outside lower center",
        ncols=columns,
        frameon=False,
        markerscale=4,
    )


def rest_pose(entity: Entity) -> Pose:
    return rest_pose(entity.parent) @ entity.pose if entity.parent else entity.pose


def footprint(solid: Solid, pose: Pose) -> np.ndarray:
    """The outline of an upright solid of a body at ``pose``. A mesh is drawn as its box."""
    centre, half = solid.bounds()
    if solid.kind in ("box", "mesh"):
        ring = np.array([(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)])
    else:
        angles = np.linspace(0, 2 * np.pi, 60, endpoint=False)
        ring = np.column_stack([np.cos(angles), np.sin(angles)])
    matrix = (pose @ solid.pose).matrix
    return (centre[:2] + ring * half[:2]) @ matrix[:2, :2].T + matrix[:2, 3]


def draw_body(axes: Any, entity: Entity, pose: Pose | None = None, **style: Any) -> None:
    for solid in entity.solids:
        axes.add_patch(Polygon(footprint(solid, pose or rest_pose(entity)), **style))
    axes.autoscale_view()
