"""Writes the SQL page's examples and views from the console's examples and the database's comments: `make docs`."""

from pathlib import Path

from sqlalchemy import Connection

from pipeline.maintenance.schema import open_database
from pipeline.store.user_sql.views import ViewDescription, describe_views
from service.console import EXAMPLES

PAGE = Path(__file__).with_name("sql.md")
_MARK = "<!-- `make docs` writes the rest of this page. -->"


def render_sql_page(connection: Connection) -> str:
    views = describe_views(connection)
    parts = [
        PAGE.read_text(encoding="utf-8").partition(_MARK)[0] + _MARK,
        "## Examples",
        *(f"{example['name']}:\n\n```sql\n{example['sql']};\n```" for example in EXAMPLES),
        "## Views",
        _table(["View", "Holds"], [[f"[`{view.name}`](#{view.name})", view.comment] for view in views]),
        *map(_section, views),
    ]
    return "\n\n".join(parts) + "\n"


def _section(view: ViewDescription) -> str:
    rows = [[f"`{column['name']}`", column["type"], column["comment"]] for column in view.columns]
    return f"### {view.name}\n\n{_table(['Column', 'Type', 'Meaning'], rows)}"


def _table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)


if __name__ == "__main__":
    from benchmarks.timing import create_temporary_database  # the tests import this module, and never the benchmarks

    with create_temporary_database(), open_database() as engine, engine.connect() as opened:
        PAGE.write_text(render_sql_page(opened), encoding="utf-8")
