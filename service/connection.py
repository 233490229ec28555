"""One database session for each request."""

from collections.abc import Callable

import psycopg
from flask import Flask, Response, current_app, g, request
from sqlalchemy import Connection, Engine, event
from sqlalchemy.orm import Session

from pipeline.store.postgres.database import create_database_engine, resolve_database_url

SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
POOL_TIMEOUT_SECONDS = 5
LOCK_TIMEOUT_SECONDS = 10
STATEMENT_TIMEOUT_SECONDS = 15


def create_web_engine() -> Engine:
    """Return a pool for requests alone, so that their timeouts do not apply to the processing of uploads."""
    return create_database_engine(
        resolve_database_url(), pool_size=10, max_overflow=20, pool_timeout=POOL_TIMEOUT_SECONDS
    )


def install_database(app: Flask, engine: Engine) -> None:
    @event.listens_for(engine, "connect")
    def configure_connection(connection: psycopg.Connection, _: object) -> None:
        """The best plan depends on a filter's value, and compiling a query takes longer than a page may."""
        connection.execute("SET plan_cache_mode = force_custom_plan; SET jit = off; SET work_mem = '32MB'")
        connection.execute(f"SET statement_timeout = '{STATEMENT_TIMEOUT_SECONDS}s'".encode())
        connection.commit()

    engine.dispose()
    app.extensions["database"] = engine
    app.after_request(_commit_session)
    app.teardown_appcontext(lambda _: release_connection())


def get_engine() -> Engine:
    return current_app.extensions["database"]


def get_session(writes: bool = False) -> Session:
    """Return the request's session, which is committed after a successful response.

    Unless `writes`, a request with a safe method reads one snapshot, so a page never mixes two releases.
    """
    if "database_session" not in g:
        g.database_session = session = Session(get_engine(), expire_on_commit=False)
        try:
            if request.method in SAFE_METHODS and not writes:
                session.connection(
                    execution_options={"isolation_level": "REPEATABLE READ", "postgresql_readonly": True}
                )
            else:
                session.connection().exec_driver_sql(f"SET LOCAL lock_timeout = '{LOCK_TIMEOUT_SECONDS}s'")
        except BaseException:
            release_connection()
            raise
    return g.database_session


def get_connection() -> Connection:
    """Return the connection of the request's session, for Core statements."""
    return get_session().connection()


def release_connection() -> None:
    """Roll back and close the request's session. Call it before a long wait, to return the connection to the pool."""
    if session := g.pop("database_session", None):
        session.close()


def get_disconnect_check() -> Callable[[], bool]:
    """Return a function that tells whether this request's client has disconnected. Any thread may call it."""
    return request.environ.get("waitress.client_disconnected", lambda: False)


def _commit_session(response: Response) -> Response:
    if "database_session" in g and response.status_code < 400:
        g.database_session.commit()
    return response
