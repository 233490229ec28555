"""Parsing a PDB, PDBQT or PQR file: its header, and its division into models."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise

import gemmi

from pipeline.arrays import Ints
from pipeline.errors import InputError, LimitError
from pipeline.structure.full_sequence import StatedSequence
from pipeline.structure.identifiers import parse_wwpdb_id
from pipeline.structure.parsed_file import HEADER_BYTES, NO_ATOMS_MESSAGE, TRUNCATED_MESSAGE, Model, ParsedFile
from pipeline.structure.pdb_records import parse_atom_records

MAX_RECORD_COUNT = 1_000_000  # of header records that are read, and of model boundaries
MODEL_BOUNDARY = re.compile(rb"\n(?:ENDMDL|END\b|MODEL\b)")
_MAX_SHORTENED_NAME_COUNT = 100
_ATOM_RECORD_NAMES = (b"ATOM  ", b"HETATM", b"ANISOU")
_ATOM = re.compile(rb"\n *+(ATOM(?![A-Za-z])|HETATM)")
_ALPHA_CARBON_RESIDUE = re.compile(rb" CA ++(\S++ ++\S++)")
_HEADER_RECORD = re.compile(rb"\n(?:HEADER|TITLE |EXPDTA|CRYST1|SEQRES).*")
_EXTENDED_ID = re.compile(rb"\nHEADER.{56}(pdb_\w{8})", re.IGNORECASE)
_DBREF_ID = re.compile(rb"\nDBREF[ 12] (\w{4})")
_LINE_NUMBERED_HEADER = re.compile(rb"\nHEADER.{56}(\w{4}) {6}\1")  # the layout before 1996
_SHORTENED_RESIDUE_NAME = re.compile(rb"\nHETNAM.{5}(\S{3}).{56} (\w{4,8}) *(?=\n)")  # written by gemmi
_SECOND_ASSEMBLY_OPERATOR = re.compile(rb"\nREMARK 350 +BIOMT1 +2 ")
_ASSEMBLY_FILE_NAME = re.compile(r"\.pdb\d+(\.\w+)?$", re.IGNORECASE)
_PQR_FILE_NAME = re.compile(r"\.pqr(\.\w+)?$", re.IGNORECASE)

type Span = tuple[int, int]


def parse_pdb(data: bytes, file_name: str, max_atom_count: int) -> ParsedFile:
    """Parse the header now, and each model when it is iterated. `data` is ASCII with line feeds."""
    text = b"\n" + (data.expandtabs() if b"\t" in data else data)
    first_atom = _ATOM.search(text)
    if not first_atom:
        raise InputError(NO_ATOMS_MESSAGE)
    header = text[: first_atom.start() + 1]
    if b"\n_atom_site." in header:
        raise InputError("not a valid mmCIF file: it does not start with a `data_` line")
    records = b"".join(match[0] for match in _find_records(_HEADER_RECORD, header, "header"))[1:] + b"\n"
    structure = gemmi.read_pdb_string(records, max_line_length=72 if _LINE_NUMBERED_HEADER.search(header) else 0)
    sequences = {entity.name: StatedSequence(entity.full_sequence) for entity in structure.entities}
    if _is_truncated(text, list(sequences)):
        raise InputError(TRUNCATED_MESSAGE)

    def get_stated_sequence(chain_id: str, _rows: Ints) -> StatedSequence | None:
        return sequences.get(chain_id)

    metadata = dict(structure.info)
    models = _find_models(text)
    is_assembly = bool(_ASSEMBLY_FILE_NAME.search(file_name) or _SECOND_ASSEMBLY_OPERATOR.search(header))
    selected = list(enumerate(models, 1)) if is_assembly else _select_distinct_models(text, models)
    return ParsedFile(
        header=data[:HEADER_BYTES],
        header_id=_get_header_id(header, metadata.get("_entry.id", "")),
        title=metadata.get("_struct.title", ""),
        experimental_method=metadata.get("_exptl.method", ""),
        cell=structure.cell,
        model_count=len(models),
        models=_parse_models(text, header, selected, bool(_PQR_FILE_NAME.search(file_name)), max_atom_count),
        get_stated_sequence=get_stated_sequence,
        is_assembly=is_assembly,
    )


def _get_header_id(header: bytes, short_id: str) -> str:
    """Return the id in the HEADER record, or else the wwPDB id on which all DBREF records agree."""
    if match := _EXTENDED_ID.search(header):
        return match[1].decode()
    if short_id:
        return short_id
    ids = {match.decode() for match in _DBREF_ID.findall(header)}
    return ids.pop() if len(ids) == 1 and parse_wwpdb_id(min(ids)) else ""


def _is_truncated(text: bytes, stated_chain_ids: list[str]) -> bool:
    """Test whether `text` stops within an atom record, or has SEQRES records and stops before its atoms end."""
    *_, previous, last = (b"\n" + text[-400:].rstrip(b"\n")).split(b"\n")
    if last.startswith(b"TER") and stated_chain_ids:
        return not _has_chain(text, (0, len(text)), stated_chain_ids[-1].rjust(1)[-1:].encode())
    if not last.strip() or not (
        _ATOM.match(b"\n" + last) or any(name.startswith(last[:6]) for name in _ATOM_RECORD_NAMES)
    ):
        return False
    if stated_chain_ids:
        return True
    if text.endswith(b"\n") or len(last) >= len(previous.rstrip()):
        return False
    # Records with whitespace-separated fields vary in length, but not in the number of fields.
    has_fixed_columns = previous[34:51:8] == b"..."
    last_size, previous_size = ((len(fields), len(fields[-1])) for fields in map(bytes.split, (last, previous)))
    return has_fixed_columns or last_size < previous_size


def _has_chain(text: bytes, span: Span, chain_id: bytes) -> bool:
    return bool(re.compile(rb"\n(?:ATOM..|HETATM).{15}" + re.escape(chain_id)).search(text, *span))


def _find_records(pattern: re.Pattern[bytes], text: bytes, description: str) -> list[re.Match[bytes]]:
    matches = list(islice(pattern.finditer(text), MAX_RECORD_COUNT + 1))
    if len(matches) > MAX_RECORD_COUNT:
        raise LimitError(f"more than the limit of {MAX_RECORD_COUNT:,} {description} records")
    return matches


def _find_models(text: bytes) -> list[list[Span]]:
    """Return the spans of `text` that form each model. Trajectories may separate their models by END alone.

    END before a new chain id is where two files were concatenated, so the first model continues after it.
    """
    models: list[list[Span]] = []
    boundaries = [match.start() for match in _find_records(MODEL_BOUNDARY, text, "MODEL, ENDMDL and END")]
    for start, stop in pairwise([0, *boundaries, len(text)]):
        if not (atom := _ATOM.search(text, start, stop)):
            continue
        chain_id = text[atom.start(1) + 21 : atom.start(1) + 22]
        follows_end = len(models) == 1 and text[start : start + 5].strip() == b"END"
        if follows_end and (chain_id.isalnum() or chain_id == b" ") and not _has_chain(text, (0, start), chain_id):
            models[0].append((atom.start(), stop))
        else:
            models.append([(atom.start(), stop)])
    return models


def _select_distinct_models(text: bytes, models: list[list[Span]]) -> list[tuple[int, list[Span]]]:
    """Select the first model for each list of residue names and chain ids, without parsing any."""
    if len(models) == 1:
        return [(1, models[0])]
    distinct: dict[bytes, tuple[int, list[Span]]] = {}
    for model_number, spans in enumerate(models, 1):
        residues = b"".join(b"".join(_ALPHA_CARBON_RESIDUE.findall(text, *span)) for span in spans)
        distinct.setdefault(residues, (model_number, spans))
    return list(distinct.values())


def _parse_models(
    text: bytes, header: bytes, models: list[tuple[int, list[Span]]], is_pqr: bool, max_atom_count: int
) -> Iterator[tuple[int, Model]]:
    atom_count = 0
    full_names = dict(_SHORTENED_RESIDUE_NAME.findall(header)[:_MAX_SHORTENED_NAME_COUNT])
    for model_number, spans in models:
        model_text = b"\nTER".join(text[start:stop] for start, stop in spans)
        if len(text) > max_atom_count:  # otherwise the limit is out of reach
            atom_count += sum(map(model_text.count, (b"ATOM", b"HETATM", b"TER")))
        if atom_count > max_atom_count:
            raise LimitError(f"more than the limit of {max_atom_count:,} atoms")
        model = parse_atom_records(model_text, is_pqr)
        for short_name, full_name in full_names.items():
            for atoms in model.values():
                atoms["residue_name"][atoms["residue_name"] == short_name] = full_name
        yield model_number, model
