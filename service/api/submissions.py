"""Uploads and reruns."""

from typing import Any
from uuid import UUID

from flask_login import current_user
from werkzeug.datastructures import FileStorage

from pipeline.ingestion import uploads
from pipeline.review.submissions import submit_rerun
from pipeline.store.jobs.submissions import SubmissionProgress, SubmissionSummary
from pipeline.store.review.pagination import Page
from service.api.blueprint import ApiBlueprint
from service.connection import get_session
from service.presenters.submissions import list_own_submissions, load_own_submission, submit_own_file
from service.schemas.reruns import build_parameters_schema
from service.schemas.submissions import SharingSchema, SubmissionListSchema, SubmissionSchema, UploadSchema

blueprint = ApiBlueprint("submissions", "Cutting a structure of your own, or a stored chain with other parameters.")


@blueprint.post("/uploads")
@blueprint.require_user
@blueprint.arguments(UploadSchema, location="files")
@blueprint.response(202, SubmissionSchema)
def create_upload(files: dict[str, FileStorage]) -> SubmissionProgress:
    """Store and cut a structure, under a name of its own. Only you can see it until you share it."""
    return load_own_submission(submit_own_file(files["file"]))


@blueprint.post("/chains/<path:chain_id>/reruns")
@blueprint.require_user
@blueprint.arguments(build_parameters_schema())
@blueprint.response(202, SubmissionSchema)
def create_rerun(parameters: dict[str, Any], chain_id: str) -> SubmissionProgress:
    """Cut a chain with other parameters of KluDo. The answer joins the chain's `reruns`."""
    return load_own_submission(submit_rerun(get_session(), current_user.account_id, chain_id, parameters))


@blueprint.get("/submissions")
@blueprint.require_user
@blueprint.response(200, SubmissionListSchema)
def list_submissions() -> Page[SubmissionSummary, None]:
    """List your latest 50 uploads and reruns."""
    return list_own_submissions()


@blueprint.get("/submissions/<uuid:submission_id>")
@blueprint.response(200, SubmissionSchema)
def get_submission(submission_id: UUID) -> SubmissionProgress:
    """Follow your upload or rerun, until its state is done or failed."""
    return load_own_submission(submission_id)


@blueprint.patch("/uploads/<uuid:submission_id>")
@blueprint.arguments(SharingSchema)
@blueprint.response(200, SubmissionSchema)
def share_upload(sharing: dict[str, bool], submission_id: UUID) -> SubmissionProgress:
    """Share your upload with every user, or make it private again."""
    uploads.set_upload_shared(get_session(), submission_id, current_user.account_id, sharing["is_shared"])
    return load_own_submission(submission_id)


@blueprint.delete("/uploads/<uuid:submission_id>")
@blueprint.response(204)
def delete_upload(submission_id: UUID) -> None:
    """Delete your upload, with its chains, their results and their verdicts."""
    uploads.delete_upload(get_session(), submission_id, current_user.account_id)
