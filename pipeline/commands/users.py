"""`chopboard users`"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from pipeline.commands.console import print_message
from pipeline.commands.options import DEFAULT_ADDRESS, public_url_option
from pipeline.commands.output import write_tsv

if TYPE_CHECKING:
    from sqlalchemy.orm import Session

    from pipeline.store.models import AccountRow

name_argument = click.argument("name")
password_option = click.option(
    "--password-stdin", is_flag=True, help="Read a password from standard input, and print no link."
)


@click.group()
def users() -> None:
    """Manage who may sign in, record verdicts, upload structures and use the SQL console."""


@users.command("add")
@name_argument
@password_option
@public_url_option
def add_user(name: str, password_stdin: bool, public_url: str | None) -> None:
    """Add a user, and print a link that signs them in once. They can then choose a password."""
    from pipeline.store.accounts.users import add_account

    with _open_session(create=True) as session:
        _grant_access(session, add_account(session, name), password_stdin, public_url)


@users.command("reset")
@name_argument
@password_option
@public_url_option
def reset_user(name: str, password_stdin: bool, public_url: str | None) -> None:
    """Forget a user's password, sessions and tokens, and print a new link. This also brings back a removed user."""
    from pipeline.store.accounts.users import require_account, reset_account

    with _open_session() as session:
        account = require_account(session, name, allows_inactive=True)
        reset_account(session, account, is_active=True)
        _grant_access(session, account, password_stdin, public_url)


@users.command("link")
@name_argument
@public_url_option
def print_sign_in_link(name: str, public_url: str | None) -> None:
    """Print a link that signs a user in once, within a day."""
    from pipeline.store.accounts.users import require_account

    with _open_session() as session:
        print(create_sign_in_link(session, require_account(session, name), public_url or DEFAULT_ADDRESS))


@users.command("token")
@name_argument
@click.option("--label", default="command line", help="What it is for, as the user's account page shows.")
def print_token(name: str, label: str) -> None:
    """Print a new API token for a user."""
    from pipeline.store.accounts.credentials import issue_credential
    from pipeline.store.accounts.users import require_account
    from pipeline.store.models import CredentialKind

    with _open_session() as session:
        print(issue_credential(session, require_account(session, name), CredentialKind.TOKEN, label))


@users.command("remove")
@name_argument
def remove_user(name: str) -> None:
    """Shut a user out. Their verdicts stay, under their name."""
    from pipeline.store.accounts.users import require_account, reset_account

    with _open_session() as session:
        reset_account(session, require_account(session, name, allows_inactive=True), is_active=False)
    print_message(f"{name} is removed")


@users.command("list")
def list_users() -> None:
    """List the users, as TSV."""
    from pipeline.store.accounts.users import list_accounts
    from pipeline.store.models import CredentialKind

    with _open_session() as session:
        rows = [
            (
                account.name,
                account.is_active,
                account.has_password,
                sum(credential.kind == CredentialKind.TOKEN for credential in account.credentials),
                account.created_at,
            )
            for account in list_accounts(session)
        ]
    write_tsv(["name", "is_active", "has_password", "tokens", "created_at"], rows)


def create_sign_in_link(session: Session, account: AccountRow, base_url: str) -> str:
    from pipeline.store.accounts.credentials import issue_credential
    from pipeline.store.models import CredentialKind

    return f"{base_url}/sign-in/{issue_credential(session, account, CredentialKind.LINK)}"


def _grant_access(session: Session, account: AccountRow, password_stdin: bool, public_url: str | None) -> None:
    """Set the password from standard input if `password_stdin`, and otherwise print a sign-in link."""
    from pipeline.store.accounts.users import set_password

    if password_stdin:
        is_interactive = sys.stdin.isatty()
        password = click.prompt("Password", hide_input=True, err=True) if is_interactive else sys.stdin.readline()
        set_password(session, account, password.rstrip("\r\n"))
    else:
        print(create_sign_in_link(session, account, public_url or DEFAULT_ADDRESS))


@contextmanager
def _open_session(create: bool = False) -> Iterator[Session]:
    from sqlalchemy.orm import Session

    from pipeline.maintenance.schema import open_database

    with open_database(create) as engine, Session(engine) as session, session.begin():
        yield session
