"""The blueprint class of the API's resources."""

from collections.abc import Callable
from typing import Any

import flask_smorest
from flask_login import login_required
from marshmallow import RAISE
from webargs.flaskparser import FlaskParser

URL_PREFIX = "/api/v1"

type View = Callable[..., Any]


class ApiBlueprint(flask_smorest.Blueprint):
    ARGUMENTS_PARSER = FlaskParser(unknown=RAISE)  # a misspelt parameter is an error

    def __init__(self, name: str, description: str) -> None:
        super().__init__(name, __name__, url_prefix=URL_PREFIX, description=description)

    def require_user(self, view: View) -> View:
        return self.doc(security=[{"token": []}])(login_required(view))

    def document_file(self, *media_types: str) -> Callable[[View], View]:
        content: dict[str, Any] = {media_type: {"schema": {}} for media_type in media_types}
        return self.doc(responses={"200": {"description": "A file.", "content": content}})
