"""Writing entries and chains in batches."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, bindparam, delete, exists, func, literal_column, update
from sqlalchemy.dialects.postgresql import insert

from pipeline.analyses import ANALYSES
from pipeline.store.chains.records import PackedChain, PackedEntry, compute_sequence_key
from pipeline.store.models import (
    AssignmentRow,
    ChainRow,
    ChainStatus,
    EntryRow,
    PlacementRow,
    SequenceRow,
    StructureRow,
)
from pipeline.store.models.bulk import copy_rows, get_table, match_any
from pipeline.structure.identity import Evidence


class ChainWriter:
    """Buffers writes until `flush`."""

    def __init__(self, connection: Connection, run_id: int) -> None:
        self._connection = connection
        self._run_id = run_id
        self._entries: dict[str, PackedEntry] = {}
        self._chains: list[dict[str, Any]] = []
        self._structures: list[dict[str, Any]] = []
        self._chain_updates: list[dict[str, Any]] = []
        self._sequence_updates: list[dict[str, Any]] = []

    def is_any_buffered(self, entry_ids: Iterable[str], chain_ids: Iterable[str]) -> bool:
        """Return whether the buffer has one of `entry_ids`, or new atoms for one of `chain_ids`."""
        buffered_ids = {row["chain_id"] for row in self._chains}
        return not self._entries.keys().isdisjoint(entry_ids) or not buffered_ids.isdisjoint(chain_ids)

    def store_chain(self, chain_id: str, entry: PackedEntry, chain: PackedChain, evidence: Evidence) -> None:
        """Insert the chain as pending, or replace its atoms and delete its results."""
        self.store_entry(entry)
        self._chains.append(
            {
                "chain_id": chain_id,
                "entry_id": entry.name,
                "author_chain": chain.author_chain,
                "length": len(chain.labels),
                "sequence": chain.sequence,
                "sequence_key": compute_sequence_key(chain.sequence),
                "status": ChainStatus.PENDING,
                "checksum": chain.checksum,
                "source_file": entry.source_file,
                "model_count": entry.model_count,
                "is_predicted": entry.is_predicted,
                "is_official": entry.is_official,
                "entry_evidence": evidence,
                "run_id": self._run_id,
            }
        )
        structure = {"chain_id": chain_id, "residue_labels": chain.labels, "atoms": chain.atoms}
        self._structures.append(structure | _get_full_sequence_columns(chain))

    def store_entry(self, entry: PackedEntry) -> None:
        """Insert `entry`, or update its title and experimental method."""
        self._entries[entry.name] = entry

    def update_chain(self, chain_id: str, entry: PackedEntry, values: dict[str, Any]) -> None:
        """Set `values` on a chain whose atoms are unchanged. All calls must pass the same keys."""
        self._entries.setdefault(entry.name, replace(entry, title=None, experimental_method=None))
        self._chain_updates.append({"id": chain_id, **values})

    def update_full_sequence(self, chain_id: str, chain: PackedChain) -> None:
        self._sequence_updates.append({"id": chain_id, **_get_full_sequence_columns(chain)})

    def flush(self) -> None:
        if self._entries:
            self._upsert_entries()
        if self._chains:
            self._upsert_chains()
        for model, rows in ((ChainRow, self._chain_updates), (StructureRow, self._sequence_updates)):
            if rows:
                self._connection.execute(update(model).where(model.chain_id == bindparam("id")), rows)
        for buffer in (self._entries, self._chains, self._structures, self._chain_updates, self._sequence_updates):
            buffer.clear()

    def _upsert_entries(self) -> None:
        """A missing title or method keeps the stored value. Only an official file may change an official entry."""
        upsert = insert(EntryRow)
        names = ("title", "experimental_method")
        description = {name: func.coalesce(upsert.excluded[name], upsert.table.c[name]) for name in names}
        is_official = exists().where(ChainRow.entry_id == literal_column("entry.entry_id"), ChainRow.is_official)
        may_update = None if any(entry.is_official for entry in self._entries.values()) else ~is_official
        rows = [
            {
                "entry_id": name,
                "is_wwpdb": False,
                "title": entry.title,
                "experimental_method": entry.experimental_method,
            }
            for name, entry in self._entries.items()
        ]
        upsert = upsert.on_conflict_do_update(index_elements=["entry_id"], set_=description, where=may_update)
        self._connection.execute(upsert, rows)

    def _upsert_chains(self) -> None:
        upsert = insert(ChainRow)
        upsert = upsert.on_conflict_do_update(index_elements=["chain_id"], set_=upsert.excluded)
        self._connection.execute(upsert, self._chains)
        sequences = [{"sequence_key": row["sequence_key"], "residues": row["sequence"]} for row in self._chains]
        self._connection.execute(insert(SequenceRow).on_conflict_do_nothing(), sequences)
        _delete_derived_rows(self._connection, [row["chain_id"] for row in self._chains])
        copy_rows(self._connection, StructureRow, self._structures)


def _delete_derived_rows(connection: Connection, chain_ids: list[str]) -> None:
    """Delete the old atoms of `chain_ids`, and what was derived from them. This cascades to the dependent tables."""
    tables = [
        *(get_table(analysis.table) for analysis in ANALYSES.values()),
        *(get_table(model.__tablename__) for model in (AssignmentRow, PlacementRow, StructureRow)),
    ]
    for table in tables:
        connection.execute(delete(table).where(match_any(table.c.chain_id, chain_ids)))


def _get_full_sequence_columns(chain: PackedChain) -> dict[str, Any]:
    sequence = chain.full_sequence
    return {"full_sequence": sequence and sequence.residues, "label_seq_ids": sequence and sequence.label_seq_ids}
