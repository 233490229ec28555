"""The counts of cases, over all chains and by superfamily."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import BigInteger, Connection, Double, Integer, Select, Text, cast, func, select, tuple_

from pipeline.domains.agreement import AgreementKind
from pipeline.store.models import TallyRow
from pipeline.store.models.bulk import match_any
from pipeline.store.models.cases import ALL_CHAINS
from pipeline.store.named_sql import load_sql
from pipeline.store.references.class_names import load_superfamily_names
from pipeline.store.review.pagination import Page
from pipeline.store.review.qualifiers import is_unqualified, select_case_qualifiers


class TallyKey(NamedTuple):
    """The primary key of a TallyRow."""

    method: str
    reference: str
    superfamily: str
    kind: str
    method_domains: int
    reference_domains: int
    qualifiers: tuple[str, ...]
    method_versions: tuple[str, ...]
    is_upload: bool


@dataclass(frozen=True)
class Tally:
    """`chains` is the number of cases that have the other fields' values."""

    method: str
    reference: str
    kind: str
    method_domains: int
    reference_domains: int
    qualifiers: list[str]
    chains: int


class SuperfamilyCursor(NamedTuple):
    rank: int
    superfamily: str


@dataclass(frozen=True)
class Superfamily:
    superfamily: str
    name: str | None
    kinds: Counter[str]


def add_to_tallies(connection: Connection, differences: Mapping[TallyKey, int]) -> None:
    if changes := [key._asdict() | {"chains": count} for key, count in differences.items() if count]:
        connection.execute(load_sql("add_to_tallies"), {"changes": json.dumps(changes)})


def load_tallies(connection: Connection, includes_uploads: bool, superfamily: str = ALL_CHAINS) -> list[Tally]:
    """Return the number of cases by pair, kind, domain counts and qualifiers. Only shared uploads have cases."""
    key = [TallyRow.method, TallyRow.reference, TallyRow.kind, TallyRow.method_domains, TallyRow.reference_domains]
    qualifiers = select_case_qualifiers(TallyRow).label("qualifiers")
    tallies = select(*key, qualifiers, TallyRow.chains).where(TallyRow.superfamily == superfamily, TallyRow.chains > 0)
    *group_columns, chain_count = (tallies if includes_uploads else tallies.where(~TallyRow.is_upload)).subquery().c
    query = (
        select(*group_columns, func.sum(chain_count).label("chains")).group_by(*group_columns).order_by(*group_columns)
    )
    return [Tally(**row) for row in connection.execute(query).mappings()]


def rank_superfamilies(
    connection: Connection, method: str, reference: str, after: SuperfamilyCursor | None, limit: int
) -> Page[Superfamily, SuperfamilyCursor]:
    """Return the superfamilies that have a disagreement without qualifiers, the most systematic first."""
    kind_counts = _select_kind_counts(method, reference)
    ranks = _select_ranks(kind_counts).subquery()
    query = select(ranks).order_by(*ranks.c).limit(limit + 1)
    if after:
        query = query.where(tuple_(*ranks.c) > tuple_(*after, types=(BigInteger(), Text())))
    cursors = [SuperfamilyCursor(*row) for row in connection.execute(query)]
    codes = [cursor.superfamily for cursor in cursors[:limit]]
    kinds: dict[str, Counter[str]] = defaultdict(Counter)
    for code, kind, count in connection.execute(kind_counts.where(match_any(TallyRow.superfamily, codes))):
        kinds[code][kind] = count
    names = load_superfamily_names(connection, codes)
    rows = [Superfamily(code, names.get(code), kinds[code]) for code in codes]
    return Page(rows, cursors[limit - 1] if len(cursors) > limit else None)


def _select_kind_counts(method: str, reference: str) -> Select[str, str, int]:
    return (
        select(TallyRow.superfamily, TallyRow.kind, func.sum(TallyRow.chains).label("chains"))
        .where(TallyRow.method == method, TallyRow.reference == reference, TallyRow.superfamily > ALL_CHAINS)
        .where(TallyRow.chains > 0, is_unqualified(TallyRow))
        .group_by(TallyRow.superfamily, TallyRow.kind)
    )


def _select_ranks(kind_counts: Select[str, str, int]) -> Select[int, str]:
    """Select each superfamily's rank, from 0 to 1,000,000, and its code.

    The rank falls as the lower bound of the 95% Wilson interval rises, for the fraction of the superfamily's chains
    that have its most frequent kind of disagreement. A small sample therefore does not outrank a large one.
    """
    counts = kind_counts.subquery().c
    total = cast(func.sum(counts.chains), Double)
    max_count = cast(func.max(counts.chains).filter(counts.kind != AgreementKind.CORRECT.value), Double)
    lower_bound = (max_count + 1.92 - 1.96 * func.sqrt(max_count * (total - max_count) / total + 0.96)) / (total + 3.84)
    rank = cast(1e6 * (1 - lower_bound), Integer).label("rank")
    return select(rank, counts.superfamily).group_by(counts.superfamily).having(max_count > 0)
