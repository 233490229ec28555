"""`chopboard worker` and `chopboard retry`"""

from contextlib import nullcontext, suppress
from functools import partial

import click

from pipeline.commands.console import Console
from pipeline.commands.ingest import run_and_report_ingestion
from pipeline.commands.options import add_execution_options, wait_option
from pipeline.processes.worker_process import ResourceLimits


@click.command()
@click.option("--until-empty", is_flag=True, help="Exit once the queue is empty.")
@add_execution_options
def worker(until_empty: bool, jobs: int, limits: ResourceLimits) -> None:
    """Compute queued chains, until stopped. Any number may run, on any machines that reach the database."""
    from pipeline.jobs.worker import Worker
    from pipeline.maintenance.schema import open_database
    from pipeline.store.postgres.retry import retry_on_disconnect

    # Without --until-empty, a stop signal is the normal exit, and a chain's failure does not change the exit status.
    with (
        nullcontext() if until_empty else suppress(KeyboardInterrupt),
        Console() as console,
        open_database() as engine,
        Worker(engine, jobs, limits, console, console.log_failure) as chain_worker,
    ):
        console.log_info(f"working with {jobs} {'process' if jobs == 1 else 'processes'}")
        retry_on_disconnect(
            engine, partial(chain_worker.consume_jobs, until_empty), console.log_info, forever=not until_empty
        )
        console.log_info(f"chains: {chain_worker.computed_count} computed")


@click.command()
@click.argument("chain_ids", nargs=-1)
@wait_option
@add_execution_options
def retry(chain_ids: tuple[str, ...], should_wait: bool, jobs: int, limits: ResourceLimits) -> None:
    """Queue failed chains again, and compute them. By default, all."""
    from pipeline.jobs.ingestion_run import ExecutionOptions, IngestionRequest
    from pipeline.maintenance.schema import open_database
    from pipeline.sources.config import Sources
    from pipeline.store.chains.failed_chains import list_failed_chains
    from pipeline.store.results.entry_features import delete_entry_failures

    with Console() as console, open_database(create=False) as engine:
        with engine.begin() as connection:
            failed_chains = list_failed_chains(connection, chain_ids or None)
            if not chain_ids:
                delete_entry_failures(connection)
        for chain_id in sorted(set(chain_ids) - failed_chains.keys()):
            console.log_failure(chain_id, "no such failed chain; `chopboard status` lists them")
        run_and_report_ingestion(
            engine,
            IngestionRequest("retry", Sources(), chain_ids=list(failed_chains)),
            ExecutionOptions(jobs, limits, should_wait),
            console,
        )
