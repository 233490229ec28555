"""Loading the SQL statements in the directory `sql`, by file name."""

from functools import cache
from pathlib import Path

from sqlalchemy import TextClause, text


@cache
def load_sql(name: str) -> TextClause:
    return text((Path(__file__).with_name("sql") / f"{name}.sql").read_text(encoding="utf-8"))
