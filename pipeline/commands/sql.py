"""`chopboard sql`"""

import sys

import click

from pipeline.commands.output import write_tsv


@click.command()
@click.argument("query")
def sql(query: str) -> None:
    """Run one query on the views, and print its rows as TSV. A QUERY of - is read from standard input."""
    from pipeline.maintenance.schema import open_database
    from pipeline.store.user_sql.queries import run_query

    if query == "-":
        query = sys.stdin.read()
    with open_database(create=False) as engine, run_query(engine, query) as (columns, rows):
        write_tsv(columns, rows)
