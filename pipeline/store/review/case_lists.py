"""The review queue: filtered pages of cases in the order of their review rank, and their counts."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Select,
    Text,
    column,
    exists,
    func,
    select,
    table,
    true,
    tuple_,
)
from sqlalchemy.dialects.postgresql import distinct_on
from sqlalchemy.orm import aliased

from pipeline.domains.agreement import AgreementKind
from pipeline.domains.methods import DEFAULT_METHOD
from pipeline.domains.qualifiers import Qualifier
from pipeline.store.chains.visibility import is_listed, select_identical_chains
from pipeline.store.models import CaseRow, ChainRow, EntryRow, VerdictRow
from pipeline.store.models.cases import AGREEMENT_RANK, CHANGED_BASIS, NO_VERDICT
from pipeline.store.review.comparisons import ChainCase, list_case_columns
from pipeline.store.review.pagination import Page
from pipeline.store.review.qualifiers import is_unqualified

ALL = "all"  # as `kind`, it includes agreements; as `verdict`, it disables that filter
OPEN = "open"
DECIDED = "decided"

_CONFIDENCE_COLUMNS = ("confidence", "ambiguity", "is_trained_on")
_CONFIDENCES = table("confidences", *map(column, ("chain_id", "method", "rank", *_CONFIDENCE_COLUMNS)))
_CURSOR_TYPES = (BigInteger(), BigInteger(), Text())
# For a field of CaseFilters: the attribute of CaseRow, and the operator between it and the field's value.
_FILTER_OPERATORS: dict[str, tuple[str, Callable[[Any, Any], ColumnElement[bool]]]] = {
    "min_shift": ("boundary_shift", operator.ge),
    "max_shift": ("boundary_shift", operator.le),
    "min_domains": ("reference_domains", operator.ge),
    "max_domains": ("reference_domains", operator.le),
    "method_domains": ("method_domains", operator.eq),
    "min_length": ("length", operator.ge),
    "max_length": ("length", operator.le),
    "references_differ": ("references_differ", operator.eq),
    "alternative_matches": ("alternative_matches", operator.eq),
    "superfamily": ("superfamilies", lambda codes, code: codes.contains([code])),
    "identical_to": ("sequence_key", lambda key, chain_id: key == _select_sequence_key(chain_id).scalar_subquery()),
}


class CaseCursor(NamedTuple):
    """The sort key of a case in the review queue."""

    review_rank: int
    sequence_key: int
    chain_id: str


@dataclass(frozen=True)
class CaseFilters:
    method: str
    reference: str
    kind: str | None = None  # by default, every disagreement
    verdict: str = OPEN
    group: bool = True  # only the first of the chains that have one sequence
    min_shift: int | None = None
    max_shift: int | None = None
    min_domains: int | None = None
    max_domains: int | None = None
    method_domains: int | None = None
    min_length: int | None = None
    max_length: int | None = None
    references_differ: bool | None = None
    alternative_matches: bool | None = None
    superfamily: str | None = None
    identical_to: str | None = None
    has_qualifiers: bool | None = None
    includes_uploads: bool = True  # the shared ones, which an anonymous visitor does not see


@dataclass(frozen=True)
class ListedCase(ChainCase):
    """A case with the attributes of its chain that the review queue displays."""

    title: str | None
    checksum: str
    # These three describe the answer of DEFAULT_METHOD, whichever method is judged.
    confidence: float | None
    ambiguity: float | None
    is_trained_on: bool | None
    identical: int  # the number of other chains with the same sequence
    verdict_id: int | None

    @property
    def is_obsolete(self) -> bool:
        return Qualifier.OBSOLETE in self.qualifiers or Qualifier.WITHDRAWN in self.qualifiers


def get_cursor(case: ChainCase) -> CaseCursor:
    return CaseCursor(case.review_rank, case.sequence_key, case.chain_id)


def list_cases(
    connection: Connection, filters: CaseFilters, after: CaseCursor | None, limit: int
) -> Page[ListedCase, CaseCursor]:
    """Return the first `limit` cases that match `filters` and follow `after`."""
    page = _select_cursors(filters, after, limit + 1).subquery()
    identical_count = select_identical_chains(filters.includes_uploads).with_only_columns(func.count())
    verdict_id = select(VerdictRow.verdict_id).where(VerdictRow.chain_id == page.c.chain_id, VerdictRow.is_current)
    confidence = (
        select(*_CONFIDENCES.c[*_CONFIDENCE_COLUMNS])
        .filter_by(chain_id=page.c.chain_id, method=DEFAULT_METHOD, rank=1)
        .limit(1)
        .lateral()
    )
    query = (
        select(*list_case_columns(ChainCase), EntryRow.title, ChainRow.checksum, confidence)
        .add_columns(identical_count.scalar_subquery(), verdict_id.scalar_subquery())
        .join_from(page, CaseRow, CaseRow.chain_id == page.c.chain_id)
        .join(ChainRow, ChainRow.chain_id == page.c.chain_id)
        .join(EntryRow, EntryRow.entry_id == ChainRow.entry_id)
        .outerjoin(confidence, true())
        .where(CaseRow.method == filters.method, CaseRow.reference == filters.reference)
        .order_by(*page.c)
    )
    cases = [ListedCase(*row) for row in connection.execute(query)]
    return Page(cases[:limit], get_cursor(cases[limit - 1]) if len(cases) > limit else None)


def list_cursors(
    connection: Connection, filters: CaseFilters, after: CaseCursor | None, limit: int
) -> list[CaseCursor]:
    """Return the cursors of the cases that `list_cases` would return."""
    return [CaseCursor(*row) for row in connection.execute(_select_cursors(filters, after, limit))]


def count_cases(connection: Connection, filters: CaseFilters) -> dict[str, int]:
    """Return the number of matching cases by kind, ignoring `filters.group`. This reads every matching case."""
    query = select(*(func.count().filter(CaseRow.kind == kind) for kind in AgreementKind))
    return dict(
        zip(AgreementKind, connection.execute(query.where(*_build_conditions(CaseRow, filters))).one(), strict=True)
    )


def _select_cursors(filters: CaseFilters, after: CaseCursor | None, limit: int) -> Select[int, int, str]:
    order = (CaseRow.review_rank, CaseRow.sequence_key, CaseRow.chain_id)
    key = order[:2] if filters.group else order
    matches = select(*order).where(*_build_conditions(CaseRow, filters)).order_by(*order)
    if after:
        matches = matches.where(tuple_(*key) > tuple_(*after[: len(key)], types=_CURSOR_TYPES[: len(key)]))
    if not filters.group:
        return matches.limit(limit)
    # Each OFFSET 0 stops the planner from flattening its subquery, so the candidates arrive in order, and only they are
    # checked for a case of lower rank. With an outer ORDER BY, the planner would expect to read all candidates.
    candidates = matches.ext(distinct_on(*key)).offset(0).subquery()
    review_rank, sequence_key, _ = candidates.c
    earlier = aliased(CaseRow)
    earlier_matches = select(1).where(earlier.sequence_key == sequence_key, earlier.review_rank < review_rank)
    earlier_matches = earlier_matches.where(*_build_conditions(earlier, filters)).offset(0)
    return select(candidates).where(~exists(earlier_matches)).limit(limit)


def _build_conditions(model: type[CaseRow], filters: CaseFilters) -> list[ColumnElement[bool]]:
    """Return the conditions of `filters` on `model`, which is CaseRow or an alias of it."""
    conditions = [model.method == filters.method, model.reference == filters.reference]
    if filters.kind == AgreementKind.CORRECT:
        conditions.append(model.review_rank >= AGREEMENT_RANK)
    elif filters.kind != ALL:
        conditions.append(model.review_rank < AGREEMENT_RANK)
        if filters.kind:
            conditions.append(model.kind == filters.kind)
    if filters.verdict == OPEN:
        conditions.append(model.review.in_([NO_VERDICT, CHANGED_BASIS]))
    elif filters.verdict == DECIDED:
        conditions.append(model.review != NO_VERDICT)
    elif filters.verdict != ALL:
        conditions.append(model.review == filters.verdict)
    if not filters.includes_uploads:
        conditions.append(~model.is_upload)
    if filters.has_qualifiers is not None:
        conditions.append(~is_unqualified(model) if filters.has_qualifiers else is_unqualified(model))
    for field_name, (attribute, apply_operator) in _FILTER_OPERATORS.items():
        if (value := getattr(filters, field_name)) is not None:
            conditions.append(apply_operator(getattr(model, attribute), value))
    return conditions


def _select_sequence_key(chain_id: str) -> Select[int]:
    return (
        select(ChainRow.sequence_key).where(ChainRow.chain_id == chain_id, is_listed(ChainRow.entry_id)).correlate(None)
    )
