"""The overview and the superfamilies."""

from typing import Any

from flask import Blueprint, abort, render_template
from webargs.flaskparser import use_args

from pipeline.store.review.tallies import rank_superfamilies
from service.choices import get_current_releases
from service.connection import get_connection
from service.presenters.agreement import build_agreement_matrix, load_agreement_counts, load_superfamily_counts
from service.presenters.links import build_superfamily_links
from service.presenters.review_queue import build_case_filters, load_review_queue_page
from service.presenters.status import load_visible_health
from service.schemas.common import PairQuery
from service.schemas.overview import SuperfamilyQuery

blueprint = Blueprint("overview_pages", __name__)

_MAX_CASE_COUNT = 10


@blueprint.get("/")
@use_args(PairQuery(), location="query")
def show_overview(query: dict[str, Any]) -> str:
    matrix = build_agreement_matrix(load_agreement_counts(), **query)
    return render_template(
        "overview.html", health=load_visible_health(), releases=get_current_releases(), **vars(matrix)
    )


@blueprint.get("/superfamilies")
@use_args(SuperfamilyQuery(), location="query")
def list_superfamilies(query: dict[str, Any]) -> str:
    return render_template("superfamilies.html", query=query, page=rank_superfamilies(get_connection(), **query))


@blueprint.get("/superfamilies/<path:code>")
@use_args(PairQuery(), location="query")
def show_superfamily(query: dict[str, Any], code: str) -> str:
    counts = load_superfamily_counts(code)
    matrix = build_agreement_matrix(counts, **query)
    pair = matrix.selected or abort(404)
    filters = build_case_filters({"method": pair.method, "reference": pair.reference, "superfamily": code})
    rows = load_review_queue_page(filters, None, _MAX_CASE_COUNT).rows
    links = build_superfamily_links(code)
    return render_template("superfamily.html", code=code, name=counts.name, links=links, rows=rows, **vars(matrix))
