"""Recomputing the stored links when measurements or SIFTS change. Triggers do the same when chains change.

The link rules are the SQL function `find_solubility_links`. The caller holds `Lock.REFERENCES` exclusively.
"""

from collections.abc import Collection

from sqlalchemy import Connection, text

_DELETE_LINKS = text("DELETE FROM solubility_link WHERE source = :source")
_INSERT_LINKS = text(
    "INSERT INTO solubility_link SELECT * FROM find_solubility_links() WHERE source = :source ON CONFLICT DO NOTHING"
)
_SELECT_SETS_WITH_PROTEINS = text("SELECT DISTINCT source FROM solubility_label WHERE protein IS NOT NULL")


def refresh_links(connection: Connection, set_names: Collection[str]) -> None:
    for set_name in set_names:
        connection.execute(_DELETE_LINKS, {"source": set_name})
        connection.execute(_INSERT_LINKS, {"source": set_name})
    if set_names:
        connection.exec_driver_sql("ANALYZE solubility_link")


def refresh_sifts_links(connection: Connection) -> None:
    refresh_links(connection, connection.scalars(_SELECT_SETS_WITH_PROTEINS).all())
