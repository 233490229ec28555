"""The schema of every error response."""

from marshmallow import Schema, fields


class ErrorSchema(Schema):
    code = fields.Integer(required=True)
    status = fields.String(required=True)
    message = fields.String(required=True)
