"""`chopboard db`"""

from pathlib import Path

import click

from pipeline.commands.console import print_message


@click.group()
def db() -> None:
    """Manage the database: the server in CHOPBOARD_DATABASE_URL, or else a private one under CHOPBOARD_HOME."""


@db.command("upgrade")
def upgrade_database() -> None:
    """Create the schema, or migrate it to this release."""
    from pipeline.maintenance import schema
    from pipeline.store.postgres.database import connect_to_database

    with connect_to_database() as engine:
        print_message(f"the database is at revision {schema.upgrade_schema(engine)}")


@db.command("url")
@click.option("--reader", "is_reader", is_flag=True, help="That of the role that can only read the views.")
def print_url(is_reader: bool) -> None:
    """Print the URL for psql and other clients. This starts the private server."""
    from pipeline.store.postgres.database import resolve_database_url

    if not is_reader:
        print(resolve_database_url(create=False))
        return
    from pipeline.maintenance.schema import open_database
    from pipeline.store.user_sql.reader import open_reader_connection, resolve_reader_url

    with open_database(create=False) as engine, open_reader_connection(engine):
        print(resolve_reader_url(engine))


@db.command("grant")
@click.argument("role")
def grant_role(role: str) -> None:
    """Let a role of yours read the views. Repeat it after an upgrade that adds views."""
    from pipeline.maintenance.schema import open_database
    from pipeline.store.user_sql.reader import grant_views

    with open_database(create=False) as engine, engine.begin() as connection:
        grant_views(connection, role)
    print_message(f"{role} may read the views")


@db.command("stop")
def stop_servers() -> None:
    """Stop the private server, and the demo's. The next command that needs one starts it again."""
    from pipeline import settings
    from pipeline.store.postgres.cluster import PrivateCluster

    homes = {"the private server": settings.get_home(), "the demo's server": settings.get_demo_home()}
    stopped_servers = [name for name, home in homes.items() if PrivateCluster(home).stop()]
    for message in [f"{name} has stopped" for name in stopped_servers] or ["no private server runs"]:
        print_message(message)


@db.command("backup")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def back_up_database(file: Path) -> None:
    """Write all data to FILE, in pg_dump's custom format. The cookie key and the reader's password are left out."""
    from pipeline.maintenance.backup import create_backup

    create_backup(file)


@db.command("restore")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def restore_database(file: Path) -> None:
    """Fill an empty database from a backup."""
    from pipeline.maintenance.backup import restore_backup

    restore_backup(file)
