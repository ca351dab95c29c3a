"""The console's socket. Left to itself, viser would quietly take another port."""

import socket

from mr_sim_bridge.web.access import Access
from mr_sim_core.errors import InputError


def listen(access: Access) -> socket.socket:
    family = socket.AF_INET6 if ":" in access.host else socket.AF_INET
    try:
        return socket.create_server((access.host, access.port), family=family)
    except OSError as error:
        raise InputError(
            f"The console cannot listen on {access.host}:{access.port}: "
            f"{(error.strerror or str(error)).partition(' (')[0]}. Give another address."
        ) from None
