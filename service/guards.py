"""Checks on every request, and headers on every response."""

import re
from collections.abc import Callable

from flask import Flask, Response, abort, request
from werkzeug.exceptions import BadRequest

LOCAL_HOSTS = ("localhost", "127.0.0.1", "[::1]")
MAX_UPLOAD_BYTES = 100 << 20
MAX_BODY_BYTES = 1 << 20  # of any other request
UPLOAD_PATHS = ("/upload", "/api/v1/uploads")

_SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def install_guards(app: Flask, is_allowed_host: Callable[[str], bool]) -> None:
    """Register the hooks. `is_allowed_host` takes the Host header in lower case, without its port."""

    @app.before_request
    def validate_request() -> None:
        # This prevents DNS rebinding. Flask's TRUSTED_HOSTS cannot match IPv6 addresses.
        if not is_allowed_host(re.sub(r":\d+$", "", request.host.lower())):
            abort(400, "This service does not answer to that host name. `chopboard serve --public-url` adds one.")
        # PostgreSQL's text cannot hold this character.
        if "\0" in request.path or any("\0" in value for _, value in request.args.items(multi=True)):
            abort(400, "The URL contains a null character.")
        request.max_content_length = max_bytes = MAX_UPLOAD_BYTES if request.path in UPLOAD_PATHS else MAX_BODY_BYTES
        if (request.content_length or 0) > max_bytes:
            abort(413, f"The limit is {max_bytes >> 20} MiB.")

    app.register_error_handler(
        RecursionError, lambda _: app.handle_http_exception(BadRequest("The request body is nested too deeply."))
    )

    @app.after_request
    def add_security_headers(response: Response) -> Response:
        response.headers.update(_SECURITY_HEADERS)
        response.headers.setdefault("Cache-Control", "no-store")  # so that going back shows the latest verdict
        return response
