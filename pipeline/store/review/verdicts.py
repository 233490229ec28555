"""Reading and writing verdicts."""

import json
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, Engine, Text, cast, exists, func, literal, select, update
from sqlalchemy.dialects.postgresql import ARRAY, INT4MULTIRANGE
from sqlalchemy.orm import Session, aliased

from pipeline.domains.chopping import Chopping
from pipeline.store.chains.visibility import is_chain_listed
from pipeline.store.models import ChainRow, Decision, StructureRow, VerdictRow
from pipeline.store.models.bulk import copy_rows, match_any
from pipeline.store.models.views import CurrentVerdictView, VerdictHistoryView
from pipeline.store.results.chopping_columns import build_chopping_columns
from pipeline.store.review.choppings import SourceChopping

_BATCH_SIZE = 2000


class ExportedVerdict(NamedTuple):
    chain_id: str
    decision: str
    source: str | None
    num_domains: int | None
    chopping: str | None
    note: str
    curator: str
    decided_at: datetime
    copied_from: str | None
    basis_changed: bool


class ReviewedChain(NamedTuple):
    """A chain that may get a verdict, with the `decision` of its latest one."""

    chain_id: str
    sequence: str
    checksum: str
    residue_labels: list[str]
    decision: str | None


class NewVerdict(NamedTuple):
    chain: ReviewedChain
    decision: str
    source: str | None
    chopping: Chopping | None
    note: str
    is_confirmation: bool
    basis: Sequence[SourceChopping]  # the answer of each source


def list_verdicts(
    session: Session,
    chain_id: str | None = None,
    after: int | None = None,
    limit: int | None = None,
    only_changed: bool = False,
) -> Sequence[VerdictHistoryView]:
    """Return the verdicts of `chain_id`, or of all listed chains, with ids below `after`, the latest first.

    With `only_changed`, return only the verdicts in force whose basis has changed.
    """
    page = select(VerdictRow.verdict_id).order_by(VerdictRow.verdict_id.desc()).limit(limit)
    page = page.where(VerdictRow.chain_id == chain_id if chain_id else is_chain_listed(VerdictRow.chain_id))
    if after is not None:
        page = page.where(VerdictRow.verdict_id < after)
    if only_changed:
        page = page.where(VerdictRow.is_flagged)
    # As an array, the ids select rows before the view computes its changes.
    is_on_page = VerdictHistoryView.verdict_id == func.any(func.array(page.scalar_subquery()))
    query = select(VerdictHistoryView).where(is_on_page).order_by(VerdictHistoryView.verdict_id.desc())
    return session.scalars(query.execution_options(populate_existing=True)).all()


def count_changed_verdicts(connection: Connection, limit: int | None = None) -> int:
    """Count the verdicts in force whose basis has changed, up to `limit`."""
    flagged = select(VerdictRow.verdict_id).where(VerdictRow.is_flagged, is_chain_listed(VerdictRow.chain_id))
    return connection.execute(select(func.count()).select_from(flagged.limit(limit).subquery())).scalar_one()


def refresh_verdict_flags(connection: Connection, chain_ids: Sequence[str]) -> None:
    """Copy `basis_changed` from the view `verdicts` to the indexed column `is_flagged`, for these locked chains."""
    is_selected = match_any(VerdictRow.chain_id, chain_ids) & VerdictRow.is_current
    # Most ingested chains have no verdict, and planning a query on the view costs more than this check.
    if connection.scalar(select(exists().where(is_selected))):
        basis_changed = select(CurrentVerdictView.basis_changed).filter_by(verdict_id=VerdictRow.verdict_id)
        outdated = update(VerdictRow).where(is_selected, VerdictRow.is_flagged != basis_changed.scalar_subquery())
        connection.execute(outdated.values(is_flagged=~VerdictRow.is_flagged))


def stream_current_verdicts(engine: Engine) -> Iterator[ExportedVerdict]:
    """Yield the verdicts in force, ordered by chain id. No connection is held between batches."""
    columns = CurrentVerdictView.__table__.c
    query = select(*columns[ExportedVerdict._fields]).order_by(columns.chain_id).limit(_BATCH_SIZE)
    last_chain_id = ""
    while True:
        with engine.connect() as connection:
            if not (rows := connection.execute(query.where(columns.chain_id > last_chain_id)).all()):
                return
        yield from map(ExportedVerdict._make, rows)
        last_chain_id = rows[-1].chain_id


def list_copy_holders(session: Session, chain_id: str) -> set[str]:
    """Return the ids of the chains whose verdict in force is a copy of any verdict on `chain_id`."""
    origin = aliased(VerdictRow)
    query = select(VerdictRow.chain_id).join(VerdictRow.origin.of_type(origin)).where(origin.chain_id == chain_id)
    is_in_force = VerdictRow.is_current & (VerdictRow.decision != Decision.WITHDRAWN)
    return set(session.scalars(query.where(is_in_force))) - {chain_id}


def load_reviewed_chains(session: Session, chain_ids: Sequence[str]) -> dict[str, ReviewedChain]:
    rows = session.execute(
        select(
            ChainRow.chain_id, ChainRow.sequence, ChainRow.checksum, StructureRow.residue_labels, VerdictRow.decision
        )
        .join(ChainRow.structure)
        .outerjoin(ChainRow.verdicts.and_(VerdictRow.is_current))
        .where(match_any(ChainRow.chain_id, chain_ids), match_any(StructureRow.chain_id, chain_ids))
    )
    return {row.chain_id: ReviewedChain._make(row) for row in rows}


def add_verdict(session: Session, account_id: int, verdict: NewVerdict, copies: Sequence[NewVerdict]) -> None:
    """Insert `verdict` and its `copies`, which supersede the latest verdicts of their locked chains."""
    is_superseded = match_any(VerdictRow.chain_id, [new.chain.chain_id for new in (verdict, *copies)])
    session.execute(
        update(VerdictRow).where(is_superseded, VerdictRow.is_current).values(is_current=False, is_flagged=False)
    )
    values = _build_column_values(verdict, account_id)
    if values["domains"] is not None:
        values["domains"] = cast(literal(values["domains"], ARRAY(Text)), ARRAY(INT4MULTIRANGE))
    session.add(origin := VerdictRow(**values))
    session.flush()
    # A sequence may have thousands of identical chains, so the copies are written with COPY.
    link = {"copied_from": origin.chain_id, "origin_verdict_id": origin.verdict_id}
    rows = [_build_column_values(copy, account_id) | link for copy in copies]
    copy_rows(session.connection(), VerdictRow, [row | {"basis": json.dumps(row["basis"])} for row in rows])


def _build_column_values(verdict: NewVerdict, account_id: int) -> dict[str, object]:
    return {
        "chain_id": verdict.chain.chain_id,
        "account_id": account_id,
        "decision": verdict.decision,
        "source": verdict.source,
        **build_chopping_columns(verdict.chopping, verdict.chain.residue_labels),
        "note": verdict.note,
        "is_confirmation": verdict.is_confirmation,
        "input_checksum": verdict.chain.checksum,
        "basis": {answer.source: answer.text for answer in verdict.basis},
        "partial_sources": [answer.source for answer in verdict.basis if not answer.is_complete],
        "is_current": True,
    }
