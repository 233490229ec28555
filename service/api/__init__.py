"""The JSON API. Each module has one resource."""

from importlib.metadata import version

from flask import Flask
from flask_smorest import Api

from service.api import (
    account,
    chains,
    docs,
    exports,
    overview,
    review_queue,
    search,
    solubility,
    sql,
    submissions,
    verdicts,
)
from service.api.blueprint import URL_PREFIX
from service.schemas.errors import ErrorSchema

_DESCRIPTION = """Protein chains, their structural domains by each method and reference, and curators' verdicts.

Every operation needs a token. Make one on your account page, or with `chopboard users token`. A service that runs
with `--public-read` also answers without one for the chains that its operator ingested, and their results.
A list gives `items` and `next`; pass `next` as `after` until it is null."""


class _Api(Api):
    ERROR_SCHEMA = ErrorSchema


def install_api(app: Flask) -> None:
    app.config.update(
        API_TITLE="Chopboard",
        API_VERSION=version("chopboard"),
        OPENAPI_VERSION="3.1.0",
        OPENAPI_URL_PREFIX=URL_PREFIX,
        API_SPEC_OPTIONS={"info": {"description": _DESCRIPTION}, "security": [{"token": []}]},
    )
    api = _Api(app)
    api.spec.components.security_scheme("token", {"type": "http", "scheme": "bearer"})
    for resource in (overview, review_queue, chains, verdicts, exports, solubility, search, submissions, sql, account):
        api.register_blueprint(resource.blueprint)
    app.register_blueprint(docs.blueprint)
