"""Loading one chain with its relationships, and lists of chains. Each function executes one query."""

from typing import NamedTuple

from sqlalchemy import Connection, exists, func, select
from sqlalchemy.orm import Session, contains_eager, joinedload

from pipeline.errors import NotFoundError
from pipeline.references.records import Content
from pipeline.store.chains.visibility import is_listed, is_visible, select_identical_chains
from pipeline.store.models import AnnotationRow, ChainRow, EntryRow, ReleaseRow, StructureRow, UniprotSegmentRow
from pipeline.store.references.obsolete import select_successors
from pipeline.store.review.pagination import Page, build_page


class AnnotatedChain(NamedTuple):
    chain: ChainRow
    identical_count: int
    accessions: list[str] | None  # of UniProt, by SIFTS
    successors: list[str] | None  # None unless the entry is obsolete


class ChainSummary(NamedTuple):
    chain_id: str
    length: int
    status: str
    reason: str | None
    title: str | None


def load_chain(session: Session, chain_id: str, with_atoms: bool = False) -> ChainRow:
    """Return a chain with its `structure` and `annotation` loaded. Raises NotFoundError if it does not exist."""
    structure = joinedload(ChainRow.structure, innerjoin=True)
    query = select(ChainRow).options(
        structure.undefer(StructureRow.atoms) if with_atoms else structure, joinedload(ChainRow.annotation)
    )
    if not (chain := session.scalar(query.where(ChainRow.chain_id == chain_id))):
        raise NotFoundError(f"There is no chain {chain_id}.")
    return chain


def load_annotated_chain(session: Session, chain_id: str, includes_uploads: bool) -> AnnotatedChain:
    """Return a chain with its `entry`, `run`, `structure`, `annotation` and KluDo features loaded.

    `includes_uploads` says whether shared uploads count among the identical chains.
    """
    identical_count = select_identical_chains(includes_uploads).with_only_columns(func.count())
    accessions = (
        select(func.array_agg(UniprotSegmentRow.accession.distinct()))
        .join(UniprotSegmentRow.release)
        .where(ReleaseRow.is_current, UniprotSegmentRow.chain_id == chain_id, EntryRow.is_wwpdb)
        .correlate(EntryRow)
    )
    successors = select_successors(ChainRow.entry_id)
    query = (
        select(ChainRow, identical_count.scalar_subquery(), accessions.scalar_subquery(), successors.scalar_subquery())
        .join(ChainRow.entry)
        .options(
            contains_eager(ChainRow.entry),
            joinedload(ChainRow.run, innerjoin=True),
            joinedload(ChainRow.structure, innerjoin=True),
            joinedload(ChainRow.annotation).joinedload(AnnotationRow.kludo_features),
        )
    )
    if not (row := session.execute(query.where(ChainRow.chain_id == chain_id)).first()):
        raise NotFoundError(f"There is no chain {chain_id}.")
    return AnnotatedChain._make(row)


def list_chains(
    connection: Connection, account_id: int | None, status: str | None, after: str, limit: int
) -> Page[ChainSummary, str]:
    """Return the chains that `account_id` may see, ordered by id and starting after the id `after`."""
    query = select(ChainRow.chain_id, ChainRow.length, ChainRow.status, ChainRow.reason, ChainRow.entry_id)
    if status:
        query = query.where(ChainRow.status == status)
    query = query.where(ChainRow.chain_id > after, is_visible(ChainRow.entry_id, account_id))
    page = query.order_by(ChainRow.chain_id).limit(limit + 1).subquery()
    rows = connection.execute(
        select(*page.c["chain_id", "length", "status", "reason"], EntryRow.title)
        .join_from(page, EntryRow, page.c.entry_id == EntryRow.entry_id)
        .order_by(page.c.chain_id)
    )
    return build_page(list(map(ChainSummary._make, rows)), limit, lambda chain: chain.chain_id)


def has_chains(connection: Connection) -> bool:
    return bool(connection.scalar(select(exists().where(is_listed(ChainRow.entry_id), ChainRow.chain_id.is_not(None)))))


def load_current_releases(session: Session) -> dict[str, ReleaseRow]:
    """Return the current release of domains of each source."""
    query = select(ReleaseRow).filter_by(is_current=True, content=Content.DOMAINS).order_by(ReleaseRow.source)
    return {release.source: release for release in session.scalars(query)}
