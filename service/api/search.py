"""Finding and listing chains."""

from typing import Any

from pipeline.store.review import chain_details
from pipeline.store.review.chain_details import ChainSummary
from pipeline.store.review.pagination import Page
from pipeline.store.review.search import SearchResults, search_chains
from service.access import get_account_id
from service.api.blueprint import ApiBlueprint
from service.connection import get_connection
from service.schemas.search import ChainPageSchema, FoundSchema, ListQuery, SearchQuery

blueprint = ApiBlueprint("search", "Finding chains and superfamilies.")


@blueprint.get("/chains")
@blueprint.arguments(ListQuery, location="query")
@blueprint.response(200, ChainPageSchema)
def list_chains(query: dict[str, Any]) -> Page[ChainSummary, str]:
    """List the chains, in the order of their ids."""
    return chain_details.list_chains(get_connection(), get_account_id(), **query)


@blueprint.get("/search")
@blueprint.arguments(SearchQuery, location="query")
@blueprint.response(200, FoundSchema)
def run_search(query: dict[str, Any]) -> SearchResults:
    """Search by any id, by name or by sequence."""
    return search_chains(get_connection(), query["q"], get_account_id())
