"""The bulk reads and writes that maintain the table of cases."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, case, column, delete, select, table

from pipeline.store.models import CaseRow, ChainRow, OutdatedCasesRow, SettingRow, UploadRow
from pipeline.store.models.bulk import copy_values, match_any
from pipeline.store.models.cases import CHANGED_BASIS
from pipeline.store.named_sql import load_sql

_VERDICTS = table("verdicts", column("chain_id"), column("decision"), column("basis_changed"))


class CaseRecord(NamedTuple):
    """The values of one CaseRow."""

    chain_id: str
    method: str
    reference: str
    kind: str
    overlap: float
    ari: float
    iou: float
    boundary_shift: int | None
    sequence_key: int
    review_rank: int
    length: int
    method_domains: int
    reference_domains: int
    evidence: int
    alternative_matches: bool
    references_differ: bool
    review: str
    superfamilies: list[str]
    qualifiers: list[str]
    method_versions: list[str]
    is_upload: bool
    setting_id: int | None

    @property
    def key(self) -> tuple[str, str, str]:
        return self.chain_id, self.method, self.reference


class CaseChain(NamedTuple):
    """The attributes of a chain that each of its cases repeats. `review` is None if it has no verdict."""

    chain_id: str
    length: int
    sequence_key: int
    review: str | None
    is_upload: bool


_RECORD_COLUMNS = [CaseRow.__mapper__.columns[name] for name in CaseRecord._fields]


def load_case_chains(connection: Connection, chain_ids: Sequence[str]) -> list[CaseChain]:
    """Return those of `chain_ids` that exist and are not private uploads."""
    review = select(case((_VERDICTS.c.basis_changed, CHANGED_BASIS), else_=_VERDICTS.c.decision))
    review = review.where(_VERDICTS.c.chain_id == ChainRow.chain_id)
    query = (
        select(ChainRow.chain_id, ChainRow.length, ChainRow.sequence_key)
        .add_columns(review.scalar_subquery(), UploadRow.entry_id.is_not(None))
        .outerjoin(UploadRow, UploadRow.entry_id == ChainRow.entry_id)
        .where(UploadRow.is_shared.is_not(False), match_any(ChainRow.chain_id, chain_ids))
    )
    return [CaseChain(*row) for row in connection.execute(query)]


def load_default_setting_ids(connection: Connection) -> dict[str, int]:
    """Return the id of the default setting of each method and tool, by name."""
    return dict(connection.execute(select(SettingRow.method, SettingRow.setting_id).where(SettingRow.is_default)).all())


def load_case_records(connection: Connection, chain_ids: Sequence[str]) -> list[CaseRecord]:
    query = select(*_RECORD_COLUMNS).where(match_any(CaseRow.chain_id, chain_ids))
    return [CaseRecord._make(row) for row in connection.execute(query)]


def insert_case_records(connection: Connection, records: Sequence[CaseRecord]) -> None:
    if records:
        copy_values(connection, CaseRow, [record_column.name for record_column in _RECORD_COLUMNS], records)


def delete_case_records(connection: Connection, records: Sequence[CaseRecord]) -> None:
    if records:
        chain_ids, methods, references = map(list, zip(*(record.key for record in records), strict=True))
        parameters = {"chain_ids": chain_ids, "methods": methods, "references": references}
        connection.execute(load_sql("delete_cases"), parameters)


def lock_chain_rows(connection: Connection, chain_ids: Iterable[str]) -> None:
    """Lock the chains in the order of their ids, which prevents deadlocks between writers."""
    query = select(ChainRow.chain_id).where(match_any(ChainRow.chain_id, chain_ids)).order_by(ChainRow.chain_id)
    connection.execute(query.with_for_update(key_share=True))


def claim_outdated_chain_ids(connection: Connection, limit: int) -> list[str]:
    """Lock and return up to `limit` ids of chains with outdated cases, skipping those of other transactions."""
    query = select(OutdatedCasesRow.chain_id).order_by(OutdatedCasesRow.chain_id).limit(limit)
    return list(connection.scalars(query.with_for_update(skip_locked=True)))


def delete_outdated_chain_ids(connection: Connection, chain_ids: Sequence[str]) -> None:
    connection.execute(delete(OutdatedCasesRow).where(match_any(OutdatedCasesRow.chain_id, chain_ids)))
