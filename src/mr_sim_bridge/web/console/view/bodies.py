"""The entities in the view: virtual bodies are solid, and real proxies are blue glass."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import viser

from mr_sim_bridge.web.console import palette
from mr_sim_bridge.web.console.moment import Moment
from mr_sim_bridge.web.console.view import shapes
from mr_sim_core.geometry.pose import Pose
from mr_sim_core.geometry.solids import Solid
from mr_sim_core.scene.entity import Entity
from mr_sim_core.scene.tree import Scene
from mr_sim_core.world.ghosts import ghostly_parts
from mr_sim_core.world.kinematics import Arrangement


def put(handle: Any, pose: Pose) -> None:
    handle.position, handle.wxyz = pose.xyz, (pose.qw, pose.qx, pose.qy, pose.qz)


def lines(api: viser.SceneApi, name: str, points: Any, colour: Any, width: float) -> Any:
    """``points`` are (N, 2, 3), and ``width`` is in pixels."""
    ends = np.asarray(points, np.float32).reshape(-1, 2, 3)
    return api.add_line_segments(name, ends, colour, thickness=width, thickness_units="screen")


@dataclass
class Body:
    """``surfaces`` are the nodes that take the pointer."""

    look: object
    frame: Any
    surfaces: list[Any] = field(default_factory=list)


class Bodies:
    """After an edit, only the bodies that look different are sent again."""

    def __init__(self, api: viser.SceneApi, on_made: Callable[[str, Body], None]) -> None:
        self._api, self._on_made, self._numbers = api, on_made, itertools.count()
        self.drawn: dict[str, Body] = {}
        self._ghosts: dict[str, Any] = {}
        self._pieces: dict[Solid, Any] = {}
        self._scene: Scene | None = None
        self._shown: Arrangement | None = None

    def show(self, moment: Moment) -> None:
        scene, where = moment.scene, moment.where
        if scene is not self._scene:
            self._rebuild(scene)
        changed: Any = np.ones(len(where.present), bool)
        if self._shown is not None:
            changed = (np.abs(where.poses - self._shown.poses) > 1e-6).any(axis=1)
            changed |= where.present != self._shown.present
        self._shown = where
        for row in np.flatnonzero(changed).tolist():
            if body := self.drawn.get(scene.entities[row].path):
                put(body.frame, moment.pose(scene.entities[row]))
                body.frame.visible = bool(where.present[row])
        self._show_ghosts(moment)
        self._show_surroundings(moment)

    def _show_surroundings(self, moment: Moment) -> None:
        for solid in (each for each in moment.surroundings if each not in self._pieces):
            self._pieces[solid] = self._api.add_mesh_simple(
                f"/surroundings/{next(self._numbers)}",
                *shapes.triangles([solid]),
                color=palette.REAL,
                opacity=0.45,
                flat_shading=True,
                side="double",
                cast_shadow=False,
                receive_shadow=False,
            )
        for solid in self._pieces.keys() - set(moment.surroundings):
            self._pieces.pop(solid).remove()

    def _rebuild(self, scene: Scene) -> None:
        self._scene, self._shown = scene, None
        shaped = [e for e in scene.entities[:-1] if e.solids or e.region]
        looks = {entity.path: shapes.signature(entity) for entity in shaped}
        for path in [path for path, body in self.drawn.items() if looks.get(path) != body.look]:
            self.drawn.pop(path).frame.remove()
        for entity in shaped:
            if entity.path not in self.drawn:
                name = f"/bodies/{next(self._numbers)}"
                body = Body(looks[entity.path], self._api.add_frame(name, show_axes=False))
                self.drawn[entity.path] = body
                if solids := shapes.solids_of(entity):
                    body.surfaces = self._draw(name, entity, solids)
                self._on_made(entity.path, body)

    def _draw(self, name: str, entity: Entity, solids: list[Solid]) -> list[Any]:
        if entity.region:
            self._glass(name, solids, palette.ZONE, 0.07)
            return []  # What is inside a zone must stay within the pointer's reach.
        if entity.real:
            return [self._glass(name, solids, palette.REAL, 0.28)]
        surfaces, groups = [], dict[tuple[Any, bool], list[Solid]]()
        for number, solid in enumerate(solids):
            if shapes.is_painted(solid):
                surfaces.append(
                    self._api.add_mesh_trimesh(f"{name}/p{number}", shapes.painted(solid))
                )
            else:
                rounded = solid.kind in ("sphere", "capsule")
                groups.setdefault((solid.colour, rounded), []).append(solid)
        return surfaces + [
            self._api.add_mesh_simple(
                f"{name}/{number}",
                *shapes.triangles(group),
                color=palette.rgb(colour),
                opacity=max(colour[3], 0.15) if colour[3] < 1 else None,
                flat_shading=not rounded,
                side="double",
            )
            for number, ((colour, rounded), group) in enumerate(groups.items())
        ]

    def _glass(self, name: str, solids: list[Solid], colour: palette.Rgb, opacity: float) -> Any:
        if len(outline := shapes.edges(solids)):
            lines(self._api, f"{name}/edges", outline, colour, 1.5)
        return self._api.add_mesh_simple(
            f"{name}/glass",
            *shapes.triangles(solids),
            color=colour,
            opacity=opacity,
            flat_shading=True,
            cast_shadow=False,
            receive_shadow=False,
        )

    def _show_ghosts(self, moment: Moment) -> None:
        parts = ghostly_parts(moment.ghosts, moment.scene, moment.pose)
        twins = {part.path: pose for part, pose in parts.items()}
        for path in self._ghosts.keys() - twins.keys():
            self._ghosts.pop(path).remove()
        for path, pose in twins.items():
            if path not in self._ghosts:
                name = f"/ghosts/{path}"
                self._ghosts[path] = self._api.add_frame(name, show_axes=False)
                self._glass(name, moment.scene[path].solids, palette.GHOST, 0.35)
            put(self._ghosts[path], pose)
