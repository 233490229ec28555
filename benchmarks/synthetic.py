"""A large database, from copies of a small one's rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psycopg

from pipeline.domains.kludo.feature_names import FEATURES
from pipeline.solubility.feature_names import GRAPH_COLUMNS

_PLAIN_INDEXES = """SELECT indexrelid::regclass::text, pg_get_indexdef(indexrelid) FROM pg_index
    JOIN pg_class ON oid = indrelid WHERE relnamespace = 'public'::regnamespace AND NOT indisunique"""


@contextmanager
def restore_database_on_exit(url: str) -> Iterator[None]:
    with psycopg.connect(url, user="postgres", dbname="postgres", autocommit=True) as admin:
        admin.execute("CREATE DATABASE original OWNER chopboard TEMPLATE chopboard")
        yield
        admin.execute("DROP DATABASE chopboard WITH (FORCE)")
        admin.execute("ALTER DATABASE original RENAME TO chopboard")


def multiply_chains(url: str, added: int) -> int:
    """Returns the number of chains. Indexes are built afterwards, and keys go unchecked, to save time."""
    with psycopg.connect(url, user="postgres", autocommit=True) as connection:
        if added:
            connection.execute("SET session_replication_role = replica; SET maintenance_work_mem = '256MB'")
            indexes = connection.execute(_PLAIN_INDEXES).fetchall()
            connection.execute(f"DROP INDEX {', '.join(name for name, _ in indexes)}")
            columns = {"features": ", ".join(FEATURES), "graph_features": ", ".join(GRAPH_COLUMNS)}
            connection.execute(_script("multiply") % {"chains": added, **columns})
            for _, definition in indexes:
                connection.execute(definition)
        connection.execute("VACUUM ANALYZE")
        connection.execute("CHECKPOINT")
        return connection.execute("SELECT count(*) FROM chain").fetchone()[0]


def create_next_cath_release(url: str, one_in: int) -> int:
    """Stores a release that changes one chain in so many, without making it current, and returns its id."""
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(_script("next_release") % {"one_in": one_in})
        return connection.execute("SELECT max(release_id) FROM reference_release").fetchone()[0]


def measure_disk_bytes(url: str) -> int:
    """The copies have no coordinates, so they are charged the real chains' mean."""
    with psycopg.connect(url) as connection:
        return connection.execute(
            """SELECT pg_database_size(current_database())::bigint
                + (avg(nullif(octet_length(atoms), 0)) * count(*) FILTER (WHERE octet_length(atoms) = 0))::bigint
            FROM chain_structure"""
        ).fetchone()[0]


def _script(name: str) -> str:
    return Path(__file__).with_name(f"{name}.sql").read_text()
