"""The task that analyses stored chains, and the worker that runs it. A worker needs nothing but the database."""

import asyncio
import os
import socket
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Self

import psycopg
from procrastinate import Blueprint, JobContext
from procrastinate.exceptions import JobAborted
from procrastinate.jobs import Job
from sqlalchemy import Connection, Engine
from sqlalchemy.exc import DataError, IntegrityError

from pipeline.errors import describe_error
from pipeline.ingestion.reporting import Observer
from pipeline.ingestion.results import TaskResults, save_results
from pipeline.jobs.analysis import analyse_chain, warm_up
from pipeline.jobs.consumer import Consumer
from pipeline.jobs.entry_features import compute_entry_features
from pipeline.processes.pool import ProcessPool
from pipeline.processes.worker_process import Failure, ResourceLimits
from pipeline.store.chains.failed_chains import ChainOutcome, fail_chains
from pipeline.store.chains.records import AnalysisTask, ChainResults
from pipeline.store.jobs import job_queue, recovery
from pipeline.store.jobs.job_queue import AnalysisJob
from pipeline.store.models import ChainStatus
from pipeline.store.postgres.database import describe_database_error
from pipeline.store.results.method_settings import load_settings
from pipeline.store.results.staleness import load_tasks

MAX_INTERRUPTIONS = 10  # of a job with one chain
MIN_INTERRUPTIONS_FOR_ISOLATION = 3
_COMMIT_INTERVAL_SECONDS = 5  # within one job, so that a slow chain delays few others
_REJECTED_ROW_ERRORS = (DataError, IntegrityError, psycopg.DataError, psycopg.IntegrityError)

blueprint = Blueprint()


@blueprint.task(name=job_queue.ANALYSE_TASK, queue=job_queue.CHAIN_QUEUE, pass_context=True)
async def analyse_chains(context: JobContext, /, **_arguments: object) -> None:
    """Analyse the chains of an `AnalysisJob`. An exception is no chain's fault, so it stops the worker."""
    worker: Worker = context.additional_context["executor"]
    consumer: Consumer = context.additional_context["consumer"]
    try:
        await worker.execute_job(context.job, consumer.stopped)
    except Exception as error:
        consumer.stop(error)
        raise JobAborted from error


class Worker:
    """Consumes the chains' job queue with up to `process_count` processes, which start on first use.

    `report_failure` is called with a failed chain's id and the reason.
    """

    def __init__(
        self,
        engine: Engine,
        process_count: int,
        limits: ResourceLimits,
        observer: Observer,
        report_failure: Callable[[str, str], None],
    ) -> None:
        self._engine = engine
        self._process_count = process_count
        self._limits = limits
        self._observer = observer
        self._report_failure = report_failure
        self._pool: ProcessPool | None = None
        self._count_lock = threading.Lock()
        self.finished_count = 0  # chains that are done, skipped or failed
        self.computed_count = 0  # chains that are done

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.close()

    def consume_jobs(self, until_empty: bool) -> None:
        """Run jobs. With `until_empty`, return once no worker has a job left.

        It raises the database's errors, and is safe to call again afterwards.
        """
        with self._engine.begin() as connection:
            recovery.retry_stalled_jobs(connection)
            queued_count = job_queue.count_queued_chains(connection).total
        if until_empty and not queued_count:
            return
        if not self._pool:
            process_count = min(self._process_count, queued_count) if until_empty else self._process_count
            self._pool = ProcessPool(process_count, self._limits, warm_up)
        self._pool.start_all()
        name = f"{socket.gethostname()[:28]} (pid {os.getpid()}, {self._pool.count} jobs)"
        with self._observer.show_progress("Cutting") as show_progress:

            def update_progress(connection: Connection) -> None:
                if remaining_count := job_queue.count_queued_chains(connection).total:
                    show_progress(self.finished_count, self.finished_count + remaining_count)

            consumer = Consumer(blueprint, job_queue.CHAIN_QUEUE, self._pool.count, self, name)
            consumer.run(self._engine, until_empty, update_progress)

    async def execute_job(self, job: Job, stopped: threading.Event) -> None:
        assert self._pool
        await asyncio.wrap_future(self._pool.threads.submit(self._dispatch_job, job, stopped))

    def _dispatch_job(self, job: Job, stopped: threading.Event) -> None:
        """One chain may be what kills workers. So an often interrupted job is split, and only that chain fails."""
        arguments = AnalysisJob(**job.task_kwargs)  # type: ignore[arg-type]
        interruption_count = arguments.interruptions + job.attempts
        has_one_chain = len(arguments.chain_ids) == 1
        if has_one_chain and interruption_count >= MAX_INTERRUPTIONS:
            self._fail_chain(arguments.chain_ids[0], f"its worker died, in {MAX_INTERRUPTIONS} tries")
        elif interruption_count >= MIN_INTERRUPTIONS_FOR_ISOLATION and job.lock != job_queue.ISOLATION_LOCK:
            arguments = replace(arguments, interruptions=interruption_count if has_one_chain else 0)
            with self._engine.begin() as connection:
                job_queue.enqueue_isolated_chains(connection, arguments, job.priority)
        else:
            self._analyse_chains(arguments, stopped)

    def _analyse_chains(self, job: AnalysisJob, stopped: threading.Event) -> None:
        """Compute and save what is still stale, so a job that runs twice stores the same results."""
        assert self._pool
        with self._engine.connect() as connection:
            tasks = load_tasks(connection, job.chain_ids, load_settings(connection, job.setting_ids))
        results: list[tuple[AnalysisTask, ChainResults | Failure]] = []
        last_commit_time = time.monotonic()
        with self._pool.acquire_worker() as process:
            for task in tasks:
                if stopped.is_set():
                    raise JobAborted
                results.append((task, process.call(analyse_chain, task)))
                if task is tasks[-1] or time.monotonic() > last_commit_time + _COMMIT_INTERVAL_SECONDS:
                    self._save_results(results, job.run_id)
                    results = []
                    last_commit_time = time.monotonic()
            for entry_id, reason in compute_entry_features(self._engine, process, job.chain_ids).items():
                self._observer.log_info(f"{entry_id}: its chains together have no graph features: {reason}")

    def _save_results(self, results: TaskResults, run_id: int) -> None:
        """Save `results` in one transaction. If that is rejected, save each chain's alone, and fail the rejected."""
        try:
            with self._engine.begin() as connection:
                outcomes = save_results(connection, results, run_id)
        except (*_REJECTED_ROW_ERRORS, ArithmeticError, LookupError, ValueError) as error:
            if len(results) > 1:
                for result in results:
                    self._save_results([result], run_id)
                return
            ((task, _),) = results
            cause = describe_database_error(error) if isinstance(error, _REJECTED_ROW_ERRORS) else describe_error(error)
            self._fail_chain(task.chain_id, f"its results cannot be stored ({cause})")
        else:
            self._report_outcomes(outcomes)

    def _fail_chain(self, chain_id: str, reason: str) -> None:
        with self._engine.begin() as connection:
            outcomes = fail_chains(connection, {chain_id: reason})
        self._report_outcomes(outcomes)

    def _report_outcomes(self, outcomes: list[ChainOutcome]) -> None:
        with self._count_lock:
            self.finished_count += len(outcomes)
            for chain_id, status, reason in outcomes:
                if status == ChainStatus.FAILED:
                    self._report_failure(chain_id, reason or "")
                elif status == ChainStatus.SKIPPED:
                    self._observer.log_info(f"skipped {chain_id}: {reason}")
                else:
                    self.computed_count += 1
