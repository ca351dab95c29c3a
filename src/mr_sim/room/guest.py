"""A participant that a program plays, over the same socket as the page: for demos and trials."""

import asyncio
import contextlib
import json
import math
from typing import Any

import numpy as np
from typing_extensions import Self
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed

from mr_sim_bridge.web.room.avatar import EYE_HEIGHT, PARTS
from mr_sim_core.errors import InputError
from mr_sim_core.geometry.pose import Pose

_STARTING = 1013  # the close code of a room whose world has not answered yet


class Guest:
    """``told`` has the latest message of each type, and ``bodies`` and ``people`` their poses."""

    def __init__(self, socket: ClientConnection) -> None:
        self.socket = socket
        self.told: dict[str, Any] = {}
        self.bodies: dict[int, Pose] = {}
        self.people: dict[int, list[Pose]] = {}
        self._reader = asyncio.create_task(self._read())

    @classmethod
    async def join(cls, port: int, room: str, role: str, **choices: Any) -> Self:
        """Joins a server on this machine, and waits for as long as the room is starting."""
        while True:
            guest = cls(await connect(f"ws://127.0.0.1:{port}/socket", max_size=None, proxy=None))
            await guest.send(type="join", room=room, role=role, **({"record": True} | choices))
            while not ("people" in guest.told or guest._reader.done()):
                await asyncio.sleep(0.005)
            if "people" in guest.told:
                return guest
            if guest.socket.close_code != _STARTING:
                refusal = guest.told.get("refused", {}).get("reason")
                raise InputError(refusal or guest.socket.close_reason)
            await asyncio.sleep(0.2)

    @property
    def robot(self) -> Pose | None:
        """Where an operator's own robot is."""
        return self.bodies.get(self.told["mount"]["row"])

    async def send(self, **message: Any) -> None:
        await self.socket.send(json.dumps(message))

    async def stand(self, x: float, y: float, yaw: float = 0.0, **hands: Any) -> None:
        await self.send(type="move", head=Pose.from_rpy((x, y, EYE_HEIGHT), (0, 0, yaw)), **hands)

    async def drive(self, ahead: float, turn: float = 0.0, look: float = 0.0) -> None:
        await self.send(type="drive", ahead=ahead, turn=turn, look=look)

    async def leave(self) -> None:
        with contextlib.suppress(ConnectionClosed):
            await self.send(type="leave")
        await self.socket.close()
        await self._reader

    async def _read(self) -> None:
        with contextlib.suppress(ConnectionClosed):
            async for data in self.socket:
                if isinstance(data, str):
                    message = json.loads(data)
                    self.told[message["type"]] = message
                else:
                    self._place(np.frombuffer(data, "<f4"))

    def _place(self, numbers: np.ndarray) -> None:
        end = 1 + 8 * int(numbers[0])
        for row, *pose in numbers[1:end].reshape(-1, 8).tolist():
            self.bodies[int(row)] = Pose(*pose)
            if math.isnan(pose[0]):
                del self.bodies[int(row)]
        for person in numbers[end:].reshape(-1, 8 + 7 * len(PARTS)):
            self.people[int(person[0])] = [Pose(*p) for p in person[1:].reshape(-1, 7).tolist()]
