"""The ownership of uploaded entries."""

from collections.abc import Sequence
from uuid import UUID

from sqlalchemy import exists, or_, select
from sqlalchemy.orm import Session, contains_eager

from pipeline.store.models import ChainRow, EntryRow, SubmissionRow, UploadRow, VerdictRow
from pipeline.store.models.bulk import match_any


def find_upload(session: Session, chain_id: str | None, entry_id: str | None) -> UploadRow | None:
    """Return the upload of `entry_id`, or else of the entry of `chain_id`. None means that no user uploaded it."""
    chain_entry_id = select(ChainRow.entry_id).where(ChainRow.chain_id == chain_id).scalar_subquery()
    return session.scalar(select(UploadRow).where(UploadRow.entry_id == (entry_id or chain_entry_id)))


def find_submission_id(session: Session, chain_id: str, account_id: int) -> UUID | None:
    """Return the id of the latest upload by `account_id` that contains `chain_id`."""
    query = select(SubmissionRow.submission_id).where(
        SubmissionRow.account_id == account_id,
        SubmissionRow.file_name.is_not(None),
        SubmissionRow.chain_ids.contains([chain_id]),
    )
    return session.scalar(query.order_by(SubmissionRow.submitted_at.desc()).limit(1))


def list_submission_uploads(session: Session, submission: SubmissionRow) -> Sequence[UploadRow]:
    """Return the uploads of `submission` that its account owns, with `entry.chains` loaded."""
    entry_ids = select(ChainRow.entry_id).where(match_any(ChainRow.chain_id, submission.chain_ids))
    return session.scalars(
        select(UploadRow)
        .join(UploadRow.entry)
        .where(UploadRow.entry_id.in_(entry_ids), UploadRow.account_id == submission.account_id)
        .options(contains_eager(UploadRow.entry).selectinload(EntryRow.chains).load_only(ChainRow.chain_id))
    ).all()


def has_shared_verdicts(session: Session, chain_ids: Sequence[str], account_id: int) -> bool:
    """Return whether `chain_ids` have a verdict by another user than `account_id`, or one that was copied."""
    is_by_other_user = match_any(VerdictRow.chain_id, chain_ids) & (VerdictRow.account_id != account_id)
    is_copy = match_any(VerdictRow.copied_from, chain_ids)
    return bool(session.scalar(select(exists().where(or_(is_by_other_user, is_copy)))))
