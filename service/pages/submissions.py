"""The forms for uploads and reruns, and their progress page."""

from typing import Any
from uuid import UUID

from flask import Blueprint, flash, redirect, render_template, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user
from marshmallow import EXCLUDE
from webargs.flaskparser import use_args

from pipeline.ingestion import uploads
from pipeline.review.submissions import submit_rerun
from service.connection import get_session
from service.guards import MAX_UPLOAD_BYTES
from service.presenters.submissions import list_own_submissions, load_own_submission, submit_own_file
from service.schemas.reruns import build_parameters_schema
from service.schemas.submissions import SharingSchema, UploadSchema

blueprint = Blueprint("submission_pages", __name__)


@blueprint.get("/upload")
def show_upload_form() -> str:
    return render_template("upload.html", page=list_own_submissions(), max_upload_mib=MAX_UPLOAD_BYTES >> 20)


@blueprint.post("/upload")
@use_args(UploadSchema(), location="files")
def create_upload(files: dict[str, Any]) -> ResponseReturnValue:
    return redirect(url_for(".show_submission", submission_id=submit_own_file(files["file"])), 303)


@blueprint.post("/chains/<path:chain_id>/rerun")
@use_args(build_parameters_schema(), location="form", unknown=EXCLUDE)
def create_rerun(parameters: dict[str, Any], chain_id: str) -> ResponseReturnValue:
    submission_id = submit_rerun(get_session(), current_user.account_id, chain_id, parameters)
    return redirect(url_for(".show_submission", submission_id=submission_id), 303)


@blueprint.get("/submissions/<uuid:submission_id>")
def show_submission(submission_id: UUID) -> str:
    return render_template("submission.html", progress=load_own_submission(submission_id))


@blueprint.post("/submissions/<uuid:submission_id>/sharing")
@use_args(SharingSchema(), location="form", unknown=EXCLUDE)
def share_upload(sharing: dict[str, bool], submission_id: UUID) -> ResponseReturnValue:
    uploads.set_upload_shared(get_session(), submission_id, current_user.account_id, sharing["is_shared"])
    return redirect(url_for(".show_submission", submission_id=submission_id), 303)


@blueprint.post("/submissions/<uuid:submission_id>/deletion")
def delete_upload(submission_id: UUID) -> ResponseReturnValue:
    uploads.delete_upload(get_session(), submission_id, current_user.account_id)
    flash("The upload is deleted.")
    return redirect(url_for(".show_upload_form"), 303)
