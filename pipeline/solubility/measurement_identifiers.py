"""Parsing the cells that identify the protein of a measurement."""

import re
from pathlib import PureWindowsPath

from pipeline.errors import InputError
from pipeline.structure.file_names import has_structure_extension
from pipeline.structure.identifiers import UNIPROT_ACCESSION, parse_wwpdb_id, split_file_name
from pipeline.structure.model_names import parse_model_name

B_NUMBER = re.compile(r"\bb\d{4}\b", re.IGNORECASE)  # a locus tag of E. coli K-12
_MAX_NAME_LENGTH = 600


def parse_identifiers(key_cells: dict[str, str]) -> dict[str, str]:
    """Convert a row's non-empty `key_cells`, by key, to the non-empty identifying fields of a `Measurement`."""
    cells = dict(key_cells)
    if sequence := cells.pop("sequence", None):
        sequence = re.sub(r"\s", "", sequence).upper().removesuffix("*")
        if not (sequence.isascii() and sequence.isalpha()):
            raise InputError("the sequence contains characters other than letters")
    if not all(len(cell) <= _MAX_NAME_LENGTH and cell.isprintable() for cell in cells.values()):
        raise InputError(f"a name is longer than {_MAX_NAME_LENGTH} characters, or contains control characters")
    if identifier := cells.pop("id", None):
        cells[_classify_identifier(identifier)] = identifier
    if parse_model_name(accession := cells.get("accession", "")) or parse_wwpdb_id(accession):
        cells.setdefault("chain_id", cells.pop("accession"))  # a column such as "entry" may hold either kind of id
    if has_structure_extension(cells.get("chain_id", "")):
        cells.setdefault("file", cells["chain_id"])
    entry_id, chain_name = _parse_entry_and_chain(cells)
    fields = {
        "name": cells.get("name"),
        "file": cells.get("file"),
        "group": cells.get("group"),
        "sequence": sequence,
        "accession": cells.get("accession", "").upper(),
        "b_number": cells.get("b_number", "").lower(),
        "entry_id": entry_id,
        "chain": chain_name,
    }
    return {field: value for field, value in fields.items() if value}


def _classify_identifier(identifier: str) -> str:
    if re.fullmatch(UNIPROT_ACCESSION, identifier.upper()):
        return "accession"
    return "b_number" if B_NUMBER.fullmatch(identifier) else "chain_id"


def _parse_entry_and_chain(cells: dict[str, str]) -> tuple[str, str]:
    """Return the entry id and the chain name. Either may be empty."""
    chain_name = cells.get("chain", "")
    if "file" in cells:
        entry_id, suffix = split_file_name(PureWindowsPath(cells["file"]).name)
        return entry_id, chain_name or suffix
    if not (text := cells.get("entry") or cells.get("chain_id")):
        text, chain_name = chain_name, ""
    if model := parse_model_name(text):
        return model[0], chain_name or model[1]
    entry_id, suffix = split_file_name(re.sub(r"[.: ](?=\w+$)", "_", text))
    if parse_wwpdb_id(entry_id):
        return entry_id, chain_name or suffix
    entry_id, _, suffix = text.rpartition("_")
    if entry_id and chain_name in ("", suffix) and "entry" not in cells:
        return entry_id, suffix
    return text, chain_name
