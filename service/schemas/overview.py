"""The schemas of agreement counts, superfamilies and the ingestion status."""

from marshmallow import Schema, fields

from pipeline.store.review.tallies import SuperfamilyCursor
from service.schemas.common import PairQuery
from service.schemas.field_factories import (
    CursorField,
    build_after_field,
    build_items_field,
    build_limit_field,
    build_qualifiers_field,
    describe_field,
)


class TallySchema(Schema):
    method = fields.String()
    reference = fields.String()
    kind = fields.String()
    method_domains = fields.Integer()
    reference_domains = fields.Integer()
    chains = fields.Integer()


class ExcludedTallySchema(TallySchema):
    qualifiers = build_qualifiers_field()


class AgreementSchema(Schema):
    tallies = fields.List(fields.Nested(TallySchema), **describe_field("The cases that have no qualifier."))
    excluded = fields.List(fields.Nested(ExcludedTallySchema), **describe_field("The other cases."))


class SuperfamilySchema(AgreementSchema):
    superfamily = fields.String()
    name = fields.String(allow_none=True)


class SuperfamilyQuery(PairQuery):
    after = build_after_field(SuperfamilyCursor)
    limit = build_limit_field()


class RankedSuperfamilySchema(Schema):
    superfamily = fields.String()
    name = fields.String(allow_none=True)
    kinds = fields.Dict(fields.String(), fields.Integer(), **describe_field("Chains, by kind."))


class SuperfamilyPageSchema(Schema):
    items = build_items_field(RankedSuperfamilySchema)
    next = CursorField(SuperfamilyCursor)


class RunSchema(Schema):
    command = fields.String()
    sources_file = fields.String(allow_none=True)
    started_at = fields.DateTime()
    finished_at = fields.DateTime(allow_none=True)
    failure_count = fields.Integer(allow_none=True)


class ReleaseSchema(Schema):
    source = fields.String()
    content = fields.String()
    name = fields.String()
    loaded_at = fields.DateTime()


class FailureSchema(Schema):
    subject = fields.String()
    reason = fields.String()
    failed_at = fields.DateTime(allow_none=True)


class StatusSchema(Schema):
    chains = fields.Dict(fields.String(), fields.Integer(), **describe_field("By status."))
    queued = fields.Integer()
    in_progress = fields.Integer()
    workers = fields.Function(lambda health: len(health.workers), metadata={"type": "integer"})
    chains_per_second = fields.Float()
    seconds_left = fields.Float(allow_none=True)
    runs = fields.List(fields.Nested(RunSchema))
    releases = fields.List(fields.Nested(ReleaseSchema))
    failure_count = fields.Integer()
    failures = fields.List(fields.Nested(FailureSchema), **describe_field("The latest, for a user who is signed in."))
