"""What clicks on the floor make: a body, a route, a zone or a measurement."""

import itertools
import math
import re
from dataclasses import dataclass, field
from typing import Any

from mr_sim_bridge.web.console.moment import Moment
from mr_sim_core.errors import InputError
from mr_sim_core.geometry.pose import Vector
from mr_sim_core.scene.entity import Entity
from mr_sim_core.scene.tree import Scene

_ZONE_HEIGHT = 2.0  # metres


@dataclass
class Sketch:
    """The tool that a viewer has chosen, and the points that they have clicked with it."""

    tool: str | None = None  # Add, Route, Zone or Measure
    points: list[Vector] = field(default_factory=list)
    prefab: str = ""
    grid: float = 0.0  # metres, or 0 for none

    def choose(self, tool: str | None) -> None:
        self.tool, self.points = tool, []

    def snapped(self, point: Vector) -> Vector:
        step = self.grid or 0.001
        x, y = (round(round(value / step) * step, 3) + 0.0 for value in point[:2])
        return x, y, point[2]

    def click(self, point: Vector, scene: Scene) -> tuple[str, Any] | None:
        """The name and the data of an entity to add, if this click completes one."""
        if self.tool == "Measure" and len(self.points) == 2:
            self.points = []
        self.points.append(self.snapped(point))
        tool, points = self.tool, self.points
        if tool == "Add":
            self.choose(None)
            return free_name(scene, self.prefab), {"prefab": self.prefab, "pose": _at(*points[0])}
        if tool == "Zone" and len(points) == 2:
            self.choose(None)
            return free_name(scene, "zone"), _zone(*points)
        return None

    @property
    def hint(self) -> str:
        if self.tool == "Measure" and len(self.points) == 2:
            (x, y, _), (u, v, _) = self.points
            return f"{math.hypot(u - x, v - y):.3f} m: {u - x:.3f} in x, {v - y:.3f} in y."
        return {
            "Add": f"Click the floor where the {self.prefab} goes.",
            "Route": f"Click each point, then press Finish. {len(self.points)} so far.",
            "Zone": "Click two opposite corners on the floor.",
            "Measure": "Click two points on the floor.",
        }.get(self.tool or "", "")


def free_name(scene: Scene, like: str, parent: Entity | None = None) -> str:
    stem, above = re.sub(r"_\d+$", "", like), f"{parent.path}." if parent else ""
    names = (f"{stem}_{number}" for number in itertools.count(1))
    return next(name for name in names if above + name not in scene)


def route_command(moment: Moment, entity: Entity, points: list[Vector]) -> dict[str, Any]:
    """The entity goes from where it is through the points. The route replaces its own motion."""
    if entity.real or entity.followed or entity.link:
        raise InputError(f"'{entity.path}' is moved from outside. Select a virtual body.")
    if not points:
        raise InputError("A route needs a point. Click the floor first.")
    frame = moment.pose(entity.parent).inverse()
    local = [frame.apply(point) for point in (moment.pose(entity).xyz, *points)]
    route = {"type": "route", "points": [[round(x, 3), round(y, 3)] for x, y, _ in local]}
    kept, movers = [], {a.place[-1] for a in entity.behaviours if a.kind.writes_pose == "moves"}
    for number, given in enumerate(entity.spec.behaviours):
        if number not in movers:
            kept.append(given)
        elif given["type"] == "route":
            route = {key: value for key, value in given.items() if key != "times"} | route
    return {"set": {f"{entity.path}.behaviours": [route, *kept]}}


def _at(x: float, y: float, z: float) -> dict[str, list[float]]:
    return {"xyz": [round(x, 4), round(y, 4), z]}


def _zone(one: Vector, other: Vector) -> dict[str, Any]:
    (x, y, _), (u, v, _) = one, other
    if x == u or y == v:
        raise InputError("A zone's two corners must differ in x and in y.")
    box = [round(abs(u - x), 3), round(abs(v - y), 3), _ZONE_HEIGHT]
    # It begins under the floor, so that an origin on the floor is inside it.
    middle = _at((x + u) / 2, (y + v) / 2, _ZONE_HEIGHT / 2 - 0.1)
    return {"zone": True, "shape": {"box": box}, "pose": middle}
