"""The query schemas of exports."""

from marshmallow import fields, validate

from pipeline.domains.methods import DEFAULT_METHOD
from service.choices import get_source_types
from service.export_formats import FORMATS, LIST_FORMATS
from service.schemas.common import FormSchema
from service.schemas.field_factories import (
    build_choice_validator,
    build_integer_field,
    build_text_field,
    describe_field,
)
from service.schemas.review_queue import FilterQuery


class ChainExportQuery(FormSchema):
    format = fields.String(load_default="tsv", validate=validate.OneOf(list(FORMATS)))
    source = build_text_field("The `key` of one of the chain's choppings.", 100, load_default=DEFAULT_METHOD)
    domain = build_integer_field("For mmcif: only this domain, counted from 1. By default, a data block for each.", 1)


class QueueExportQuery(FilterQuery):
    format = fields.String(load_default="tsv", validate=validate.OneOf(list(LIST_FORMATS)))
    source = fields.String(
        validate=build_choice_validator(get_source_types),
        **describe_field("Whose choppings: a method, a reference or verdict. By default, the method's."),
    )
