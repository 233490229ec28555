"""One run of `ingest`, `sync` or `retry`: load the inputs, queue the stale chains, and consume the job queue.

Every step commits separately and is safe to repeat, so after a kill or an outage the next run resumes the work.
"""

from collections import Counter, deque
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Engine

from pipeline.errors import sanitise_text
from pipeline.ingestion.conflicts import Change
from pipeline.ingestion.legacy_chains import correct_legacy_chains
from pipeline.ingestion.loader import Loader
from pipeline.ingestion.packing import pack_file
from pipeline.ingestion.reporting import FailureLog, Observer
from pipeline.ingestion.steps import Step, plan_steps, run_step
from pipeline.jobs.worker import Worker
from pipeline.processes.pool import ProcessPool
from pipeline.processes.worker_process import ResourceLimits
from pipeline.review.cases import backfill_cases
from pipeline.sources.config import Sources
from pipeline.store.chains.failed_chains import list_failed_chains, reset_failed_chains
from pipeline.store.chains.runs import finish_run, start_run
from pipeline.store.jobs import job_queue, recovery
from pipeline.store.postgres.database import Lock, acquire_transaction_lock, hold_session_lock
from pipeline.store.postgres.retry import retry_on_disconnect
from pipeline.store.results.method_settings import ParameterSet, adopt_settings, load_settings
from pipeline.store.results.staleness import list_stale_chain_ids


@dataclass(frozen=True)
class IngestionRequest:
    command: str
    sources: Sources
    sources_file: Path | None = None  # a sync covers every stored chain; other runs cover the chains that they name
    parameter_sets: Sequence[ParameterSet] = ()  # in addition to the defaults
    chain_ids: Sequence[str] = ()  # in addition to those in `sources`
    may_replace: bool = False


@dataclass(frozen=True)
class ExecutionOptions:
    jobs: int = 1
    limits: ResourceLimits = field(default_factory=ResourceLimits)
    should_wait: bool = True  # whether to consume the job queue until it is empty


class IngestionSummary(NamedTuple):
    changes: Counter[Change]
    computed_count: int
    queued_count: int


class _StartedRun(NamedTuple):
    run_id: int
    setting_ids: list[int]
    default_setting_ids: list[int]


def run_ingestion(
    engine: Engine, request: IngestionRequest, execution: ExecutionOptions, observer: Observer
) -> IngestionSummary:
    failures = FailureLog(observer, request.sources.ignore)
    is_sync = request.sources_file is not None
    run_id, setting_ids, default_setting_ids = retry_on_disconnect(
        engine, partial(_start_run, engine, request), observer.log_info
    )
    with (
        ProcessPool(execution.jobs, execution.limits, partial(import_module, pack_file.__module__)) as reader_pool,
        Worker(engine, execution.jobs, execution.limits, observer, failures.add_chain_failure) as worker,
    ):
        loader = Loader(engine, reader_pool, observer, failures, run_id, setting_ids, not is_sync, request.may_replace)
        loader.chain_ids.update(request.chain_ids)
        steps = deque(plan_steps(loader, request.sources))
        if request.command != "retry":
            steps.appendleft(Step([], partial(correct_legacy_chains, loader, default_setting_ids)))

        def resume_run() -> IngestionSummary:
            with hold_session_lock(engine, Lock.SYNC) if is_sync else nullcontext():
                while steps:
                    run_step(loader, steps[0])
                    steps.popleft()
                reader_pool.close()
                named_chain_ids = None if is_sync else loader.chain_ids
                if named_chain_ids and not worker.finished_count:
                    with engine.begin() as connection:
                        reset_failed_chains(connection, named_chain_ids)  # naming a failed chain retries it
                _enqueue_stale_chains(engine, run_id, setting_ids, named_chain_ids)
                if not is_sync:
                    _enqueue_stale_chains(engine, run_id, default_setting_ids, None)
                if execution.should_wait:
                    worker.consume_jobs(until_empty=True)
                with engine.begin() as connection:
                    failed_chains = list_failed_chains(connection, named_chain_ids, with_uploads=not is_sync)
                    for chain_id, reason in failed_chains.items():
                        failures.add_chain_failure(chain_id, reason)
                    finish_run(connection, run_id, len(failures))
                    queued_count = job_queue.count_queued_chains(connection).total
                return IngestionSummary(loader.changes, worker.computed_count, queued_count)

        return retry_on_disconnect(engine, resume_run, observer.log_info)


def _start_run(engine: Engine, request: IngestionRequest) -> _StartedRun:
    with engine.begin() as connection:
        acquire_transaction_lock(connection, Lock.INGESTION)
        setting_ids, default_setting_ids = adopt_settings(connection, request.parameter_sets)
        sources_file = sanitise_text(request.sources_file.absolute()) if request.sources_file else None
        run_id = start_run(connection, request.command, sources_file)
    backfill_cases(engine)  # a changed default setting outdates review cases
    return _StartedRun(run_id, setting_ids, default_setting_ids)


def _enqueue_stale_chains(engine: Engine, run_id: int, setting_ids: list[int], chain_ids: set[str] | None) -> None:
    """Queue the stale chains among `chain_ids` with a higher priority, or with None every stale chain."""
    with engine.begin() as connection:
        acquire_transaction_lock(connection, Lock.INGESTION)
        if not (stale_ids := list_stale_chain_ids(connection, load_settings(connection, setting_ids), chain_ids)):
            return
        recovery.retry_stalled_jobs(connection)  # so that their chains count as waiting
        waiting_ids = job_queue.list_waiting_chain_ids(connection, setting_ids)
        unqueued_ids = [chain_id for chain_id in stale_ids if chain_id not in waiting_ids]
        priority = job_queue.NEW_CHAIN_PRIORITY if chain_ids else job_queue.STALE_CHAIN_PRIORITY
        job_queue.enqueue_chains(connection, job_queue.AnalysisJob(unqueued_ids, setting_ids, run_id), priority)
