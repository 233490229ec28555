"""Loading the records of exports."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import batched

from sqlalchemy import Connection, Engine, null, select

from pipeline.domains.cases import VERDICT_SOURCE
from pipeline.exports.records import ExportRecord
from pipeline.store.chains.visibility import is_listed
from pipeline.store.models import ChainRow, EntryRow, StructureRow, VerdictRow
from pipeline.store.models.bulk import match_any
from pipeline.store.review.case_lists import CaseFilters, list_cursors
from pipeline.store.review.choppings import SourceChopping, load_choppings
from pipeline.store.review.qualifiers import list_qualifiers, load_chain_qualifiers
from pipeline.structure.full_sequence import FullSequence

_BATCH_SIZE = 500


def build_export_records(
    connection: Connection, choppings: Mapping[str, SourceChopping], with_atoms: bool
) -> list[ExportRecord]:
    """Return a record for each chain id in `choppings` whose chopping fits the chain, in the same order."""
    query = (
        select(ChainRow.chain_id, ChainRow.entry_id, ChainRow.sequence, ChainRow.is_official, EntryRow.is_wwpdb)
        .add_columns(StructureRow.residue_labels, StructureRow.full_sequence, StructureRow.label_seq_ids)
        .add_columns((StructureRow.atoms if with_atoms else null()).label("atoms"))
        .join_from(ChainRow, StructureRow)
        .join(EntryRow)
        .where(match_any(ChainRow.chain_id, choppings), match_any(StructureRow.chain_id, choppings))
    )
    chains = {row.chain_id: row for row in connection.execute(query)}
    chain_qualifiers = load_chain_qualifiers(connection, choppings)
    return [
        ExportRecord(
            chain_id=chain_id,
            entry_id=chain.entry_id,
            is_wwpdb=chain.is_wwpdb,
            sequence=chain.sequence,
            labels=chain.residue_labels,
            source=source_chopping.key.partition(":")[0],
            rank=source_chopping.rank,
            chopping=source_chopping.chopping,
            score=source_chopping.score,
            state=source_chopping.state,
            qualifiers=list_qualifiers(source_chopping, chain_qualifiers.get(chain_id, ())),
            is_official=chain.is_official,
            full_sequence=build_full_sequence(chain.full_sequence, chain.label_seq_ids),
            packed_atoms=chain.atoms,
        )
        for chain_id, source_chopping in choppings.items()
        if source_chopping.chopping is not None and (chain := chains.get(chain_id))
    ]


def build_full_sequence(residues: str | None, label_seq_ids: list[int] | None) -> FullSequence | None:
    return FullSequence(residues, label_seq_ids) if residues and label_seq_ids is not None else None


def stream_review_queue_records(
    engine: Engine, filters: CaseFilters, source: str, with_atoms: bool
) -> Iterator[ExportRecord]:
    """Yield the answers of `source` for the chains in the review queue. No connection is held between batches."""
    after = None
    while True:
        with engine.connect().execution_options(isolation_level="REPEATABLE READ") as connection:
            if not (cursors := list_cursors(connection, filters, after, _BATCH_SIZE)):
                return
            records = _load_records(connection, [cursor.chain_id for cursor in cursors], source, with_atoms)
        yield from records
        after = cursors[-1]


def stream_verdict_records(connection: Connection) -> Iterator[ExportRecord]:
    """Yield the current verdicts with domains whose chain is unchanged, except copies and private uploads."""
    query = (
        select(VerdictRow.chain_id)
        .join(ChainRow, (ChainRow.chain_id == VerdictRow.chain_id) & (ChainRow.checksum == VerdictRow.input_checksum))
        .where(VerdictRow.is_current, VerdictRow.num_domains > 0, VerdictRow.copied_from.is_(None))
        .where(is_listed(ChainRow.entry_id))
    )
    for batch in batched(connection.scalars(query.order_by(VerdictRow.chain_id)).all(), _BATCH_SIZE, strict=False):
        yield from _load_records(connection, batch, VERDICT_SOURCE, with_atoms=True)


def _load_records(
    connection: Connection, chain_ids: Sequence[str], source: str, with_atoms: bool
) -> list[ExportRecord]:
    choppings = load_choppings(connection, chain_ids)
    answers = {
        chain_id: source_chopping
        for chain_id in chain_ids
        for source_chopping in choppings[chain_id]
        if source_chopping.key == source
    }
    return build_export_records(connection, answers, with_atoms)
