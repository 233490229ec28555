"""The graph features of whole entries. The job that has an entry's first chain, in the order of ids, computes them."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import Connection, Select, delete, exists, select
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import aliased

from pipeline.errors import sanitise_text
from pipeline.processes.worker_process import Failure
from pipeline.solubility.feature_names import GRAPH_COLUMNS, GRAPH_FEATURES_VERSION
from pipeline.store.models import ChainRow, ChainStatus, EntryFeatureRow, EntryRow, GraphFeatureRow, StructureRow
from pipeline.store.models.bulk import match_any, match_any_or_all

type Features = Mapping[str, float | None]

_COLUMNS = EntryFeatureRow.__table__.c


@dataclass(frozen=True)
class ChainGroup:
    """The chains of an entry whose features are computed together. `checksum` is a SHA-256 of their checksums."""

    entry_id: str
    chain_ids: tuple[str, ...]
    checksum: str


class _Member(NamedTuple):
    entry_id: str
    chain_id: str
    source_file: str | None
    is_withdrawn: bool
    length: int
    checksum: str


def select_stale_first_chains(chain_ids: Collection[str] | None) -> Select[str]:
    """Select each of `chain_ids` (of all chains, if None) that is the first of an entry with no current features."""
    sibling = aliased(ChainRow)
    is_current = exists().where(
        _COLUMNS.entry_id == ChainRow.entry_id, _COLUMNS.features_version == GRAPH_FEATURES_VERSION
    )
    has_earlier_sibling = exists().where(sibling.entry_id == ChainRow.entry_id, sibling.chain_id < ChainRow.chain_id)
    return select(ChainRow.chain_id).where(
        match_any_or_all(ChainRow.chain_id, chain_ids),
        ChainRow.status != ChainStatus.FAILED,
        ~is_current,
        ~has_earlier_sibling,
    )


def list_stale_chain_groups(connection: Connection, chain_ids: Collection[str]) -> list[ChainGroup]:
    """Return the group of each stale entry whose first chain is in `chain_ids`."""
    query = select_stale_first_chains(chain_ids).with_only_columns(ChainRow.entry_id)
    return _load_chain_groups(connection, list(connection.scalars(query)))


def load_single_chain_features(connection: Connection, groups: Collection[ChainGroup]) -> dict[ChainGroup, Features]:
    """Return the stored features of the chain, for each of `groups` that has only one chain."""
    groups_by_chain_id = {group.chain_ids[0]: group for group in groups if len(group.chain_ids) == 1}
    table = GraphFeatureRow.__table__
    rows = connection.execute(select(table).where(match_any(table.c.chain_id, groups_by_chain_id))).mappings()
    return {groups_by_chain_id[row["chain_id"]]: {name: row[name] for name in GRAPH_COLUMNS} for row in rows}


def load_group_atoms(connection: Connection, group: ChainGroup) -> list[bytes]:
    """Return the packed atoms of each chain of `group`, in the order of their ids."""
    query = select(StructureRow.atoms).where(match_any(StructureRow.chain_id, group.chain_ids))
    return list(connection.scalars(query.order_by(StructureRow.chain_id)))


def save_entry_features(connection: Connection, results: Mapping[ChainGroup, Features | Failure]) -> None:
    """Save `results`, except for the groups that have changed since they were loaded."""
    # An entry that is being registered is locked. It is skipped, and stays stale.
    query = select(EntryRow.entry_id).where(match_any(EntryRow.entry_id, (group.entry_id for group in results)))
    locked_entry_ids = list(connection.scalars(query.with_for_update(key_share=True, skip_locked=True)))
    rows = [
        {
            **(dict.fromkeys(GRAPH_COLUMNS) if isinstance(result, Failure) else result),
            "entry_id": group.entry_id,
            "chain_ids": list(group.chain_ids),
            "reason": sanitise_text(result.reason) if isinstance(result, Failure) else None,
            "features_version": GRAPH_FEATURES_VERSION,
            "input_checksum": group.checksum,
        }
        for group in _load_chain_groups(connection, locked_entry_ids)
        if (result := results.get(group))
    ]
    if rows:
        upsert = insert(EntryFeatureRow)
        connection.execute(upsert.on_conflict_do_update(index_elements=["entry_id"], set_=upsert.excluded), rows)


def delete_entry_features(connection: Connection, entry_ids: Collection[str]) -> None:
    """Lock `entry_ids` and delete their features. Call it whenever an entry's chains change."""
    query = select(EntryRow.entry_id).where(match_any(EntryRow.entry_id, entry_ids))
    connection.execute(query.with_for_update(key_share=True))
    connection.execute(delete(EntryFeatureRow).where(match_any(_COLUMNS.entry_id, entry_ids)))


def delete_entry_failures(connection: Connection) -> None:
    """Make every entry whose features failed stale again."""
    connection.execute(delete(EntryFeatureRow).where(_COLUMNS.reason.is_not(None)))


def _load_chain_groups(connection: Connection, entry_ids: Collection[str]) -> list[ChainGroup]:
    """Return, for each entry, the chains from the file that gave the most residues. Withdrawn chains rank last.

    Chains from different files are never combined, since they need not share a coordinate frame.
    """
    query = select(*(getattr(ChainRow, name) for name in _Member._fields))
    query = query.where(match_any(ChainRow.entry_id, entry_ids)).order_by(ChainRow.chain_id)
    members_by_entry: dict[str, dict[tuple[bool, str | None], list[_Member]]] = defaultdict(lambda: defaultdict(list))
    for member in map(_Member._make, connection.execute(query)):
        members_by_entry[member.entry_id][member.is_withdrawn, member.source_file].append(member)
    groups = []
    for entry_id, members_by_file in members_by_entry.items():
        members = max(members_by_file.values(), key=_rank_members)
        checksum = hashlib.sha256("".join(member.checksum for member in members).encode()).hexdigest()
        groups.append(ChainGroup(entry_id, tuple(member.chain_id for member in members), checksum))
    return groups


def _rank_members(members: list[_Member]) -> tuple[bool, int]:
    return not members[0].is_withdrawn, sum(member.length for member in members)
