"""Accepting uploads and reruns, within the limits for an account and for the database."""

from collections.abc import Mapping
from uuid import UUID

from sqlalchemy.orm import Session

from pipeline.errors import BusyError, InputError, LimitError, sanitise_text
from pipeline.store.jobs.submissions import add_submission, count_settings, count_unfinished_submissions
from pipeline.store.models import SubmissionRow
from pipeline.store.review.chain_details import load_chain
from pipeline.structure.file_names import STRUCTURE_FILES, has_structure_extension, is_archive_name

MAX_UNFINISHED_PER_ACCOUNT = 100
MAX_SETTING_COUNT = 20_000  # `setting_id` is a smallint, and ingestion must always be able to allocate one
_MAX_FILE_NAME_LENGTH = 200


def submit_upload(session: Session, account_id: int, path: str, contents: bytes) -> UUID:
    """Queue an upload, and return its submission id. Only the base name of the client's `path` is stored."""
    file_name = sanitise_text(path).replace("\\", "/").rpartition("/")[2].strip()[-_MAX_FILE_NAME_LENGTH:]
    if not (has_structure_extension(file_name) or is_archive_name(file_name)):
        raise InputError(
            f"{file_name or 'file'}: only {STRUCTURE_FILES} can be read, alone or in a zip or tar archive."
        )
    return _submit(session, SubmissionRow(account_id=account_id, file_name=file_name, contents=contents))


def submit_rerun(session: Session, account_id: int, chain_id: str, parameters: Mapping[str, object]) -> UUID:
    """Queue a rerun, and return its submission id. `parameters` has the overrides, and optionally the `method`."""
    chain = load_chain(session, chain_id)
    if count_settings(session) >= MAX_SETTING_COUNT:
        raise LimitError(f"The database holds {MAX_SETTING_COUNT:,} sets of parameters, which is the limit for reruns.")
    return _submit(session, SubmissionRow(account_id=account_id, chain_ids=[chain.chain_id], parameters=parameters))


def _submit(session: Session, submission: SubmissionRow) -> UUID:
    if count_unfinished_submissions(session, submission.account_id) >= MAX_UNFINISHED_PER_ACCOUNT:
        raise BusyError(
            f"You have {MAX_UNFINISHED_PER_ACCOUNT} submissions waiting. `chopboard ingest` takes any number of files."
        )
    return add_submission(session, submission)
