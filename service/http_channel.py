"""Waitress's connection class, with the limits that must apply before or after the app handles a request.

Waitress stores a whole request body before it calls the app, and waits indefinitely for a client to read a response.
Unless noted, these methods run on its event loop, so they must not block.
"""

import socket
import time
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from flask import Flask
from waitress.channel import HTTPChannel

from service.guards import MAX_BODY_BYTES, MAX_UPLOAD_BYTES, UPLOAD_PATHS
from service.limits import BODY_DISCARDED_HEADER, authenticate_visitor

MAX_CONNECTIONS = 500
MAX_UPLOADS_PER_USER = 4  # with bodies over MAX_BODY_BYTES
STALL_TIMEOUT_SECONDS = 30

_authentication_threads = ThreadPoolExecutor(2)


@dataclass
class _Upload:
    request: Any  # Waitress's parser
    account_id: Future[int | None]
    is_accepted: bool = False


class LimitedChannel(HTTPChannel):
    def __init__(self, app: Flask, *arguments: Any, **options: Any) -> None:
        self._app = app
        self._upload: _Upload | None = None
        self._output_pending_since: float | None = None
        self._discard_deadline: float | None = None  # set once the rest of the input is to be discarded
        super().__init__(*arguments, **options)
        if len(self._list_channels()) > MAX_CONNECTIONS:
            self._evict_idle_channel()

    def readable(self) -> bool:
        """The event loop calls this before each read, and at least once a second."""
        if self.total_outbufs_len or self._discard_deadline:
            self._close_if_stalled()
        else:
            self._output_pending_since = None
        if self._discard_deadline:
            return self.socket is not None
        return super().readable() and (self.request is None or self._admit_body(self.request))

    def send_continue(self, *arguments: Any, **options: Any) -> None:
        """Defer `100 Continue` for a large body until `_admit_body` accepts it. A task thread may call this."""
        if self.request and self.request.content_length <= MAX_BODY_BYTES:
            super().send_continue(*arguments, **options)

    def handle_close(self) -> None:
        """Closing with unread input resets the connection, and the client would lose the response. So half-close."""
        if self._discard_deadline and self.will_close and self.socket is not None:
            self.will_close = False
            with suppress(OSError):
                self.socket.shutdown(socket.SHUT_WR)
                return
        super().handle_close()

    def _close_if_stalled(self) -> None:
        now = time.time()
        self._output_pending_since = self._output_pending_since or now
        deadline = self._discard_deadline or max(self.last_activity, self._output_pending_since) + STALL_TIMEOUT_SECONDS
        if now > deadline and self.socket is not None:
            super().handle_close()

    def _admit_body(self, request: Any) -> bool:
        """Return whether to read more. Only a signed-in user's upload may exceed `MAX_BODY_BYTES`."""
        if request is None or request.body_rcv is None:
            return True
        size = max(request.content_length, len(request.body_rcv))  # a chunked body declares no length
        if size <= MAX_BODY_BYTES:
            return True
        if self.requests:  # an earlier, pipelined request is running
            return False
        if size > MAX_UPLOAD_BYTES or request.command != "POST" or request.path not in UPLOAD_PATHS:
            return self._discard_body(request, size)
        if not self._upload or self._upload.request is not request:
            self._upload = _Upload(request, _authentication_threads.submit(self._authenticate, request.headers))
            self._upload.account_id.add_done_callback(lambda _: self.server.pull_trigger())
        upload = self._upload
        if upload.is_accepted or not upload.account_id.done():
            return upload.is_accepted
        account_id = None if upload.account_id.exception() else upload.account_id.result()
        if not account_id or self._count_uploads(account_id) >= MAX_UPLOADS_PER_USER:
            return self._discard_body(request, size)
        upload.is_accepted = True
        if request.expect_continue:
            super().send_continue()
        return True

    def _authenticate(self, headers: dict[str, str]) -> int | None:
        """This queries the database, so it runs on another thread."""
        credentials = {name: headers[name] for name in ("AUTHORIZATION", "COOKIE") if name in headers}
        with self._app.test_request_context(headers=credentials):
            return authenticate_visitor()

    def _count_uploads(self, account_id: int) -> int:
        return sum(
            upload.account_id.result() == account_id and upload.request in (channel.request, *channel.requests)
            for channel in self._list_channels()
            if (upload := channel._upload) and upload.is_accepted
        )

    def _discard_body(self, request: Any, size: int) -> bool:
        """Pass the request to the app without its body, so that the refusal has the app's usual form."""
        request.close()
        request.body_rcv = None
        request.headers |= {"CONTENT_LENGTH": str(size), BODY_DISCARDED_HEADER.upper().replace("-", "_"): "1"}
        request.completed = request.connection_close = True
        self._discard_deadline = time.time() + STALL_TIMEOUT_SECONDS
        self.received(b"\n")  # dispatches the completed request, and ignores this and all later input
        return True

    def _evict_idle_channel(self) -> None:
        """Close the longest-idle connection of the address that has the most idle connections."""
        idle_channels = [channel for channel in self._list_channels() if not channel.requests and channel is not self]
        counts = Counter(channel.addr[0] for channel in idle_channels)
        if idle_channels:
            HTTPChannel.handle_close(max(idle_channels, key=lambda idle: (counts[idle.addr[0]], -idle.last_activity)))

    def _list_channels(self) -> list[Any]:
        server: Any = self.server
        return list(server.active_channels.values())
