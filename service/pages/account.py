"""Signing in and out, passwords and tokens."""

import re
from typing import Any

from flask import Blueprint, Response, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user, login_required
from marshmallow import EXCLUDE
from webargs.flaskparser import parser

from pipeline.errors import InputError
from pipeline.store.accounts import credentials, users
from pipeline.store.models import AccountRow, CredentialKind
from service.auth import end_browser_session, limiter, start_browser_session
from service.connection import get_session, release_connection
from service.schemas.account import AccountFormSchema
from service.schemas.field_factories import MAX_INTEGER

blueprint = Blueprint("account_pages", __name__)

_FAILURE_RATE_PER_NAME = "10 per 15 minutes"
_FAILURE_RATE_PER_ADDRESS = "50 per 15 minutes"
_RATE_LIMIT_MESSAGE = "There have been too many wrong passwords. Wait 15 minutes, or ask for a sign-in link."
_LOCAL_PATH_PATTERN = re.compile(r"/(?![/\\])[!-~]*")
_MAX_TOKENS_PER_ACCOUNT = 100


def _parse_form() -> dict[str, str]:
    return parser.parse(AccountFormSchema(), location="form", unknown=EXCLUDE)


def _get_attempted_name() -> str:
    name = request.form.get("name", "") if request.endpoint == f"{blueprint.name}.sign_in" else current_user.name
    return name.strip().lower()[:200]


def _was_refused(response: Response) -> bool:
    return response.status_code == 403


_RATE_LIMIT_OPTIONS: dict[str, Any] = {
    "methods": ["POST"],
    "deduct_when": _was_refused,
    "error_message": _RATE_LIMIT_MESSAGE,
}
limit_by_name = limiter.shared_limit(
    _FAILURE_RATE_PER_NAME, "name", key_func=_get_attempted_name, **_RATE_LIMIT_OPTIONS
)
limit_by_address = limiter.shared_limit(_FAILURE_RATE_PER_ADDRESS, "address", **_RATE_LIMIT_OPTIONS)


@blueprint.before_request
def refuse_tokens() -> None:
    """Otherwise a stolen token could create another token, or set a first password."""
    if request.authorization and request.authorization.type == "bearer":
        abort(403, "A token cannot manage an account.")


@blueprint.route("/sign-in", methods=["GET", "POST"])
@limit_by_name
@limit_by_address
def sign_in() -> ResponseReturnValue:
    if request.method != "POST":
        return render_template("sign_in.html")
    form = _parse_form()
    if not (account := users.check_password(get_session(), form["name"], form["password"])):
        return render_template(
            "sign_in.html", name=form["name"], error_message="The name or the password is wrong."
        ), 403
    start_browser_session(account)
    next_url = request.args.get("next", "")
    return redirect(
        next_url if _LOCAL_PATH_PATTERN.fullmatch(next_url) else url_for("review_queue_pages.list_cases"), 303
    )


@blueprint.get("/sign-in/<secret>")
def follow_link(secret: str) -> ResponseReturnValue:
    if request.method == "HEAD":  # a link checker must not consume it
        return ""
    release_connection()
    if not (account := credentials.consume_credential(get_session(writes=True), CredentialKind.LINK, secret)):
        error_message = "That link has been used, or is more than a day old. `chopboard users link NAME` makes another."
        return render_template("sign_in.html", error_message=error_message), 403
    start_browser_session(account)
    return redirect(url_for("review_queue_pages.list_cases"), 303)


@blueprint.post("/sign-out")
def sign_out() -> ResponseReturnValue:
    end_browser_session()
    return redirect(url_for("overview_pages.show_overview"), 303)


@blueprint.get("/account")
@login_required
def show_account(**notices: str) -> str:
    tokens = credentials.list_tokens(get_session(), current_user.account_id)
    return render_template("account.html", tokens=tokens, min_password_length=users.MIN_PASSWORD_LENGTH, **notices)


@blueprint.post("/account/password")
@limit_by_name
def change_password() -> ResponseReturnValue:
    form = _parse_form()
    if current_user.has_password and not users.check_password(get_session(), current_user.name, form["password"]):
        return show_account(error_message="Your current password is wrong."), 403
    account = get_session().get_one(AccountRow, current_user.account_id)
    try:
        users.set_password(get_session(), account, form["new_password"])
    except InputError as error:
        return show_account(error_message=f"{str(error).capitalize()}."), 422
    start_browser_session(account)
    flash("Your password is set, and your other sessions have ended.")
    return redirect(url_for(".show_account"), 303)


@blueprint.post("/account/tokens")
def create_token() -> ResponseReturnValue:
    if len(credentials.list_tokens(get_session(), current_user.account_id)) >= _MAX_TOKENS_PER_ACCOUNT:
        return show_account(error_message=f"You have {_MAX_TOKENS_PER_ACCOUNT} tokens, which is the limit."), 422
    account = get_session().get_one(AccountRow, current_user.account_id)
    return show_account(
        new_token=credentials.issue_credential(get_session(), account, CredentialKind.TOKEN, _parse_form()["label"])
    )


@blueprint.post(f"/account/tokens/<int(max={MAX_INTEGER}):token_id>/revoke")
def revoke_token(token_id: int) -> ResponseReturnValue:
    credentials.revoke_token(get_session(), current_user.account_id, token_id)
    return redirect(url_for(".show_account"), 303)
