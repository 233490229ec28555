"""Search results, and the lists of chains by status."""

from typing import Any

from flask import Blueprint, abort, redirect, render_template, url_for
from flask.typing import ResponseReturnValue
from webargs.flaskparser import use_args

from pipeline.store.models import ChainStatus
from pipeline.store.review.chain_details import list_chains
from pipeline.store.review.search import MIN_SEQUENCE_LENGTH, search_chains
from service.access import get_account_id
from service.connection import get_connection
from service.schemas.search import ListQuery, SearchQuery

blueprint = Blueprint("search_pages", __name__)


@blueprint.get("/chains")
@use_args(SearchQuery(), location="query")
def show_results(query: dict[str, Any]) -> ResponseReturnValue:
    results = search_chains(get_connection(), query["q"], get_account_id())
    if results.is_by_id and results.superfamilies:
        return redirect(url_for("overview_pages.show_superfamily", code=results.superfamilies[0].superfamily))
    if results.is_by_id and len(results.chains) == 1:
        return redirect(url_for("chain_pages.show_chain", chain_id=results.chains[0].chain_id))
    return render_template(
        "search_results.html", text=query["q"].strip(), results=results, min_sequence_length=MIN_SEQUENCE_LENGTH
    )


@blueprint.get("/status/<status>")
@use_args(ListQuery(exclude=["status"]), location="query")
def list_chains_by_status(query: dict[str, Any], status: str) -> str:
    query["status"] = status if status in list(ChainStatus) else abort(404)
    page = list_chains(get_connection(), get_account_id(), **query)
    return render_template("chains_by_status.html", query=query, page=page)
