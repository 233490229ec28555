"""`chopboard sync`"""

import sys
from itertools import chain
from pathlib import Path

import click

from pipeline.commands.console import Console
from pipeline.commands.ingest import run_and_report_ingestion
from pipeline.commands.method_options import parse_parameter_sets
from pipeline.commands.options import add_execution_options, wait_option
from pipeline.errors import ChopboardError, InputError
from pipeline.processes.worker_process import ResourceLimits


@click.command()
@click.argument("file", required=False, envvar="CHOPBOARD_SOURCES", type=click.Path(path_type=Path, readable=False))
@wait_option
@click.option("--verbose", is_flag=True, help="Report progress even where there is no terminal.")
@add_execution_options
def sync(file: Path | None, should_wait: bool, verbose: bool, jobs: int, limits: ResourceLimits) -> None:
    """Bring the database up to date with the sources in a TOML FILE. Under cron, it prints errors only.

    FILE defaults to CHOPBOARD_SOURCES, or else to sources.toml in CHOPBOARD_HOME.
    """
    from pipeline import settings
    from pipeline.jobs.ingestion_run import ExecutionOptions, IngestionRequest
    from pipeline.maintenance.schema import open_database
    from pipeline.sources.config import read_sources

    file = file or settings.get_home() / "sources.toml"
    sources = read_sources(file)
    try:
        parameter_sets = list(chain.from_iterable(map(parse_parameter_sets, sources.methods)))
    except InputError as error:
        raise ChopboardError(f"{file}: methods, {error}") from error
    with Console(quiet=not (verbose or sys.stderr.isatty())) as console, open_database() as engine:
        run_and_report_ingestion(
            engine,
            IngestionRequest("sync", sources, file, parameter_sets),
            ExecutionOptions(jobs, limits, should_wait),
            console,
        )
