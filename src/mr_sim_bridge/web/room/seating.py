"""Gives out a room's seats, and keeps those of the absent."""

import math

from mr_sim_bridge.web.room.avatar import Avatar
from mr_sim_bridge.web.room.link import View
from mr_sim_bridge.web.room.protocol import Join
from mr_sim_bridge.web.room.seats import HELD, Seat
from mr_sim_core.errors import InputError
from mr_sim_core.geometry.pose import Pose

MOST_SEATS = 100
_MOST_REMEMBERED = 1000


class Seating:
    """``seats`` are in the room. One that has lapsed is remembered, so its id goes on."""

    def __init__(self) -> None:
        self.seats: dict[str, Seat] = {}
        self._lapsed: dict[str, Seat] = {}
        self._count = self._recorded = 0

    @property
    def people(self) -> list[Seat]:
        return [seat for seat in self.seats.values() if seat.avatar]

    def take(self, join: Join, view: View, now: float) -> Seat:
        """The seat that a key names, or else a new one."""
        seat = self.seats.get(join.key or "")
        if seat is None:
            if len(self.seats) >= MOST_SEATS:
                raise InputError(f"This room is full: it holds {MOST_SEATS}.")
            seat = self._lapsed.get(join.key or "") or Seat(join.name, join.record)
            if seat.robot or (join.role == "operator" and not seat.avatar):
                seat.robot = self._free_robot(seat.robot or join.robot, view)
            elif not seat.avatar:
                self._count += 1
                seat.number, seat.avatar = self._count, self._enter(view, join.record, now)
            self._lapsed.pop(seat.key, None)
            self.seats[seat.key] = seat
        seat.record, seat.left = join.record, math.inf
        if seat.record and seat.avatar and not seat.logged:  # No gap in the ids betrays anyone.
            self._recorded += 1
            seat.logged = f"person_{self._recorded}"
        seat.logged = seat.robot or seat.logged
        return seat

    def overdue(self, now: float) -> list[Seat]:
        return [seat for seat in self.seats.values() if now - seat.left > HELD]

    def lapse(self, seat: Seat) -> None:
        self._lapsed[seat.key] = self.seats.pop(seat.key)
        if len(self._lapsed) > _MOST_REMEMBERED:
            del self._lapsed[next(iter(self._lapsed))]

    def _free_robot(self, wanted: str | None, view: View) -> str:
        """A robot that is taken, autonomous or unknown gets the same answer."""
        taken = {seat.robot for seat in self.seats.values()}
        for path in view.stage.robots:
            if path not in taken and wanted in (None, path):
                return path
        raise InputError("No robot is free for you in this room. You can join as a person.")

    def _enter(self, view: View, record: bool, now: float) -> Avatar:
        """Those who are recorded take the entrances in a turn of their own."""
        doors = view.stage.spec.entrances
        door = (
            doors[(self._recorded if record else self._count - 1) % len(doors)].resolve()
            if doors
            else Pose()
        )
        others = [seat.avatar.figure[0].xyz[:2] for seat in self.seats.values() if seat.avatar]
        return Avatar(*view.walls.place_near(door.x, door.y, others), door.rpy[2], now)
