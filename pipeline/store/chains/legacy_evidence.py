"""The legacy chains, which release 0.3.0 or an earlier one identified by name alone. Their `entry_evidence` is null."""

from collections.abc import Collection

from sqlalchemy import Connection, case, select, update

from pipeline.store.chains.inputs import StoredInput, find_inputs
from pipeline.store.models import ChainRow, EntryRow
from pipeline.store.models.bulk import match_any
from pipeline.structure.identity import Evidence

_IS_UNASSESSED = ChainRow.entry_evidence.is_(None) & ~ChainRow.is_official
_EXPERIMENTAL_METHOD_PATTERN = "diffraction|crystallography|microscopy|nmr|scattering"


def list_legacy_inputs(connection: Connection) -> list[StoredInput]:
    """Return the inputs of the unofficial legacy chains, sorted by location."""
    query = select(ChainRow.source_file).where(_IS_UNASSESSED, ChainRow.source_file.is_not(None)).distinct()
    inputs = find_inputs(connection, filter(None, connection.scalars(query)))
    return [inputs[location] for location in sorted(inputs)]


def list_legacy_chain_ids(connection: Connection) -> list[str]:
    """Return the sorted ids of the unofficial legacy chains."""
    return list(connection.scalars(select(ChainRow.chain_id).where(_IS_UNASSESSED).order_by(ChainRow.chain_id)))


def save_derived_evidence(connection: Connection, chain_ids: Collection[str]) -> dict[str, str]:
    """Set the evidence of the legacy chains among `chain_ids` from their stored columns.

    Only a file's records can have given an experimental method. Any other chain has to fit a reference. Return the
    entry id, by chain id, of each updated chain whose entry is marked as the wwPDB's.
    """
    has_method = EntryRow.experimental_method.regexp_match(_EXPERIMENTAL_METHOD_PATTERN, "i")
    evidence = case(
        (~EntryRow.is_wwpdb | ChainRow.is_predicted, Evidence.NONE),
        (ChainRow.source_file.is_(None) | has_method, Evidence.RECORDS),
        else_=Evidence.FILE_NAME,
    )
    statement = update(ChainRow).where(match_any(ChainRow.chain_id, chain_ids), _IS_UNASSESSED)
    statement = statement.where(EntryRow.entry_id == ChainRow.entry_id).values(entry_evidence=evidence)
    rows = connection.execute(statement.returning(ChainRow.chain_id, ChainRow.entry_id, EntryRow.is_wwpdb))
    return {row.chain_id: row.entry_id for row in rows if row.is_wwpdb}
