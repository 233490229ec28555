"""The schemas of uploads and submissions."""

from flask_smorest.fields import Upload
from marshmallow import Schema, fields

from service.schemas.field_factories import build_items_field, describe_field


class UploadSchema(Schema):
    file = Upload(
        required=True, **describe_field("A structure file, compressed or not, or a zip or tar archive of them.")
    )


class SubmittedChainSchema(Schema):
    chain_id = fields.String()
    length = fields.Integer()
    status = fields.String()
    reason = fields.String(allow_none=True)


class SubmissionSummarySchema(Schema):
    submission_id = fields.UUID(attribute="submission.submission_id")
    state = fields.String(attribute="submission.state", **describe_field("waiting, reading, cutting, done or failed."))
    file_name = fields.String(allow_none=True, attribute="submission.file_name")
    parameters = fields.Dict(allow_none=True, attribute="submission.parameters")
    chain_ids = fields.List(fields.String(), attribute="submission.chain_ids")
    is_shared = fields.Boolean(**describe_field("Whether every user can see this upload. Otherwise only you can."))
    problems = fields.List(fields.String(), attribute="submission.problems")
    submitted_at = fields.DateTime(attribute="submission.submitted_at")
    finished_at = fields.DateTime(allow_none=True, attribute="submission.finished_at")


class SubmissionSchema(SubmissionSummarySchema):
    ahead = fields.Integer(
        attribute="preceding_count", **describe_field("How many of your own submissions go before it.")
    )
    chains = fields.List(fields.Nested(SubmittedChainSchema))


class SubmissionListSchema(Schema):
    items = build_items_field(SubmissionSummarySchema)


class SharingSchema(Schema):
    is_shared = fields.Boolean(required=True, **describe_field("Whether every user can see the upload."))
