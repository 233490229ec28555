"""Recording each run, and the inputs that failed in it."""

from collections.abc import Iterable, Mapping
from datetime import timedelta
from importlib.metadata import version

from sqlalchemy import Connection, bindparam, delete, func, select, update
from sqlalchemy.dialects.postgresql import insert

from pipeline.store.models import FailedInputRow, RunRow
from pipeline.store.models.bulk import match_any

# The commands of the runs that the web service starts.
UPLOAD_COMMAND = "upload"
RERUN_COMMAND = "rerun"
_FAILURE_RETENTION = timedelta(days=30)


def start_run(connection: Connection, command: str, sources_file: str | None) -> int:
    """Insert a run, and return its id. Only a sync has a `sources_file`."""
    statement = insert(RunRow).values(command=command, sources_file=sources_file, program_version=version("chopboard"))
    return connection.execute(statement.returning(RunRow.run_id)).scalar_one()


def add_new_chain_counts(connection: Connection, counts_by_run_id: Mapping[int, int]) -> None:
    """Add each count, which is negative for deleted chains, to the `new_chains` of its run."""
    statement = update(RunRow).where(RunRow.run_id == bindparam("id"))
    rows = [{"id": run_id, "count": count} for run_id, count in counts_by_run_id.items()]
    connection.execute(statement.values(new_chains=RunRow.new_chains + bindparam("count")), rows)


def record_failures(connection: Connection, run_id: int, subjects: Iterable[str], reasons: Mapping[str, str]) -> None:
    """Delete the earlier failures of `subjects`, which were just read, and store `reasons` by subject."""
    connection.execute(delete(FailedInputRow).where(match_any(FailedInputRow.subject, subjects)))
    if reasons:
        upsert = insert(FailedInputRow)
        rows = [{"subject": subject, "reason": reason, "run_id": run_id} for subject, reason in sorted(reasons.items())]
        connection.execute(upsert.on_conflict_do_update(index_elements=["subject"], set_=upsert.excluded), rows)


def finish_run(connection: Connection, run_id: int, failure_count: int) -> None:
    """Record the end of the run, and delete the failures that are older than `_FAILURE_RETENTION`.

    A sync reports every remaining failure of its inputs, so those of earlier syncs of its sources file are deleted too.
    """
    statement = update(RunRow).filter_by(run_id=run_id).values(finished_at=func.now(), failure_count=failure_count)
    sources_file = connection.execute(statement.returning(RunRow.sources_file)).scalar_one()
    is_outdated = FailedInputRow.failed_at < func.now() - _FAILURE_RETENTION
    if sources_file:
        earlier_run_ids = select(RunRow.run_id).where(RunRow.sources_file == sources_file, RunRow.run_id < run_id)
        is_outdated |= FailedInputRow.run_id.in_(earlier_run_ids)
    connection.execute(delete(FailedInputRow).where(is_outdated))
