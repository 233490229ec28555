"""Measurement sets. Their links to chains stay current, whether the chains or the measurements are loaded first."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, column, delete, exists, func, insert, select, table, update

from pipeline.errors import InputError, NotFoundError
from pipeline.solubility.measurements import Measurement
from pipeline.store.chains.records import compute_sequence_key
from pipeline.store.models import BNumberRow, MeasurementRow, MeasurementSetRow
from pipeline.store.models.bulk import copy_rows, copy_values, match_any
from pipeline.store.named_sql import load_sql
from pipeline.store.postgres.database import Lock, acquire_transaction_lock
from pipeline.store.results.solubility_links import refresh_links


class MeasurementSetSummary(NamedTuple):
    """A measurement set, with the number of its values, and of those that are linked or ambiguous."""

    source: str
    file_name: str
    loaded_at: datetime
    values: int
    linked: int
    ambiguous: int


@dataclass(frozen=True)
class StoredMeasurement:
    """A row of the view `solubility_labels`."""

    source: str
    line: int
    name: str | None
    structure: str | None
    accession: str | None
    b_number: str | None
    sequence: str | None
    value: float  # in `unit`
    unit: str
    state: str  # linked, ambiguous or unlinked
    reason: str | None
    chain_ids: list[str]


_MEASUREMENTS = table("solubility_labels", *(column(field.name) for field in fields(StoredMeasurement)))


def store_measurements(
    connection: Connection, set_name: str, file_name: str, measurements: Sequence[Measurement], may_replace: bool
) -> None:
    """Store the measurement set `set_name`. A stored set with other values is replaced only if `may_replace`."""
    acquire_transaction_lock(connection, Lock.LABELS)
    checksum = compute_measurement_checksum(measurements)
    stored_checksum = connection.scalar(select(MeasurementSetRow.checksum).filter_by(source=set_name))
    if stored_checksum == checksum:
        return
    if stored_checksum and not may_replace:
        raise InputError(f"other values are stored as {set_name}; use --source to keep both, or --replace")
    if stored_checksum:
        delete_measurement_set(connection, set_name)
    connection.execute(insert(MeasurementSetRow).values(source=set_name, file_name=file_name, checksum=checksum))
    copy_rows(connection, MeasurementRow, [_build_row(set_name, measurement) for measurement in measurements])
    _link_measurement_sets(connection, {set_name})


def compute_measurement_checksum(measurements: Sequence[Measurement]) -> str:
    """Return the SHA-256 by which a set that is loaded again is recognised.

    Checksums are stored, so the serialisation must not change. It does not follow the names in `Measurement`.
    """
    rows = (
        f"Label(line={row.line!r}, value={row.value!r}, unit=<Unit.{row.unit.upper()}: '{row.unit}'>, "
        f"name={row.name!r}, file={row.file!r}, entry_id={row.entry_id!r}, chain={row.chain!r}, "
        f"accession={row.accession!r}, b_number={row.b_number!r}, sequence={row.sequence!r}, group={row.group!r})"
        for row in measurements
    )
    return hashlib.sha256(f"[{', '.join(rows)}]".encode()).hexdigest()


def store_b_numbers(connection: Connection, pairs: Collection[tuple[str, str]]) -> set[str]:
    """Replace the accessions of the B numbers in `pairs`, and return the names of the measurement sets that use any."""
    acquire_transaction_lock(connection, Lock.LABELS)
    b_numbers = {b_number for b_number, _ in pairs}
    connection.execute(delete(BNumberRow).where(match_any(BNumberRow.b_number, b_numbers)))
    copy_values(connection, BNumberRow, ["b_number", "accession"], pairs)
    query = select(MeasurementRow.source).distinct().where(match_any(MeasurementRow.b_number, b_numbers))
    set_names = set(connection.scalars(query))
    _link_measurement_sets(connection, set_names)
    return set_names


def delete_measurement_set(connection: Connection, set_name: str) -> None:
    acquire_transaction_lock(connection, Lock.LABELS)
    acquire_transaction_lock(connection, Lock.REFERENCES)
    if not connection.execute(delete(MeasurementSetRow).filter_by(source=set_name)).rowcount:
        raise NotFoundError(f"there are no measurements named {set_name}; `chopboard labels list` shows them")


def has_measurements(connection: Connection) -> bool:
    return bool(connection.scalar(select(exists().select_from(MeasurementSetRow))))


def list_measurement_sets(connection: Connection) -> list[MeasurementSetSummary]:
    return list(map(MeasurementSetSummary._make, connection.execute(load_sql("list_measurement_sets"))))


def list_measurements(
    connection: Connection, source: str, after: int = 0, limit: int | None = None
) -> list[StoredMeasurement]:
    """Return up to `limit` measurements of the set `source` whose line number exceeds `after`, in line order."""
    query = select(_MEASUREMENTS).where(_MEASUREMENTS.c.source == source, _MEASUREMENTS.c.line > after)
    return [StoredMeasurement(*row) for row in connection.execute(query.order_by("line").limit(limit))]


def _link_measurement_sets(connection: Connection, set_names: set[str]) -> None:
    """Resolve each measurement's accession, and recompute its links. Only the second step blocks ingestion."""
    unique_accession = (
        select(func.min(BNumberRow.accession))
        .where(BNumberRow.b_number == MeasurementRow.b_number)
        .having(func.count() == 1)
    )
    protein = func.coalesce(MeasurementRow.accession, unique_accession.scalar_subquery())
    statement = update(MeasurementRow).where(
        match_any(MeasurementRow.source, set_names), MeasurementRow.protein.is_distinct_from(protein)
    )
    connection.execute(statement.values(protein=protein))
    connection.exec_driver_sql("ANALYZE label_set, solubility_label, b_number")
    acquire_transaction_lock(connection, Lock.REFERENCES)
    refresh_links(connection, set_names)


def _build_row(set_name: str, measurement: Measurement) -> dict[str, object]:
    return {
        "source": set_name,
        "line": measurement.line,
        "value": measurement.value,
        "unit": measurement.unit,
        "name": measurement.name,
        "structure": measurement.entry_id and "_".join(filter(None, (measurement.entry_id, measurement.chain))),
        "accession": measurement.accession,
        "b_number": measurement.b_number,
        "protein": measurement.accession,
        "sequence": measurement.sequence,
        "sequence_key": measurement.sequence and compute_sequence_key(measurement.sequence),
    }
