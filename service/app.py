"""The application factory."""

import secrets
from collections.abc import Callable

from flask import Flask
from sqlalchemy import Engine

from service import access, api, auth, connection, errors, guards, health, limits, pages


def create_app(
    engine: Engine,
    is_allowed_host: Callable[[str], bool] = guards.LOCAL_HOSTS.__contains__,
    secret_key: str | None = None,
    is_https: bool = False,
    is_public_read: bool = False,
) -> Flask:
    """Return the WSGI app. Without `secret_key`, a random one is used, so browser sessions end with the process."""
    app = Flask(__name__)
    app.jinja_options = {"lstrip_blocks": True}
    app.json.sort_keys = False  # type: ignore[attr-defined]
    guards.install_guards(app, is_allowed_host)
    connection.install_database(app, engine)
    limits.install_limits(app)
    auth.install_authentication(app, secret_key or secrets.token_hex(), is_https)
    access.install_access_control(app, engine, is_public_read)
    api.install_api(app)
    pages.install_pages(app)
    app.register_blueprint(health.blueprint)
    errors.install_error_handlers(app)
    return app
