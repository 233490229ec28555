"""Updating and deleting verdicts when their chains get new atoms or are deleted."""

from collections.abc import Collection, Sequence

from sqlalchemy import Connection, Text, cast, delete, func, literal, select, update
from sqlalchemy.dialects.postgresql import ARRAY

from pipeline.domains.chopping import Chopping
from pipeline.store.models import VerdictRow
from pipeline.store.models.bulk import match_any
from pipeline.store.results.chopping_columns import build_chopping_columns


def update_verdict_chopping(connection: Connection, chain_id: str, chopping: Chopping, labels: Sequence[str]) -> None:
    """Replace the chopping of the chain's current verdict. `labels` has one label for each residue."""
    columns = build_chopping_columns(chopping, labels)
    columns["domains"] = cast(literal(columns["domains"], ARRAY(Text)), VerdictRow.domains.type)
    connection.execute(update(VerdictRow).filter_by(chain_id=chain_id, is_current=True).values(columns))


def list_copy_target_ids(connection: Connection, chain_ids: Collection[str]) -> list[str]:
    """Return the sorted ids of the other chains to which a verdict on one of `chain_ids` was copied."""
    query = select(VerdictRow.chain_id).where(match_any(VerdictRow.copied_from, chain_ids))
    return sorted(set(connection.scalars(query)) - set(chain_ids))


def delete_verdicts(connection: Connection, chain_ids: Collection[str]) -> None:
    """Delete all verdicts on `chain_ids`, and their copies on other chains."""
    is_copy = match_any(VerdictRow.copied_from, chain_ids)
    connection.execute(delete(VerdictRow).where(match_any(VerdictRow.chain_id, chain_ids) | is_copy))


def restore_latest_verdicts(connection: Connection, chain_ids: Collection[str]) -> None:
    """Make the latest remaining verdict on each of `chain_ids` current."""
    latest_ids = select(func.max(VerdictRow.verdict_id)).where(match_any(VerdictRow.chain_id, chain_ids))
    latest_ids = latest_ids.group_by(VerdictRow.chain_id).correlate(None)
    connection.execute(update(VerdictRow).where(VerdictRow.verdict_id.in_(latest_ids)).values(is_current=True))
