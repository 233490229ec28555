"""Marking chains as failed, listing them, and resetting them to pending."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, func, select, update

from pipeline.errors import sanitise_text
from pipeline.store.chains.runs import UPLOAD_COMMAND
from pipeline.store.models import ChainRow, ChainStatus, RunRow
from pipeline.store.models.bulk import match_any_or_all


class ChainOutcome(NamedTuple):
    """The status in which the computation of a chain ended. `reason` is None if it is done."""

    chain_id: str
    status: str
    reason: str | None


def fail_chains(connection: Connection, reasons: Mapping[str, str]) -> list[ChainOutcome]:
    """Mark each chain id in `reasons` as failed, with its reason. Its stored results stay."""
    outcomes = [
        ChainOutcome(chain_id, ChainStatus.FAILED, sanitise_text(reason)) for chain_id, reason in reasons.items()
    ]
    if outcomes:
        statement = update(ChainRow).values(status=ChainStatus.FAILED, finished_at=func.now())
        rows = [{"id": outcome.chain_id, "reason": outcome.reason} for outcome in outcomes]
        connection.execute(statement.where(ChainRow.chain_id == bindparam("id")), rows)
    return outcomes


def list_failed_chains(
    connection: Connection, chain_ids: Collection[str] | None = None, with_uploads: bool = True
) -> dict[str, str]:
    """Return the reason for each failed chain among `chain_ids`, or among all chains if it is None."""
    query = select(ChainRow.chain_id, ChainRow.reason).where(
        ChainRow.status == ChainStatus.FAILED, match_any_or_all(ChainRow.chain_id, chain_ids)
    )
    if not with_uploads:
        query = query.join(RunRow).where(RunRow.command != UPLOAD_COMMAND)
    return {chain_id: reason or "" for chain_id, reason in connection.execute(query.order_by(ChainRow.chain_id))}


def reset_failed_chains(connection: Connection, chain_ids: Collection[str] | None = None) -> None:
    """Make the failed chains among `chain_ids`, or among all chains if it is None, pending again."""
    statement = update(ChainRow).where(
        ChainRow.status == ChainStatus.FAILED, match_any_or_all(ChainRow.chain_id, chain_ids)
    )
    connection.execute(statement.values(status=ChainStatus.PENDING, reason=None))
