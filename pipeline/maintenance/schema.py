"""Keeping the database's schema at this release's revision."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from psycopg.errors import LockNotAvailable
from sqlalchemy import Connection, Engine, inspect, text
from sqlalchemy.exc import OperationalError

from pipeline import settings
from pipeline.errors import ChopboardError
from pipeline.store.postgres.database import (
    Lock,
    MissingDatabaseError,
    acquire_transaction_lock,
    connect_to_database,
    describe_location,
)

_MIGRATIONS_DIRECTORY = Path(__file__).parents[2] / "migrations"
VERSION_TABLE = "alembic_version"
_SQL_DIRECTORY = Path(__file__).parents[1] / "store/sql"
_FUNCTION_DEFINITION = re.compile(
    r"CREATE\s+(?:OR\s+REPLACE\s+)?(?:FUNCTION|PROCEDURE|AGGREGATE)\s+(\w+)", re.IGNORECASE
)
_FIND_FUNCTIONS = text(
    """SELECT CAST(CAST(oid AS regprocedure) AS text) FROM pg_proc
    WHERE proname = ANY(:names) AND pronamespace = (SELECT oid FROM pg_namespace WHERE nspname = current_schema())"""
)
_HAS_OUTDATED_CASES = text("SELECT EXISTS (SELECT FROM outdated_cases)")


@contextmanager
def open_database(create: bool = True) -> Iterator[Engine]:
    """Yield an engine for the configured database, at this release's revision.

    An outdated private database is migrated; on an external server, the operator chooses when. With `create=False`,
    a missing cluster or schema raises `MissingDatabaseError`, and nothing is created.
    """
    with connect_to_database(create) as engine:
        with engine.connect() as connection:
            revision = _get_revision(connection) or (None if create else _wait_for_schema(connection))
            is_ready = revision == max(list_revisions()) and not connection.scalar(_HAS_OUTDATED_CASES)
        if not is_ready:
            if revision and settings.get_server_url():
                raise ChopboardError("the database is from an older Chopboard; run `chopboard db upgrade`")
            upgrade_schema(engine)
        yield engine


def upgrade_schema(engine: Engine) -> str | None:
    """Apply the missing migrations, all or none, then backfill the cases, and return the revision reached."""
    from pipeline.review.cases import backfill_cases  # slow to import, and most commands never get here

    with engine.begin() as connection:
        _get_revision(connection)
        _apply_migrations(connection)
        revision = _get_revision(connection)
    backfill_cases(engine)
    return revision


def drop_schema(connection: Connection) -> None:
    """Drop Chopboard's schemas, tables and functions, with what depends on them. Other objects remain."""
    from pipeline.store.models import Base

    tables = ", ".join(f'"{table}"' for table in [*Base.metadata.tables, VERSION_TABLE])
    connection.execute(text("DROP SCHEMA IF EXISTS visible, procrastinate CASCADE"))
    connection.execute(text(f"DROP TABLE IF EXISTS {tables} CASCADE"))
    scripts = [
        *_MIGRATIONS_DIRECTORY.rglob("*.py"),
        *_MIGRATIONS_DIRECTORY.rglob("*.sql"),
        *_SQL_DIRECTORY.rglob("*.sql"),
    ]
    names = [name for script in scripts for name in _FUNCTION_DEFINITION.findall(script.read_text(encoding="utf-8"))]
    if signatures := connection.scalars(_FIND_FUNCTIONS, {"names": names}).all():
        connection.execute(text(f"DROP ROUTINE {', '.join(signatures)} CASCADE"))


def _wait_for_schema(connection: Connection) -> str:
    """Return the revision once a first migration or a restore in another process ends. Raise if there is none."""
    location = describe_location(connection)
    connection.execute(text("SET LOCAL lock_timeout = '10s'"))
    try:
        acquire_transaction_lock(connection, Lock.MIGRATION, shared=True)
    except OperationalError as error:
        if isinstance(error.orig, LockNotAvailable):
            raise ChopboardError(f"the database in {location} is being restored or created; try again later") from None
        raise
    if revision := _get_revision(connection):
        return revision
    raise MissingDatabaseError(location)


@cache
def list_revisions() -> set[str]:
    """Return the revisions, from the migrations' file names. Importing Alembic would slow every command."""
    return {path.name.partition("_")[0] for path in _MIGRATIONS_DIRECTORY.glob("versions/[0-9]*.py")}


def _get_revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table(VERSION_TABLE):
        return None
    revision = connection.scalar(text("SELECT version_num FROM alembic_version"))
    if revision and revision not in list_revisions():
        raise ChopboardError(f"the database is at revision {revision}, from a newer Chopboard or another program")
    return revision


def _apply_migrations(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(_MIGRATIONS_DIRECTORY).replace("%", "%%"))
    command.upgrade(config, "head")
