"""The SQL console's page."""

from flask import Blueprint, Response, render_template
from flask_login import login_required
from marshmallow import EXCLUDE
from webargs.flaskparser import use_args

from pipeline import settings
from pipeline.errors import UnavailableError
from pipeline.store.user_sql.reader import open_reader_connection
from pipeline.store.user_sql.views import describe_views
from service import console
from service.connection import get_connection, get_engine, release_connection
from service.schemas.sql import QuerySchema

blueprint = Blueprint("console_pages", __name__)


@blueprint.get("/sql")
@login_required
def show_console() -> str:
    views = describe_views(get_connection())
    release_connection()
    try:
        with open_reader_connection(get_engine()):
            unavailable_reason = None
    except UnavailableError as error:
        unavailable_reason = str(error)
    limits = settings.get_query_limits()
    return render_template(
        "console.html", views=views, examples=console.EXAMPLES, unavailable_reason=unavailable_reason, limits=limits
    )


@blueprint.post("/sql/csv")
@use_args(QuerySchema(), location="form", unknown=EXCLUDE)
def download_csv(form: dict[str, str]) -> Response:
    """This takes a form, so that the browser streams the response to a file."""
    return console.stream_csv(form["sql"])
