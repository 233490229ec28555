"""The current user's uploads and reruns."""

from uuid import UUID

from flask_login import current_user
from werkzeug.datastructures import FileStorage

from pipeline.review.submissions import submit_upload
from pipeline.store.jobs.submissions import (
    SubmissionProgress,
    SubmissionSummary,
    list_submissions,
    load_submission_progress,
)
from pipeline.store.review.pagination import Page
from service.connection import get_session

_MAX_LISTED_COUNT = 50


def load_own_submission(submission_id: UUID) -> SubmissionProgress:
    return load_submission_progress(get_session(), submission_id, current_user.account_id)


def list_own_submissions() -> Page[SubmissionSummary, None]:
    return Page(list_submissions(get_session(), current_user.account_id, _MAX_LISTED_COUNT), None)


def submit_own_file(file: FileStorage) -> UUID:
    return submit_upload(get_session(), current_user.account_id, file.filename or "", file.read())
