"""The inputs that were read, which are stored so that unchanged ones can be skipped."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import Connection, delete, exists, func, select, update
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import aliased

from pipeline.store.models import FailedInputRow, InputRow
from pipeline.store.models.bulk import match_any
from pipeline.store.named_sql import load_sql


@dataclass(frozen=True)
class StoredInput:
    """A row of the table `input`. `stamp` is the input's fingerprint, or None if it must be read again."""

    location: str
    options: str
    stamp: str | None
    entry_id: str | None = None
    chain_ids: list[str] = field(default_factory=list)
    is_official: bool = False
    revised_at: datetime | None = None

    def get_reread_chain_ids(self, fingerprint: str | None) -> set[str]:
        """Return `chain_ids` if `fingerprint` shows that the file is unchanged, and otherwise an empty set."""
        return set(self.chain_ids) if fingerprint and self.stamp == fingerprint else set()


def find_inputs(connection: Connection, locations: Iterable[str]) -> dict[str, StoredInput]:
    """Return the stored inputs among `locations`, by location, without their `is_official` and `revised_at`."""
    query = select(InputRow.location, InputRow.options, InputRow.stamp, InputRow.entry_id, InputRow.chain_ids)
    rows = connection.execute(query.where(match_any(InputRow.location, locations)))
    return {row.location: StoredInput(*row) for row in rows}


def upsert_inputs(connection: Connection, inputs: Collection[StoredInput]) -> None:
    """Insert or replace `inputs`, whose locations must be distinct, and delete their earlier failures."""
    upsert = insert(InputRow)
    upsert = upsert.on_conflict_do_update(index_elements=["location"], set_=upsert.excluded)
    connection.execute(upsert, [vars(stored_input) for stored_input in inputs])
    locations = [stored_input.location for stored_input in inputs]
    connection.execute(delete(FailedInputRow).where(match_any(FailedInputRow.subject, locations)))


def invalidate_other_inputs(connection: Connection, chain_ids: Sequence[str]) -> bool:
    """Clear the fingerprint of each unofficial file that lists one of `chain_ids` and is not its `source_file`.

    Call it when the chains get new atoms, so that files with the old ones are read again. Return whether any exist.
    """
    if not chain_ids:
        return False
    return bool(connection.execute(load_sql("invalidate_other_inputs"), {"chain_ids": chain_ids}).rowcount)


def delete_entry_inputs(connection: Connection, entry_ids: Collection[str]) -> None:
    """Delete the inputs of `entry_ids`, and clear the fingerprints of their archives, so that those are reopened."""
    member = aliased(InputRow)
    is_container = exists().where(
        match_any(member.entry_id, entry_ids), func.starts_with(member.location, InputRow.location + "/")
    )
    connection.execute(update(InputRow).where(InputRow.entry_id.is_(None), is_container).values(stamp=None))
    connection.execute(delete(InputRow).where(match_any(InputRow.entry_id, entry_ids)))


def list_archived_chain_ids(connection: Connection, archive_location: str) -> list[str]:
    """Return the chain ids of all stored members of the archive."""
    # In byte order, "0" follows "/".
    is_member = (InputRow.location > f"{archive_location}/") & (InputRow.location < f"{archive_location}0")
    return list(connection.scalars(select(func.unnest(InputRow.chain_ids)).where(is_member)))


def load_entry_revisions(connection: Connection) -> dict[str, datetime]:
    """Return, by entry id, the revision date of the newest official wwPDB file that was read completely."""
    query = select(InputRow.entry_id, func.max(InputRow.revised_at)).group_by(InputRow.entry_id)
    rows = connection.execute(query.where(InputRow.revised_at.is_not(None), InputRow.stamp.is_not(None)))
    return {entry_id: revised_at for entry_id, revised_at in rows if entry_id and revised_at}
