"""The review queue, and the redirect to its next case."""

from typing import Any

from flask import Blueprint, flash, redirect, render_template, url_for
from flask.typing import ResponseReturnValue
from webargs.flaskparser import use_args

from pipeline.store.review.case_lists import list_cursors
from pipeline.store.review.chain_details import has_chains
from service.choices import get_current_releases
from service.connection import get_connection
from service.export_formats import LIST_FORMATS
from service.presenters.review_queue import (
    build_case_filters,
    build_case_url,
    build_url_parameters,
    load_review_queue_page,
)
from service.schemas.review_queue import DECISIONS, DISAGREEMENT_KINDS, QueuePageQuery, QueueQuery

blueprint = Blueprint("review_queue_pages", __name__)


@blueprint.get("/disagreements")
@use_args(QueuePageQuery(), location="query")
def list_cases(query: dict[str, Any]) -> str:
    filters = build_case_filters(query)
    page = load_review_queue_page(filters, query["after"], query["limit"])
    return render_template(
        "review_queue.html",
        query=query,
        filters=filters,
        url_parameters=build_url_parameters(filters),
        page=page,
        has_chains=bool(page.rows) or has_chains(get_connection()),
        has_references=any(not release.is_method for release in get_current_releases().values()),
        kinds=DISAGREEMENT_KINDS,
        verdict_options=[(decision, decision.capitalize()) for decision in DECISIONS],
        formats=LIST_FORMATS,
    )


@blueprint.get("/disagreements/next")
@use_args(QueueQuery(), location="query")
def open_next_case(query: dict[str, Any]) -> ResponseReturnValue:
    filters = build_case_filters(query)
    if cursors := list_cursors(get_connection(), filters, query["after"], 1):
        return redirect(build_case_url(cursors[0], build_url_parameters(filters)))
    flash("That was the last case in this queue.")
    return redirect(url_for(".list_cases", **build_url_parameters(filters)))
