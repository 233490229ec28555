"""The schemas of searches and of chain lists."""

from marshmallow import Schema, fields, validate

from pipeline.store.models import ChainStatus
from service.schemas.common import FormSchema
from service.schemas.field_factories import build_items_field, build_limit_field, build_text_field, describe_field


class SearchQuery(Schema):
    q = build_text_field(
        "The id of a chain, entry, domain, superfamily or UniProt protein; words of a name; or a sequence.",
        50_000,
        load_default="",
    )


class ListQuery(FormSchema):
    status = fields.String(load_default=None, validate=validate.OneOf([status.value for status in ChainStatus]))
    after = build_text_field("The `next` of the page before.", 1000, load_default="")
    limit = build_limit_field()


class ListedChainSchema(Schema):
    chain_id = fields.String()
    title = fields.String(allow_none=True)
    length = fields.Integer()
    status = fields.String()
    reason = fields.String(allow_none=True)


class ChainPageSchema(Schema):
    items = build_items_field(ListedChainSchema)
    next = fields.String(allow_none=True)


class FoundChainSchema(ListedChainSchema):
    matched = fields.String(**describe_field("What it was found by."))


class FoundSuperfamilySchema(Schema):
    superfamily = fields.String()
    name = fields.String(allow_none=True)


class FoundSchema(Schema):
    chains = fields.List(fields.Nested(FoundChainSchema))
    superfamilies = fields.List(fields.Nested(FoundSuperfamilySchema))
    successors = fields.List(fields.String(), **describe_field("Of the obsolete entry that was asked for."))
    is_cut = fields.Boolean(attribute="is_truncated", **describe_field("Whether there are more than these."))
