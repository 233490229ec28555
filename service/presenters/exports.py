"""The export of one chopping."""

from flask import Response

from pipeline.errors import NotFoundError
from pipeline.exports import coordinates, viewers
from pipeline.store.review.chain_details import load_chain
from pipeline.store.review.export_records import build_export_records
from service.connection import get_connection, get_session
from service.downloads import build_attachment
from service.export_formats import FORMATS
from service.presenters.chains import load_chain_choppings, require_chopping
from service.presenters.tracks import build_tracks

_SCRIPT_FORMATTERS = {"pymol": viewers.format_pymol_script, "chimerax": viewers.format_chimerax_script}


def build_chopping_export(chain_id: str, key: str, format_name: str, domain_number: int | None) -> Response:
    """Export the chopping `key` of a chain. For mmCIF, `domain_number` selects one domain, counted from 1."""
    chain = load_chain(get_session(), chain_id)
    choppings = load_chain_choppings(chain_id)
    source, chopping = require_chopping(choppings, key)
    export_format = FORMATS[format_name]
    (record,) = build_export_records(get_connection(), {chain_id: source}, export_format.needs_atoms)
    file_stem = f"{chain_id}-{key}" + ("" if source.is_complete else f"-{source.state}")
    if export_format.format_records:
        lines = export_format.format_records([record])
    elif format_script := _SCRIPT_FORMATTERS.get(format_name):
        colours = next(track.colours for track in build_tracks(choppings, chain.length) if track.origin is source)
        lines = [format_script(record, colours)]
    elif (domain_number or 1) > len(chopping):
        raise NotFoundError(f"That chopping has {len(chopping)} domains.")
    else:
        lines = [coordinates.format_domains_cif(record, domain_number - 1 if domain_number else None)]
        file_stem += f"-{domain_number}" if domain_number else ""
    return build_attachment(lines, file_stem, export_format.extension, export_format.media_type)
