"""`chopboard ingest`"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pipeline.commands.console import Console
from pipeline.commands.method_options import add_stored_parameter_options, select_stored_parameter_set
from pipeline.commands.options import add_execution_options, paths_argument, predicted_option, wait_option
from pipeline.processes.worker_process import ResourceLimits

if TYPE_CHECKING:
    from sqlalchemy import Engine

    from pipeline.jobs.ingestion_run import ExecutionOptions, IngestionRequest
    from pipeline.sources.config import Sources
    from pipeline.sources.input_files import ReadOptions


@click.command()
@paths_argument
@wait_option
@click.option("--replace", "may_replace", is_flag=True, help="Let these files replace chains that came from others.")
@click.option("--as-model", is_flag=True, help="Name each file's entry after the file, whatever its header says.")
@predicted_option
@click.option("--quiet", is_flag=True, help="Print errors only.")
@add_execution_options
@add_stored_parameter_options
def ingest(
    paths: tuple[Path, ...],
    should_wait: bool,
    may_replace: bool,
    as_model: bool,
    is_predicted: bool | None,
    quiet: bool,
    jobs: int,
    limits: ResourceLimits,
    **parameter_options: Any,
) -> None:
    """Store the protein chains of files, directories, archives, ids and lists of ids, and compute what is stale.

    KluDo's options store a second set of results for these chains, beside that of the defaults.
    """
    from pipeline.jobs.ingestion_run import ExecutionOptions, IngestionRequest
    from pipeline.maintenance.schema import open_database
    from pipeline.sources.input_files import ReadOptions

    sources = _build_sources(paths, ReadOptions(is_predicted=is_predicted, as_model=as_model))
    request = IngestionRequest(
        "ingest", sources, parameter_sets=[select_stored_parameter_set(parameter_options)], may_replace=may_replace
    )
    with Console(quiet) as console, open_database() as engine:
        run_and_report_ingestion(engine, request, ExecutionOptions(jobs, limits, should_wait), console)


def run_and_report_ingestion(
    engine: Engine, request: IngestionRequest, execution: ExecutionOptions, console: Console
) -> None:
    from pipeline.ingestion.conflicts import Change
    from pipeline.jobs.ingestion_run import run_ingestion

    summary = run_ingestion(engine, request, execution, console)
    counts = ", ".join(f"{summary.changes[kind]} {kind}" for kind in (Change.NEW, Change.CHANGED, Change.UNCHANGED))
    if request.command == "retry":
        counts = f"{len(request.chain_ids)} tried again"
    outcome = f"{summary.computed_count} computed" if execution.should_wait else f"{summary.queued_count} queued"
    console.log_info(f"chains: {counts}; {outcome}")


def _build_sources(paths: Sequence[Path], read_options: ReadOptions) -> Sources:
    """Divide `paths` into local inputs, ids and lists of ids. A path that exists is never parsed as an id."""
    from pipeline.sources.config import LocalInput, Sources, build_download_settings
    from pipeline.sources.identifiers import is_id_list, parse_identifier

    local_sources = []
    ids = []
    id_lists = []
    for path in paths:
        if not os.path.lexists(path) and (identifier := parse_identifier(str(path))):
            ids.append(identifier)
        elif is_id_list(path):
            id_lists.append(path)
        else:
            local_sources.append(LocalInput(path, read_options))
    return Sources(paths=local_sources, ids=ids, id_lists=id_lists, downloads=build_download_settings())
