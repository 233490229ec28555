"""`chopboard references`"""

import click

from pipeline.commands.console import Console, print_message
from pipeline.commands.options import format_option
from pipeline.commands.output import write_rows
from pipeline.errors import ChopboardError, InputError


@click.group()
def references() -> None:
    """Manage published domain definitions, their names, and other tools' answers."""


@references.command("load")
@click.argument("files", nargs=-1, required=True)
@click.option("--format", "format_name", help="Such as cath-b or scop-cla. By default, known from the contents.")
@click.option("--source", help="Whose domains these are, such as unidoc. By default, the format tells.")
@click.option("--name", help="The release's name. By default, the one in the file, or the file's.")
@click.option("--replace", is_flag=True, help="Take the file as the whole release, however much smaller it is.")
def load_files(
    files: tuple[str, ...], format_name: str | None, source: str | None, name: str | None, replace: bool
) -> None:
    """Load files or URLs of CATH, SCOP, ECOD, TED, SIFTS, the wwPDB or a tool. Each becomes a current release."""
    from pipeline.ingestion.reference_sources import load_reference
    from pipeline.maintenance.schema import open_database
    from pipeline.references.releases import FORMATS, ReleaseOptions
    from pipeline.sources.config import build_download_settings
    from pipeline.sources.downloads import Downloader, format_location

    if format_name and format_name not in FORMATS:
        raise click.BadParameter(f"{format_name!r} is not one of {', '.join(FORMATS)}", param_hint="--format")
    options = ReleaseOptions(format_name, source, name, replace)
    downloader = Downloader(build_download_settings())
    with Console() as console, open_database() as engine:
        for file in files:
            try:
                console.log_info(load_reference(engine, downloader, file, options))
            except InputError as error:
                console.log_failure(format_location(file), str(error))


@references.command("list")
@format_option
def print_releases(format_name: str) -> None:
    """Print every loaded release, with the id that the other commands take."""
    from pipeline.maintenance.schema import open_database
    from pipeline.store.references.releases import ReleaseSummary, list_releases

    with open_database(create=False) as engine, engine.connect() as connection:
        rows = [
            row._asdict() | {"loaded_at": row.loaded_at.isoformat(" ", "seconds")} for row in list_releases(connection)
        ]
    write_rows(ReleaseSummary._fields, rows, format_name)


@references.command("diff")
@click.argument("old")
@click.argument("new", required=False)
@click.option("--ingested", is_flag=True, help="Only the chains that are ingested.")
@format_option
def print_changes(old: str, new: str | None, ingested: bool, format_name: str) -> None:
    """Print what changed between two releases, given by id or name.

    NEW defaults to the current one. A source alone, such as cath, compares its current release with the one before.
    """
    from sqlalchemy.orm import Session

    from pipeline.maintenance.schema import open_database
    from pipeline.store.references.changes import get_subject_column, stream_changes
    from pipeline.store.references.releases import resolve_release_pair

    with open_database(create=False) as engine, Session(engine) as session:
        before, after = resolve_release_pair(session, old, new)
        if before.content != after.content:
            raise ChopboardError(f"{before.name} holds {before.content}, but {after.name} holds {after.content}")
        print_message(f"from release {before.release_id} ({before.name}) to {after.release_id} ({after.name})")
        columns = (get_subject_column(before.content), "change", "before", "after")
        changes = stream_changes(session.connection(), before, after, ingested)
        write_rows(columns, (dict(zip(columns, change, strict=True)) for change in changes), format_name)


@references.command("use")
@click.argument("release")
def make_release_current(release: str) -> None:
    """Make a loaded RELEASE the current one."""
    from sqlalchemy.orm import Session

    from pipeline.ingestion.reference_sources import describe_load
    from pipeline.ingestion.release_switching import activate_release
    from pipeline.maintenance.schema import open_database

    with open_database(create=False) as engine, Session(engine) as session, session.begin():
        message = describe_load(activate_release(session, release))
    print_message(message)


@references.command("remove")
@click.argument("release")
def delete_release(release: str) -> None:
    """Delete a RELEASE. If it is the current one, its source is no longer compared with."""
    from sqlalchemy.orm import Session

    from pipeline.ingestion.release_switching import remove_release
    from pipeline.maintenance.schema import open_database

    with open_database(create=False) as engine, Session(engine) as session, session.begin():
        remove_release(session, release)
