"""Serves the text protocol over TCP, with a thread for each client."""

import contextlib
import socket
import socketserver
import threading
from collections.abc import Callable

from mr_sim_bridge.text.protocol import LONGEST_LINE, Conversation
from mr_sim_core.errors import InputError

MOST_CLIENTS = 64
_TOKEN_WAIT = 10.0  # seconds


class TextServer(socketserver.ThreadingTCPServer):
    daemon_threads = allow_reuse_address = True

    def __init__(self, host: str, port: int, converse: Callable[[], Conversation]) -> None:
        self.converse, self.seats = converse, threading.BoundedSemaphore(MOST_CLIENTS)
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            super().__init__((host, port), _Connection)
        except OSError as error:
            raise InputError(f"Cannot listen on {host}:{port}: {error.strerror}.") from None


class _Connection(socketserver.StreamRequestHandler):
    server: TextServer
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with contextlib.suppress(OSError):
            if not self.server.seats.acquire(blocking=False):
                self.wfile.write(f"error There are already {MOST_CLIENTS} clients.\n".encode())
                return
            conversation = self.server.converse()
            try:
                self._converse(conversation)
            finally:
                self.server.seats.release()
                conversation.close()

    def _converse(self, conversation: Conversation) -> None:
        while not conversation.ended:
            self.connection.settimeout(None if conversation.trusted else _TOKEN_WAIT)
            line = self.rfile.readline(LONGEST_LINE + 1)
            if not line.endswith(b"\n") and len(line) <= LONGEST_LINE:
                return  # The client hung up. Half a command must not run.
            if line.strip():
                self.wfile.write(conversation.answer(line))
