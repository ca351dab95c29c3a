"""What is drawn beside bodies: returns, paths, frusta, contacts, names and the selection."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any

import numpy as np
import viser

from mr_sim_bridge.web.console import palette
from mr_sim_bridge.web.console.moment import Moment
from mr_sim_bridge.web.console.view import returns, shapes
from mr_sim_bridge.web.console.view.bodies import lines, put
from mr_sim_core.errors import InputError
from mr_sim_core.geometry.pose import IDENTITY, Pose, Vector
from mr_sim_core.messages import Message
from mr_sim_core.scene.entity import Attached, Entity
from mr_sim_core.scene.tree import Scene
from mr_sim_core.vision.lens import Lens
from mr_sim_core.world.physics.proximity import Proximity

LAYERS = ("Returns", "Paths", "Frusta", "Contacts", "Ghosts", "Names")
_MOST_NAMES = 60
_MOST_CONTACTS = 50
_TOUCHING = 0.05  # metres; the view's poses are a little newer than the contact's
_FRUSTUM = 0.4  # metres
_LIFT = 0.01  # metres, so that a path is not lost in the floor
_NEW = object()

Item = tuple[str, object, Callable[[str], Any], Pose]
"""A node's name, a value that changes when its content does, what makes it, and its pose."""


class Overlays:
    """Each layer lists its nodes anew for every moment. Only the differences are sent."""

    def __init__(self, api: viser.SceneApi) -> None:
        self._api = api
        self._nodes: dict[str, tuple[object, Any]] = {}
        self._scene: Scene | None = None
        self._proximity: Proximity | None = None
        self._outlines: list[tuple[Attached, Any]] = []
        self._corners: dict[Entity, shapes.Points] = {}
        self.point_size = 0.05  # metres

    def show(
        self, moment: Moment, layers: set[str], selected: str | None, line: Sequence[Vector] = ()
    ) -> None:
        """``line`` is one that the viewer is drawing, or a distance that is pointed out."""
        if moment.scene is not self._scene:
            self._scene, self._proximity, self._corners = moment.scene, None, {}
            outlines = ((a, a.declared.outline()) for a in moment.scene.behaviours)
            self._outlines = [(attached, outline) for attached, outline in outlines if outline]
        makers = {"Returns": self._returns, "Paths": self._paths, "Frusta": self._frusta}
        makers |= {"Contacts": self._contacts, "Names": self._names}
        items = [item for layer, make in makers.items() if layer in layers for item in make(moment)]
        if selected and selected in moment.scene:
            items += self._selection(moment, moment.scene[selected])
        items += self._line(line)
        for name in self._nodes.keys() - {item[0] for item in items}:
            self._nodes.pop(name)[1].remove()
        for name, content, make, pose in items:
            # A frame carries the pose: a busy page shows a node that is made anew at the origin.
            old, frame = self._nodes.get(name) or (_NEW, self._api.add_frame(name, show_axes=False))
            if old is _NEW or old != content:
                make(f"{name}/shape")
            self._nodes[name] = content, frame
            put(frame, pose)

    def extent(self, moment: Moment, entity: Entity, frame: Pose = IDENTITY) -> shapes.Points:
        """Points that enclose an entity and all it carries, in a frame."""
        points, back = [], frame.inverse()
        for part in entity.subtree():
            if part not in self._corners:
                self._corners[part] = shapes.bounds(part)
            points.append((back @ moment.pose(part)).apply_rows(self._corners[part]))
        found = np.vstack(points)
        return found if len(found) else np.array([(back @ moment.pose(entity)).xyz])

    def _lines(self, points: Any, colour: palette.Rgb, width: float) -> Callable[[str], Any]:
        return lambda name: lines(self._api, name, points, colour, width)

    def _returns(self, moment: Moment) -> Iterator[Item]:
        for device in moment.devices:
            if not device.camera and (reading := moment.readings.get(device.key)):

                def make(name: str, reading: Any = reading) -> Any:
                    real = virtual = np.empty((0, 3), np.float32)
                    with suppress(InputError):
                        real, virtual = returns.split(reading.message, reading.original)
                    colours = np.array([palette.REAL_RETURN, palette.VIRTUAL], np.uint8)
                    return self._api.add_point_cloud(
                        name,
                        np.vstack([real, virtual]),
                        colours.repeat([len(real), len(virtual)], axis=0),
                        point_size=self.point_size,
                        point_shape="circle",
                        point_shading="flat",
                        precision="float32",
                    )

                yield f"/returns/{device.key}", _Same(reading.message), make, reading.pose

    def _paths(self, moment: Moment) -> Iterator[Item]:
        for path, trail in moment.trails.items():
            if len(trail) > 1:
                make = self._lines(np.stack([trail[:-1], trail[1:]], axis=1), palette.PATH, 2.5)
                yield f"/paths/{path}", (len(trail), *trail[-1]), make, Pose(z=_LIFT)
        for attached in moment.scene.behaviours:
            if legs := [*pairwise(attached.declared.planned_path())]:
                pose = Pose(z=_LIFT / 2) @ moment.pose(attached.entity.parent)
                yield f"/routes/{attached.key}", legs, self._lines(legs, palette.ROUTE, 1.2), pose

    def _frusta(self, moment: Moment) -> Iterator[Item]:
        outlines = dict(self._outlines)
        for device in moment.devices:
            if device.owner not in outlines and (info := moment.lenses.get(device.key)):
                outlines[device.owner] = _frustum(info)
        for attached, outline in outlines.items():
            if outline and moment.where.present[attached.entity.index]:
                pose = moment.pose(attached.entity) @ moment.mounts.get(attached.key, IDENTITY)
                make = self._lines(outline, palette.FRUSTUM, 1.5)
                yield f"/frusta/{attached.key}", outline, make, pose

    def _contacts(self, moment: Moment) -> Iterator[Item]:
        """The world says which pairs touch. Where they do is worked out here."""
        scene, touching = moment.scene, [e for e in moment.standing if e.behaviour == "contact"]
        pairs = [(e.entity, o) for e in touching for o in e.others if o != "world"]
        for path, other in [pair for pair in pairs if pair[0] in scene][:_MOST_CONTACTS]:
            self._proximity = self._proximity or Proximity(scene)
            where = moment.where._replace(mobile=moment.where.mobile.copy())  # Any may have moved.
            near = self._proximity.near(self._proximity.pieces([scene[path]]), where, _TOUCHING)
            if found := [contact for contact in near if contact.other == other]:
                point = min(found, key=lambda contact: contact.distance).point
                yield f"/contacts/{path} {other}", None, self._spark, Pose(*point)

    def _spark(self, name: str) -> Any:
        rays = 4 * self.point_size * np.array([*np.eye(3), *(0.45 * (1 - 2 * np.eye(4)[:, :3]))])
        return lines(self._api, name, np.stack([rays, -rays], axis=1), palette.CONTACT, 4)

    def _names(self, moment: Moment) -> Iterator[Item]:
        tops = [entity for entity in moment.scene.entities[:-1] if entity.parent is None]
        for entity in sorted(tops, key=lambda top: not top.behaviours)[:_MOST_NAMES]:
            if moment.where.present[entity.index]:
                points = self.extent(moment, entity)
                low, high = points.min(axis=0), points.max(axis=0)
                above = IDENTITY.moved_to([*(low + high)[:2] / 2, high[2] + self.point_size])

                def make(name: str, text: str = entity.path) -> Any:
                    return self._api.add_label(
                        name, text, anchor="bottom-center", font_screen_scale=0.85
                    )

                yield f"/names/{entity.path}", None, make, above

    def _line(self, points: Sequence[Vector]) -> Iterator[Item]:
        if points:
            arms = 2 * self.point_size * np.eye(3)
            crosses = [(point - arm, point + arm) for point in np.array(points) for arm in arms]
            make = self._lines([*crosses, *pairwise(np.array(points))], palette.SELECTED, 2.5)
            yield "/line", list(points), make, Pose(z=_LIFT)

    def _selection(self, moment: Moment, entity: Entity) -> Iterator[Item]:
        """The corners of a box round it."""
        if moment.where.present[entity.index]:
            points = self.extent(moment, entity, moment.pose(entity))
            box = np.array([points.min(axis=0) - 0.04, points.max(axis=0) + 0.04]).round(2)
            ticks = []
            for sides in np.ndindex(2, 2, 2):
                corner = box[sides, range(3)]
                inwards = (box.sum(axis=0) - 2 * corner) / 4
                ticks += [(corner, corner + inwards * axis) for axis in np.eye(3)]
            make = self._lines(ticks, palette.SELECTED, 2)
            yield "/selection", box.tolist(), make, moment.pose(entity)


class _Same:
    """Compares a message by identity, since its arrays cannot be compared as a whole."""

    def __init__(self, message: Message) -> None:
        self.message = message

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other.message is self.message


def _frustum(info: Message) -> list[Any]:
    """The pyramid of a real camera whose scene gives no lens."""
    try:
        lens = Lens.from_info(info)
    except InputError:
        return []
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * (lens.width, lens.height) - 0.5
    ends = [tuple(e) for e in (lens.unproject(corners) * _FRUSTUM).tolist() if np.isfinite(e).all()]
    return [*pairwise(ends + ends[:1]), *(((0.0, 0.0, 0.0), end) for end in ends)]
