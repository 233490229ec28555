"""The file formats of exports."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from pipeline.exports import sequences, tables
from pipeline.exports.records import ExportRecord


class ExportFormat(NamedTuple):
    title: str
    extension: str
    media_type: str = "text/plain"
    format_records: Callable[[Iterable[ExportRecord]], Iterable[str]] | None = None  # for several chains
    needs_atoms: bool = False


FORMATS = {
    "tsv": ExportFormat("TSV", "tsv", "text/tab-separated-values", tables.format_tsv),
    "json": ExportFormat("JSON", "json", "application/json", tables.format_json),
    "ted": ExportFormat("TED chopping", "txt", format_records=tables.format_ted),
    "domall": ExportFormat("Domall", "domall", format_records=tables.format_domall),
    "fasta": ExportFormat("FASTA", "fasta", format_records=sequences.format_fasta, needs_atoms=True),
    "mmcif": ExportFormat("Cut mmCIF", "cif", "chemical/x-mmcif", needs_atoms=True),
    "pymol": ExportFormat("PyMOL script", "pml", needs_atoms=True),
    "chimerax": ExportFormat("ChimeraX script", "cxc"),
}
LIST_FORMATS = {name: export_format for name, export_format in FORMATS.items() if export_format.format_records}
