"""Choppings with their chains, as a labelled set."""

import gzip
from collections.abc import Iterable
from pathlib import Path

from pipeline.exports.coordinates import format_chain_cif
from pipeline.exports.records import ExportRecord, sanitise_name
from pipeline.io.table_writers import format_delimited_lines

_MAX_NAME_LENGTH = 100


def write_labelled_set(output_directory: Path, records: Iterable[ExportRecord]) -> int:
    """Write an mmCIF file for each of `records`, and `labels.tsv`. Return the number of chains.

    Files are numbered, since chain ids may differ only in case or punctuation.
    """
    rows = []
    for number, record in enumerate(records, 1):
        name = f"{number:06}-{sanitise_name(record.chain_id)[:_MAX_NAME_LENGTH]}"
        cif = format_chain_cif(name, record.unpack_chain(), record.chain_name, record.full_sequence)
        (output_directory / f"{name}.cif.gz").write_bytes(gzip.compress(cif.encode(), mtime=0))
        rows.append((f"{name}.cif.gz", record.chopping.to_ted(record.labels), record.chain_id))
    lines = format_delimited_lines(("file", "reference", "chain_id"), rows)
    (output_directory / "labels.tsv").write_text("".join(lines), encoding="utf-8")
    return len(rows)
