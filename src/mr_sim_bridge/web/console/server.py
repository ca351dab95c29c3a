"""A viser server that checks who connects, and bounds what they send.

viser has no hook for either, so its one call to ``websockets``' ``serve`` is given other options.
Should a later viser not make that call, the console refuses to start.
"""

import asyncio
import time
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qs, urlsplit

import rich
import viser
import websockets.asyncio.server
from websockets.asyncio.server import ServerConnection
from websockets.datastructures import Headers
from websockets.frames import CloseCode
from websockets.http11 import Request, Response

from mr_sim_bridge.web.access import LOOPBACK, Access
from mr_sim_bridge.web.console.listening import listen
from mr_sim_bridge.web.console.page import POLICY, page
from mr_sim_core.errors import InputError

LARGEST_MESSAGE = 64 * 1024  # bytes
RATE, BURST = 200, 600  # messages from one viewer: a second, and at once
MOST_VIEWERS = 32


class _Metered(ServerConnection):
    """A viewer that sends too fast is hung up on. Its page then connects again."""

    _allowance, _counted = float(BURST), 0.0

    async def recv(self, decode: bool | None = None) -> Any:
        message, now = await super().recv(decode), time.monotonic()
        self._allowance = min(self._allowance + (now - self._counted) * RATE, BURST) - 1
        self._counted = now
        if self._allowance >= 0 and isinstance(message, bytes):
            return message
        reason = f"more than {RATE} messages a second" if self._allowance < 0 else "not binary"
        closing = asyncio.ensure_future(self.close(CloseCode.POLICY_VIOLATION, reason))
        try:
            while True:  # This raises once the connection has closed.
                await super().recv(decode)
        finally:
            await closing


class ConsoleServer(viser.ViserServer):
    """``link`` is what a viewer opens."""

    def __init__(self, access: Access) -> None:
        self._access, self._page, self._gated = access, page(), False
        self._socket = listen(access)
        self._bound = self._socket.getsockname()[1]
        self.link = access.link(self._bound, separator="?")
        library = vars(websockets.asyncio.server)
        self._serve = library["serve"]
        rich.get_console().quiet = True  # viser announces an address without the token.
        library["serve"] = self._serve_gated
        try:
            super().__init__(LOOPBACK, 0, label="mr_sim", verbose=False)
        finally:
            library["serve"] = self._serve
        if not self._gated:
            self.stop()
            self._socket.close()
            raise InputError(f"The console cannot guard viser {viser.__version__}. Install 1.1.")

    def request_share_url(self, verbose: bool = True) -> None:
        """A page can ask viser for a tunnel to the internet. It gets none."""

    def _serve_gated(self, handler: Any, _host: str, _port: int, **options: Any) -> Any:
        self._gated = True
        options |= {"process_request": self._vet, "create_connection": _Metered}
        return self._serve(handler, **options | {"sock": self._socket, "max_size": LARGEST_MESSAGE})

    def _vet(self, connection: ServerConnection, request: Request) -> Response | None:
        """Returns None to let a WebSocket open."""
        host, origin, cookies, upgrade = (
            "; ".join(request.headers.get_all(name)) or None
            for name in ("Host", "Origin", "Cookie", "Upgrade")
        )
        if not self._access.trusts(host, origin):
            return _reply(HTTPStatus.FORBIDDEN, b"The console answers only its own page.\n")
        url, name = urlsplit(request.path), f"mr_sim_console_{self._bound}"
        kept = dict(pair.strip().partition("=")[::2] for pair in (cookies or "").split(";"))
        given = parse_qs(url.query).get("token", [kept.get(name)])[0]
        if not self._access.admits(given):
            return _reply(
                HTTPStatus.FORBIDDEN, b"Open the link that mr-sim printed, token and all.\n"
            )
        if upgrade:
            if len(connection.server.connections) >= MOST_VIEWERS:
                return _reply(HTTPStatus.SERVICE_UNAVAILABLE, b"The console is full.\n")
            return None
        if url.path != "/":
            return _reply(HTTPStatus.NOT_FOUND, b"There is no such page.\n")
        response = _reply(HTTPStatus.OK, self._page, "text/html")
        if token := self._access.token:  # viser's WebSocket leaves the query behind.
            response.headers["Set-Cookie"] = f"{name}={token}; Path=/; HttpOnly; SameSite=Strict"
        return response


def _reply(status: HTTPStatus, body: bytes, kind: str = "text/plain") -> Response:
    headers = {
        "Content-Type": f"{kind}; charset=utf-8",
        "Content-Length": str(len(body)),
        "Content-Security-Policy": POLICY,
        "X-Content-Type-Options": "nosniff",
        "Referrer-Policy": "same-origin",
        "Cache-Control": "no-store",
        "Connection": "close",
    }
    return Response(status, status.phrase, Headers(headers), body)
