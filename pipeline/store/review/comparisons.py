"""The comparisons and cases of one chain, and the list of disagreements in the order of their overlap."""

from dataclasses import dataclass, fields
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, column, literal, literal_column, select, table, tuple_

from pipeline.domains.agreement import AgreementKind
from pipeline.store.models import CaseRow
from pipeline.store.models.cases import RERUN_SEPARATOR
from pipeline.store.review.pagination import Page
from pipeline.store.review.qualifiers import select_case_qualifiers


@dataclass(frozen=True)
class Comparison:
    """The agreement of the source `method` with the source `reference`. CaseRow describes the fields."""

    chain_id: str
    method: str
    reference: str
    kind: str
    overlap: float
    ari: float
    iou: float
    boundary_shift: int | None
    qualifiers: list[str]  # including stale


@dataclass(frozen=True)
class Disagreement(Comparison):
    length: int


@dataclass(frozen=True)
class ChainCase(Comparison):
    length: int
    sequence_key: int
    review_rank: int
    method_domains: int
    reference_domains: int
    evidence: int
    alternative_matches: bool
    references_differ: bool
    review: str
    superfamilies: list[str]


class DisagreementCursor(NamedTuple):
    """The sort key of the last disagreement on a page."""

    overlap: float
    chain_id: str


# A literal, because a prepared plan cannot match a parameter with the condition of a partial index.
_IS_DISAGREEMENT = CaseRow.kind != literal_column(f"'{AgreementKind.CORRECT}'")
_COMPARISONS = table("comparisons", *(column(field.name) for field in fields(Comparison)))


def list_case_columns(result_type: type[Comparison]) -> list[ColumnElement[Any]]:
    """Return an expression on CaseRow for each field of `result_type`, in the fields' order."""
    columns = {**CaseRow.__mapper__.columns, "qualifiers": select_case_qualifiers(CaseRow)}
    return [columns[field.name].label(field.name) for field in fields(result_type)]


def list_disagreements(
    connection: Connection,
    method: str,
    reference: str,
    kind: str | None,
    after: DisagreementCursor | None,
    limit: int,
    includes_uploads: bool = False,
) -> Page[Disagreement, DisagreementCursor]:
    """Return a page of the pair's disagreements, by ascending overlap. `includes_uploads` adds the shared uploads."""
    order = (CaseRow.overlap, CaseRow.chain_id)
    query = select(*list_case_columns(Disagreement))
    query = query.where(CaseRow.method == method, CaseRow.reference == reference, _IS_DISAGREEMENT)
    if kind:
        query = query.where(CaseRow.kind == kind)
    if after:
        query = query.where(tuple_(*order) > tuple_(*map(literal, after)))
    if not includes_uploads:
        query = query.where(~CaseRow.is_upload)
    rows = [Disagreement(*row) for row in connection.execute(query.order_by(*order).limit(limit + 1))]
    page = rows[:limit]
    return Page(page, DisagreementCursor(page[-1].overlap, page[-1].chain_id) if len(rows) > limit else None)


def list_chain_comparisons(connection: Connection, chain_id: str) -> list[Comparison]:
    """Return the chain's rows of the view `comparisons`."""
    query = select(_COMPARISONS).filter_by(chain_id=chain_id).order_by("method", "reference")
    return [Comparison(*row) for row in connection.execute(query)]


def list_chain_cases(connection: Connection, chain_id: str) -> list[ChainCase]:
    """Return the chain's cases, except those of non-default settings."""
    query = select(*list_case_columns(ChainCase))
    query = query.where(CaseRow.chain_id == chain_id, ~CaseRow.method.contains(RERUN_SEPARATOR))
    return [ChainCase(*row) for row in connection.execute(query.order_by(CaseRow.method, CaseRow.reference))]
