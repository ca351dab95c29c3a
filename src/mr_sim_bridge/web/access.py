"""Who may reach a web server: this machine by default, and others only with a token."""

import hmac
import ipaddress
import os
import re
import secrets
import socket
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from typing_extensions import Self

from mr_sim_core.errors import InputError

LOOPBACK = "127.0.0.1"
TOKEN_VARIABLE = "MR_SIM_TOKEN"  # not an argument, which every user of the machine could read
_TOKEN = re.compile(r"[A-Za-z0-9_-]{16,200}")
_ADDRESS = re.compile(
    r"(?:\[(?P<six>[0-9A-Fa-f:.]+)\]|(?P<host>[\w.-]*))(?::(?P<port>\d{1,5}))?", re.ASCII
)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


@dataclass(frozen=True)
class Access:
    """Where a server listens. Port 0 is any free one."""

    host: str = LOOPBACK
    port: int = 0
    token: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if self.token is None and not self.local:
            raise InputError(f"Listening on {self.host} needs a token. Set {TOKEN_VARIABLE}.")
        if self.token is not None and not _TOKEN.fullmatch(self.token):
            raise InputError(f"{TOKEN_VARIABLE} must be 16 to 200 letters, digits, - or _.")

    @classmethod
    def parse(cls, address: str | None, default_port: int) -> Self:
        """From ``PORT``, ``HOST`` or ``HOST:PORT``.

        The token is that of the environment. Without one, a server for the network draws its own.
        """
        text = (address or "").strip()
        match = _ADDRESS.fullmatch(f":{text}" if text.isdigit() else text)
        if not match or int(match["port"] or 0) > 65535:
            raise InputError(f"'{text[:100]}' is not an address. Write PORT, HOST or HOST:PORT.")
        host = match["six"] or match["host"] or LOOPBACK
        drawn = None if is_loopback(host) else secrets.token_urlsafe(12)
        port = int(match["port"] or default_port)
        return cls(host, port, os.environ.get(TOKEN_VARIABLE) or drawn)

    @property
    def local(self) -> bool:
        return is_loopback(self.host)

    def admits(self, given: str | None) -> bool:
        """Whether a visitor's token is right, or none is needed."""
        theirs = (given or "").encode(errors="replace")
        return self.token is None or hmac.compare_digest(theirs, self.token.encode())

    def trusts(self, host: str | None, origin: str | None) -> bool:
        """Whether a request's Host and Origin headers show that no other site's page sent it.

        A program that is not a browser sends no origin. Without a token the host must be a name
        of this machine's loopback, since another site could point its own name at it.
        """
        try:
            name, page = urlsplit(f"//{host or ''}").hostname, urlsplit(origin or "")
        except ValueError:
            return False
        if not (host and name) or (self.token is None and not is_loopback(name)):
            return False
        same = page.scheme in ("http", "https") and page.netloc.lower() == host.lower()
        return origin is None or same

    def link(self, port: int, *, secure: bool = False, separator: str = "#") -> str:
        """What a visitor opens. After ``#``, the token is in no request line or log."""
        host = socket.gethostname() if self.host in ("0.0.0.0", "::") else self.host
        host = f"[{host}]" if ":" in host else host
        token = f"{separator}token={self.token}" if self.token else ""
        return f"{'https' if secure else 'http'}://{host}:{port}/{token}"
