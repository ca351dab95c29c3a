"""One room: its participants, what each of them is told, and what they do to the world."""

import json
import math
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from mr_sim_bridge.web.room import avatar, scenery
from mr_sim_bridge.web.room.channel import PageSocket, PoseUpdates
from mr_sim_bridge.web.room.link import View, WorldThread
from mr_sim_bridge.web.room.log import LogRow, RoomLog
from mr_sim_bridge.web.room.protocol import UPDATE_RATE, Drive, Join, Move, Request
from mr_sim_bridge.web.room.seating import Seating
from mr_sim_bridge.web.room.seats import Seat
from mr_sim_bridge.web.room.throttle import Throttle
from mr_sim_core.errors import InputError
from mr_sim_core.scene.tree import load_scene

STALE = 1.0  # seconds after which the world's last poses are no longer trusted
_BEAT = 0.4  # seconds between two messages that only show a page that its server runs


class NotReady(Exception):
    """The room's world has not answered yet."""


class Room:
    """Every method runs on the server's loop, and none waits. Times are steady seconds."""

    def __init__(self, link: WorldThread, log_folder: Path) -> None:
        self.name, self.link, self.log = link.name, link, RoomLog(log_folder, link.name)
        self.seating, self._frames = Seating(), PoseUpdates()
        self._throttle = Throttle(link.world)
        self._view: View | None = None
        self._withheld: set[str] = set()  # robots whose last operator declined
        self._status, self._next_update, self._next_beat = "", 0.0, 0.0

    @property
    def assets(self) -> dict[str, bytes]:
        return self._view.stage.assets if self._view else {}

    @property
    def title(self) -> str:
        given = self._view and self._view.stage.spec.title
        return given or self.name.replace("_", " ").capitalize()

    def card(self, plan: bool = False) -> dict[str, Any]:
        """For the start page. It counts only people, since a count of operators would tell."""
        drawing = self._view.walls.plan if self._view and plan else None
        about = {"name": self.name, "title": self.title, "open": self._view is not None}
        return about | {"people": len(self.seating.people), "plan": drawing}

    def join(self, join: Join, channel: PageSocket, now: float) -> tuple[Seat, PageSocket | None]:
        """The seat, and the connection that had it until now."""
        if self._view is None:
            raise NotReady
        seat = self.seating.take(join, self._view, now)
        before, seat.channel, seat.stick, seat.offset = seat.channel, channel, None, (0.0, 0.0)
        if (
            seat.robot
        ):  # Its rows do not resume, since they would show where it was taken, and when.
            (self._withheld.discard if seat.record else self._withheld.add)(seat.robot)
        seat.halt = ""
        welcome = {"type": "welcome", "key": seat.key, "title": self.title, "record": seat.record}
        if seat.avatar:
            seat.avatar.restart()
            body = seat.avatar.figure[0]
            start = [body.x, body.y, avatar.heading(body)]
            welcome |= {"number": seat.number, "start": start, "eyes": avatar.EYE_HEIGHT}
            self._frames.set_person(seat.number, seat.avatar.figure)
        channel.tell("welcome", json.dumps(welcome | {"avatar": _avatar_shapes()}))
        self._show(seat, self._view)
        channel.tell("status", self._status)
        self._introduce(None if seat.avatar else channel)
        self._note(seat, "joined")
        return seat, before

    def hear(self, seat: Seat, request: Request, now: float) -> None:
        if isinstance(request, Move) and seat.avatar and self._view:
            seat.avatar.follow(request, self._view.walls, now)
            self._frames.set_person(seat.number, seat.avatar.figure)
            if seat.channel and math.dist(offset := seat.avatar.offset, seat.offset) > 1e-4:
                seat.offset = offset
                seat.channel.tell("offset", json.dumps({"type": "offset", "offset": offset}))
        elif isinstance(request, Drive) and seat.robot:
            seat.stick, seat.heard = request, now
        else:
            role = "An operator" if seat.robot else "A person"
            raise InputError(f"{role} cannot send '{request.type}' here.")

    def drop(self, seat: Seat, now: float, *, for_good: bool) -> None:
        seat.channel, seat.left = None, now
        self._note(seat, "left")
        if for_good:
            self._vacate(seat)
        self._next_update = 0.0  # Its robot is stopped at the very next tick.

    def tick(self, now: float) -> None:
        if (view := self.link.view) is not None and view is not self._view:
            self._see(view)
        if self._view and now >= self._next_update:
            self._next_update = max(self._next_update + 1 / UPDATE_RATE, now)
            self._update(self._view, now)
        self._frames.send([seat.channel for seat in self.seating.seats.values() if seat.channel])

    def record(self, stamp: float, now: float) -> None:
        """Writes everyone who agreed, for as long as one of them is here."""
        if any(seat.channel and seat.record for seat in self.seating.seats.values()):
            self.log.write(stamp, list(self._samples(now)))

    def close(self) -> None:
        self._throttle.stop()
        self.link.close()
        self.log.close()

    def _samples(self, now: float) -> Iterator[LogRow]:
        seats, view = self.seating.seats.values(), self._view
        for seat in seats:
            if seat.avatar and seat.channel and seat.record:
                yield LogRow(seat.logged, "person", seat.avatar.figure[0], None)
        if view is None or now - view.time > STALE:
            return
        operators = {seat.robot: seat for seat in seats if seat.robot}
        for path, kind in view.stage.kinds.items():
            pose, operator = view.stage.pose(path, view.poses), operators.get(path)
            if pose and path not in self._withheld:
                stick = operator and operator.live_stick(now)
                yield LogRow(path, kind, pose, stick.look if stick else None)

    def _see(self, view: View) -> None:
        before, self._view, stage = self._view, view, view.stage
        paths = view.poses.keys() | (before.poses.keys() if before else set())
        if before is None or (before.stage.text, before.stage.robots) != (stage.text, stage.robots):
            self._frames.forget_bodies()
            for seat in self.seating.seats.values():
                self._show(seat, view)
        rows = stage.rows
        self._frames.set_bodies({rows[p]: stage.pose(p, view.poses) for p in paths & rows.keys()})

    def _show(self, seat: Seat, view: View) -> None:
        if seat.channel:
            seat.channel.tell("scene", view.stage.text)
            seat.channel.behind = True
        if seat.channel and seat.robot:
            robot, row = view.stage.robots.get(seat.robot), view.stage.rows.get(seat.robot)
            mount = {"type": "mount", "row": robot and row, "eye": robot and robot.eye}
            seat.channel.tell("mount", json.dumps(mount))

    def _update(self, view: View, now: float) -> None:
        for seat in self.seating.overdue(now):
            self._vacate(seat)
        seats, fresh = self.seating.seats.values(), now - view.time < STALE
        self.link.people = {seat.number: seat.avatar.figure for seat in seats if seat.avatar}
        sticks = {seat.robot: seat.live_stick(now) for seat in seats if seat.robot and fresh}
        self._throttle.update(sticks, view.stage, now)
        for seat in seats:
            self._explain(seat, view, now)
        status = json.dumps({"type": "status", "world": fresh, "log": not self.log.broken})
        if status != self._status:
            self._status = status
            self._tell_all("status", status)
        if now >= self._next_beat:
            self._next_beat = now + _BEAT
            self._tell_all("beat", '{"type": "beat"}')

    def _explain(self, seat: Seat, view: View, now: float) -> None:
        """Tells an operator why their robot stands, in words that name no body and no reality."""
        if seat.robot and seat.channel:
            pose = view.stage.pose(seat.robot, view.poses)
            halt = view.halt or "stuck" * seat.standstill.stuck(seat.live_stick(now), pose, now)
            if halt != seat.halt:
                seat.halt = halt
                seat.channel.tell("halt", json.dumps({"type": "halt", "cause": halt}))

    def _vacate(self, seat: Seat) -> None:
        self.seating.lapse(seat)
        if seat.avatar:
            self._frames.forget_person(seat.number)
            self._introduce(None)

    def _introduce(self, only: PageSocket | None) -> None:
        people = [
            {"number": seat.number, "name": seat.name, "colour": avatar.shirt(seat.number)}
            for seat in self.seating.people
        ]
        text = json.dumps({"type": "people", "people": people})
        if only:
            only.tell("people", text)
        else:
            self._tell_all("people", text)

    def _tell_all(self, kind: str, text: str) -> None:
        for seat in self.seating.seats.values():
            if seat.channel:
                seat.channel.tell(kind, text)

    def _note(self, seat: Seat, event: str) -> None:
        if seat.record:
            self.log.note(seat.logged, "operator" if seat.robot else "person", seat.name, event)


@cache
def _avatar_shapes() -> list[list[dict[str, Any]]]:
    """Of each part. What is pure white takes the person's colour."""
    figure = avatar.Avatar(0, 0, 0, 0).figure
    scene = load_scene({"entities": {"person": avatar.entity([1, 1, 1], figure)}})
    return [scenery.shapes(scene[f"person.{part}"], {}) for part in avatar.PARTS]
