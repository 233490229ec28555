"""The schemas of verdicts."""

from typing import Any

from marshmallow import Schema, ValidationError, fields, validate, validates_schema

from pipeline.review.verdict_copies import ExclusionReason
from pipeline.review.verdict_proposals import CONFIRMED
from pipeline.store.models import Decision
from service.schemas.common import FormSchema
from service.schemas.field_factories import (
    MAX_BIGINT,
    build_integer_field,
    build_items_field,
    build_limit_field,
    build_text_field,
    describe_field,
)

MAX_NOTE_LENGTH = 10_000


class DraftSchema(Schema):
    chopping = build_text_field("Author labels in TED notation, such as 1-90_200-250,91-199.", 100_000)
    domains = fields.List(
        fields.List(fields.List(fields.Integer(strict=True), validate=validate.Length(equal=2))),
        **describe_field("In place of chopping: each domain's segments, as first and last positions counted from 1."),
    )


class ProposalSchema(DraftSchema):
    decision = fields.String(
        required=True,
        validate=validate.OneOf([*(decision.value for decision in Decision), CONFIRMED]),
        **describe_field("confirmed repeats the verdict in force on the current evidence, and withdrawn leaves none."),
    )
    source = build_text_field(
        "To accept: the `key` of one of the chain's complete choppings, such as cath or kludo:2. "
        "Send `basis` with it, or the `chopping` that you read.",
        100,
    )
    note = build_text_field(
        "Free text. A confirmation appends it to the verdict's note.", MAX_NOTE_LENGTH, load_default=""
    )
    identical = fields.Boolean(
        load_default=False,
        **describe_field(
            "Copy it to the chains with the same sequence and evidence that have no verdict. "
            "Earlier copies from this chain follow the new verdict in any case."
        ),
    )
    replaces = build_integer_field(
        "The chain's `replaces` when you read it. If a verdict has come since, the answer is 409.",
        maximum=MAX_BIGINT,
        load_default=None,
    )
    basis = build_text_field("The chain's `basis` when you read it. If that has changed, the answer is 409.", 100)

    @validates_schema
    def check_fields_for_decision(self, body: dict[str, Any], **_: Any) -> None:
        decision = body["decision"]
        is_accepted = decision == Decision.ACCEPTED
        if ("source" in body) != is_accepted:
            raise ValidationError("The decision accepted requires it, and no other allows it.", "source")
        draft_count = ("chopping" in body and not is_accepted) + ("domains" in body)
        if draft_count != (decision == Decision.EDITED):
            raise ValidationError(
                "The decision edited requires either chopping or domains. Besides it, only accepted allows chopping.",
                "chopping",
            )
        if (is_accepted or decision == CONFIRMED) and not body.keys() & {"basis", "chopping"}:
            alternative = ", or the source's `chopping` as you read it" if is_accepted else ""
            raise ValidationError(
                f"The decision {decision} requires the `basis` from GET /api/v1/chains/<chain_id>{alternative}.",
                "basis",
            )


class VerdictSchema(Schema):
    verdict_id = fields.Integer()
    chain_id = fields.String()
    decision = fields.String()
    source = fields.String(allow_none=True)
    num_domains = fields.Integer(allow_none=True)
    chopping = fields.String(allow_none=True)
    note = fields.String()
    curator = fields.String()
    decided_at = fields.DateTime()
    copied_from = fields.String(allow_none=True)
    origin_verdict_id = fields.Integer(allow_none=True, **describe_field("The verdict that this one is a copy of."))
    is_confirmation = fields.Boolean(**describe_field("Whether it repeats the verdict before it."))
    is_current = fields.Boolean()
    basis = fields.Dict(fields.String(), fields.String(), **describe_field("Each source's chopping at the time."))
    basis_changed = fields.Boolean()
    changes = fields.List(
        fields.String(), **describe_field("What has changed since: structure, sources, or a copy's origin.")
    )


class ExclusionSchema(Schema):
    chain_id = fields.String()
    reason = fields.Enum(ExclusionReason, by_value=True)
    source = fields.String(allow_none=True, **describe_field("The key of the chopping that is missing or differs."))
    message = fields.String(**describe_field("The reason as a sentence."))
    is_copy_withdrawn = fields.Boolean(**describe_field("Whether its copy of the replaced verdict was withdrawn."))


class RecordedSchema(Schema):
    verdict = fields.Nested(VerdictSchema)
    copied_to = fields.List(fields.String())
    left_alone = fields.List(fields.String(), **describe_field("The identical chains that did not get this verdict."))
    left_out = fields.List(fields.Nested(ExclusionSchema), **describe_field("The same chains, each with its reason."))


class VerdictQuery(FormSchema):
    after = build_integer_field("The `next` of the page before.", maximum=MAX_BIGINT, load_default=None)
    limit = build_limit_field()


class VerdictListQuery(VerdictQuery):
    changed = fields.Boolean(
        load_default=False, **describe_field("List only the verdicts in force whose basis has changed.")
    )


class VerdictPageSchema(Schema):
    items = build_items_field(VerdictSchema)
    next = fields.Integer(allow_none=True)


class VerdictListSchema(VerdictPageSchema):
    changed_count = fields.Integer(
        **describe_field("The number of verdicts in force whose basis has changed, on all pages.")
    )
