"""The documented views, which are all that users' SQL may read."""

import re
from dataclasses import dataclass
from graphlib import TopologicalSorter
from itertools import groupby
from pathlib import Path
from typing import TypedDict

from psycopg import sql
from sqlalchemy import Connection, func, select, text

from pipeline.store.chains.visibility import VISIBLE_SCHEMA, install_visible_tables
from pipeline.store.named_sql import load_sql
from pipeline.store.postgres.database import get_driver_connection

VIEWS = (
    *("chains", "choppings", "comparisons", "disagreements", "cases", "agreement", "verdicts", "verdict_history"),
    *("confidences", "boundaries", "domain_consensus", "refusals", "chain_qualifiers"),
    *("solubility", "solubility_labels", "solubility_links", "graph_features", "entry_graph_features"),
    *("kludo_features", "all_choppings", "all_comparisons", "reference_placements", "reference_domains"),
    *("reference_releases", "classifications", "uniprot_segments", "obsolete_entries", "failures", "runs"),
)

_SCRIPT_DIRECTORY = Path(__file__).parents[1] / "sql/views"
_COMMENT_SOURCES = re.compile(r"-- Inherits column comments from: (.*)")
_CURRENT_SCHEMA_AND_PATH = text("SELECT quote_ident(current_schema()), current_setting('search_path')")
_COLUMN_COMMENTS = text(
    """SELECT attname, col_description(attrelid, attnum) FROM pg_attribute
    WHERE attrelid = CAST(:relation AS regclass) AND attnum > 0"""
)


def install_views(connection: Connection) -> None:
    """Create or replace every view from its script in `sql/views`.

    Views are replaced and never dropped, so that users' grants and dependent views remain. A script may therefore only
    append columns. A table's name in a script resolves to the filtered view of that table, without private uploads.
    """
    scripts = {view: (_SCRIPT_DIRECTORY / f"{view}.sql").read_text(encoding="utf-8") for view in VIEWS}
    dependencies = {
        view: scripts.keys() & set(re.findall(r"(?:FROM|JOIN) (\w+)", script)) for view, script in scripts.items()
    }
    schema, search_path = connection.execute(_CURRENT_SCHEMA_AND_PATH).one()
    install_visible_tables(connection)
    for view in TopologicalSorter(dependencies).static_order():
        definition, separator, comments = scripts[view].partition("\nCOMMENT ON ")
        _set_search_path(connection, f"{VISIBLE_SCHEMA}, {search_path}")
        get_driver_connection(connection).execute(definition.replace(" VIEW ", f" VIEW {schema}.", 1).encode())
        _set_search_path(connection, search_path)
        for sources in _COMMENT_SOURCES.findall(definition):
            _inherit_column_comments(connection, view, sources.split(", "))
        get_driver_connection(connection).execute((separator + comments).encode())


def _set_search_path(connection: Connection, search_path: str) -> None:
    connection.execute(select(func.set_config("search_path", search_path, True)))


def _inherit_column_comments(connection: Connection, view: str, sources: list[str]) -> None:
    """Give each column of `view` the comment of the column with its name in the first of `sources` that has one."""

    def load_comments(relation: str) -> dict[str, str]:
        return dict(connection.execute(_COLUMN_COMMENTS, {"relation": relation}).all())

    inherited = {name: comment for source in reversed(sources) for name, comment in load_comments(source).items()}
    statements = [
        sql.SQL("COMMENT ON COLUMN {} IS {}").format(sql.Identifier(view, name), inherited.get(name))
        for name in load_comments(view)
    ]
    get_driver_connection(connection).execute(sql.SQL("; ").join(statements))


class ColumnDescription(TypedDict):
    name: str
    type: str
    comment: str


@dataclass(frozen=True)
class ViewDescription:
    name: str
    comment: str
    columns: list[ColumnDescription]


def describe_views(connection: Connection) -> list[ViewDescription]:
    rows = connection.execute(load_sql("describe_views"), {"views": list(VIEWS)})
    return [
        ViewDescription(
            name, comment, [ColumnDescription(name=row.name, type=row.type, comment=row.comment) for row in columns]
        )
        for (name, comment), columns in groupby(rows, lambda row: (row.view, row.view_comment))
    ]
