"""Backing up and restoring the configured database, with PostgreSQL's own tools."""

import os
from pathlib import Path
from typing import Any

from psycopg.conninfo import conninfo_to_dict, make_conninfo
from sqlalchemy import Connection, Engine, inspect, text

from pipeline.errors import ChopboardError, describe_error
from pipeline.maintenance.schema import VERSION_TABLE, drop_schema, list_revisions, upgrade_schema
from pipeline.store.models import Base, SecretRow
from pipeline.store.postgres.database import (
    Lock,
    MissingDatabaseError,
    connect_to_database,
    describe_location,
    get_driver_connection,
    hold_session_lock,
    resolve_database_url,
)
from pipeline.store.postgres.dump_file import list_entries, read_first_row, replace_atomically, verify_archive
from pipeline.store.postgres.programs import bind_to_parent, find_program, run_program

_PORTABLE_OPTIONS = ["--no-owner", "--no-privileges"]
_SECRET_TABLE = SecretRow.__tablename__  # its values are generated again on first use
_CONTENT_TABLES = {"chain": "chains", "reference_release": "references", "label_set": "labels", "account": "users"}


def create_backup(path: Path) -> None:
    """Write a consistent snapshot to `path`, without creating or migrating the database."""
    if not path.parent.is_dir():
        raise ChopboardError(f"{path}: its directory does not exist")
    if path.exists() and not path.is_file():
        raise ChopboardError(f"{path}: it is not a regular file")
    with connect_to_database(create=False) as engine:
        with engine.connect() as connection:
            if not _has_rows(connection, VERSION_TABLE):
                raise MissingDatabaseError(describe_location(connection))
            _check_replacement(connection, path)
        arguments = ["--format=custom", *_PORTABLE_OPTIONS, f"--exclude-table-data={_SECRET_TABLE}"]
        try:
            with replace_atomically(path.resolve()) as descriptor:
                _run_client(engine, "pg_dump", arguments, stdout=descriptor)
        except (ChopboardError, OSError) as error:
            raise ChopboardError(f"{path}: {describe_error(error)}") from error


def restore_backup(path: Path) -> None:
    """Fill an empty database from a backup of this or an earlier release, and migrate it.

    The file is verified before the database is created or changed. Its rows are committed together or not at all.
    """
    _check_backup(path)
    entries = list_entries(path, excluded_table=_SECRET_TABLE)  # release 0.3.0 wrote secrets into its backups
    arguments = ["--single-transaction", *_PORTABLE_OPTIONS, "--use-list=/dev/stdin", str(path.absolute())]
    with connect_to_database() as engine:
        with hold_session_lock(engine, Lock.MIGRATION):
            with engine.begin() as connection:
                _check_empty(connection)
                drop_schema(connection)
            try:
                _run_client(engine, "pg_restore", arguments, script=entries)
            except ChopboardError as error:
                raise ChopboardError(f"{path}: nothing was restored: {error}") from error
        upgrade_schema(engine)


def _check_backup(path: Path) -> None:
    try:
        verify_archive(path)
    except ChopboardError as error:
        raise ChopboardError(f"{path}: it cannot be read as a backup: {error}") from error
    if not (revision := read_first_row(path, VERSION_TABLE)):
        raise ChopboardError(f"{path}: the backup holds no Chopboard database")
    if revision not in list_revisions():
        raise ChopboardError(f"{path}: the backup is at revision {revision}, from a newer Chopboard or another program")


def _check_replacement(connection: Connection, path: Path) -> None:
    """Raise if the database has no chains, and `path` holds a kind of data of which the database has none."""
    if _has_rows(connection, "chain") or not path.exists() or not path.stat().st_size:
        return
    if not read_first_row(path, VERSION_TABLE):
        lost_content = ["chains"]  # the file's content is unknown
    else:
        empty_tables = [table for table in _CONTENT_TABLES if not _has_rows(connection, table)]
        lost_content = [_CONTENT_TABLES[table] for table in empty_tables if read_first_row(path, table)]
    if lost_content:
        raise ChopboardError(
            f"{path}: not replaced, because the database in {describe_location(connection)} has no "
            f"{' or '.join(lost_content)}; check CHOPBOARD_HOME and CHOPBOARD_DATABASE_URL, or choose another file"
        )


def _check_empty(connection: Connection) -> None:
    """Raise if any table has data. Otherwise keep them all locked, so that none gains a row before it is dropped."""
    tables = sorted((Base.metadata.tables.keys() - {_SECRET_TABLE}).intersection(inspect(connection).get_table_names()))
    for lock_mode in ("ACCESS SHARE", "ACCESS EXCLUSIVE"):  # the first pass blocks no user of a database with data
        for table in tables:
            connection.execute(text(f'LOCK TABLE "{table}" IN {lock_mode} MODE'))
            if _has_rows(connection, table):
                raise ChopboardError(
                    f"the database in {describe_location(connection)} is not empty; "
                    "restore into a new database or a new CHOPBOARD_HOME"
                )


def _has_rows(connection: Connection, table: str) -> bool:
    query = text(f'SELECT EXISTS (SELECT FROM "{table}")')
    return inspect(connection).has_table(table) and bool(connection.scalar(query))


def _run_client(engine: Engine, name: str, arguments: list[str], **options: Any) -> None:
    """Run the program `name`, of the server's version if installed: newer ones write what older servers cannot read."""
    with engine.connect() as connection:
        server_version = get_driver_connection(connection).info.server_version // 10_000
    try:
        program = find_program(name, server_version)
    except ChopboardError:
        program = find_program(name)
    parameters = conninfo_to_dict(resolve_database_url())
    environment = dict(os.environ)
    if "password" in parameters:  # other users can read a command line
        environment["PGPASSWORD"] = str(parameters.pop("password"))
    arguments = [f"--dbname={make_conninfo('', **parameters)}", *arguments]
    run_program(program, arguments, env=environment, preexec_fn=bind_to_parent, **options)
