"""The schemas of the review queue and of the list of disagreements."""

from marshmallow import Schema, fields, validate

from pipeline.domains.agreement import AgreementKind
from pipeline.store.models import Decision
from pipeline.store.models.cases import CHANGED_BASIS, NO_VERDICT
from pipeline.store.review.case_lists import ALL, DECIDED, OPEN, CaseCursor
from pipeline.store.review.comparisons import DisagreementCursor
from service.schemas.common import CaseSchema, MeasuresSchema, PairQuery
from service.schemas.field_factories import (
    CursorField,
    build_after_field,
    build_integer_field,
    build_items_field,
    build_limit_field,
    build_qualifiers_field,
    build_text_field,
    describe_field,
)

DISAGREEMENT_KINDS = [kind.value for kind in AgreementKind if kind != AgreementKind.CORRECT]
DECISIONS = [decision.value for decision in Decision if decision != Decision.WITHDRAWN]
_MAX_DOMAIN_COUNT = 2**15 - 1


class FilterQuery(PairQuery):
    kind = fields.String(
        validate=validate.OneOf([*DISAGREEMENT_KINDS, AgreementKind.CORRECT.value, ALL]),
        **describe_field("By default, every kind of disagreement."),
    )
    verdict = fields.String(
        load_default=OPEN,
        validate=validate.OneOf([OPEN, NO_VERDICT, CHANGED_BASIS, DECIDED, *DECISIONS, ALL]),
        **describe_field("open is none or changed, where changed means that the verdict's basis has changed."),
    )
    group = fields.Boolean(
        load_default=True, **describe_field("Give only the first of the chains that have one sequence.")
    )
    min_shift = build_integer_field("The least boundary shift, in residues. Only equal domain counts have one.")
    max_shift = build_integer_field("The greatest boundary shift.")
    min_domains = build_integer_field("The fewest domains in the reference.", maximum=_MAX_DOMAIN_COUNT)
    max_domains = build_integer_field("The most domains in the reference.", maximum=_MAX_DOMAIN_COUNT)
    method_domains = build_integer_field("The method's number of domains.", maximum=_MAX_DOMAIN_COUNT)
    min_length = build_integer_field("The fewest residues.")
    max_length = build_integer_field("The most residues.")
    references_differ = fields.Boolean(**describe_field("Whether the references disagree with each other."))
    alternative_matches = fields.Boolean(
        **describe_field("Whether an alternative of the method agrees with the reference.")
    )
    superfamily = build_text_field("A code such as 3.40.50.300 or c.37.1.", 100)
    identical_to = build_text_field("Only the chains that have this chain's sequence.", 600)
    has_qualifiers = fields.Boolean(**describe_field("Whether the case is stale, trained on, obsolete or withdrawn."))


class QueueQuery(FilterQuery):
    after = build_after_field(CaseCursor)
    limit = build_limit_field()


class QueueItemSchema(CaseSchema):
    chain_id = fields.String()
    title = fields.String(allow_none=True)
    length = fields.Integer()
    superfamilies = fields.List(fields.String())
    identical = fields.Integer(**describe_field("How many other chains have its sequence."))
    is_obsolete = fields.Boolean(**describe_field("Whether its entry is obsolete, or its file no longer has it."))
    confidence = fields.Float(
        allow_none=True, **describe_field("Of the answer of chopboard, whichever method is judged.")
    )
    ambiguity = fields.Float(allow_none=True, **describe_field("Likewise."))
    is_trained_on = fields.Boolean(allow_none=True, **describe_field("Whether chopboard learnt from this chain."))
    review = fields.String(**describe_field("none, the verdict's decision, or changed."))
    replaces = fields.Integer(attribute="verdict_id", allow_none=True, **describe_field("To send with a verdict."))


class QueuePageSchema(Schema):
    items = build_items_field(QueueItemSchema)
    next = CursorField(CaseCursor)


class CountsSchema(Schema):
    kinds = fields.Dict(fields.String(), fields.Integer())


class DisagreementQuery(PairQuery):
    kind = fields.String(load_default=None, validate=validate.OneOf(DISAGREEMENT_KINDS))
    after = build_after_field(DisagreementCursor)
    limit = build_limit_field()


class DisagreementSchema(MeasuresSchema):
    chain_id = fields.String()
    length = fields.Integer()
    qualifiers = build_qualifiers_field()


class DisagreementPageSchema(Schema):
    items = build_items_field(DisagreementSchema)
    next = CursorField(DisagreementCursor)


class QueuePageQuery(QueueQuery):
    limit = build_limit_field(default=25)  # a row has several tracks, so these fill three screens
