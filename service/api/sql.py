"""The SQL console."""

from typing import Any

from flask import Response, abort, jsonify
from flask_login import current_user

from pipeline.store.accounts import saved_queries
from pipeline.store.models import SavedQueryRow
from pipeline.store.review.pagination import Page
from pipeline.store.user_sql.views import describe_views
from service import console
from service.api.blueprint import ApiBlueprint
from service.connection import get_connection, get_session
from service.schemas.field_factories import MAX_INTEGER
from service.schemas.sql import (
    CatalogueSchema,
    NamedQuerySchema,
    QuerySchema,
    RowsSchema,
    SavedQueriesSchema,
    SavedQuerySchema,
)

blueprint = ApiBlueprint("sql", "Read-only SQL on the documented views.")


@blueprint.post("/sql")
@blueprint.require_user
@blueprint.arguments(QuerySchema)
@blueprint.response(200, RowsSchema)
def run_query(body: dict[str, str]) -> Response:
    """Run a query, and give its first 1,000 rows."""
    return jsonify(console.fetch_first_rows(body["sql"]))


@blueprint.post("/sql/csv")
@blueprint.require_user
@blueprint.arguments(QuerySchema)
@blueprint.document_file("text/csv")
def stream_csv(body: dict[str, str]) -> Response:
    """Run a query, and stream all its rows as CSV. If it fails on the way, the connection is cut."""
    return console.stream_csv(body["sql"])


@blueprint.get("/sql/schema")
@blueprint.response(200, CatalogueSchema)
def describe_schema() -> dict[str, Any]:
    """Describe the views and their columns, with worked examples."""
    return {"views": describe_views(get_connection()), "examples": console.EXAMPLES}


@blueprint.get("/sql/queries")
@blueprint.require_user
@blueprint.response(200, SavedQueriesSchema)
def list_queries() -> Page[SavedQueryRow, None]:
    """List your saved queries."""
    return Page(saved_queries.list_queries(get_session(), current_user.account_id), None)


@blueprint.post("/sql/queries")
@blueprint.require_user
@blueprint.arguments(NamedQuerySchema)
@blueprint.response(201, SavedQuerySchema)
def save_query(body: dict[str, str]) -> SavedQueryRow:
    """Save a query, in place of any of yours with that name."""
    return saved_queries.save_query(get_session(), current_user.account_id, **body)


@blueprint.delete(f"/sql/queries/<int(max={MAX_INTEGER}):query_id>")
@blueprint.require_user
@blueprint.response(204)
def delete_query(query_id: int) -> None:
    """Delete a saved query."""
    if not saved_queries.delete_query(get_session(), current_user.account_id, query_id):
        abort(404, "You have no such query.")
