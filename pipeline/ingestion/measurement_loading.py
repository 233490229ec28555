"""Loading a file of solubility measurements, or of B numbers."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from sqlalchemy import Connection

from pipeline.errors import InputError, sanitise_text
from pipeline.ingestion.reporting import Observer
from pipeline.io.tables import NoHeaderError
from pipeline.solubility.measurements import MeasurementOptions, read_b_numbers, read_measurements
from pipeline.store.results import measurements

_MAX_SET_NAME_LENGTH = 200


def load_measurement_file(
    connection: Connection,
    path: Path,
    options: MeasurementOptions,
    set_name: str | None,
    may_replace: bool,
    observer: Observer,
) -> set[str]:
    """Store the file as the measurement set `set_name`, by default its file name, or else as a table of B numbers.

    Return the names of the measurement sets whose links may have changed.
    """
    try:
        table = read_measurements(path, options)
    except NoHeaderError:
        if options != MeasurementOptions() or not (pairs := read_b_numbers(path)):
            raise
        observer.log_info(f"{path}: {len(pairs):,} B numbers with their accessions, and no solubilities")
        return measurements.store_b_numbers(connection, pairs)
    for problem in table.problems:
        observer.log_failure(path, problem)
    if not table.measurements:
        raise InputError("no row has a usable solubility")
    stored_name = sanitise_text(set_name or path.name)[:_MAX_SET_NAME_LENGTH]
    measurements.store_measurements(connection, stored_name, sanitise_text(path.name), table.measurements, may_replace)
    if table.unmeasured_count:
        observer.log_info(f"{path}: {table.unmeasured_count:,} rows have no value, and are left out")
    return {stored_name}


def describe_links(rows: Sequence[measurements.StoredMeasurement]) -> str:
    state_counts = Counter(row.state for row in rows)
    row_counts = Counter(chain_id for row in rows for chain_id in row.chain_ids)
    message = f"{len(rows):,} values; {state_counts['linked']:,} linked to {len(row_counts):,} chains"
    message += f", {state_counts['ambiguous']:,} ambiguous, {state_counts['unlinked']:,} unlinked"
    if replicated_count := sum(count > 1 for count in row_counts.values()):
        message += f". {replicated_count:,} chains have several rows, and take the mean of the most direct"
    return message
