"""Answers the page's plain HTTP requests, from a fixed list of files."""

import gzip
import hashlib
from http import HTTPStatus
from pathlib import Path

from websockets.datastructures import Headers
from websockets.http11 import Request, Response

PAGE = Path(__file__).parent / "page"
_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".svg": "image/svg+xml",
    ".jpg": "image/jpeg",
    ".bin": "application/octet-stream",
}
_SAFETY = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Connection": "close",
}


class Files:
    """Read and packed once, so that a request costs the server's loop almost nothing."""

    def __init__(self) -> None:
        self._files: dict[str, tuple[bytes, bytes, str]] = {}
        for file in (file for file in PAGE.rglob("*.*") if file.suffix in _TYPES):
            data = file.read_bytes()
            tag = f'W/"{hashlib.sha256(data).hexdigest()[:16]}"'
            self._files[file.relative_to(PAGE).as_posix()] = data, gzip.compress(data, 3), tag

    def answer(self, name: str, request: Request) -> Response:
        if name not in self._files:
            return reply(HTTPStatus.NOT_FOUND, b"There is no such page.\n")
        data, packed, tag = self._files[name]
        headers = {"ETag": tag, "Cache-Control": "no-cache", "Vary": "Accept-Encoding"}
        if tag in request.headers.get_all("If-None-Match"):
            return reply(HTTPStatus.NOT_MODIFIED, b"", name, headers)
        if "gzip" in "".join(request.headers.get_all("Accept-Encoding")):
            return reply(HTTPStatus.OK, packed, name, headers | {"Content-Encoding": "gzip"})
        return reply(HTTPStatus.OK, data, name, headers)


def asset(name: str, data: bytes) -> Response:
    """Its name is a hash of its content, which only a participant has been told."""
    return reply(HTTPStatus.OK, data, name, {"Cache-Control": "private, max-age=86400, immutable"})


def reply(
    status: HTTPStatus, body: bytes, name: str = "", headers: dict[str, str] | None = None
) -> Response:
    kind = _TYPES.get(Path(name).suffix, "text/plain; charset=utf-8")
    given = {"Content-Type": kind, "Content-Length": str(len(body)), **_SAFETY, **(headers or {})}
    return Response(status.value, status.phrase, Headers(given), body)
