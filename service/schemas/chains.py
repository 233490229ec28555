"""The schemas of one chain."""

from marshmallow import Schema, fields

from service.schemas.common import CaseSchema, MeasuresSchema
from service.schemas.field_factories import build_array_field, build_text_field, describe_field
from service.schemas.positions import convert_to_positions
from service.schemas.solubility import GraphFeaturesSchema, SolubilitySchema
from service.schemas.verdicts import VerdictSchema

_KEY_DESCRIPTION = "The `key` of one of the chain's choppings, such as kludo, cath, kludo:2 or verdict."


class BoundarySchema(Schema):
    position = fields.Function(
        lambda boundary: boundary.position + 1,
        metadata={"type": "integer", "description": "The first residue after a change of domain, from 1."},
    )
    confidence = fields.Float(**describe_field("The chance that CATH or SCOP has a boundary within 8 residues."))


class ConsensusSchema(Schema):
    method = fields.String()
    domain = fields.Integer(**describe_field("Its number in that method's answer."))
    ranges = fields.String()
    methods = fields.List(fields.String(), **describe_field("Those that find this domain."))
    level = fields.String(**describe_field("high for three methods or more, medium for two, and low for one."))


class ChoppingSchema(Schema):
    key = fields.String(**describe_field("Its name among the chain's choppings."))
    source = fields.String()
    version = fields.String()
    rank = fields.Integer()
    num_domains = fields.Function(
        lambda source: None if source.chopping is None else len(source.chopping),
        allow_none=True,
        metadata={"type": "integer"},
    )
    chopping = fields.String(attribute="text", allow_none=True)
    domains = fields.Function(
        lambda source: convert_to_positions(source.chopping),
        allow_none=True,
        metadata={"type": "array", "description": "Each domain's segments, as first and last positions from 1."},
    )
    names = fields.List(fields.String())
    classifications = fields.List(fields.String())
    score = fields.Float(allow_none=True, **describe_field("KluDo's silhouette, or the confidence."))
    confidence = fields.Float(allow_none=True, **describe_field("The chance that it is correct against CATH or SCOP."))
    ambiguity = fields.Float(allow_none=True, **describe_field("The runner-up's confidence over the answer's."))
    boundaries = fields.List(fields.Nested(BoundarySchema), allow_none=True)
    is_trained_on = fields.Boolean(allow_none=True, **describe_field("Whether the method learnt from this chain."))
    is_stale = fields.Boolean(
        **describe_field("Whether another version of the method than the current one computed it.")
    )
    state = fields.String()
    reason = fields.String(allow_none=True)


class RerunSchema(ChoppingSchema):
    parameters = fields.Dict()


class ChainSchema(Schema):
    chain_id = fields.String(attribute="chain.chain_id")
    entry_id = fields.String(attribute="chain.entry_id")
    title = fields.String(allow_none=True, attribute="chain.entry.title")
    experimental_method = fields.String(allow_none=True, attribute="chain.entry.experimental_method")
    length = fields.Integer(attribute="chain.length")
    sequence = fields.String(attribute="chain.sequence")
    residue_labels = fields.List(
        fields.String(),
        attribute="chain.structure.residue_labels",
        **describe_field("Each residue's author number and insertion code."),
    )
    full_sequence = fields.String(
        allow_none=True,
        attribute="chain.structure.full_sequence",
        **describe_field("With the unobserved residues, if the file states them."),
    )
    label_seq_ids = fields.List(
        fields.Integer(),
        allow_none=True,
        attribute="chain.structure.label_seq_ids",
        **describe_field("Each residue's position in that, from 1."),
    )
    secondary_structure = fields.String(allow_none=True, attribute="chain.secondary_structure")
    status = fields.String(attribute="chain.status")
    reason = fields.String(allow_none=True, attribute="chain.reason")
    is_predicted = fields.Boolean(attribute="chain.is_predicted")
    is_withdrawn = fields.Boolean(attribute="chain.is_withdrawn")
    successors = fields.List(fields.String(), allow_none=True, **describe_field("Null unless obsolete."))
    qualifiers = fields.List(fields.String(), **describe_field("Which of obsolete and withdrawn apply to the chain."))
    checksum = fields.String(attribute="chain.checksum")
    program_version = fields.String(
        attribute="chain.run.program_version", **describe_field("Of the Chopboard that read it.")
    )
    read_at = fields.DateTime(attribute="chain.run.started_at")
    finished_at = fields.DateTime(allow_none=True, attribute="chain.finished_at")
    links = fields.Dict(fields.String(), fields.String())
    identical = fields.List(
        fields.String(), attribute="identical_ids", **describe_field("The other chains with this sequence.")
    )
    choppings = fields.List(fields.Nested(ChoppingSchema), attribute="default_choppings")
    reruns = fields.List(fields.Nested(RerunSchema), **describe_field("Choppings with other parameters."))
    refusals = fields.Dict(
        fields.String(), fields.String(), **describe_field("Why each method with no answer has none.")
    )
    consensus = fields.List(fields.Nested(ConsensusSchema))
    comparisons = fields.List(fields.Nested(MeasuresSchema))
    cases = fields.List(fields.Nested(CaseSchema))
    kludo_features = fields.Dict(fields.String(), fields.Float(allow_none=True))
    graph_features = fields.Nested(GraphFeaturesSchema, allow_none=True)
    solubility = fields.Nested(SolubilitySchema)
    verdict = fields.Nested(VerdictSchema, allow_none=True)
    replaces = fields.Integer(allow_none=True, **describe_field("To send with a verdict."))
    basis = fields.String(**describe_field("To send with a verdict."))


class BackboneSchema(Schema):
    secondary_structure = fields.String(allow_none=True)
    residue_names = fields.List(fields.String())
    atoms = fields.Dict(
        fields.String(),
        fields.List(build_array_field(1, fields.Float, allow_none=True)),
        **describe_field("For N, CA, C and O: each residue's x, y and z in Å, or null."),
    )


class PicturesSchema(Schema):
    kernel = fields.String()
    bandwidth = fields.Float()
    contact_distance = fields.Float()
    contacts = build_array_field(
        2, **describe_field("Two positions from 1, and the number of their atom pairs in contact.")
    )
    heat_map = build_array_field(2, **describe_field("The kernel from 0 to 255, in at most 200 equal cells on a side."))
    components = fields.List(
        build_array_field(1, fields.Float, allow_none=True),
        **describe_field("Three for each residue, from -1 to 1. Null if disordered."),
    )
    variance_shares = build_array_field(1, fields.Float)


class GraphSchema(Schema):
    vertex_labels = build_array_field(
        2, fields.Float, **describe_field("Three principal components of each residue's properties.")
    )
    edges = build_array_field(2, **describe_field("Pairs of positions, from 1."))
    edge_labels = build_array_field(
        1, fields.Float, **describe_field("The distances between their centres of mass, in Å.")
    )
    degree_counts = build_array_field(1, **describe_field("The vertices of each degree, from 0 up."))
    distance_counts = build_array_field(
        1, **describe_field("The ordered pairs of vertices at each distance in edges, from 0 up.")
    )


class OverlapQuery(Schema):
    method = build_text_field(_KEY_DESCRIPTION, 100, required=True)
    reference = build_text_field(_KEY_DESCRIPTION, 100, required=True)


class OverlapsSchema(Schema):
    shared = build_array_field(
        2, **describe_field("A row for each reference domain. The last column is for residues in no domain.")
    )
    partners = fields.List(
        fields.Integer(allow_none=True), **describe_field("The column that each row is paired with.")
    )


class PreviewSchema(Schema):
    chopping = fields.String()
    domains = build_array_field(3)
    comparisons = fields.List(fields.Nested(MeasuresSchema))
