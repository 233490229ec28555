"""Limiting how much a PostgreSQL connection receives, and cancelling its query from another thread.

libpq buffers each protocol message whole, so a row's size cannot be checked until the row is in memory. Nor would a
check in SQL suffice, since an error message can quote a value of any size. So the bytes are counted on the socket.
"""

import os
import selectors
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Self

import psycopg

_BUFFER_BYTES = 1 << 18
_POLL_SECONDS = 0.2
_CANCEL_TIMEOUT_SECONDS = 5


class SocketRelay:
    """Replaces the connection's socket with a local pair, and copies between that and the server on a thread.

    It cancels the query and disconnects libpq once `received_bytes` exceeds `max_bytes`, or `is_cancelled` returns
    true. The caller resets `received_bytes` for each statement. The bytes are not parsed, so TLS is unaffected.
    """

    def __init__(self, connection: psycopg.Connection, max_bytes: int, is_cancelled: Callable[[], bool]) -> None:
        self.max_bytes = max_bytes
        self.received_bytes = 0
        self._connection = connection
        self._is_cancelled = is_cancelled
        self._thread = threading.Thread(target=self._run_relay, daemon=True)
        self._is_stopping = False

    def __enter__(self) -> Self:
        self._server_socket = socket.socket(fileno=os.dup(self._connection.fileno()))
        self._server_socket.setblocking(True)
        self._client_socket, libpq_socket = socket.socketpair()
        with libpq_socket:
            libpq_socket.setblocking(False)
            os.dup2(libpq_socket.fileno(), self._connection.fileno(), inheritable=False)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        """Give libpq its socket back, so that it can end the session in the usual way."""
        self._is_stopping = True
        self._disconnect_client()
        self._thread.join()
        with self._client_socket, self._server_socket:
            if not self._connection.closed:
                self._server_socket.setblocking(False)
                os.dup2(self._server_socket.fileno(), self._connection.fileno(), inheritable=False)

    def _run_relay(self) -> None:
        try:
            with suppress(OSError):
                self._copy_bytes()
            if not self._is_stopping:
                with suppress(psycopg.Error):
                    self._connection.cancel_safe(timeout=_CANCEL_TIMEOUT_SECONDS)
        finally:
            self._disconnect_client()

    def _copy_bytes(self) -> None:
        with selectors.DefaultSelector() as selector:
            selector.register(self._server_socket, selectors.EVENT_READ, (self._server_socket, self._client_socket))
            selector.register(self._client_socket, selectors.EVENT_READ, (self._client_socket, self._server_socket))
            while not self._is_cancelled():
                for key, _ in selector.select(_POLL_SECONDS):
                    source, destination = key.data
                    data = source.recv(_BUFFER_BYTES)
                    if source is self._server_socket:
                        self.received_bytes += len(data)
                    if not data or self.received_bytes > self.max_bytes:
                        return
                    destination.sendall(data)

    def _disconnect_client(self) -> None:
        with suppress(OSError):
            self._client_socket.shutdown(socket.SHUT_RDWR)
