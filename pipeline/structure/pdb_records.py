"""Parsing the atom records of PDB, PDBQT and PQR files.

gemmi's PDB reader is not used for these records: it merges residues that repeat a label, and reads a shifted column
as another number.
"""

import re

import numpy as np
from numpy.typing import NDArray

from pipeline.arrays import Floats, Ints, Mask, Names
from pipeline.errors import InputError
from pipeline.structure.amino_acids import is_amino_acid
from pipeline.structure.atoms import (
    ATOM_DTYPE,
    NON_POLYMER,
    POLYMER,
    UNKNOWN_ENTITY,
    Atoms,
    filter_changes,
    group_by_chain,
)
from pipeline.structure.parsed_file import Model
from pipeline.structure.residue_numbers import decode_residue_numbers
from pipeline.structure.shifted_records import LINE_WIDTH, realign_record

type Characters = NDArray[np.uint8]  # (records, LINE_WIDTH)

_SPACE, _POINT, _MINUS, _ZERO = b" .-0"
_RECORD = re.compile(rb"\n *+((?:ATOM(?![A-Za-z])|HETATM|TER(?![A-Za-z])).*)")
# After a lost line feed, a control character, or a character that is not ASCII.
_HIDDEN_RECORD = re.compile(rb"\n(?:[?\x01-\x08\x0b-\x1f]|ATOM|HETATM|TER|END).{0,100}?ATOM  [ \d]{4}\d ")
_LEADING_NUMBER = re.compile(rb"\s*[+-]?(?:\d+\.?\d*|\.\d+)")
_STANDARD_B_VALUES = re.compile(rb"(?:(?: [ \d]|\d\d)\d\.\d\d)*+")  # consecutive `%6.2f` fields
_CHARGE_AND_RADIUS = re.compile(rb"(?<![\d.])(?!1\.000)\d\.\d{3,} +\d\.\d{3,}(?: +[A-Za-z]\S*)? *$")
_DECIMAL_POINT_COLUMNS = [34, 42, 50]
_DIGIT_WEIGHTS = np.array([1e6, 1e5, 1e4, 1e3, 0, 100, 10, 1], "f4")  # of a `%8.3f` field, in thousandths
_NAMES_WITHOUT_VARIANTS = [b"ALA", b"GLY", b"LEU", b"SER", b"VAL"]  # no force field appends a letter to these
_WATER_NAMES = [b"HOH", b"DOD", b"WAT", b"H2O"]
_MAX_NEGATIVE_OCCUPANCY_SHARE = 0.1


def parse_atom_records(text: bytes, is_pqr: bool = False) -> Model:
    """Parse the ATOM, HETATM and TER records in `text`, which is one model and starts with a line feed."""
    records = _RECORD.findall(text)
    characters = np.array(records, f"S{LINE_WIDTH}").view(np.uint8).reshape(-1, LINE_WIDTH)
    is_terminator = characters[:, 0] == ord("T")
    record_indices = np.flatnonzero(~is_terminator)
    if text.count(b"ATOM  ") > (characters[:, 0] == ord("A")).sum() and (match := _HIDDEN_RECORD.search(text)):
        raise InputError(f"an atom record does not start its line: {match[0].strip().decode()!r}")
    characters = np.maximum(characters.take(record_indices, axis=0), _SPACE)
    is_aligned = _filter_aligned(characters)

    realigned = {row: realign_record(records[record_indices[row]]) for row in np.flatnonzero(~is_aligned).tolist()}
    for row, record in realigned.items():
        characters[row] = np.frombuffer(record.line, np.uint8)
    _restore_chain_column(characters)
    chain_fields = _extract_chain_ids(characters)
    chain_starts = filter_changes(chain_fields)
    index_by_id: dict[bytes, int] = {}
    run_indices = [index_by_id.setdefault(field.strip(), len(index_by_id)) for field in chain_fields[chain_starts]]
    chain_indices = np.array(run_indices)[chain_starts.cumsum() - 1]
    # A fifth digit takes the column of the insertion code.
    has_fifth_digit = characters[:, 26] - np.uint8(_ZERO) < 10
    number_fields = np.where(has_fifth_digit, _get_field(characters, 22, 27), _get_field(characters, 22, 26))

    atoms = _build_atoms(characters)
    atoms["insertion_code"][has_fifth_digit] = _SPACE
    atoms["part"] = is_terminator.cumsum()[record_indices]
    if realigned:
        number_fields = number_fields.astype("S10")
    for row, record in realigned.items():
        atoms["position"][row], atoms["b_value"][row] = record.position, record.b_value
        if record.number:
            number_fields[row], atoms["residue_name"][row] = record.number, record.residue_name
            chain_indices[row] = index_by_id.setdefault(record.chain_id, len(index_by_id))
    atoms["number"] = decode_residue_numbers(number_fields, chain_indices)
    atoms["entity_type"] = _infer_entity_types(atoms, chain_indices, ends_with_terminator=bool(is_terminator[-1]))
    # PQR has a charge and a radius, and a docked PDBQT has two energies, where PDB has an occupancy and a B value.
    if is_pqr or _has_signed_occupancies(characters) or _has_charge_and_radius(records[record_indices[0]]):
        atoms["b_value"] = 0
    return group_by_chain(atoms, chain_indices, [chain_id.decode() for chain_id in index_by_id])


def _has_signed_occupancies(characters: Characters) -> bool:
    """Test whether the occupancy column often has negative values, other than a flag such as -1."""
    occupancies = _get_field(characters, 54, 60)
    is_often_negative = occupancies.tobytes().count(b"-") > _MAX_NEGATIVE_OCCUPANCY_SHARE * len(occupancies)
    return is_often_negative and len(np.unique(occupancies)) > 3


def _has_charge_and_radius(record: bytes) -> bool:
    return record.count(b".") == 5 and bool(_CHARGE_AND_RADIUS.search(record[-LINE_WIDTH:]))


def _get_field(characters: Characters, start: int, stop: int) -> Names:
    """Return the columns from `start` to `stop` as one string per record. The result is a view of `characters`."""
    return characters[:, start:stop].view(f"S{stop - start}")[:, 0]


def _filter_aligned(characters: Characters) -> Mask:
    """Mark the records whose residue number and coordinates are in the standard columns."""
    columns = np.ascontiguousarray(characters[:, 20:54].T)
    is_blank, is_point = columns == _SPACE, columns == _POINT
    is_aligned = is_point[np.subtract(_DECIMAL_POINT_COLUMNS, 20)].all(axis=0) & ~is_point[:7].any(axis=0)
    is_aligned &= is_blank[7:10].all(axis=0) & ~(~is_blank[2:5] & is_blank[3:6]).any(axis=0)
    fields, is_leading = columns[10:].reshape(3, 8, -1), is_blank[10:].reshape(3, 8, -1)
    is_valid = fields - np.uint8(_ZERO) < 10
    is_valid[:, 4] = True
    is_valid[:, 0] |= is_leading[:, 0] | (fields[:, 0] == _MINUS)
    is_valid[:, 1:4] |= is_leading[:, :3] & (is_leading[:, 1:4] | (fields[:, 1:4] == _MINUS))
    return is_aligned & is_valid.all(axis=(0, 1))


def _restore_chain_column(characters: Characters) -> None:
    """Where numbers after 9999 overflow into the column of the chain id, move them one column to the right."""
    fields = _get_field(characters, 21, 26)
    for start in np.flatnonzero(fields[1:] == b"10000")[:1] + 1:
        if fields[start - 1][1:] == b"9999" and not fields[start - 1].isdigit():
            rows = slice(start, start + np.logical_and.accumulate(np.strings.isdigit(fields[start:])).sum())
            characters[rows, 22:27] = characters[rows, 21:26]
            characters[rows, 21] = characters[start - 1, 21]


def _extract_chain_ids(characters: Characters) -> Names:
    """Return the chain id fields. If column 21 ends four-letter residue names, shorten these in `characters`."""
    rows = np.flatnonzero(characters[:, 20] != _SPACE)
    if len(rows) and not np.isin(_get_field(characters[rows], 17, 20), _NAMES_WITHOUT_VARIANTS).any():
        names, indices = np.unique(_get_field(characters[rows], 17, 21), return_inverse=True)
        shortened = np.array([_shorten_residue_name(name) + b" " for name in names.tolist()], "S4")
        characters[rows, 17:21] = shortened.view(np.uint8).reshape(-1, 4)[indices]
    return _get_field(characters, 20, 22)


def _shorten_residue_name(name: bytes) -> bytes:
    """Convert a force field's four-letter residue name to three letters.

    >>> [_shorten_residue_name(name) for name in (b"LYSH", b"CYS2", b"NALA", b"CHIE", b"TIP3")]
    [b'LYS', b'CYS', b'ALA', b'HIE', b'TIP']
    """
    return name[1:] if name[:1] in b"NC" and is_amino_acid(name[1:]) else name[:3]


def _build_atoms(characters: Characters) -> Atoms:
    atoms = np.zeros(len(characters), ATOM_DTYPE)
    atoms["row"] = np.arange(len(atoms))
    atoms["record"] = characters[:, 0]
    names = np.strings.strip(_get_field(characters, 12, 16))
    atoms["name"] = names.astype("S8").view("u8")
    atoms["conformer"] = np.where(characters[:, 16] == _SPACE, 0, characters[:, 16])
    atoms["residue_name"] = np.strings.strip(_get_field(characters, 17, 20))
    atoms["insertion_code"] = characters[:, 26]
    # In PDBQT, these columns hold the decimals of a partial charge.
    if (segments := _get_field(characters, 72, 76)).tobytes().strip():
        atoms["segment"] = np.where(characters[:, 72] == _POINT, b"", np.strings.strip(segments))
    atoms["position"] = _parse_coordinates(characters[:, 30:54].reshape(-1, 8)).reshape(-1, 3)
    rows = np.flatnonzero((names == b"CA") | (names == b"CA1"))  # a residue's B value is that of its Cα
    atoms["b_value"][rows] = _parse_b_values(_get_field(characters, 60, 66)[rows])
    return atoms


def _parse_b_values(fields: Names) -> list[float]:
    """Return the number that each field starts with, or 0 if it has none."""
    if _STANDARD_B_VALUES.fullmatch(fields.tobytes()):
        return list(map(float, fields.tolist()))
    return [float(match[0]) if match else 0 for match in map(_LEADING_NUMBER.match, fields.tolist())]


def _parse_coordinates(fields: Characters) -> Floats:
    """Convert (values, 8) characters in `%8.3f` format to floats."""
    magnitudes = ((np.maximum(fields, _ZERO) - _ZERO).astype("f4") @ _DIGIT_WEIGHTS).astype(float) / 1000  # exact
    return np.where((fields == _MINUS).view("u8").ravel() != 0, -magnitudes, magnitudes)


def _infer_entity_types(atoms: Atoms, chain_indices: Ints, ends_with_terminator: bool) -> Ints:
    """Classify a chain id's atoms as polymer before its TER record, and as non-polymer after it.

    All types are unknown if a chain id has several TER records or water before one, since TER then means something
    else. So are those of a chain id with no TER record.
    """
    terminated_rows = np.flatnonzero(np.diff(atoms["part"], append=atoms["part"][-1] + ends_with_terminator))
    last_polymer_rows = np.full(chain_indices.max() + 1, -1)
    last_polymer_rows[chain_indices[terminated_rows]] = terminated_rows
    last_rows = last_polymer_rows[chain_indices]
    is_polymer = atoms["row"] <= last_rows
    has_repeats = (last_polymer_rows >= 0).sum() < len(terminated_rows)
    residue_names = atoms["residue_name"][is_polymer & filter_changes(atoms["number"])]
    if has_repeats or not set(_WATER_NAMES).isdisjoint(residue_names.tolist()):
        return np.full(len(atoms), UNKNOWN_ENTITY)
    return np.where(is_polymer, POLYMER, np.where(last_rows < 0, UNKNOWN_ENTITY, NON_POLYMER))
