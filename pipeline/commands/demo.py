"""`chopboard demo`"""

import os
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from pipeline import settings
from pipeline.commands.console import Console, print_message
from pipeline.commands.ingest import run_and_report_ingestion
from pipeline.commands.options import DEFAULT_PORT, LOOPBACK_HOST, port_option
from pipeline.commands.serve import serve_until_stopped
from pipeline.commands.users import create_sign_in_link
from pipeline.examples import SOLUBILITIES, STRUCTURES

if TYPE_CHECKING:
    from sqlalchemy import Engine

_USER_NAME = "demo"
_SERVER_VARIABLES = ("CHOPBOARD_DATABASE_URL", "CHOPBOARD_READER_URL")


@click.command()
@click.option("--no-serve", is_flag=True, help="Stop once the examples are stored.")
@port_option
def demo(no_serve: bool, port: int) -> None:
    """Cut the bundled entries, and serve the disagreements with CATH and SCOP.

    The examples go into a private database of their own, in the directory `demo` of CHOPBOARD_HOME, and never into
    yours. The last line printed is a link that signs you in.
    """
    from pipeline.maintenance.schema import open_database

    overrides = "".join(f"{name}= " for name in _SERVER_VARIABLES if os.environ.get(name))
    with _select_demo_database() as demo_home, Console() as console, open_database() as engine:
        console.log_info("Cutting the bundled entries.")
        load_examples(engine, console)
        variables = f"{overrides}CHOPBOARD_HOME={shlex.quote(str(demo_home))}"
        print_message(f"To use the demo's database in other commands: {variables} chopboard status")
        if no_serve:
            report_sign_in_link(engine, f"http://{LOOPBACK_HOST}:{port or DEFAULT_PORT}")
        else:
            serve_until_stopped(engine, LOOPBACK_HOST, port, on_start=partial(report_sign_in_link, engine))


def load_examples(engine: Engine, console: Console) -> None:
    """Ingest the bundled entries and add the user `demo`. Load their references and measurements if none exist."""
    from sqlalchemy.orm import Session

    from pipeline.ingestion.measurement_loading import load_measurement_file
    from pipeline.ingestion.reference_sources import describe_load
    from pipeline.ingestion.release_loading import load_release
    from pipeline.jobs.ingestion_run import ExecutionOptions, IngestionRequest
    from pipeline.references.bundled import read_bundled_releases
    from pipeline.solubility.measurements import MeasurementOptions
    from pipeline.sources.config import LocalInput, Sources
    from pipeline.sources.input_files import ReadOptions
    from pipeline.store.accounts.users import add_account, find_account
    from pipeline.store.references.releases import has_release
    from pipeline.store.results.measurements import has_measurements

    run_and_report_ingestion(
        engine,
        IngestionRequest("ingest", Sources([LocalInput(STRUCTURES, ReadOptions())])),
        ExecutionOptions(),
        console,
    )
    for release in read_bundled_releases():
        if not has_release(engine, release.source):
            with engine.begin() as connection:
                console.log_info(describe_load(load_release(connection, release, release.stated_name or "")))
    with Session(engine) as session, session.begin():
        if not has_measurements(connection := session.connection()):
            load_measurement_file(connection, SOLUBILITIES, MeasurementOptions(), "eSOL, examples only", False, console)
        if not find_account(session, _USER_NAME):
            add_account(session, _USER_NAME)


def report_sign_in_link(engine: Engine, base_url: str) -> None:
    """Print a one-time sign-in link under `base_url` for the user `demo`."""
    from sqlalchemy.orm import Session

    from pipeline.store.accounts.users import find_account

    with Session(engine) as session, session.begin():
        account = find_account(session, _USER_NAME)
        if not account or not account.is_active:
            print_message(f"The user {_USER_NAME} was removed; `chopboard users reset {_USER_NAME}` gives a new link.")
            return
        link = create_sign_in_link(session, account, base_url)
    print_message(f"Sign in as {_USER_NAME}, once: {link}")


@contextmanager
def _select_demo_database() -> Iterator[Path]:
    """Point this process and its children at the demo's private cluster, and yield its home directory."""
    original_environment = dict(os.environ)
    demo_home = settings.get_demo_home()
    os.environ.update(dict.fromkeys(_SERVER_VARIABLES, ""), CHOPBOARD_HOME=str(demo_home))
    try:
        yield demo_home
    finally:
        os.environ.clear()
        os.environ.update(original_environment)
