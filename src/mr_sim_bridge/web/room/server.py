"""Serves rooms on one port: the page over HTTP, and a WebSocket for each participant."""

import asyncio
import contextlib
import json
import logging
import ssl
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator, Sequence
from http import HTTPStatus

from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import ConnectionClosed
from websockets.frames import CloseCode
from websockets.http11 import Request, Response

from mr_sim_bridge.web.access import Access
from mr_sim_bridge.web.room import files, protocol
from mr_sim_bridge.web.room.channel import PageSocket
from mr_sim_bridge.web.room.log import stamp_now
from mr_sim_bridge.web.room.protocol import UPDATE_RATE, Allowance, Browse, Join, Leave
from mr_sim_bridge.web.room.room import NotReady, Room
from mr_sim_bridge.web.room.seats import Seat
from mr_sim_core.errors import InputError, choices

MOST_CONNECTIONS = 500
_TICK_RATE = 2 * UPDATE_RATE  # Hz; a move waits at most one tick before it is passed on
_GREETING, _FAREWELL = 10.0, 1.0  # seconds for a socket's first message, and for its closing

# The library logs each plain request, and each visitor who hangs up early, as a failed handshake.
_quiet = logging.getLogger("mr_sim.sockets")
_quiet.setLevel(logging.WARNING)
_quiet.addFilter(lambda record: "handshake" not in str(record.msg))


class RoomServer:
    """``record_rate`` is in Hz."""

    def __init__(
        self,
        rooms: Sequence[Room],
        access: Access,
        record_rate: float = 2.0,
        tls: ssl.SSLContext | None = None,
    ) -> None:
        self.rooms, self.access, self.port = {room.name: room for room in rooms}, access, 0
        self._record_rate, self._tls, self._files = record_rate, tls, files.Files()
        self._connections = 0
        self._tasks: set[asyncio.Task[None]] = set()

    @property
    def link(self) -> str:
        return self.access.link(self.port, secure=self._tls is not None)

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Listens, and keeps the rooms going. If one of them fails, so does the body."""
        host, port = self.access.host, self.access.port
        try:
            listener = await serve(
                self._converse,
                "127.0.0.1" if host == "localhost" else host,
                port,
                ssl=self._tls,
                process_request=self._screen,
                compression=None,
                max_size=protocol.LARGEST_MESSAGE,
                open_timeout=60,
                ping_interval=5,
                ping_timeout=20,
                close_timeout=30,  # It also bounds the sending of a large file.
                server_header=None,
                logger=_quiet,
            )
        except OSError as error:
            raise InputError(f"Cannot listen on {host}:{port}: {error.strerror}.") from None
        self.port = next(iter(listener.sockets)).getsockname()[1]
        try:
            with _beside(
                _every(1 / _TICK_RATE, self._tick), _every(1 / self._record_rate, self._record)
            ):
                yield
        finally:
            listener.close()
            with contextlib.suppress(asyncio.TimeoutError):
                await asyncio.wait_for(listener.wait_closed(), 0.3)

    def _tick(self) -> None:
        for room in self.rooms.values():
            room.tick(time.monotonic())

    def _record(self) -> None:
        stamp, now = stamp_now(), time.monotonic()
        for room in self.rooms.values():
            room.record(stamp, now)

    def _screen(self, _: ServerConnection, request: Request) -> Response | None:
        """Answers all but a WebSocket from our own page."""
        host, origin = (",".join(request.headers.get_all(name)) for name in ("Host", "Origin"))
        if not self.access.trusts(host, origin or None):
            return files.reply(HTTPStatus.FORBIDDEN, b"Open the link that mr-sim printed.\n")
        name = request.path.partition("?")[0].removeprefix("/") or "index.html"
        if name == "socket":
            full = self._connections >= MOST_CONNECTIONS
            return files.reply(HTTPStatus.SERVICE_UNAVAILABLE, b"It is full.\n") if full else None
        for room in self.rooms.values():
            if name in room.assets:
                return files.asset(name, room.assets[name])
        return self._files.answer(name, request)

    async def _converse(self, connection: ServerConnection) -> None:
        self._connections += 1
        try:
            with contextlib.suppress(ConnectionClosed):
                await self._greet(connection)
        finally:
            self._connections -= 1

    async def _greet(self, connection: ServerConnection) -> None:
        try:
            first = protocol.parse(await asyncio.wait_for(connection.recv(), _GREETING))
            if not isinstance(first, Browse | Join):
                raise InputError("Join a room first.")
            if not self.access.admits(first.token):
                await connection.close(protocol.NO_TOKEN, "The token is missing or wrong.")
            elif isinstance(first, Join):
                await self._host(connection, first)
            else:
                cards = [room.card(first.plans) for room in self.rooms.values()]
                listing = {"type": "rooms", "rooms": cards, "rate": self._record_rate}
                await connection.send(json.dumps(listing))
        except InputError as error:
            await connection.send(json.dumps({"type": "refused", "reason": str(error)}))
            await _hang_up(connection, protocol.REFUSED)
        except (NotReady, asyncio.TimeoutError):
            await connection.close(CloseCode.TRY_AGAIN_LATER)

    async def _host(self, connection: ServerConnection, join: Join) -> None:
        if join.room not in self.rooms:
            raise InputError(f"There is no room '{join.room}'. {choices(join.room, self.rooms)}")
        room, channel = self.rooms[join.room], PageSocket(connection)
        seat, before = room.join(join, channel, time.monotonic())
        if before:
            task = asyncio.create_task(before.connection.close(protocol.REPLACED))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
        ending = None
        try:
            ending = await _listen(room, seat, channel)
        finally:
            if seat.channel is channel:
                room.drop(seat, time.monotonic(), for_good=ending == CloseCode.NORMAL_CLOSURE)
        if ending == CloseCode.POLICY_VIOLATION:
            await _hang_up(connection, ending, "Too many messages.")


async def _listen(room: Room, seat: Seat, channel: PageSocket) -> CloseCode | None:
    """Returns a normal closure if the participant left, and None if the connection only ended."""
    allowance = Allowance(time.monotonic())
    async for text in channel.connection:
        now = time.monotonic()
        if seat.channel is not channel:
            break
        if allowance.take(1, now) < 1:
            return CloseCode.POLICY_VIOLATION
        request = protocol.parse(text)
        if isinstance(request, Leave):
            return CloseCode.NORMAL_CLOSURE
        room.hear(seat, request, now)
    return None


async def _hang_up(connection: ServerConnection, code: int, reason: str = "") -> None:
    """The other side's answer may be behind messages that will never be read."""
    try:
        await asyncio.wait_for(connection.close(code, reason), _FAREWELL)
    except asyncio.TimeoutError:
        connection.transport.abort()


@contextlib.contextmanager
def _beside(*jobs: Coroutine[None, None, None]) -> Iterator[None]:
    """Runs the jobs while the body runs. An error in one ends the body, which raises it."""
    body, tasks = asyncio.current_task(), [asyncio.create_task(job) for job in jobs]
    errors: list[BaseException] = []

    def ended(task: asyncio.Task[None]) -> None:
        if body and not task.cancelled() and (error := task.exception()):
            errors.append(error)
            body.cancel()

    for task in tasks:
        task.add_done_callback(ended)
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        if errors:
            raise errors[0]


async def _every(period: float, act: Callable[[], None]) -> None:
    """Keeps to a fixed beat, and skips those that it has missed."""
    due = time.monotonic()
    while True:
        due += period * (1 + max(time.monotonic() - due, 0) // period)
        await asyncio.sleep(due - time.monotonic())
        act()
