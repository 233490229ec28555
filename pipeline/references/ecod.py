"""The reader of ECOD's `domains.txt`. Its columns have changed several times, so they are read by name."""

import re
from collections.abc import Iterator
from typing import TextIO

from pipeline.errors import InputError
from pipeline.references.lines import read_bounded_lines, read_by_column
from pipeline.references.records import Hierarchy, Record, ReferenceDomain, ReferenceFormat
from pipeline.references.regions import parse_entry_id, split_domain_by_chain
from pipeline.structure.identifiers import UNIPROT_ACCESSION

_PREDICTED_DOMAIN = re.compile(rf"({UNIPROT_ACCESSION})(?:_(F\d+))?_n?D\d+")


def _parse_row(row: dict[str, str]) -> list[ReferenceDomain]:
    name = row["ecod_domain_id"]
    family = row.get("f_id") or row.get("t_id", "")
    regions = row["pdb_range"] if row["pdb"] else row["pdb_range"] or row.get("seqid_range", "")
    if not name or not (regions or row.get("seqid_range")):
        raise InputError("expected a domain with its range")
    if row["pdb"]:  # without author numbers it cannot be placed, and its chain counts as partial
        return split_domain_by_chain(parse_entry_id(row["pdb"]), name, regions, family) if regions else []
    if match := _PREDICTED_DOMAIN.fullmatch(name):
        return split_domain_by_chain(f"AF-{match[1]}-{match[2] or 'F1'}", name, regions, family)
    return []  # a model that is not in AlphaFold DB has no entry id


def _read_domains(stream: TextIO) -> Iterator[Record]:
    # ECOD quotes some names but escapes no quote within them.
    lines = (line.replace('"', "") if "\t" in line else line for line in read_bounded_lines(stream))
    return read_by_column(lines, ["ecod_domain_id", "pdb", "pdb_range"], _parse_row)


DOMAINS = ReferenceFormat(
    "ecod",
    _read_domains,
    release_name=re.compile(r"(?:(?<=ECOD version )|(?<=# Version: ))[\w.]+"),
    signature=re.compile("(?i)ecod_domain_id"),
    hierarchy=Hierarchy.ECOD,
)
