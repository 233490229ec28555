"""The read-only role that runs users' SQL. It has its own connection, since a query could undo `SET ROLE`."""

from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import quote, urlencode

import psycopg
from psycopg import sql
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import Connection, Engine, func, select, text

from pipeline import settings
from pipeline.errors import ChopboardError, UnavailableError
from pipeline.store.accounts.secrets import get_or_create_secret
from pipeline.store.named_sql import load_sql
from pipeline.store.postgres.database import (
    Lock,
    acquire_transaction_lock,
    describe_database_error,
    get_driver_connection,
    parse_connection_parameters,
    resolve_database_url,
)
from pipeline.store.user_sql.views import VIEWS

_PRIVATE_TABLES = ["account", "credential", "secret", "saved_query", "submission"]
_ROLE_EXISTS = text("SELECT EXISTS (SELECT FROM pg_roles WHERE rolname = :role)")
_CAN_READ_ALL_VIEWS = text(
    """SELECT has_schema_privilege(CAST(:role AS name), current_schema(), 'USAGE')
    AND bool_and(has_table_privilege(CAST(:role AS name), view, 'SELECT'))
    FROM unnest(CAST(:views AS text[])) AS view"""
)


def _build_unavailable_error(cause: str) -> UnavailableError:
    remedy = "Set CHOPBOARD_READER_URL to the URL of a role that can sign in and has no other rights"
    return UnavailableError(f"SQL is off, because {cause}. {remedy}.")


@contextmanager
def open_reader_connection(engine: Engine) -> Iterator[psycopg.Connection]:
    """Yield a new connection of the reader role, in a read-only transaction that is never committed.

    Raise `UnavailableError` if the role cannot connect, or has privileges beyond reading.
    """
    try:
        reader = psycopg.connect(**parse_connection_parameters(resolve_reader_url(engine), "CHOPBOARD_READER_URL"))
    except psycopg.OperationalError as error:
        raise _build_unavailable_error(
            f"the read-only role cannot sign in ({describe_database_error(error)})"
        ) from error
    try:
        with engine.begin() as connection:
            role = reader.info.user
            schema = connection.scalar(select(func.current_schema()))
            _check_privileges(connection, role)
            grant_views(connection, role)
        reader.read_only = True
        reader.execute(sql.SQL("SET LOCAL search_path = {}").format(sql.Identifier(schema or "public")))
        yield reader
    finally:
        reader.close()


def resolve_reader_url(engine: Engine) -> str:
    """Return `CHOPBOARD_READER_URL` if set; otherwise create the read-only role if needed, and return its URL."""
    if configured_url := settings.get_reader_url():
        return configured_url
    with engine.begin() as connection:
        # Role names are global to a server, so each database uses a random suffix.
        role = f"chopboard_reader_{get_or_create_secret(connection, 'reader_name', 4)}"
        password = get_or_create_secret(connection, "reader_password")
        if not _has_role(connection, role):
            _create_role(connection, role, password)
        database = get_driver_connection(connection).info.dbname
    parameters = conninfo_to_dict(resolve_database_url())
    query = urlencode(
        {name: value for name, value in parameters.items() if name not in ("user", "password", "dbname")},
        quote_via=quote,
    )
    return f"postgresql://{role}:{password}@/{quote(database, safe='')}?{query}"


def grant_views(connection: Connection, role: str) -> None:
    """Grant `role` SELECT on every documented view, unless it has that already."""
    if not _has_role(connection, role):
        raise ChopboardError(f"the database has no role {role}")
    if not connection.scalar(_CAN_READ_ALL_VIEWS, {"role": role, "views": list(VIEWS)}):
        acquire_transaction_lock(connection, Lock.READER)
        schema = sql.Identifier(connection.execute(select(func.current_schema())).scalar_one())
        grants = sql.SQL("GRANT USAGE ON SCHEMA {0} TO {1}; GRANT SELECT ON {2} TO {1}")
        views = sql.SQL(", ").join(map(sql.Identifier, VIEWS))
        get_driver_connection(connection).execute(grants.format(schema, sql.Identifier(role), views))


def _has_role(connection: Connection, role: str) -> bool:
    return connection.execute(_ROLE_EXISTS, {"role": role}).scalar_one()


def _check_privileges(connection: Connection, role: str) -> None:
    if not _has_role(connection, role):
        raise _build_unavailable_error(f"this server has no role {role}")
    if excess_privilege := connection.scalar(
        load_sql("excess_privileges"), {"role": role, "private_tables": _PRIVATE_TABLES}
    ):
        raise _build_unavailable_error(f"the role {role} has too many rights: {excess_privilege}")


def _create_role(connection: Connection, role: str, password: str) -> None:
    acquire_transaction_lock(connection, Lock.READER)
    if _has_role(connection, role):
        return
    owner = get_driver_connection(connection)
    # The client computes the SCRAM verifier, so that the password is never in a server log.
    verifier = owner.pgconn.encrypt_password(password.encode(), role.encode(), b"scram-sha-256").decode()
    create_role = sql.SQL(
        "CREATE ROLE {0} LOGIN PASSWORD {1}; ALTER ROLE {0} SET default_transaction_read_only = on"
    ).format(sql.Identifier(role), verifier)
    if not settings.get_server_url():
        with psycopg.connect(resolve_database_url(), user="postgres") as administrator:
            administrator.execute(create_role)
            _restrict_role(administrator, role, owner.info.user)
        return
    try:
        owner.execute(create_role)
    except psycopg.errors.InsufficientPrivilege as error:
        raise _build_unavailable_error(
            f"the role {owner.info.user} may not create a read-only role to run it"
        ) from error
    statement = sql.SQL("GRANT CONNECT ON DATABASE {} TO {}")
    owner.execute(statement.format(sql.Identifier(owner.info.dbname), sql.Identifier(role)))


def _restrict_role(administrator: psycopg.Connection, role: str, owner: str) -> None:
    """Limit the temporary files of `role`, and reserve the functions with side effects for `owner`.

    This needs a superuser's connection, which is available only on the private server.
    """
    administrator.execute(sql.SQL("ALTER ROLE {} SET temp_file_limit = '20GB'").format(sql.Identifier(role)))
    for (function,) in administrator.execute(load_sql("side_effect_functions").text.encode()).fetchall():
        statement = sql.SQL("REVOKE EXECUTE ON FUNCTION {0} FROM PUBLIC; GRANT EXECUTE ON FUNCTION {0} TO {1}")
        administrator.execute(statement.format(sql.SQL(function), sql.Identifier(owner)))
