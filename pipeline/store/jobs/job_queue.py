"""Deferring and counting jobs, in Procrastinate's tables and in the caller's transaction.

There are two job queues. Workers, `ingest`, `sync` and `retry` consume `CHAIN_QUEUE`, and `serve` alone consumes
`SUBMISSION_QUEUE`. Released databases hold jobs, so the names of queues, tasks and arguments must not change.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import batched
from typing import NamedTuple
from uuid import UUID

from procrastinate import SyncPsycopgConnector
from procrastinate.jobs import Job
from procrastinate.manager import JobManager
from procrastinate.types import JSONDict
from sqlalchemy import ColumnElement, Connection, column, exists, func, literal_column, select, table
from sqlalchemy.dialects.postgresql import JSONB

from pipeline.store.postgres.database import get_driver_connection

SCHEMA = "procrastinate"
CHAIN_QUEUE = "chains"
SUBMISSION_QUEUE = "submissions"

ANALYSE_TASK = "analyse"
START_SUBMISSION_TASK = "start_submission"
ANALYSE_UPLOADED_CHAIN_TASK = "analyse_uploaded_chain"
FINISH_UPLOAD_TASK = "finish_upload"

STALE_CHAIN_PRIORITY = 0
NEW_CHAIN_PRIORITY = 1
_SUBMISSION_PRIORITY = 2
_UPLOAD_STEP_PRIORITY = 3  # a started upload ends before its owner's next submission starts

ISOLATION_LOCK = "isolated"
_MAX_CHAINS_PER_JOB = 40  # about a second of work
_MIN_JOB_COUNT = 8  # so that a few chains still use several cores

_JOBS = table("procrastinate_jobs", column("queue_name"), column("status"), column("args", JSONB), schema=SCHEMA)
_IS_WAITING = _JOBS.c.status == literal_column("'todo'")
_IS_RUNNING = _JOBS.c.status == literal_column("'doing'")


@dataclass(frozen=True)
class AnalysisJob:
    """The arguments of `ANALYSE_TASK`. `interruptions` counts those of an earlier job that this one replaces."""

    chain_ids: list[str]
    setting_ids: list[int]
    run_id: int
    interruptions: int = 0


class QueuedChainCounts(NamedTuple):
    total: int
    running: int


def enqueue_chains(connection: Connection, job: AnalysisJob, priority: int) -> None:
    """Defer `job`, divided into jobs of at most `_MAX_CHAINS_PER_JOB` chains."""
    if job.chain_ids:
        batch_size = min(_MAX_CHAINS_PER_JOB, math.ceil(len(job.chain_ids) / _MIN_JOB_COUNT))
        _defer_chain_batches(connection, job, batch_size, priority, lock=None)


def enqueue_isolated_chains(connection: Connection, job: AnalysisJob, priority: int) -> None:
    """Defer a job for each chain of `job`. All isolated jobs share `ISOLATION_LOCK`, so they run one at a time."""
    _defer_chain_batches(connection, job, 1, priority, ISOLATION_LOCK)


def enqueue_submission(connection: Connection, submission_id: UUID, account_id: int) -> None:
    """Defer an upload or rerun, in the transaction that inserts it. The jobs of `account_id` run one at a time."""
    step: JSONDict = {"submission_id": str(submission_id)}
    _defer_submission_steps(connection, account_id, _SUBMISSION_PRIORITY, [(START_SUBMISSION_TASK, step)])


def enqueue_upload_steps(
    connection: Connection, submission_id: UUID, account_id: int, run_id: int, chain_ids: Sequence[str]
) -> None:
    """Defer a job for each of an upload's `chain_ids`, and then the job that finishes the upload."""
    arguments: JSONDict = {"submission_id": str(submission_id), "run_id": run_id}
    steps = [(ANALYSE_UPLOADED_CHAIN_TASK, arguments | {"chain_id": chain_id}) for chain_id in chain_ids]
    _defer_submission_steps(connection, account_id, _UPLOAD_STEP_PRIORITY, [*steps, (FINISH_UPLOAD_TASK, arguments)])


def list_waiting_chain_ids(connection: Connection, setting_ids: list[int]) -> set[str]:
    """Return the chains of the jobs that have not started and that cover all `setting_ids`."""
    query = select(func.jsonb_array_elements_text(_JOBS.c.args["chain_ids"]))
    covers_settings = _JOBS.c.args["setting_ids"].contains(setting_ids)
    return set(connection.scalars(query.where(_JOBS.c.queue_name == CHAIN_QUEUE, _IS_WAITING, covers_settings)))


def count_queued_chains(connection: Connection) -> QueuedChainCounts:
    """Count the chains in the unfinished jobs of `CHAIN_QUEUE`."""
    chain_count = func.sum(func.jsonb_array_length(_JOBS.c.args["chain_ids"]))
    query = select(chain_count, chain_count.filter(_IS_RUNNING)).where(_match_unfinished_jobs(CHAIN_QUEUE))
    total, running = connection.execute(query).one()
    return QueuedChainCounts(total or 0, running or 0)


def has_unfinished_jobs(connection: Connection, queue_name: str) -> bool:
    return bool(connection.scalar(select(exists().where(_match_unfinished_jobs(queue_name)))))


def extend_search_path(connection: Connection) -> None:
    """Append `SCHEMA` to the search path for this transaction, since Procrastinate's SQL names no schema."""
    search_path = func.concat(func.current_setting("search_path"), f", {SCHEMA}")
    connection.execute(select(func.set_config("search_path", search_path, True)))


def _match_unfinished_jobs(queue_name: str) -> ColumnElement[bool]:
    return (_JOBS.c.queue_name == queue_name) & (_IS_WAITING | _IS_RUNNING)


def _defer_chain_batches(
    connection: Connection, job: AnalysisJob, batch_size: int, priority: int, lock: str | None
) -> None:
    batches = (replace(job, chain_ids=list(batch)) for batch in batched(job.chain_ids, batch_size, strict=False))
    _defer_jobs(connection, CHAIN_QUEUE, priority, lock, ((ANALYSE_TASK, asdict(batch)) for batch in batches))


def _defer_submission_steps(
    connection: Connection, account_id: int, priority: int, steps: Iterable[tuple[str, JSONDict]]
) -> None:
    _defer_jobs(connection, SUBMISSION_QUEUE, priority, f"account:{account_id}", steps)


def _defer_jobs(
    connection: Connection, queue_name: str, priority: int, lock: str | None, calls: Iterable[tuple[str, JSONDict]]
) -> None:
    """Defer a job for each task name and arguments in `calls`, without importing the tasks' code."""
    jobs = [
        Job(queue=queue_name, task_name=name, task_kwargs=arguments, priority=priority, lock=lock, queueing_lock=None)
        for name, arguments in calls
    ]
    extend_search_path(connection)
    JobManager(SyncPsycopgConnector()).batch_defer_jobs(jobs, get_driver_connection(connection))
