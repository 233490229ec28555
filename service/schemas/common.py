"""The schemas that several resources share."""

from collections.abc import Mapping
from typing import Any

from marshmallow import Schema, fields, pre_load

from pipeline.domains.agreement import JOINT_REFERENCE
from pipeline.domains.methods import KLUDO
from service.choices import list_methods, list_references
from service.schemas.field_factories import build_choice_validator, build_qualifiers_field, describe_field


class FormSchema(Schema):
    @pre_load
    def drop_blank_values(self, data: Mapping[str, Any], **_: Any) -> Any:
        """Strip strings and drop empty ones, since an HTML form also sends its blank fields."""
        if not isinstance(data, Mapping):
            return data
        trimmed = {name: value.strip() if isinstance(value, str) else value for name, value in data.items()}
        return {name: value for name, value in trimmed.items() if value != ""}


class PairQuery(FormSchema):
    method = fields.String(
        load_default=KLUDO,
        validate=build_choice_validator(list_methods),
        **describe_field("The source that is judged: kludo, chopboard, or a loaded tool or reference."),
    )
    reference = fields.String(
        load_default=JOINT_REFERENCE,
        validate=build_choice_validator(list_references),
        **describe_field("The source that it is held to: any other, or scop_or_cath for both at once, or verdict."),
    )


class MeasuresSchema(Schema):
    method = fields.String()
    reference = fields.String()
    kind = fields.String()
    overlap = fields.Float()
    ari = fields.Float()
    iou = fields.Float()
    boundary_shift = fields.Integer(allow_none=True)


class CaseSchema(MeasuresSchema):
    method_domains = fields.Integer()
    reference_domains = fields.Integer()
    evidence = fields.Integer(**describe_field("How strongly the other sources suggest that the reference is wrong."))
    alternative_matches = fields.Boolean()
    references_differ = fields.Boolean()
    qualifiers = build_qualifiers_field()
