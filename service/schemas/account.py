"""The schemas of accounts and their forms."""

from marshmallow import Schema, fields

from pipeline.store.accounts.users import MAX_PASSWORD_LENGTH
from service.schemas.field_factories import build_text_field


class TokenSchema(Schema):
    token_id = fields.Integer(attribute="credential_id")
    label = fields.String()
    created_at = fields.DateTime()


class AccountSchema(Schema):
    name = fields.String()
    tokens = fields.List(fields.Nested(TokenSchema))


class AccountFormSchema(Schema):
    name = build_text_field("", 200, load_default="")
    password = build_text_field("", MAX_PASSWORD_LENGTH, load_default="")
    new_password = build_text_field("", MAX_PASSWORD_LENGTH, load_default="")
    label = build_text_field("", 100, load_default="")
