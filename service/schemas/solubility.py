"""The schemas of solubilities, measurements and graph features."""

from typing import Any

from marshmallow import Schema, fields

from pipeline.solubility.feature_names import GRAPH_COLUMNS, GRAPH_COUNTS
from service.schemas.common import FormSchema
from service.schemas.field_factories import (
    build_array_field,
    build_integer_field,
    build_items_field,
    build_limit_field,
    build_text_field,
    describe_field,
)

MIN_HEADLINE_SEQUENCES = 20  # distinct sequences, for R² or the fractal dimension

GraphFeaturesSchema: Any = Schema.from_dict(
    {
        name: (fields.Integer if name in GRAPH_COUNTS else fields.Float)(allow_none=True, **describe_field(description))
        for name, description in GRAPH_COLUMNS.items()
    },
    name="GraphFeaturesSchema",
)


class EntryFeaturesSchema(GraphFeaturesSchema):
    entry_id = fields.String()
    chain_ids = fields.List(fields.String())
    reason = fields.String(allow_none=True, **describe_field("Why the features are null."))


class SolubilitySchema(Schema):
    chain_id = fields.String()
    measured = fields.Float(allow_none=True, **describe_field("From 0 to 1, as the prediction is."))
    predicted = fields.Float(allow_none=True)
    predicted_low = fields.Float(allow_none=True, **describe_field("Of the 90% interval."))
    predicted_high = fields.Float(allow_none=True)
    drivers = fields.Dict(fields.String(), fields.Float(), allow_none=True)
    eocc_membership = fields.Float(allow_none=True)
    eocc_soluble = fields.Boolean(allow_none=True)
    measured_values = fields.List(fields.Float(), allow_none=True, **describe_field("As given."))
    measured_units = fields.List(fields.String(), allow_none=True)
    measured_source = fields.String(allow_none=True)
    linked_by = fields.String(allow_none=True)
    model_version = fields.String(allow_none=True)
    is_trained_on = fields.Boolean(
        allow_none=True, **describe_field("Whether the model was trained on nearly this sequence.")
    )


class SolubilityQuery(FormSchema):
    measured = fields.Boolean(load_default=False, **describe_field("Only the chains that have a measurement."))
    after = build_text_field("The `next` of the page before.", 1000, load_default="")
    limit = build_limit_field()


class SolubilityPageSchema(Schema):
    items = build_items_field(SolubilitySchema)
    next = fields.String(allow_none=True)


class SummaryQuery(FormSchema):
    measured = fields.Boolean(
        load_default=None, **describe_field("Of the measured chains, or of all. By default, the first.")
    )


class PointSchema(Schema):
    chain_id = fields.String()
    predicted = fields.Float()
    measured = fields.Float(allow_none=True)
    is_trained_on = fields.Boolean()
    exclusion = fields.String(
        allow_none=True, **describe_field("Why `r2` leaves the chain out: trained_on, obsolete, withdrawn or stale.")
    )
    components = build_array_field(1, fields.Float)


class HistogramSchema(Schema):
    low = fields.Float()
    high = fields.Float()
    counts = build_array_field(1)


class SummarySchema(Schema):
    is_of_measured = fields.Boolean()
    is_sample = fields.Boolean()
    points = fields.List(fields.Nested(PointSchema))
    distributions = fields.Dict(fields.String(), fields.Nested(HistogramSchema))
    loadings = fields.Dict(fields.String(), build_array_field(1, fields.Float))
    variance_shares = build_array_field(1, fields.Float)
    r2 = fields.Float(
        allow_none=True,
        **describe_field(
            f"On the chains with no `exclusion`. Null if they have under {MIN_HEADLINE_SEQUENCES} distinct sequences."
        ),
    )
    r2_chain_count = fields.Integer(**describe_field("How many chains `r2` is computed on."))
    excluded_counts = fields.Dict(
        fields.String(),
        fields.Integer(),
        **describe_field("How many measured chains `r2` leaves out, for each `exclusion`."),
    )
    fractal_dimension = fields.Float(allow_none=True)


class SourceSchema(Schema):
    source = fields.String()
    file_name = fields.String()
    loaded_at = fields.DateTime()
    values = fields.Integer()
    linked = fields.Integer()
    ambiguous = fields.Integer()


class SourceListSchema(Schema):
    items = build_items_field(SourceSchema)


class LabelQuery(FormSchema):
    source = build_text_field("The name of the measurements.", 200, required=True)
    after = build_integer_field("The `next` of the page before.", load_default=0)
    limit = build_limit_field()


class LabelSchema(Schema):
    line = fields.Integer()
    name = fields.String(allow_none=True)
    structure = fields.String(allow_none=True)
    accession = fields.String(allow_none=True)
    b_number = fields.String(allow_none=True)
    sequence = fields.String(allow_none=True)
    value = fields.Float()
    unit = fields.String()
    state = fields.String(**describe_field("linked, ambiguous or unlinked."))
    reason = fields.String(allow_none=True)
    chain_ids = fields.List(fields.String())


class LabelPageSchema(Schema):
    items = build_items_field(LabelSchema)
    next = fields.Integer(allow_none=True)
