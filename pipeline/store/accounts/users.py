"""User accounts and their passwords."""

import re
from collections.abc import Sequence
from functools import cache

from sqlalchemy import func, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session, selectinload
from werkzeug.security import check_password_hash, generate_password_hash

from pipeline.errors import ChopboardError, InputError
from pipeline.store.accounts.credentials import revoke_credentials
from pipeline.store.models import AccountRow, CredentialKind

MIN_PASSWORD_LENGTH = 10
MAX_PASSWORD_LENGTH = 1000
_NAME_PATTERN = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.@+-]{0,63}")


def add_account(session: Session, name: str) -> AccountRow:
    """Create an account without a password. Raises InputError if `name` is invalid or exists in any letter case."""
    if not _NAME_PATTERN.fullmatch(name):
        raise InputError(f"{name[:70]!r} cannot be a name; use up to 64 letters, digits and the signs _ . @ + -")
    statement = insert(AccountRow).values(name=name).on_conflict_do_nothing()
    if not (account := session.scalar(statement.returning(AccountRow))):
        raise InputError(f"there is a user {name} already; `chopboard users reset {name}` resets their credentials")
    return account


def find_account(session: Session, name: str) -> AccountRow | None:
    """Return the account `name`, active or not. The comparison is case-insensitive."""
    return session.scalar(select(AccountRow).where(func.lower(AccountRow.name) == name.strip().lower()))


def require_account(session: Session, name: str, allows_inactive: bool = False) -> AccountRow:
    if not (account := find_account(session, name)):
        raise ChopboardError(f"there is no user {name}; `chopboard users list` shows them")
    if not (account.is_active or allows_inactive):
        raise ChopboardError(f"{name} has been removed; `chopboard users reset {name}` restores the account")
    return account


def list_accounts(session: Session) -> Sequence[AccountRow]:
    """Return all accounts by name, with their `credentials` loaded."""
    return session.scalars(
        select(AccountRow).options(selectinload(AccountRow.credentials)).order_by(AccountRow.name)
    ).all()


def reset_account(session: Session, account: AccountRow, is_active: bool) -> None:
    """Clear the password of `account`, and revoke all its sessions, links and tokens."""
    account.password_hash = None
    account.is_active = is_active
    revoke_credentials(session, account.account_id, CredentialKind)


def set_password(session: Session, account: AccountRow, password: str) -> None:
    """Store the hash of `password`, and revoke the sessions and links of `account`."""
    if not MIN_PASSWORD_LENGTH <= len(password) <= MAX_PASSWORD_LENGTH:
        raise InputError(f"a password needs from {MIN_PASSWORD_LENGTH} to {MAX_PASSWORD_LENGTH} characters")
    account.password_hash = generate_password_hash(password)
    revoke_credentials(session, account.account_id, [CredentialKind.SESSION, CredentialKind.LINK])


def check_password(session: Session, name: str, password: str) -> AccountRow | None:
    """Return the active account `name` if `password` is correct. An unknown name takes as long as a wrong password."""
    account = find_account(session, name)
    password_hash = account.password_hash if account and account.is_active else None
    is_correct = check_password_hash(password_hash or _get_dummy_hash(), password)
    return account if password_hash and is_correct else None


@cache
def _get_dummy_hash() -> str:
    return generate_password_hash("")
