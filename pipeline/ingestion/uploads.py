"""Sharing and deleting uploads. Only the owner may do either."""

from collections.abc import Sequence
from uuid import UUID

from sqlalchemy import Connection, delete, update
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from pipeline.errors import ConflictError, NotFoundError
from pipeline.ingestion.deletion import delete_entries
from pipeline.review.cases import lock_chains, refresh_cases
from pipeline.store.chains.uploads import has_shared_verdicts, list_submission_uploads
from pipeline.store.models import SubmissionRow, UploadRow
from pipeline.store.models.bulk import match_any
from pipeline.store.postgres.database import Lock, acquire_transaction_lock


def register_uploads(connection: Connection, entry_ids: Sequence[str], account_id: int) -> None:
    """Make new entries private to `account_id`. An entry that is already registered is unchanged."""
    rows = [{"entry_id": entry_id, "account_id": account_id} for entry_id in entry_ids]
    connection.execute(insert(UploadRow).on_conflict_do_nothing(), rows)


def set_upload_shared(session: Session, submission_id: UUID, account_id: int, is_shared: bool) -> None:
    """Share the entries of an upload with every user, or make them private again."""
    if not (uploads := list_submission_uploads(session, _load_own_upload(session, submission_id, account_id))):
        raise ConflictError("This upload has no stored chain of yours to share.")
    chain_ids = [chain.chain_id for upload in uploads for chain in upload.entry.chains]
    lock_chains(session.connection(), chain_ids)
    if not is_shared and has_shared_verdicts(session, chain_ids, account_id):
        raise ConflictError(
            "This upload cannot become private, because another user has recorded a verdict on it, "
            "or one of its verdicts was copied to another chain. You can still delete it."
        )
    # The rows were read before the lock, so the update must not depend on their loaded state.
    is_selected = match_any(UploadRow.entry_id, [upload.entry_id for upload in uploads])
    session.execute(update(UploadRow).where(is_selected).values(is_shared=is_shared))
    refresh_cases(session.connection(), chain_ids)


def delete_upload(session: Session, submission_id: UUID, account_id: int) -> None:
    """Delete an upload in any state, with its entries, their results and their verdicts."""
    # The lock prevents a job from registering entries after they have been listed.
    acquire_transaction_lock(session.connection(), Lock.INGESTION)
    submission = _load_own_upload(session, submission_id, account_id)
    delete_entries(session.connection(), [upload.entry_id for upload in list_submission_uploads(session, submission)])
    session.execute(delete(SubmissionRow).filter_by(submission_id=submission_id))


def _load_own_upload(session: Session, submission_id: UUID, account_id: int) -> SubmissionRow:
    submission = session.get(SubmissionRow, submission_id)
    if not submission or submission.account_id != account_id or submission.file_name is None:
        raise NotFoundError(f"You have no upload {submission_id}.")
    return submission
