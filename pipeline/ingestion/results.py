"""Saving what was computed for a batch of chains, and refreshing their comparisons."""

from collections.abc import Sequence

from sqlalchemy import Connection

from pipeline.ingestion.comparisons import refresh_comparisons
from pipeline.processes.worker_process import Failure
from pipeline.store.chains.failed_chains import ChainOutcome, fail_chains
from pipeline.store.chains.records import AnalysisTask, ChainResults
from pipeline.store.postgres.database import Lock, acquire_transaction_lock
from pipeline.store.results.chain_results import (
    finish_chains,
    limit_idle_time,
    lock_task_chains,
    replace_analysis_results,
    replace_assignments,
)

type TaskResults = Sequence[tuple[AnalysisTask, ChainResults | Failure]]


def save_results(connection: Connection, results: TaskResults, run_id: int) -> list[ChainOutcome]:
    """Save `results` under `run_id`, and return each chain's new status.

    A result is discarded if its chain has changed or been deleted since its task was loaded.
    """
    limit_idle_time(connection)
    acquire_transaction_lock(connection, Lock.REFERENCES, shared=True)
    current_keys = lock_task_chains(connection, (task.chain_id for task, _ in results))
    results = [(task, result) for task, result in results if task.input_key in current_keys]
    completed_tasks = [(task, result) for task, result in results if isinstance(result, ChainResults)]
    failure_reasons = {task.chain_id: result.reason for task, result in results if isinstance(result, Failure)}

    replace_analysis_results(connection, completed_tasks)
    replace_assignments(connection, completed_tasks, run_id)
    outcomes = finish_chains(connection, [task.chain_id for task, _ in completed_tasks])
    outcomes += fail_chains(connection, failure_reasons)
    refresh_comparisons(connection, [task.chain_id for task, _ in results])
    return outcomes
