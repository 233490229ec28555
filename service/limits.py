"""Admission control: each request takes a slot of its class, so that no visitor can stall the others."""

import hashlib
import time
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import ExitStack
from functools import lru_cache
from ipaddress import IPv6Address, ip_network
from typing import Any

from flask import Flask, Response, g, request
from flask_login import current_user

from pipeline.errors import BusyError, ChopboardError, LimitError
from service.computing import PROCESS_COUNT
from service.concurrency import ConcurrencyLimit, ConcurrencyLimiter
from service.connection import get_disconnect_check, release_connection
from service.guards import UPLOAD_PATHS

# Name, running for each visitor, running in total, queue size, and timeout in seconds.
DEFAULT = ConcurrencyLimit("requests", 4, 24, 100, 15)
HEALTH_CHECKS = ConcurrencyLimit("health checks", 2, 4, 20, 5)
SCANS = ConcurrencyLimit("searches and summaries", 1, 6, 24, 15)
COMPUTATIONS = ConcurrencyLimit("pictures and graphs", 1, PROCESS_COUNT, 8, 30)
QUERIES = ConcurrencyLimit("SQL queries", 2, 8, 4, 2)
EXPORTS = ConcurrencyLimit("exports", 2, 8, 4, 2)
UPLOADS = ConcurrencyLimit("uploads", 1, 3, 12, 30)
PASSWORD_CHECKS = ConcurrencyLimit("password checks", 1, 2, 8, 10)

MAX_DOWNLOAD_SECONDS = 3600
# The HTTP server sets this header on a request whose body it did not accept.
BODY_DISCARDED_HEADER = "X-Chopboard-Body-Discarded"

# Keyed by method and URL rule. Every other route has the limit DEFAULT.
ROUTE_LIMITS = {
    ("GET", "/healthz"): HEALTH_CHECKS,
    ("GET", "/chains"): SCANS,
    ("GET", "/solubility"): SCANS,
    ("GET", "/api/v1/search"): SCANS,
    ("GET", "/api/v1/queue/counts"): SCANS,
    ("GET", "/api/v1/solubility"): SCANS,
    ("GET", "/api/v1/solubility/labels"): SCANS,
    ("GET", "/api/v1/solubility/sources"): SCANS,
    ("GET", "/api/v1/solubility/summary"): SCANS,
    ("GET", "/api/v1/chains/<path:chain_id>/pictures"): COMPUTATIONS,
    ("GET", "/api/v1/chains/<path:chain_id>/graph"): COMPUTATIONS,
    ("POST", "/sql/csv"): QUERIES,
    ("POST", "/api/v1/sql"): QUERIES,
    ("POST", "/api/v1/sql/csv"): QUERIES,
    ("GET", "/api/v1/queue/export"): EXPORTS,
    ("GET", "/api/v1/verdicts/export"): EXPORTS,
    ("POST", "/sign-in"): PASSWORD_CHECKS,
    ("POST", "/account/password"): PASSWORD_CHECKS,
    **{("POST", path): UPLOADS for path in UPLOAD_PATHS},
}

_ACCOUNT_CACHE_SECONDS = 60


def install_limits(app: Flask) -> None:
    """Call this before installing any hook that uses the database or reads the request body."""
    limiters = {limit: ConcurrencyLimiter(limit) for limit in (DEFAULT, *ROUTE_LIMITS.values())}

    @app.before_request
    def acquire_slot() -> None:
        if request.endpoint == "static":
            return
        if BODY_DISCARDED_HEADER in request.headers and current_user.is_authenticated:
            raise BusyError("You have too many uploads in progress, so this one was not stored. Try again shortly.")
        g.slot = ExitStack()
        g.slot.enter_context(limiters[_get_route_limit()].acquire_slot(_identify_visitor()))
        if get_disconnect_check()():
            raise BusyError("The client disconnected while its request was queued.")

    @app.after_request
    def transfer_slot_to_stream(response: Response) -> Response:
        """A download runs after its view has returned, so it keeps the slot until it ends."""
        if "slot" in g and response.is_streamed and _get_route_limit() in (QUERIES, EXPORTS):
            slot = g.pop("slot")
            response.response = _stream_with_slot(response.response, slot, get_disconnect_check())
            response.call_on_close(slot.close)
        return response

    @app.teardown_request
    def release_slot(_: BaseException | None) -> None:
        if "slot" in g:
            g.pop("slot").close()


def authenticate_visitor() -> int | None:
    """Return the signed-in user's id, and leave no database connection open."""
    account_id = current_user.account_id if current_user.is_authenticated else None
    release_connection()
    return account_id


def _get_route_limit() -> ConcurrencyLimit:
    method = "GET" if request.method == "HEAD" else request.method
    return ROUTE_LIMITS.get((method, str(request.url_rule)), DEFAULT)


def _identify_visitor() -> Hashable:
    """Return the account id, or else the client's address. One IPv6 client can use a whole /64 network."""
    credentials = repr([request.headers.get(name) for name in ("Authorization", "Cookie")])
    period = int(time.monotonic() / _ACCOUNT_CACHE_SECONDS)
    if account_id := _get_cached_account_id(hashlib.sha256(credentials.encode()).digest(), period):
        return account_id
    try:
        address = IPv6Address(request.remote_addr)
    except ValueError:
        return request.remote_addr
    return address.ipv4_mapped or ip_network((address.packed, 64), strict=False)


@lru_cache(maxsize=4096)
def _get_cached_account_id(credentials_digest: bytes, period: int) -> int | None:
    """The arguments are only the cache key. Refusing a request thus needs no query; authentication never uses this."""
    return authenticate_visitor()


def _stream_with_slot(chunks: Iterable[Any], slot: ExitStack, is_disconnected: Callable[[], bool]) -> Iterator[Any]:
    deadline = time.monotonic() + MAX_DOWNLOAD_SECONDS
    try:
        for chunk in chunks:
            if time.monotonic() > deadline:
                raise LimitError(f"the download ran past the limit of {MAX_DOWNLOAD_SECONDS} s")
            yield chunk
    except ChopboardError:
        if not is_disconnected():  # otherwise the error is only the cancellation of the query
            raise
    finally:
        slot.close()
