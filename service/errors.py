"""Error responses: an HTML page, or under /api/ a JSON object with `code`, `status` and `message`."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from flask import Flask, current_app, render_template, request
from flask.typing import ResponseReturnValue
from flask_login import AnonymousUserMixin
from psycopg import OperationalError as DriverOperationalError
from psycopg.errors import DeadlockDetected, LockNotAvailable, QueryCanceled
from sqlalchemy.exc import OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError
from werkzeug.exceptions import HTTPException, ServiceUnavailable, TooManyRequests, default_exceptions

from pipeline.errors import BusyError, ChopboardError, ConflictError, InputError, NotFoundError, UnavailableError
from pipeline.store.postgres.database import describe_database_error
from service.connection import STATEMENT_TIMEOUT_SECONDS, release_connection

_STATUS_CODES = {NotFoundError: 404, ConflictError: 409, InputError: 422, BusyError: 429, UnavailableError: 503}
_RETRY_AFTER_SECONDS = 2
_DATABASE_RETRY_AFTER_SECONDS = 10


def install_error_handlers(app: Flask) -> None:
    app.register_error_handler(HTTPException, _handle_http_error)
    for database_error_type in (OperationalError, DriverOperationalError, PoolTimeoutError):
        app.register_error_handler(database_error_type, _handle_database_error)
    for error_type in _STATUS_CODES:
        app.register_error_handler(error_type, _handle_application_error)


def is_api_request() -> bool:
    return request.path.startswith(("/api/", "/healthz"))


def _handle_http_error(error: HTTPException) -> ResponseReturnValue:
    messages_by_location = getattr(error, "data", {}).get("messages", {})  # webargs sets these
    field_errors = chain.from_iterable(map(_format_field_errors, messages_by_location.values()))
    message = "; ".join(field_errors) or error.description
    code = error.code or 500
    headers = [(name, value) for name, value in error.get_headers() if name != "Content-Type"]
    if is_api_request():
        return {"code": code, "status": error.name, "message": message}, code, headers
    # Identifying the user takes a query, and the database may be overloaded or unreachable.
    context = {"user": AnonymousUserMixin()} if code >= 500 or code == TooManyRequests.code else {}
    return render_template("error.html", status=error.name, message=message, **context), code, headers


def _format_field_errors(messages: Any, path: str = "") -> Iterator[str]:
    """Flatten marshmallow's nested `messages` to one "path.to.field: message" for each invalid field."""
    if not isinstance(messages, dict):
        yield f"{path}: " * bool(path) + " ".join(map(str, messages))
        return
    for name, nested_messages in messages.items():
        yield from _format_field_errors(nested_messages, path if name == "_schema" else f"{path}.{name}".lstrip("."))


def _handle_application_error(error: ChopboardError) -> ResponseReturnValue:
    if isinstance(error, BusyError):
        return _handle_http_error(TooManyRequests(str(error), retry_after=_RETRY_AFTER_SECONDS))
    status = next(status for error_type, status in _STATUS_CODES.items() if isinstance(error, error_type))
    return _handle_http_error(default_exceptions[status](str(error)))


def _handle_database_error(error: OperationalError | DriverOperationalError | PoolTimeoutError) -> ResponseReturnValue:
    release_connection()
    cause = getattr(error, "orig", error)
    if isinstance(error, PoolTimeoutError):
        message = "All database connections are in use. Try again shortly."
    elif isinstance(cause, LockNotAvailable | DeadlockDetected):
        message = "Nothing was saved, because the database is busy, perhaps with a new release. Try again shortly."
    elif isinstance(cause, QueryCanceled):
        current_app.logger.warning("statement timeout in %s", request.url_rule)
        message = f"The database did not answer within {STATEMENT_TIMEOUT_SECONDS} s. Try again shortly."
    else:
        current_app.logger.error("database: %s", describe_database_error(error))
        message = "The database cannot be reached."
    return _handle_http_error(ServiceUnavailable(message, retry_after=_DATABASE_RETRY_AFTER_SECONDS))
