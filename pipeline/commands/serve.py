"""`chopboard serve`"""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import click

from pipeline.commands.console import print_message
from pipeline.commands.options import LOOPBACK_HOST, port_option, public_url_option
from pipeline.commands.users import create_sign_in_link

if TYPE_CHECKING:
    from sqlalchemy import Engine

_FIRST_USER = "curator"


@click.command()
@click.option("--host", default=LOOPBACK_HOST, help="The address to listen on.")
@port_option
@public_url_option
@click.option(
    "--public-read",
    "is_public_read",
    is_flag=True,
    envvar="CHOPBOARD_PUBLIC_READ",
    help="Let visitors read the ingested chains and their results without signing in.",
)
def serve(host: str, port: int, public_url: str | None, is_public_read: bool) -> None:
    """Serve the pages and the API, and carry out uploads and reruns.

    If the database has no user, this adds one and prints a link that signs you in.
    """
    from pipeline.maintenance.schema import open_database

    with open_database() as engine:
        serve_until_stopped(engine, host, port, public_url, partial(_invite_first_user, engine), is_public_read)


def serve_until_stopped(
    engine: Engine,
    host: str,
    port: int,
    public_url: str | None = None,
    on_start: Callable[[str], object] = str,
    is_public_read: bool = False,
) -> None:
    """Run the web service and the submissions' worker. `on_start` is called with the service's address."""
    from pipeline.jobs.submission_supervisor import supervise_submission_worker
    from service.server import serve

    def announce_address(address: str) -> None:
        print_message(f"Serving {address}/disagreements (Ctrl-C stops)")
        on_start(address)

    with supervise_submission_worker(engine):
        serve(engine, host, port, public_url, announce_address, is_public_read=is_public_read)


def _invite_first_user(engine: Engine, address: str) -> None:
    """Print a link at every start, for as long as the first user is the only one and has no password."""
    from sqlalchemy.orm import Session

    from pipeline.store.accounts.users import add_account, list_accounts

    with Session(engine) as session, session.begin():
        account, *other_accounts = list_accounts(session) or [add_account(session, _FIRST_USER)]
        if other_accounts or account.name != _FIRST_USER or not account.is_active or account.password_hash:
            return
        link = create_sign_in_link(session, account, address)
    print_message(f"Sign in as {_FIRST_USER}, once: {link}")
