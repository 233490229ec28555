"""Parsing an atom record whose fields are outside the standard columns.

PQR separates its fields by whitespace. In PDB, a chain id, serial number, residue number or coordinate that is too wide
shifts the fields after it.
"""

import math
import re
from typing import NamedTuple

from pipeline.errors import InputError
from pipeline.structure.amino_acids import is_amino_acid

LINE_WIDTH = 80
_MAX_RECORD_LENGTH = 400
_COORDINATE_END = 54
_NUMBER = rb"([+-]?\d++\.\d++(?:[eE][+-]?\d+)?)"
_SEPARATED_COORDINATES = re.compile(rb"(?: +|(?=-))".join([_NUMBER] * 3) + rb"(?![^ -])")
_ADJACENT_COORDINATES = re.compile(rb" *".join([rb"(-?\d++\.\d{3})"] * 3) + rb"(?![^ -])")
_FIRST_COORDINATE = re.compile(rb"[+-]?(?<!\d)\d++\.\d")
_FIXED_COORDINATE = re.compile(rb" *[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)? *")
_TRAILING_FIELDS = re.compile(
    rb"(?: *(-?\d+\.\d\d(?=\d{3}\.)|-?\d++(?:\.\d++)?) *(-?\d++(?:\.\d+)?)(?: +([A-Za-z]\w{2,3})\b)?)?"
)
_FIXED_IDENTITY = re.compile(rb"(?:ATOM .|HETATM).{5} .{5}[ \w]{2}\S..(?:   \d|  [-\d]\d| [-\d]\d\d|[-\w*]{4})[ \w]? *")
_RESIDUE_NAME = re.compile(rb"(?=([A-Z]{3}))")
_RECORD_AND_SERIAL = re.compile(rb"(?:ATOM|HETATM) *\S+")
_FUSED_LABEL = re.compile(rb"(\D*?)(-?\d{1,9})([A-Za-z]?)")
_SEPARATE_LABEL = re.compile(rb"(\S+) (-?\d{1,9}|\w{4}(?!\w)|\*{1,9}) ?([A-Za-z]?)")


class RealignedRecord(NamedTuple):
    line: bytes  # in the standard columns, without the fields below
    position: tuple[float, ...]
    b_value: float
    chain_id: bytes = b""
    number: bytes = b""  # empty if `line` holds the chain id, the residue number and the residue name
    residue_name: bytes = b""


# A hydrogen, since those are dropped first.
_IGNORED_RECORD = RealignedRecord(b"HETATM    0  H   UNL     0".ljust(LINE_WIDTH), (math.nan,) * 3, 0.0)


def realign_record(record: bytes) -> RealignedRecord:
    """Parse `record` by its separators. A coordinate that is not a number becomes NaN.

    Raises InputError if that fails, unless the record is complete and names no amino acid.

    >>> realign_record(b"ATOM 2 CA MET ABL 52A 112.023 -35.084 47.316 1.00 44.37")[1:]
    ((112.023, -35.084, 47.316), 44.37, b'ABL', b'52', b'MET')
    """
    try:
        return _realign_record(record[:_MAX_RECORD_LENGTH])
    except InputError:
        if len(record) < _COORDINATE_END or any(map(is_amino_acid, _RESIDUE_NAME.findall(record, 6, _COORDINATE_END))):
            raise
        return _IGNORED_RECORD


def _realign_record(record: bytes) -> RealignedRecord:
    identity, position, remainder = _split_at_coordinates(record)
    trailing_fields = _TRAILING_FIELDS.match(remainder)
    occupancy, b_value, segment = trailing_fields.groups(b"") if trailing_fields else (b"", b"", b"")
    chain_id = number = residue_name = b""
    if not _FIXED_IDENTITY.fullmatch(identity):
        identity, chain_id, number, residue_name = _realign_identity(identity, record)
    line = b"%-54.27s%-18.6s%-8s" % (identity, occupancy, segment)
    return RealignedRecord(line, position, float(b_value or 0), chain_id, number, residue_name)


def _split_at_coordinates(record: bytes) -> tuple[bytes, tuple[float, ...], bytes]:
    """Return the text before the coordinates, their values, and the text after them."""
    first = _FIRST_COORDINATE.search(record)
    start = first.start() if first else 0
    fields = [record[column : column + 8] for column in range(30, _COORDINATE_END, 8)]
    fixed_position = tuple(float(field) if _FIXED_COORDINATE.fullmatch(field) else math.nan for field in fields)
    has_fixed_identity = len(record) >= _COORDINATE_END and _FIXED_IDENTITY.fullmatch(record[:30])
    # If x is garbled, the first decimal number is y, and must not be taken for x.
    if not has_fixed_identity or start < 38:
        match = _SEPARATED_COORDINATES.match(record, start) or _ADJACENT_COORDINATES.match(record, start)
        # If the field of y or z is blank, the occupancy must not be taken for z.
        if match and not (has_fixed_identity and b" " * 8 in fields and match.start(3) >= _COORDINATE_END):
            return record[:start], tuple(map(float, match.groups())), record[match.end() :]
    if not has_fixed_identity:
        raise _build_error(record, "does not have three coordinates")
    return record[:30], fixed_position, record[_COORDINATE_END:]


def _realign_identity(identity: bytes, record: bytes) -> tuple[bytes, bytes, bytes, bytes]:
    """Return columns 1 to 27 of a standard record for `identity`, its chain id, residue number and residue name."""
    prefix = _RECORD_AND_SERIAL.match(identity)
    tokens = identity[prefix.end() :].split() if prefix else []
    if tokens and len(tokens[0]) > 4:  # an alternative location id joins the atom name to the residue name
        tokens[:1] = tokens[0][:-4], tokens[0][-4:]
    label_text = b" ".join(tokens[2:])
    label = (_SEPARATE_LABEL if len(tokens) > 3 else _FUSED_LABEL).fullmatch(label_text)
    if not label or len(tokens[0]) > 4 or len(tokens[1]) > 5:
        raise _build_error(record, "has shifted columns, and no atom name, residue name and residue number in order")
    name, residue_name, conformer = tokens[0], tokens[1], b""
    if len(residue_name) == 4 and (is_amino_acid(residue_name[1:]) or not is_amino_acid(residue_name[:3])):
        conformer, residue_name = residue_name[:1], residue_name[1:]
    elif len(residue_name) == 4:
        residue_name = residue_name[:3]
    chain_id, number, insertion_code = label.groups()
    line = b"%-12.1s%-4s%1s%-9.3s%1s" % (identity, name, conformer, residue_name, insertion_code)
    return line, chain_id, number, residue_name


def _build_error(record: bytes, cause: str) -> InputError:
    return InputError(f"the atom record {record[:LINE_WIDTH].rstrip().decode()!r} {cause}")
