"""The reader of SIFTS's `pdb_chain_uniprot.tsv`, which maps segments of chains to UniProt sequences."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import TextIO

from pipeline.errors import InputError
from pipeline.references.lines import parse_integer, read_bounded_lines, read_by_column
from pipeline.references.records import Content, Record, ReferenceFormat, UniprotSegment
from pipeline.references.regions import parse_entry_id
from pipeline.structure.identifiers import build_chain_id

_POSITION_COLUMNS = ["res_beg", "res_end", "sp_beg", "sp_end"]


def _parse_row(row: dict[str, str]) -> list[UniprotSegment]:
    if not row["sp_primary"]:
        raise InputError("no UniProt accession")
    start, end, uniprot_start, uniprot_end = (parse_integer(row[column]) for column in _POSITION_COLUMNS)
    # An end that has no coordinates has no author label.
    first, last = (None if row[column].lower() in ("", "none") else row[column] for column in ("pdb_beg", "pdb_end"))
    chain_id = build_chain_id(parse_entry_id(row["pdb"]), row["chain"])
    return [UniprotSegment(chain_id, row["sp_primary"].upper(), start, end, uniprot_start, uniprot_end, first, last)]


def _read_segments(stream: TextIO) -> Iterator[Record]:
    required_columns = ["pdb", "chain", "sp_primary", "pdb_beg", "pdb_end", *_POSITION_COLUMNS]
    for _, segments in groupby(
        read_by_column(read_bounded_lines(stream), required_columns, _parse_row), key=lambda segment: segment[0]
    ):
        yield from {segment[:6]: segment for segment in segments}.values()


CHAIN_UNIPROT = ReferenceFormat(
    "sifts",
    _read_segments,
    Content.UNIPROT,
    re.compile(r"PDB: [\w.]+ \| UniProt: [\w.]+"),
    re.compile("(?i)sp_primary"),
)
