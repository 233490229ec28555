"""The state of ingestion, as `chopboard status` and the overview show it."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TypedDict, cast

from sqlalchemy import Connection, column, func, select, table, text

from pipeline.store.chains.runs import UPLOAD_COMMAND
from pipeline.store.chains.visibility import is_chain_listed, is_listed
from pipeline.store.jobs import job_queue, recovery
from pipeline.store.models import ChainRow, ChainStatus, RunRow
from pipeline.store.references.releases import list_releases

_RATE_WINDOW = timedelta(minutes=1)
_FAILURES = table("failures", *map(column, ("subject", "kind", "reason", "failed_at")))


class RunSummary(TypedDict):
    run_id: int
    command: str
    sources_file: str | None
    program_version: str
    started_at: datetime
    finished_at: datetime | None
    failure_count: int | None
    new_chains: int


class ReleaseSummary(TypedDict):
    source: str
    content: str
    name: str
    loaded_at: datetime


class FailureSummary(TypedDict):
    subject: str
    kind: str
    reason: str
    failed_at: datetime | None


@dataclass(frozen=True)
class Health:
    """The field names, here and in the summaries, are the keys of `status --format json`."""

    chains: dict[str, int]  # by status
    queued: int  # chains, including those in progress
    in_progress: int
    workers: list[str]
    chains_per_second: float
    seconds_left: float | None
    runs: list[RunSummary]  # the latest of each command and sources file
    releases: list[ReleaseSummary]  # the current ones
    failure_count: int
    failures: list[FailureSummary]  # the latest


def measure_health(connection: Connection, failure_limit: int, includes_uploads: bool = True) -> Health:
    """Return the state with at most `failure_limit` failures.

    Private uploads are in no count, and shared ones only with `includes_uploads`.
    """
    queued_counts = job_queue.count_queued_chains(connection)
    rate = _measure_chains_per_second(connection, is_working=bool(queued_counts.running))
    failures = select(_FAILURES).where(is_chain_listed(_FAILURES.c.subject, includes_uploads))
    latest_failures = failures.order_by(_FAILURES.c.failed_at.desc().nulls_last(), _FAILURES.c.subject)
    return Health(
        chains=_count_chains(connection, includes_uploads),
        queued=queued_counts.total,
        in_progress=queued_counts.running,
        workers=recovery.list_worker_names(connection),
        chains_per_second=rate,
        seconds_left=queued_counts.total / rate if queued_counts.running and rate else None,
        runs=_list_latest_runs(connection),
        releases=[
            ReleaseSummary(
                source=release.source, content=release.content, name=release.name, loaded_at=release.loaded_at
            )
            for release in list_releases(connection)
            if release.is_current
        ],
        failure_count=connection.execute(select(func.count()).select_from(failures.subquery())).scalar_one(),
        failures=[
            FailureSummary(subject=subject, kind=kind, reason=reason, failed_at=failed_at)
            for subject, kind, reason, failed_at in connection.execute(latest_failures.limit(failure_limit))
        ],
    )


def _list_latest_runs(connection: Connection) -> list[RunSummary]:
    run_ids = (
        select(func.max(RunRow.run_id))
        .where(RunRow.command != UPLOAD_COMMAND)
        .group_by(RunRow.command, RunRow.sources_file)
    )
    columns = (getattr(RunRow, name) for name in RunSummary.__annotations__)
    runs = connection.execute(select(*columns).where(RunRow.run_id.in_(run_ids)).order_by(RunRow.run_id))
    return [cast(RunSummary, dict(run)) for run in runs.mappings()]


def _count_chains(connection: Connection, includes_uploads: bool) -> dict[str, int]:
    """Count chains by status. Most are done, and that count is derived, since scanning them would be slow."""
    unfinished = select(ChainRow.status, func.count()).where(text("status <> 'done'")).group_by(ChainRow.status)
    counts = dict(connection.execute(unfinished).all())
    counts[ChainStatus.DONE] = (connection.scalar(select(func.sum(RunRow.new_chains))) or 0) - sum(counts.values())
    hidden = select(ChainRow.status, func.count()).where(~is_listed(ChainRow.entry_id, includes_uploads))
    hidden_counts = dict(connection.execute(hidden.group_by(ChainRow.status)).all())
    return {status: counts.get(status, 0) - hidden_counts.get(status, 0) for status in ChainStatus}


def _measure_chains_per_second(connection: Connection, is_working: bool) -> float:
    """Average over `_RATE_WINDOW`, which ends now if `is_working`, and otherwise when the last chain finished."""
    end = connection.scalar(select(func.now() if is_working else func.max(ChainRow.finished_at)))
    if not end:
        return 0.0
    recent = select(func.count(), func.min(ChainRow.finished_at)).where(ChainRow.finished_at > end - _RATE_WINDOW)
    chain_count, start = connection.execute(recent).one()
    return chain_count / max(1, (end - start).total_seconds()) if start else 0.0
