"""The list of verdicts."""

from typing import Any

from flask import Blueprint, render_template
from webargs.flaskparser import use_args

from pipeline.store.review import verdicts
from service.connection import get_connection
from service.presenters.verdicts import load_verdict_list
from service.schemas.verdicts import VerdictListQuery

blueprint = Blueprint("verdict_pages", __name__)

_MAX_DISPLAYED_COUNT = 999  # every page shows the count, so its cost must not grow with the database


@blueprint.get("/verdicts")
@use_args(VerdictListQuery(), location="query")
def list_verdicts(query: dict[str, Any]) -> str:
    return render_template("verdicts.html", page=load_verdict_list(**query), query=query)


@blueprint.app_template_global()
def format_changed_verdict_count() -> str:
    """Return the number of verdicts whose basis has changed, as `12` or `999+`, or an empty string for none."""
    changed_count = verdicts.count_changed_verdicts(get_connection(), _MAX_DISPLAYED_COUNT + 1)
    return f"{_MAX_DISPLAYED_COUNT}+" if changed_count > _MAX_DISPLAYED_COUNT else str(changed_count or "")
