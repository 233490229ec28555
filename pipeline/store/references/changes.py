"""The differences between two releases, and the ingested chains that they affect."""

from collections.abc import Collection, Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, Subquery, Text, case, exists, func, literal, select, union
from sqlalchemy.dialects.postgresql import aggregate_order_by

from pipeline.references.records import Content
from pipeline.store.models import ChainRow, ObsoleteEntryRow, ReleaseRow
from pipeline.store.models.bulk import match_any
from pipeline.store.references.assumed_chains import select_candidate_chains
from pipeline.store.references.release_records import RECORD_TABLES

_FETCH_ROW_COUNT = 2000


class ChangeKind(StrEnum):
    ADDED = "added"
    REMOVED = "removed"
    BOUNDARIES = "boundaries"
    CHANGED = "changed"  # in anything but the boundaries


class SubjectChange(NamedTuple):
    """A chain, class or entry that differs, with the summaries of its records in both releases."""

    subject: str
    change: str  # a `ChangeKind`
    before: str | None
    after: str | None


type ChangesBySubject = dict[str, str]  # the values are of `ChangeKind`


def get_subject_column(content: str) -> str:
    return RECORD_TABLES[content].column_names[0]


def load_changes(
    connection: Connection, content: str, old: ReleaseRow | None, new: ReleaseRow | None
) -> ChangesBySubject:
    """Return the kind of change for each subject that differs. None stands for an empty release."""
    changes = _select_changes(content, old, new)
    return dict(connection.execute(select(changes.c.subject, changes.c.change)).all())


def stream_changes(
    connection: Connection, old: ReleaseRow, new: ReleaseRow, only_ingested: bool
) -> Iterator[SubjectChange]:
    """Return the changes in the order of their subjects. `only_ingested` applies to chains and entries."""
    changes = _select_changes(old.content, old, new)
    query = select(changes).order_by(changes.c.subject)
    if only_ingested and (subject_column := get_subject_column(old.content)) in ChainRow.__table__.c:
        query = query.where(changes.c.subject.in_(select(ChainRow.__table__.c[subject_column])))
    return map(SubjectChange._make, connection.execute(query.execution_options(yield_per=_FETCH_ROW_COUNT)))


def list_affected_chains(
    connection: Connection, releases: Sequence[ReleaseRow], changed_ids: Collection[str] | None
) -> list[str]:
    """Return the sorted ids of the ingested chains whose placements may change with `releases` of domains or classes.

    `changed_ids` are the chain ids whose records differ, or None for all that `releases` list.
    """
    release_ids = [release.release_id for release in releases]
    columns = RECORD_TABLES[releases[0].content].model.__table__.c
    is_listed = exists().where(columns.release_id.in_(release_ids), columns.chain_id == ChainRow.chain_id)
    query = union(
        select(ChainRow.chain_id).where(
            is_listed if changed_ids is None else match_any(ChainRow.chain_id, changed_ids)
        ),
        select(ChainRow.chain_id).where(ChainRow.author_chain.is_(None)),  # a release may rename a blank chain id
        select_candidate_chains(release_ids, changed_ids),
    )
    return sorted(connection.scalars(query))


def list_chains_with_changed_obsolescence(connection: Connection, releases: Sequence[ReleaseRow]) -> list[str]:
    """Return the sorted ids of the chains of the entries that exactly one of `releases` lists as obsolete."""
    changed_entries = (
        select(ObsoleteEntryRow.entry_id)
        .where(ObsoleteEntryRow.release_id.in_([release.release_id for release in releases]))
        .group_by(ObsoleteEntryRow.entry_id)
        .having(func.count() == 1)
    )
    return sorted(connection.scalars(select(ChainRow.chain_id).where(ChainRow.entry_id.in_(changed_entries))))


def _select_changes(content: str, old: ReleaseRow | None, new: ReleaseRow | None) -> Subquery:
    """Select the fields of `SubjectChange`."""
    before = _select_summaries(content, old)
    after = _select_summaries(content, new)
    change = case(
        (before.c.subject.is_(None), ChangeKind.ADDED.value),
        (after.c.subject.is_(None), ChangeKind.REMOVED.value),
        (before.c.boundaries != after.c.boundaries, ChangeKind.BOUNDARIES.value),
        else_=ChangeKind.CHANGED.value,
    )
    subject = func.coalesce(before.c.subject, after.c.subject).label("subject")
    return (
        select(subject, change.label("change"), before.c.summary.label("before"), after.c.summary.label("after"))
        .join_from(before, after, before.c.subject == after.c.subject, full=True)
        .where(before.c.summary.is_distinct_from(after.c.summary))
        .subquery()
    )


def _select_summaries(content: str, release: ReleaseRow | None) -> Subquery:
    """Select each `subject` of `release`, with a `summary` of its records and its `boundaries` as text."""
    model, column_names = RECORD_TABLES[content]
    columns = model.__table__.c
    subject = columns[column_names[0]]
    if content == Content.DOMAINS:
        boundaries = _aggregate_text(columns.ranges + columns.role)
        description = func.concat_ws(
            " ",
            columns.name,
            func.coalesce(func.nullif(columns.ranges, ""), "all"),
            func.nullif(columns.classification, ""),
            func.nullif(columns.role, "domain"),
            "of " + columns.chain_length.cast(Text),
            case((columns.is_chain_assumed, "(no chain given)")),
        )
    else:
        boundaries = literal("")
        description = func.concat_ws(" ", *columns[column_names[1:]])
    return (
        select(subject.label("subject"), _aggregate_text(description).label("summary"), boundaries.label("boundaries"))
        .where(columns.release_id == (release.release_id if release else None))
        .group_by(subject)
        .subquery()
    )


def _aggregate_text(text: ColumnElement[str]) -> ColumnElement[str]:
    return func.string_agg(text, aggregate_order_by(literal("; "), text.collate("C")), type_=Text)
