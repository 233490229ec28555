"""Authorisation. Every endpoint requires a user unless this module lists it."""

import psycopg
from flask import Flask, current_app, g, request
from flask.typing import ResponseReturnValue
from flask_login import UserMixin, current_user
from sqlalchemy import Engine, event

from pipeline.errors import NotFoundError
from pipeline.store.chains.uploads import find_upload
from pipeline.store.chains.visibility import VISIBLE_ENTRY_SETTING, reveal_private_entry
from service.auth import ask_to_sign_in
from service.connection import get_connection, get_session

_OPEN_ENDPOINTS = {"static", "docs.static", "health.check_health", "account_pages.sign_in", "account_pages.follow_link"}
# With `serve --public-read`. Each of these must omit uploads, notes, curators' names and measurements.
_PUBLIC_ENDPOINTS = {
    "api-docs.openapi_json",
    "chain_pages.show_chain",
    "chains.get_backbone",
    "chains.get_chain",
    "chains.get_graph",
    "chains.get_overlaps",
    "chains.get_pictures",
    "docs.show_docs",
    "exports.export_chopping",
    "exports.export_review_queue",
    "exports.export_structure",
    "overview.get_overview",
    "overview.get_status",
    "overview.get_superfamily",
    "overview.list_superfamilies",
    "overview_pages.list_superfamilies",
    "overview_pages.show_overview",
    "overview_pages.show_superfamily",
    "queue.count_cases",
    "queue.list_cases",
    "queue.list_disagreements",
    "review_queue_pages.list_cases",
    "review_queue_pages.open_next_case",
    "search.list_chains",
    "search.run_search",
    "search_pages.list_chains_by_status",
    "search_pages.show_results",
    "solubility.get_entry_features",
    "solubility.get_summary",
    "solubility.list_solubilities",
    "solubility_pages.show_summary",
}


def install_access_control(app: Flask, engine: Engine, is_public_read: bool) -> None:
    app.config["PUBLIC_READ"] = is_public_read
    app.jinja_env.globals["is_endpoint_allowed"] = is_endpoint_allowed
    app.before_request(_check_access)

    @event.listens_for(engine, "connect")
    def hide_private_uploads(connection: psycopg.Connection, _: object) -> None:
        connection.execute(f"SET {VISIBLE_ENTRY_SETTING} = ''")
        connection.commit()

    engine.dispose()


def get_account_id() -> int | None:
    """Return the signed-in user's id, or None for an anonymous visitor."""
    return current_user.account_id if current_user.is_authenticated else None


def is_endpoint_allowed(endpoint: str, user: UserMixin = current_user) -> bool:
    is_public = current_app.config["PUBLIC_READ"] and endpoint in _PUBLIC_ENDPOINTS
    return endpoint in _OPEN_ENDPOINTS or is_public or user.is_authenticated


def _check_access() -> ResponseReturnValue | None:
    if not request.endpoint:
        return None
    if not is_endpoint_allowed(request.endpoint):
        return ask_to_sign_in()
    arguments = request.view_args or {}
    if "chain_id" in arguments or "entry_id" in arguments:
        _check_upload_access(arguments.get("chain_id"), arguments.get("entry_id"))
    return None


def _check_upload_access(chain_id: str | None, entry_id: str | None) -> None:
    """An upload that the visitor may not see gives the same answer as a chain or an entry that does not exist."""
    g.upload = upload = find_upload(get_session(), chain_id, entry_id)
    if not upload or (upload.is_shared and current_user.is_authenticated):
        return
    if upload.account_id != get_account_id():
        raise NotFoundError(
            f"There is no chain {chain_id}." if chain_id else f"There are no features of an entry {entry_id}."
        )
    reveal_private_entry(get_connection(), upload.entry_id)
