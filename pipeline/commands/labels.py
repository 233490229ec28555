"""`chopboard labels`"""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from pipeline.commands.console import Console, print_message
from pipeline.commands.options import add_measurement_options, format_option
from pipeline.commands.output import write_rows
from pipeline.errors import InputError

if TYPE_CHECKING:
    from pipeline.solubility.measurements import MeasurementOptions

_REPORT_COLUMNS = ("source", "line", "name", "structure", "accession", "b_number", "value", "unit", "state", "reason")


@click.group()
def labels() -> None:
    """Manage measured solubilities."""


@labels.command("load")
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--source", help="The name of these measurements. By default, the file's.")
@click.option("--replace", is_flag=True, help="Replace other measurements that have this name.")
@format_option
@add_measurement_options
def load_files(
    files: tuple[Path, ...],
    source: str | None,
    replace: bool,
    format_name: str,
    measurement_options: MeasurementOptions,
) -> None:
    """Load eSOL, your own CSV, TSV or xlsx table, or a table of B numbers and UniProt accessions.

    It prints the rows that are linked to no chain. They are kept, and link once their structures are ingested.
    """
    from pipeline.ingestion.measurement_loading import describe_links, load_measurement_file
    from pipeline.maintenance.schema import open_database
    from pipeline.store.results.measurements import list_measurements

    with Console() as console, open_database() as engine:
        set_names: set[str] = set()
        for path in files:
            try:
                with engine.begin() as connection:
                    set_names |= load_measurement_file(connection, path, measurement_options, source, replace, console)
            except InputError as error:
                console.log_failure(path, str(error))
        with engine.connect() as connection:
            rows_by_set = {name: list_measurements(connection, name) for name in sorted(set_names)}
        unlinked_rows = (vars(row) for rows in rows_by_set.values() for row in rows if row.state != "linked")
        write_rows(_REPORT_COLUMNS, unlinked_rows, format_name)
        for name, rows in rows_by_set.items():
            console.log_info(f"{name}: {describe_links(rows)}")


@labels.command("list")
@format_option
def list_sets(format_name: str) -> None:
    """Print each loaded table, and how many of its rows are linked."""
    from pipeline.maintenance.schema import open_database
    from pipeline.store.results.measurements import MeasurementSetSummary, list_measurement_sets

    with open_database(create=False) as engine, engine.connect() as connection:
        rows = [
            row._asdict() | {"loaded_at": row.loaded_at.isoformat(" ", "seconds")}
            for row in list_measurement_sets(connection)
        ]
    write_rows(MeasurementSetSummary._fields, rows, format_name)


@labels.command("remove")
@click.argument("source")
def remove_set(source: str) -> None:
    """Delete the measurements with this name."""
    from pipeline.maintenance.schema import open_database
    from pipeline.store.results.measurements import delete_measurement_set

    with open_database(create=False) as engine, engine.begin() as connection:
        delete_measurement_set(connection, source)
    print_message(f"{source} is removed")
