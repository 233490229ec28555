"""Snapshots of a database's results, for comparing two databases."""

import psycopg

_COLUMNS_BY_RELATION = {
    "chains": "chain_id, length, status, reason, title, sequence, secondary_structure, checksum, is_withdrawn",
    "reference_releases WHERE is_current": "source, content, size",
    **dict.fromkeys(["choppings", "all_choppings", "all_comparisons", "kludo_features", "reference_placements"], "*"),
    **dict.fromkeys(["confidences", "boundaries", "refusals"], "*"),
    **dict.fromkeys(
        ["cases", "case_tally WHERE chains <> 0", "graph_features", "entry_graph_features", "solubility"], "*"
    ),
}


def read_result_snapshot(url: str) -> dict[str, list[tuple[str]]]:
    """Return the sorted rows, as text, of each relation that shows results in the database at `url`."""
    with psycopg.connect(url) as connection:
        return {
            relation: sorted(connection.execute(f"SELECT row::text FROM (SELECT {columns} FROM {relation}) AS row"))
            for relation, columns in _COLUMNS_BY_RELATION.items()
        }
