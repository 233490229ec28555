"""Authentication: by a session cookie and a CSRF token in a browser, and by a bearer token elsewhere."""

import hashlib
from dataclasses import dataclass

from flask import Flask, Request, abort, redirect, request, session, url_for
from flask.typing import ResponseReturnValue
from flask_limiter import Limiter
from flask_limiter.util import get_remote_address
from flask_login import LoginManager, UserMixin, current_user, login_user
from flask_wtf import CSRFProtect
from werkzeug.datastructures import WWWAuthenticate

from pipeline.store.accounts import credentials
from pipeline.store.models import AccountRow, CredentialKind
from service.connection import SAFE_METHODS, get_session
from service.errors import is_api_request

limiter = Limiter(get_remote_address, storage_uri="memory://")


@dataclass(frozen=True)
class User(UserMixin):
    account_id: int
    name: str
    has_password: bool
    secret: str

    def get_id(self) -> str:
        """Return the value for the cookie. It becomes invalid when its credential is deleted."""
        return self.secret


def install_authentication(app: Flask, secret_key: str, is_https: bool) -> None:
    app.config.update(
        SECRET_KEY=secret_key,
        # Browsers share cookies among a host's ports, so the name must differ between databases.
        SESSION_COOKIE_NAME=f"chopboard-{hashlib.sha256(secret_key.encode()).hexdigest()[:8]}",
        SESSION_COOKIE_SAMESITE="Lax",
        SESSION_COOKIE_SECURE=is_https,
        SESSION_PROTECTION=None,
        PERMANENT_SESSION_LIFETIME=credentials.LIFETIMES[CredentialKind.SESSION],
        SESSION_REFRESH_EACH_REQUEST=False,
        WTF_CSRF_CHECK_DEFAULT=False,
        WTF_CSRF_TIME_LIMIT=None,
    )
    login_manager = LoginManager(app, add_context_processor=False)
    csrf = CSRFProtect(app)
    login_manager.user_loader(_load_session_user)
    login_manager.request_loader(_load_token_user)
    login_manager.unauthorized_handler(ask_to_sign_in)
    limiter.init_app(app)
    app.jinja_env.globals["user"] = current_user

    @app.before_request
    def check_origin() -> ResponseReturnValue | None:
        """Require a user for every unsafe method except signing in, and a CSRF token unless a bearer token is sent."""
        if request.method in SAFE_METHODS or request.routing_exception:
            return None
        is_signing_in = request.endpoint == "account_pages.sign_in"
        if not is_signing_in and not current_user.is_authenticated:
            return ask_to_sign_in()
        if is_signing_in or not _get_bearer_token(request):
            csrf.protect()
        return None


def start_browser_session(account: AccountRow) -> None:
    secret = credentials.issue_credential(get_session(), account, CredentialKind.SESSION)
    session.clear()
    session.permanent = True
    login_user(_load_user(CredentialKind.SESSION, secret))


def end_browser_session() -> None:
    credentials.consume_credential(get_session(), CredentialKind.SESSION, current_user.secret)
    session.clear()


def _get_bearer_token(request: Request) -> str | None:
    return request.authorization.token if request.authorization and request.authorization.type == "bearer" else None


def _load_session_user(secret: str) -> User | None:
    return None if _get_bearer_token(request) else _load_user(CredentialKind.SESSION, secret)


def _load_token_user(request: Request) -> User | None:
    return _load_user(CredentialKind.TOKEN, token) if (token := _get_bearer_token(request)) else None


def _load_user(kind: CredentialKind, secret: str) -> User | None:
    account = credentials.find_credential_owner(get_session(), kind, secret)
    return User(account.account_id, account.name, account.has_password, secret) if account else None


def ask_to_sign_in() -> ResponseReturnValue:
    if is_api_request():
        abort(
            401,
            "Sign in, or send a valid token as `Authorization: Bearer TOKEN`.",
            www_authenticate=WWWAuthenticate("bearer"),
        )
    next_url = request.full_path.rstrip("?") if request.method in SAFE_METHODS else None
    return redirect(url_for("account_pages.sign_in", next=next_url))
