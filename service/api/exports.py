"""Choppings and coordinates, as files."""

from typing import Any

from flask import Response, abort

from pipeline.exports import coordinates
from pipeline.exports.records import sanitise_name
from pipeline.io.table_writers import format_delimited_lines
from pipeline.store.review.chain_details import load_chain
from pipeline.store.review.export_records import build_full_sequence, stream_review_queue_records
from pipeline.store.review.verdicts import ExportedVerdict, stream_current_verdicts
from pipeline.structure.chain import Chain
from pipeline.structure.identifiers import BLANK_CHAIN_NAME
from service.api.blueprint import ApiBlueprint
from service.connection import get_engine, get_session
from service.downloads import build_attachment
from service.export_formats import FORMATS, LIST_FORMATS
from service.presenters.exports import build_chopping_export
from service.presenters.review_queue import build_case_filters
from service.schemas.exports import ChainExportQuery, QueueExportQuery

blueprint = ApiBlueprint("exports", "Choppings and coordinates, as files.")


@blueprint.get("/chains/<path:chain_id>/export")
@blueprint.arguments(ChainExportQuery, location="query")
@blueprint.document_file(*(export_format.media_type for export_format in FORMATS.values()))
def export_chopping(query: dict[str, Any], chain_id: str) -> Response:
    """Export one of a chain's choppings."""
    if "domain" in query and query["format"] != "mmcif":
        abort(422, "domain: Only the format mmcif takes it.")
    return build_chopping_export(chain_id, query["source"], query["format"], query.get("domain"))


@blueprint.get("/chains/<path:chain_id>/structure")
@blueprint.document_file(FORMATS["mmcif"].media_type)
def export_structure(chain_id: str) -> Response:
    """Export the whole chain as mmCIF."""
    stored = load_chain(get_session(), chain_id, with_atoms=True)
    cif = coordinates.format_chain_cif(
        sanitise_name(chain_id),
        Chain.unpack(stored.structure.atoms),
        stored.author_chain or BLANK_CHAIN_NAME,
        build_full_sequence(stored.structure.full_sequence, stored.structure.label_seq_ids),
    )
    return build_attachment([cif], chain_id, "cif", FORMATS["mmcif"].media_type)


@blueprint.get("/queue/export")
@blueprint.arguments(QueueExportQuery, location="query")
@blueprint.document_file(*(export_format.media_type for export_format in LIST_FORMATS.values()))
def export_review_queue(query: dict[str, Any]) -> Response:
    """Stream a source's choppings of all the chains in the queue, in its order."""
    export_format = LIST_FORMATS[query["format"]]
    assert export_format.format_records
    source = query.get("source", query["method"])
    records = stream_review_queue_records(get_engine(), build_case_filters(query), source, export_format.needs_atoms)
    lines = export_format.format_records(records)
    return build_attachment(lines, f"queue-{source}", export_format.extension, export_format.media_type)


@blueprint.get("/verdicts/export")
@blueprint.document_file(FORMATS["tsv"].media_type)
def export_verdicts() -> Response:
    """Stream the verdicts that stand, as TSV."""
    lines = format_delimited_lines(ExportedVerdict._fields, stream_current_verdicts(get_engine()))
    return build_attachment(lines, "verdicts", "tsv", FORMATS["tsv"].media_type)
