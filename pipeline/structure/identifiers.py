"""Parsing and building the identifiers of entries and chains."""

import re
from pathlib import Path

from pipeline.structure.file_names import get_file_stem

BLANK_CHAIN_NAME = "A"
WWPDB_ID = r"(?:[1-9][a-z0-9]{3}|pdb_[a-z0-9]{8})"
UNIPROT_ACCESSION = r"(?:[OPQ][0-9][A-Z0-9]{3}[0-9]|[A-NR-Z][0-9](?:[A-Z][A-Z0-9]{2}[0-9]){1,2})(?:-[0-9]+)?"
ALPHAFOLD_ID = r"AF-(?:[A-Z0-9-]+-F\d+|\d{16})"

_ID_WITH_CHAIN = re.compile(rf"(?:pdb)?({WWPDB_ID})(_[a-z0-9]{{1,4}}|[a-z0-9])?", re.IGNORECASE)
_NUMBER_WITH_UNIT = re.compile(r"\d{5}|\d{3}[a-z]{2}")  # 10001 and 100ns are not an id followed by a chain name
_ALPHAFOLD_NAME = re.compile(rf"({ALPHAFOLD_ID})-model_v(\d+)")


def parse_wwpdb_id(text: str) -> str | None:
    """Return the lower-case wwPDB id, in its short form where it has one, or None if `text` is not an id.

    >>> [parse_wwpdb_id(text) for text in ("1ABC", "pdb_00001abc", "pdb_10021abc", "XXXX")]
    ['1abc', '1abc', 'pdb_10021abc', None]
    """
    text = text.strip().lower()
    return text.removeprefix("pdb_0000") if re.fullmatch(WWPDB_ID, text) else None


def derive_entry_name(path: Path, header_id: str = "") -> str:
    """Return the name that a file states: its header's wwPDB id, or its file name's, or else its stem.

    Ingestion also compares the contents, in `identify_entry`.

    >>> [derive_entry_name(Path(name)) for name in ("pdb1bpb.ent.gz", "1BPBA.pdb", "AF-P00547-F1-model_v4.cif")]
    ['1bpb', '1bpb', 'AF-P00547-F1']
    """
    return parse_wwpdb_id(header_id) or split_file_name(path.name)[0]


def split_file_name(file_name: str) -> tuple[str, str]:
    """Return the entry name and the chain name in `file_name`. The chain name is empty if it has none.

    >>> [split_file_name(name) for name in ("1bpbB.pdb", "1BPB_b", "model_B.pdb", "100ns.pdb")]
    [('1bpb', 'B'), ('1bpb', 'b'), ('model_B', ''), ('100ns', '')]
    """
    stem = get_file_stem(file_name)
    if (match := _ID_WITH_CHAIN.fullmatch(stem)) and not _NUMBER_WITH_UNIT.fullmatch(stem):
        return parse_wwpdb_id(match[1]) or stem, (match[2] or "").lstrip("_")
    return match[1] if (match := _ALPHAFOLD_NAME.fullmatch(stem)) else stem, ""


def parse_alphafold_version(location: str | None) -> int | None:
    """Return the model version in an AlphaFold DB file name, or None for any other `location`.

    >>> parse_alphafold_version("proteome.tar/AF-P00547-F1-model_v6.cif.gz"), parse_alphafold_version("ranked_0.pdb")
    (6, None)
    """
    match = _ALPHAFOLD_NAME.fullmatch(get_file_stem((location or "").rpartition("/")[2]))
    return int(match[2]) if match else None


def build_chain_id(entry: str, chain_name: str) -> str:
    return f"{entry}_{chain_name or BLANK_CHAIN_NAME}"
