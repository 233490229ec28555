#!/usr/bin/env python3
"""The `chopboard` command line."""

import sys

import click

from pipeline.commands.assign import assign
from pipeline.commands.console import run_command
from pipeline.commands.database import db
from pipeline.commands.delete import delete
from pipeline.commands.demo import demo
from pipeline.commands.evaluate import evaluate
from pipeline.commands.features import features
from pipeline.commands.ingest import ingest
from pipeline.commands.kludo import kludo
from pipeline.commands.labels import labels
from pipeline.commands.references import references
from pipeline.commands.serve import serve
from pipeline.commands.solubility import solubility
from pipeline.commands.sql import sql
from pipeline.commands.status import status
from pipeline.commands.sync import sync
from pipeline.commands.train import train
from pipeline.commands.users import users
from pipeline.commands.worker import retry, worker


@click.group(
    commands=[
        assign,
        db,
        delete,
        demo,
        evaluate,
        features,
        ingest,
        kludo,
        labels,
        references,
        retry,
        serve,
        solubility,
        sql,
        status,
        sync,
        train,
        users,
        worker,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
)
@click.version_option(package_name="chopboard")
def chopboard() -> None:
    """Cut protein chains into structural domains, compare the cuts with SCOP and CATH, and predict solubility."""
    # Flushing here, and not at exit, lets Click end quietly on a closed pipe.
    click.get_current_context().call_on_close(sys.stdout.flush)


def main() -> None:
    run_command(chopboard)


if __name__ == "__main__":
    main()
