"""Sign-in links, browser sessions and API tokens. Only the SHA-256 digest of each secret is stored."""

import hashlib
import secrets
from collections.abc import Iterable, Sequence
from datetime import timedelta

from sqlalchemy import ColumnElement, delete, func, select
from sqlalchemy.orm import Session

from pipeline.store.models import AccountRow, CredentialKind, CredentialRow

LIFETIMES = {CredentialKind.LINK: timedelta(days=1), CredentialKind.SESSION: timedelta(days=14)}


def issue_credential(session: Session, account: AccountRow, kind: CredentialKind, label: str = "") -> str:
    """Create a credential for `account` and return its secret. The account's expired credentials are deleted."""
    _delete_credentials(session, account.account_id, CredentialRow.expires_at < func.now())
    secret = f"chop_{secrets.token_urlsafe(32)}"
    expires_at = func.now() + LIFETIMES[kind] if kind in LIFETIMES else None
    digest = _compute_digest(secret)
    session.add(CredentialRow(account=account, kind=kind, digest=digest, label=label, expires_at=expires_at))
    session.flush()
    return secret


def find_credential_owner(session: Session, kind: CredentialKind, secret: str) -> AccountRow | None:
    """Return the active account that has an unexpired credential of `kind` with this `secret`."""
    query = select(AccountRow).join(AccountRow.credentials).where(_is_valid(kind, secret), AccountRow.is_active)
    return session.scalar(query)


def consume_credential(session: Session, kind: CredentialKind, secret: str) -> AccountRow | None:
    """Delete a valid credential and return its account. Of concurrent callers, only one gets the account."""
    account_id = session.scalar(
        delete(CredentialRow).where(_is_valid(kind, secret)).returning(CredentialRow.account_id),
        execution_options={"synchronize_session": False},
    )
    return session.get(AccountRow, account_id) if account_id else None


def list_tokens(session: Session, account_id: int) -> Sequence[CredentialRow]:
    query = select(CredentialRow).filter_by(account_id=account_id, kind=CredentialKind.TOKEN)
    return session.scalars(query.order_by(CredentialRow.credential_id)).all()


def revoke_token(session: Session, account_id: int, credential_id: int) -> bool:
    """Delete a token, and return whether `account_id` had it."""
    is_token = (CredentialRow.credential_id == credential_id) & (CredentialRow.kind == CredentialKind.TOKEN)
    return _delete_credentials(session, account_id, is_token)


def revoke_credentials(session: Session, account_id: int, kinds: Iterable[CredentialKind]) -> None:
    _delete_credentials(session, account_id, CredentialRow.kind.in_(list(kinds)))


def _delete_credentials(session: Session, account_id: int, condition: ColumnElement[bool]) -> bool:
    statement = delete(CredentialRow).filter_by(account_id=account_id).where(condition)
    return bool(session.scalars(statement.returning(CredentialRow.credential_id)).all())


def _is_valid(kind: CredentialKind, secret: str) -> ColumnElement[bool]:
    is_unexpired = CredentialRow.expires_at.is_(None) | (CredentialRow.expires_at > func.now())
    return (CredentialRow.digest == _compute_digest(secret)) & (CredentialRow.kind == kind) & is_unexpired


def _compute_digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
