"""Connecting to the database."""

import logging
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import Any

import psycopg
from psycopg import pq
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from sqlalchemy import Connection, Engine, create_engine, event, func, select
from sqlalchemy.exc import DBAPIError
from tenacity import Retrying, retry_if_result, stop_after_delay, wait_fixed

from pipeline import settings
from pipeline.errors import ChopboardError
from pipeline.store.postgres.cluster import PrivateCluster

_LOCK_SPACE = 0x43484F50  # "CHOP", so that other programs' advisory locks do not collide
_CONNECT_TIMEOUT_SECONDS = 15
# These detect a dead peer within 60 s.
_KEEPALIVE_PARAMETERS = {"keepalives_idle": 30, "keepalives_interval": 10, "keepalives_count": 3}
RECONNECT_TIMEOUT_SECONDS = 120  # for one outage

# The pool logs a traceback whenever it discards a connection that an outage broke. Callers report it in one line.
logging.getLogger("sqlalchemy.pool").addHandler(logging.NullHandler())


class Lock(IntEnum):
    MIGRATION = 1
    INGESTION = 2  # to register chains, or to queue stale ones
    REFERENCES = 3  # shared to compare with the current releases, and exclusive to change them
    RELEASES = 4  # to load a release, which blocks no worker until it becomes current
    SYNC = 5
    READER = 6  # to create the read-only role, or to grant to it
    LABELS = 8


def acquire_transaction_lock(connection: Connection, lock: Lock, shared: bool = False) -> None:
    """Wait for the advisory `lock`, and hold it until the transaction ends."""
    lock_function = func.pg_advisory_xact_lock_shared if shared else func.pg_advisory_xact_lock
    connection.execute(select(lock_function(_LOCK_SPACE, int(lock))))


@contextmanager
def hold_session_lock(engine: Engine, lock: Lock) -> Iterator[None]:
    """Hold the advisory `lock` across transactions. The server releases it if the process is killed."""
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        try:
            connection.execute(select(func.pg_advisory_lock(_LOCK_SPACE, int(lock))))
            yield
        finally:
            connection.invalidate()


class MissingDatabaseError(ChopboardError):
    """The private cluster or the schema does not exist at `location`."""

    def __init__(self, location: str) -> None:
        message = (
            f"there is no Chopboard database in {location}; check CHOPBOARD_HOME and CHOPBOARD_DATABASE_URL, "
            "or create one with `chopboard ingest`, `db upgrade` or `db restore`"
        )
        if PrivateCluster(demo_home := settings.get_demo_home()).exists():
            message += f". The demo's database is at CHOPBOARD_HOME={shlex.quote(str(demo_home))}"
        super().__init__(message)


def resolve_database_url(create: bool = True) -> str:
    """Return CHOPBOARD_DATABASE_URL if set; otherwise start the private cluster and return its URL."""
    if url := settings.get_server_url():
        return url
    cluster = PrivateCluster(settings.get_home())
    if not create and not cluster.exists():
        raise MissingDatabaseError(str(settings.get_home()))
    return cluster.start()


def describe_location(connection: Connection) -> str:
    """Return the configured database's location for messages, without its password."""
    if not settings.get_server_url():
        return str(settings.get_home())
    info = get_driver_connection(connection).info
    return f'"{info.dbname}" on {info.host}:{info.port}'


def parse_connection_parameters(url: str, setting: str = "CHOPBOARD_DATABASE_URL") -> dict[str, Any]:
    try:
        return {
            "connect_timeout": _CONNECT_TIMEOUT_SECONDS,
            "application_name": "chopboard",
            **_KEEPALIVE_PARAMETERS,
            **conninfo_to_dict(url),
        }
    except psycopg.ProgrammingError:  # its message would repeat the password
        raise ChopboardError(f"{setting} is not a URL such as postgresql://user@host/database") from None


def create_database_engine(url: str, **engine_options: Any) -> Engine:
    """Return an engine for a libpq URL. `engine_options` go to `create_engine`, and override the defaults.

    If `url` is the private cluster's and its server has crashed, the next connection starts it again.
    """
    parameters = parse_connection_parameters(url) | engine_options.pop("connect_args", {})
    engine_options = {"pool_pre_ping": True, "pool_timeout": None} | engine_options
    engine = create_engine("postgresql+psycopg://", connect_args=parameters, **engine_options)

    private_cluster = None if settings.get_server_url() else PrivateCluster(settings.get_home())

    @event.listens_for(engine, "do_connect")
    def connect_or_restart(_dialect: object, _record: object, _arguments: object, options: dict[str, Any]) -> object:
        try:
            return psycopg.connect(**options)
        except psycopg.OperationalError:
            if not private_cluster or options.get("host") != str(private_cluster.get_socket_directory()):
                raise
        try:
            private_cluster.restart_after_crash()
        except (ChopboardError, OSError) as error:
            raise psycopg.OperationalError(f"the private server did not restart: {error}") from error
        return psycopg.connect(**options)

    @event.listens_for(engine, "connect")
    def set_server_keepalives(connection: psycopg.Connection, _: object) -> None:
        """Without them, the server would keep the locks of an unreachable client for two hours."""
        statements = (f"SET tcp_{name} = {value}" for name, value in _KEEPALIVE_PARAMETERS.items())
        connection.execute("; ".join(statements).encode())
        connection.commit()

    return engine


@contextmanager
def connect_to_database(create: bool = True) -> Iterator[Engine]:
    """Yield an engine for the configured database, whatever its schema, and turn its errors into one-line messages."""
    engine = create_database_engine(url := resolve_database_url(create))
    try:
        _wait_for_recovery(url)
        yield engine
    except (DBAPIError, psycopg.Error) as error:
        raise ChopboardError(f"database: {describe_database_error(error)}") from error
    finally:
        engine.dispose()


def _wait_for_recovery(url: str) -> None:
    """Wait while the server rejects connections because it is starting or recovering from a crash."""
    conninfo = make_conninfo("", **parse_connection_parameters(url)).encode()
    retrying = Retrying(
        retry=retry_if_result(lambda status: status == pq.Ping.REJECT),
        wait=wait_fixed(0.2),
        stop=stop_after_delay(RECONNECT_TIMEOUT_SECONDS),
        retry_error_callback=lambda _: None,  # the first connection then reports the server's own message
    )
    retrying(pq.PGconn.ping, conninfo)


def get_connection_parameters(connection: Connection) -> dict[str, Any]:
    """Return the libpq parameters that open another connection to the same database as the same role."""
    info = get_driver_connection(connection).info
    return info.get_parameters() | ({"password": info.password} if info.password else {})


def get_driver_connection(connection: Connection) -> psycopg.Connection:
    """Return the psycopg connection beneath `connection`, which is in the same transaction."""
    driver = connection.connection.driver_connection
    assert isinstance(driver, psycopg.Connection)
    return driver


def describe_database_error(error: DBAPIError | psycopg.Error) -> str:
    cause = error.orig if isinstance(error, DBAPIError) else error
    if isinstance(cause, psycopg.Error) and (diagnosis := cause.diag).message_primary:
        return ". ".join(filter(None, (diagnosis.message_primary, diagnosis.message_detail, diagnosis.message_hint)))
    return " ".join(str(cause).split())
