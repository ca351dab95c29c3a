"""The pointer in the view: a click selects, a drag moves, and a tool takes the floor's clicks."""

import itertools
import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import viser

from mr_sim_bridge.web.console.desk import Desk
from mr_sim_bridge.web.console.moment import Moment
from mr_sim_bridge.web.console.view import shapes
from mr_sim_bridge.web.console.view.bodies import Body
from mr_sim_core.commands.editing import is_passive
from mr_sim_core.commands.reading import pose_data
from mr_sim_core.geometry.pose import Pose, Vector
from mr_sim_core.scene.entity import Entity
from mr_sim_core.scene.tree import Scene

_LARGE = 6.0  # metres; a drag on anything larger turns the view, unless that thing is selected
_FURTHEST = 30.0  # times the eye's height: towards the horizon, a pixel is ever more metres
_TURN = 4 * math.pi  # radians, for a drag across the whole view
_NOTCH = math.radians(15)  # of a turn, while there is a grid


def on_level(origin: Any, direction: Any, height: float) -> Vector | None:
    """Where a ray meets the level plane at a height, unless it runs too flat or away from it."""
    (x, y, z), (a, b, c) = map(float, origin), map(float, direction)
    if not math.isfinite(x + y + z + a + b + c) or abs(c) * _FURTHEST <= math.hypot(a, b):
        return None
    reach = (height - z) / c
    return (x + a * reach, y + b * reach, height) if reach > 0 else None


@dataclass
class _Drag:
    path: str
    start: Pose  # of the entity, in the world
    grip: Vector
    across: float  # the pointer's first place on the screen, from 0 to 1
    pose: Pose


class Pointer:
    """A move rebuilds a body's behaviours, so the world hears only where such a body is left."""

    def __init__(self, api: viser.SceneApi, desk: Desk) -> None:
        self._api, self._desk = api, desk
        self._dragged: _Drag | None = None
        self._bound: dict[str, Body] = {}
        self._bindings: tuple[Scene | None, str | None] = None, None
        self._on_floor = desk.later(self._click_floor)
        self._listening = False

    def adopt(self, path: str, body: Body) -> None:
        for surface in body.surfaces:
            surface.on_click(self._desk.later(partial(self._select, path)))

    def update(self, moment: Moment, bodies: dict[str, Body]) -> None:
        """Only what can be moved takes a drag. Anywhere else, a drag turns the view."""
        if self._listening != bool(self._desk.sketch.tool):
            self._listening = not self._listening
            if self._listening:
                self._api.on_click()(self._on_floor)
            else:
                self._api.remove_click_callback()
        if self._bindings == (moment.scene, self._desk.selected) or not self._desk.source.editable:
            return
        self._bindings = moment.scene, self._desk.selected
        self._bound = {path: body for path, body in self._bound.items() if bodies.get(path) is body}
        for path, body in bodies.items():
            movable = self._handle(moment.scene[path]) is not None
            if movable and path not in self._bound:
                self._bound[path] = body
                for surface, key in itertools.product(body.surfaces, (None, "shift")):
                    surface.on_drag("left", modifier=key)(
                        self._desk.later(partial(self._drag, path))
                    )
            elif not movable and path in self._bound:
                for surface in self._bound.pop(path).surfaces:
                    surface.remove_drag_callback()

    def carried(self, moment: Moment) -> Moment:
        """The moment, with whatever is being dragged under the pointer."""
        if not ((drag := self._dragged) and drag.path in moment.scene):
            return moment
        entity, poses = moment.scene[drag.path], moment.where.poses.copy()
        shift = drag.pose @ moment.pose(entity).inverse()
        for part in entity.subtree():
            poses[part.index] = shift @ moment.pose(part)
        return replace(moment, where=moment.where._replace(poses=poses))

    def _handle(self, part: Entity) -> Entity | None:
        """What a drag on a part moves: the selected entity that holds it, or else its whole."""
        chosen = next((e for e in part.lineage if e.path == self._desk.selected), None)
        whole = chosen or part.lineage[-1]
        if whole.link or any(entity.followed for entity in whole.subtree()):
            return None
        corners = shapes.bounds(part)
        small = len(corners) and np.ptp(corners, axis=0).max() <= _LARGE
        return whole if chosen or (small and not (whole.real or part.real)) else None

    def _select(self, path: str, _event: Any) -> None:
        """A first click selects the whole, and each further one goes down towards the part."""
        desk = self._desk
        if desk.moment and path in desk.moment.scene and not desk.sketch.tool:
            line = [entity.path for entity in reversed(desk.moment.scene[path].lineage)]
            after = line.index(desk.selected) + 1 if desk.selected in line else 0
            desk.selected = line[after % len(line)]

    def _drag(self, path: str, event: Any) -> None:
        moment = self._desk.moment
        begins = event.phase == "start"
        if (
            begins
            and moment
            and path in moment.scene
            and (held := self._handle(moment.scene[path]))
        ):
            pose, across = moment.pose(held), event.start_screen_pos[0]
            self._dragged = _Drag(held.path, pose, event.start_position, across, pose)
        drag, self._dragged = self._dragged, None if event.phase == "end" else self._dragged
        if not (drag and moment and drag.path in moment.scene):
            return
        self._follow(drag, event)
        entity = moment.scene[drag.path]
        local = moment.pose(entity.parent).inverse() @ drag.pose
        if event.phase == "end":
            self._desk.selected = drag.path
            left = {key: [round(n, 6) for n in row] for key, row in pose_data(local).items()}
            self._desk.command({"set": {f"{drag.path}.pose": left}})
        elif is_passive(entity):
            self._desk.stream({drag.path: list(local)})

    def _follow(self, drag: _Drag, event: Any) -> None:
        if event.modifier == "shift":
            yaw = drag.start.rpy[2] + _TURN * (event.end_screen_pos[0] - drag.across)
            yaw = round(yaw / _NOTCH) * _NOTCH if self._desk.sketch.grid else yaw
            turn = Pose.from_rpy(rpy=(0, 0, yaw - drag.start.rpy[2]))
            drag.pose = (turn @ drag.start).moved_to(drag.start.xyz)
            return
        eye = event.client.camera.position
        if point := on_level(eye, np.subtract(event.end_position, eye), drag.grip[2]):
            moved = Pose(point[0] - drag.grip[0], point[1] - drag.grip[1]) @ drag.start
            drag.pose = moved.moved_to(self._desk.sketch.snapped(moved.xyz))

    def _click_floor(self, event: Any) -> None:
        desk, point = self._desk, on_level(event.ray_origin, event.ray_direction, 0.0)
        if desk.moment and point and (made := desk.sketch.click(point, desk.moment.scene)):
            desk.selected = made[0]
            desk.command({"add": dict([made])})
