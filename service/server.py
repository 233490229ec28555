"""Running the app on a production server."""

import gc
import logging
import socket
import sys
from collections.abc import Callable
from functools import partial
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

import waitress
from flask import Flask
from sqlalchemy import Engine
from waitress.server import create_server

from pipeline import settings
from pipeline.errors import ChopboardError, describe_error
from pipeline.store.accounts.secrets import get_or_create_secret
from service.app import create_app
from service.connection import create_web_engine
from service.guards import LOCAL_HOSTS, MAX_BODY_BYTES, MAX_UPLOAD_BYTES
from service.http_channel import MAX_CONNECTIONS, LimitedChannel
from service.proxy import get_trusted_networks, trust_proxies

_READ_BYTES = 1 << 16
_WAITRESS_OPTIONS: dict[str, Any] = {
    "threads": 256,  # a queued request holds one, so this exceeds what one visitor can have queued and running
    "connection_limit": MAX_CONNECTIONS + 20,  # a channel evicts an idle one before Waitress stops accepting
    "channel_request_lookahead": 1,  # keep reading during a request, to detect a disconnect
    "clear_untrusted_proxy_headers": False,  # `trust_proxies` decides
    "max_request_header_size": 1 << 20,
    "max_request_body_size": 4 * MAX_UPLOAD_BYTES,
    "recv_bytes": _READ_BYTES,
    "inbuf_overflow": MAX_BODY_BYTES + 2 * _READ_BYTES,  # only an accepted upload is written to disk
}


def serve(
    engine: Engine,
    host: str,
    port: int,
    public_url: str | None,
    announce: Callable[[str], None],
    trusted_proxy: str | None = None,
    **app_options: Any,
) -> None:
    """Serve until interrupted. `trusted_proxy` overrides its environment variable; `create_app` gets `app_options`."""
    settings.get_query_limits()  # validates the settings at start-up
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise ChopboardError(f"cannot listen on {host} port {port}: {describe_error(error)}") from error
    address, port = listener.getsockname()[:2]
    trusted_networks = get_trusted_networks(trusted_proxy, public_url, address)
    with engine.begin() as connection:
        secret_key = get_or_create_secret(connection, "session_key")
    is_https = bool(public_url and public_url.startswith("https:"))
    is_allowed_host = build_host_check(host, ip_address(address).is_loopback, public_url)
    app = create_app(web_engine := create_web_engine(), is_allowed_host, secret_key, is_https, **app_options)
    app.wsgi_app = trust_proxies(app.wsgi_app, trusted_networks)  # type: ignore[method-assign, assignment]
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns whenever a request has to wait
    gc.freeze()  # or else every full collection would walk the imported modules, for 100 ms
    sys.setswitchinterval(0.001)  # a page waits this long for the GIL after each query, while a download is formatted
    announce(public_url or f"http://{_format_url_host(host)}:{port}")
    try:
        waitress.serve(app, sockets=[listener], _server=create_http_server, _quiet=True)
    finally:
        web_engine.dispose()


def create_http_server(app: Flask, **options: Any) -> Any:
    """Return a Waitress server for one socket, with the limits of `LimitedChannel`."""
    server: Any = create_server(app, **_WAITRESS_OPTIONS | options)
    server.channel_class = partial(LimitedChannel, app)
    return server


def build_host_check(host: str, is_loopback: bool, public_url: str | None) -> Callable[[str], bool]:
    """Return a predicate that accepts the local host names, `host`, and the host of `public_url`.

    Unless `is_loopback`, it also accepts the machine's names, and any IP address, which DNS rebinding cannot use.
    """
    names = [
        host,
        urlsplit(public_url or "").hostname,
        *(() if is_loopback else (socket.gethostname(), socket.getfqdn())),
    ]
    allowed_names = {*LOCAL_HOSTS, *(_format_url_host(name.lower()) for name in names if name)}
    return lambda name: name in allowed_names or (not is_loopback and _is_ip_address(name))


def _format_url_host(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def _is_ip_address(name: str) -> bool:
    try:
        ip_address(name.strip("[]"))
    except ValueError:
        return False
    return True
