"""Inserting and reading submissions, which are uploads and reruns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session

from pipeline.errors import NotFoundError
from pipeline.store.jobs.job_queue import enqueue_submission
from pipeline.store.models import (
    ChainRow,
    EntryRow,
    SettingRow,
    SubmissionRow,
    UploadRow,
)
from pipeline.store.models.bulk import match_any

_IS_UNFINISHED = SubmissionRow.finished_at.is_(None)
_IS_SHARED = exists().where(
    ChainRow.chain_id == SubmissionRow.chain_ids[1],
    UploadRow.entry_id == ChainRow.entry_id,
    UploadRow.is_shared,
    SubmissionRow.file_name.is_not(None),
)


class SubmittedChain(NamedTuple):
    chain_id: str
    length: int
    status: str
    reason: str | None
    title: str | None


@dataclass(frozen=True)
class SubmissionSummary:
    submission: SubmissionRow
    is_shared: bool


@dataclass(frozen=True)
class SubmissionProgress(SubmissionSummary):
    chains: Sequence[SubmittedChain]
    preceding_count: int  # of the account's earlier submissions that are unfinished


def add_submission(session: Session, submission: SubmissionRow) -> UUID:
    """Insert `submission` and its job, and return its id."""
    session.add(submission)
    session.flush()
    enqueue_submission(session.connection(), submission.submission_id, submission.account_id)
    return submission.submission_id


def load_submission_progress(session: Session, submission_id: UUID, account_id: int) -> SubmissionProgress:
    """Raises NotFoundError unless `submission_id` belongs to `account_id`."""
    is_own = SubmissionRow.account_id == account_id
    query = select(SubmissionRow, _IS_SHARED).where(SubmissionRow.submission_id == submission_id, is_own)
    if not (row := session.execute(query.execution_options(populate_existing=True)).first()):
        raise NotFoundError(f"You have no submission {submission_id}.")
    submission, is_shared = row
    chain_rows = session.execute(
        select(ChainRow.chain_id, ChainRow.length, ChainRow.status, ChainRow.reason, EntryRow.title)
        .join(ChainRow.entry)
        .where(match_any(ChainRow.chain_id, submission.chain_ids))
        .order_by(ChainRow.chain_id)
    )
    chains = list(map(SubmittedChain._make, chain_rows))
    preceding = select(func.count()).where(_IS_UNFINISHED, is_own, SubmissionRow.submitted_at < submission.submitted_at)
    preceding_count = 0 if submission.finished_at else session.scalars(preceding).one()
    return SubmissionProgress(submission, is_shared, chains, preceding_count)


def list_submissions(session: Session, account_id: int, limit: int) -> list[SubmissionSummary]:
    """Return the latest `limit` submissions of `account_id`."""
    query = select(SubmissionRow, _IS_SHARED).where(SubmissionRow.account_id == account_id)
    rows = session.execute(query.order_by(SubmissionRow.submitted_at.desc()).limit(limit))
    return [SubmissionSummary(*row) for row in rows]


def count_unfinished_submissions(session: Session, account_id: int) -> int:
    return session.scalars(select(func.count()).where(_IS_UNFINISHED, SubmissionRow.account_id == account_id)).one()


def count_settings(session: Session) -> int:
    return session.scalars(select(func.count()).select_from(SettingRow)).one()
