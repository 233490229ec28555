"""Queries of solubility and graph features, for the pages and the API."""

from dataclasses import fields

from sqlalchemy import Connection, TextClause, select, text

from pipeline.errors import NotFoundError
from pipeline.solubility.version import get_shipped_version
from pipeline.store.models import EntryFeatureRow, GraphFeatureRow
from pipeline.store.named_sql import load_sql
from pipeline.store.results.solubility_records import ChainSolubility, EntryFeatures, GraphFeatures, SampledChain

EXCLUSIONS = ("trained_on", "obsolete", "withdrawn", "stale")  # the values of `exclusion` in solubility_chains.sql

_ALL_COLUMNS = ", ".join(ChainSolubility._fields)
_PREDICTION_COLUMNS = ", ".join(name for name in ChainSolubility._fields if name not in ChainSolubility._field_defaults)
_SELECT_CHAIN = "SELECT {columns} FROM solubility WHERE chain_id = :chain_id"
_SELECT_PAGE = """SELECT result.*
    FROM (SELECT chain_id FROM {chains} WHERE chain_id > :after ORDER BY chain_id LIMIT :limit) AS page,
    LATERAL (SELECT {columns} FROM solubility WHERE chain_id = page.chain_id OFFSET 0) AS result ORDER BY chain_id"""
_COUNT_EXCLUSIONS = "SELECT exclusion, count(*) FROM measured_chain WHERE exclusion IS NOT NULL GROUP BY exclusion"


def load_solubility(connection: Connection, chain_id: str, is_signed_in: bool) -> ChainSolubility:
    """Return the solubility of a stored chain. The measurement is included only if `is_signed_in`."""
    query = _SELECT_CHAIN.format(columns=_ALL_COLUMNS if is_signed_in else _PREDICTION_COLUMNS)
    return ChainSolubility(*connection.execute(text(query), {"chain_id": chain_id}).one())


def list_solubilities(
    connection: Connection, is_signed_in: bool, measured: bool, after: str, limit: int
) -> list[ChainSolubility]:
    """Return up to `limit` chains whose ids follow `after`, and only those with a measurement if `measured`.

    Measurements and shared uploads are included only if `is_signed_in`.
    """
    query = _SELECT_PAGE.format(
        chains="measured_chain" if measured else "listed_chain",
        columns=_ALL_COLUMNS if is_signed_in else _PREDICTION_COLUMNS,
    )
    rows = connection.execute(_build_chain_query(query, is_signed_in), {"after": after, "limit": limit})
    return [ChainSolubility(*row) for row in rows]


def load_graph_features(connection: Connection, chain_id: str) -> GraphFeatures | None:
    columns = (GraphFeatureRow.__table__.c[field.name] for field in fields(GraphFeatures))
    row = connection.execute(select(*columns).filter_by(chain_id=chain_id)).first()
    return GraphFeatures(*row) if row else None


def find_entry_features(connection: Connection, entry_id: str) -> EntryFeatures | None:
    columns = (EntryFeatureRow.__table__.c[field.name] for field in fields(EntryFeatures))
    row = connection.execute(select(*columns).filter_by(entry_id=entry_id)).first()
    return EntryFeatures(*row) if row else None


def load_entry_features(connection: Connection, entry_id: str) -> EntryFeatures:
    if not (features := find_entry_features(connection, entry_id)):
        raise NotFoundError(f"There are no features of an entry {entry_id}.")
    return features


def sample_chains(connection: Connection, size: int, includes_uploads: bool) -> list[SampledChain]:
    """Return a deterministic sample with one chain for each of `size` sequences. `measured` is None in all of them."""
    rows = connection.execute(_build_chain_query(load_sql("sample_chains").text, includes_uploads), {"size": size})
    return list(map(SampledChain._make, rows.columns(*SampledChain._fields).all()))


def sample_measured_chains(connection: Connection, size: int, prefer_included: bool = False) -> list[SampledChain]:
    """Return a deterministic sample of up to `size` chains that have a measurement and a prediction.

    With `prefer_included`, chains that have an `exclusion` are drawn only after all the others.
    """
    query = _build_chain_query(load_sql("sample_measured").text)
    rows = connection.execute(query, {"size": size, "prefer_included": prefer_included})
    return list(map(SampledChain._make, rows.columns(*SampledChain._fields).all()))


def count_exclusions(connection: Connection) -> dict[str, int]:
    """Return the number of measured chains for each reason in `EXCLUSIONS`. A chain counts for one reason only."""
    return dict.fromkeys(EXCLUSIONS, 0) | dict(connection.execute(_build_chain_query(_COUNT_EXCLUSIONS)).all())


def _build_chain_query(query: str, includes_uploads: bool = True) -> TextClause:
    """Prefix `query` with the common table expressions `listed_chain` and `measured_chain`."""
    statement = f"""WITH listed_chain AS NOT MATERIALIZED ({load_sql("solubility_chains").text}),
    measured_chain AS NOT MATERIALIZED (
        SELECT * FROM listed_chain WHERE chain_id IN (SELECT chain_id FROM solubility_link WHERE doubt IS NULL)
    )
    {query}"""
    return text(statement).bindparams(model_version=get_shipped_version(), includes_uploads=includes_uploads)
