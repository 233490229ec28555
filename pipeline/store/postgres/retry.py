"""Retrying an operation after the database has crashed, restarted or dropped a connection."""

from collections.abc import Callable

import psycopg
from sqlalchemy import Engine
from sqlalchemy.exc import DBAPIError
from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception,
    retry_if_exception_type,
    stop_after_attempt,
    stop_after_delay,
    stop_never,
    wait_fixed,
)

from pipeline.errors import ChopboardError
from pipeline.store.postgres.database import RECONNECT_TIMEOUT_SECONDS, describe_database_error, resolve_database_url

_MAX_OUTAGES = 100
_RETRY_INTERVAL_SECONDS = 0.5
# SQLSTATE prefixes: connection errors, shutdowns, deadlocks, too many connections, idle-in-transaction timeout
_RETRY_SQLSTATES = ("08", "57P", "40", "53300", "25P03")


def is_outage(error: BaseException | None) -> bool:
    cause = error.orig if isinstance(error, DBAPIError) else error
    if not isinstance(cause, psycopg.Error):
        return False
    return (
        cause.sqlstate.startswith(_RETRY_SQLSTATES) if cause.sqlstate else isinstance(cause, psycopg.OperationalError)
    )


def retry_on_disconnect[Result](
    engine: Engine, operation: Callable[[], Result], log_info: Callable[[str], None], forever: bool = False
) -> Result:
    """Return the result of the idempotent `operation`, which is called again after each outage.

    Unless `forever` is set, it raises after `_MAX_OUTAGES`, or if one lasts longer than `RECONNECT_TIMEOUT_SECONDS`.
    """

    def log_outage(state: RetryCallState) -> None:
        if state.outcome and isinstance(error := state.outcome.exception(), DBAPIError | psycopg.Error):
            log_info(f"waiting for the database: {describe_database_error(error)}")

    def wait_for_server(state: RetryCallState) -> None:
        if state.attempt_number > 1:
            reconnecting(_check_server, engine)

    reconnecting = Retrying(
        retry=retry_if_exception_type((DBAPIError, ChopboardError)),
        wait=wait_fixed(_RETRY_INTERVAL_SECONDS),
        stop=stop_never if forever else stop_after_delay(RECONNECT_TIMEOUT_SECONDS),
        reraise=True,
    )
    retrying = Retrying(
        retry=retry_if_exception(is_outage),
        wait=wait_fixed(_RETRY_INTERVAL_SECONDS),
        stop=stop_never if forever else stop_after_attempt(_MAX_OUTAGES + 1),
        before_sleep=log_outage,
        before=wait_for_server,
        reraise=True,
    )
    return retrying(operation)


def _check_server(engine: Engine) -> None:
    resolve_database_url(create=False)  # starts the private server, even after `db stop`
    engine.connect().close()
