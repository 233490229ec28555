"""Reading and updating a submission while its jobs run."""

from collections.abc import Iterable, Sequence
from uuid import UUID

from sqlalchemy import Connection, exists, func, select
from sqlalchemy.orm import Session, defer

from pipeline.errors import sanitise_text
from pipeline.store.models import AssignmentRow, ChainRow, ChainStatus, SubmissionRow, SubmissionState
from pipeline.store.models.bulk import match_any


def lock_unfinished_submission(session: Session, submission_id: UUID) -> SubmissionRow | None:
    """Lock and return the submission without its `contents`. Return None if it is finished or deleted."""
    query = select(SubmissionRow).filter_by(submission_id=submission_id, finished_at=None)
    query = query.options(defer(SubmissionRow.contents)).execution_options(populate_existing=True)
    return session.scalar(query.with_for_update(of=SubmissionRow))


def load_upload_contents(session: Session, submission_id: UUID) -> bytes:
    query = select(SubmissionRow.contents).filter_by(submission_id=submission_id)
    return session.scalar(query) or b""


def add_problems(submission: SubmissionRow, problems: Iterable[str]) -> None:
    """Append the `problems` that `submission` does not have yet, since a job may run twice."""
    new_problems = [problem for problem in map(sanitise_text, problems) if problem not in submission.problems]
    submission.problems = [*submission.problems, *new_problems]


def finish_submission(submission: SubmissionRow, has_result: bool, problems: Iterable[str] = ()) -> None:
    add_problems(submission, problems)
    submission.state = SubmissionState.DONE if has_result else SubmissionState.FAILED
    submission.contents = None
    submission.finished_at = func.now()


def load_stored_refusal(connection: Connection, chain_id: str, setting_ids: Sequence[int]) -> str | None:
    """Return the distinct reasons for which the methods of `setting_ids` refused the chain, joined by semicolons."""
    query = select(func.string_agg(AssignmentRow.refusal.distinct(), "; ")).where(AssignmentRow.chain_id == chain_id)
    return connection.scalar(query.where(AssignmentRow.setting_id.in_(setting_ids)))


def is_any_chain_done(connection: Connection, chain_ids: Sequence[str]) -> bool:
    is_done = match_any(ChainRow.chain_id, chain_ids) & (ChainRow.status == ChainStatus.DONE)
    return bool(connection.scalar(select(exists().where(is_done))))
