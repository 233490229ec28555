"""The chain page."""

from typing import Any

from flask import Blueprint, g, render_template, request, url_for
from flask_login import current_user
from webargs.flaskparser import use_args

from pipeline.domains.kludo.feature_names import FEATURES
from pipeline.domains.methods import DEFAULT_METHOD, KLUDO, list_rerun_methods
from pipeline.solubility.feature_names import GRAPH_COLUMNS
from pipeline.store.chains.uploads import find_submission_id
from pipeline.store.results.solubility import find_entry_features
from service.connection import get_connection, get_session
from service.export_formats import FORMATS
from service.presenters.chains import load_chain_detail, load_classification_names
from service.presenters.links import build_domain_link
from service.presenters.review_queue import build_case_filters, build_url_parameters
from service.presenters.track_panel import build_script_data, build_track_panel
from service.presenters.tracks import build_ruler, build_secondary_structure_blocks
from service.schemas.review_queue import QueueQuery
from service.schemas.verdicts import MAX_NOTE_LENGTH

blueprint = Blueprint("chain_pages", __name__)

_STATIC_CONTEXT = {
    "build_domain_link": build_domain_link,
    "formats": FORMATS,
    "feature_descriptions": FEATURES,
    "graph_descriptions": GRAPH_COLUMNS,
    "max_note_length": MAX_NOTE_LENGTH,
    "default_rerun_method": KLUDO,
}


@blueprint.get("/chains/<path:chain_id>")
@use_args(QueueQuery(), location="query")
def show_chain(query: dict[str, Any], chain_id: str) -> str:
    """If `query` has the filters of the review queue and a cursor, the page links to the next case."""
    if not {"method", "after"} & request.args.keys():
        query["method"] = DEFAULT_METHOD  # as in `assign`; a link from the review queue keeps its method
    detail = load_chain_detail(chain_id)
    filters = build_case_filters(query)
    url_parameters = build_url_parameters(filters)
    next_url = None
    if query["after"]:
        next_url = url_for("review_queue_pages.open_next_case", **url_parameters, after=request.args["after"])
    panel = build_track_panel(detail, filters.method)
    class_names, superfamily_names = load_classification_names(detail.choppings)
    return render_template(
        "chain.html",
        detail=detail,
        chain=detail.chain,
        cases=sorted(detail.cases, key=lambda case: case.method != filters.method),
        upload=g.upload,
        submission_id=g.upload and find_submission_id(get_session(), chain_id, current_user.account_id),
        class_names=class_names,
        superfamily_names=superfamily_names,
        consensus={(domain.method, domain.domain): domain for domain in detail.consensus},
        entry_features=find_entry_features(get_connection(), detail.chain.entry_id),
        secondary_structure_blocks=build_secondary_structure_blocks(detail.chain.secondary_structure or ""),
        ticks=build_ruler(detail.chain.structure.residue_labels),
        url_parameters=url_parameters,
        next_url=next_url,
        is_grouped=bool(next_url and filters.group),
        script_data=build_script_data(detail, panel, filters.reference, next_url),
        rerun_methods=list_rerun_methods(),
        **vars(panel),
        **_STATIC_CONTEXT,
    )
