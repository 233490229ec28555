"""The current user, and their tokens."""

from typing import Any

from flask import abort
from flask_login import current_user

from pipeline.store.accounts import credentials
from service.api.blueprint import ApiBlueprint
from service.connection import get_session
from service.schemas.account import AccountSchema
from service.schemas.field_factories import MAX_INTEGER

blueprint = ApiBlueprint("account", "Your account. A token cannot make another, so revoking it ends its access.")


@blueprint.get("/account")
@blueprint.require_user
@blueprint.response(200, AccountSchema)
def get_account() -> dict[str, Any]:
    """Show who you are, and your tokens."""
    return {"name": current_user.name, "tokens": credentials.list_tokens(get_session(), current_user.account_id)}


@blueprint.delete(f"/account/tokens/<int(max={MAX_INTEGER}):token_id>")
@blueprint.require_user
@blueprint.response(204)
def revoke_token(token_id: int) -> None:
    """Revoke one of your tokens."""
    if not credentials.revoke_token(get_session(), current_user.account_id, token_id):
        abort(404, "You have no such token.")
