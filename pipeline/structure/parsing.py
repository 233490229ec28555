"""Recognising a structure file's format by its content, and passing it to the parser."""

import io
import re
from functools import partial
from typing import IO

from pipeline.errors import InputError, LimitError
from pipeline.io.files import BLOCK_BYTES, MAX_STRUCTURE_BYTES, File, open_decompressed
from pipeline.io.text import open_text
from pipeline.structure.mmcif import parse_mmcif
from pipeline.structure.parsed_file import ParsedFile
from pipeline.structure.pdb_file import MODEL_BOUNDARY, parse_pdb

MAX_ATOMS = 5_000_000
_MIN_ATOM_RECORD_BYTES = 16
_CIF_START = re.compile(rb"\s*(?:#.*\s*)*+data_", re.IGNORECASE)
# A MessagePack map with one of BinaryCIF's three keys first.
_BINARY_CIF_START = re.compile(rb"(?:[\x81-\x8f]|\xde..|\xdf....)(?:\xa7encoder|\xa7version|\xaadataBlocks)", re.DOTALL)


def parse_structure(file: File) -> ParsedFile:
    """Raises InputError, or gemmi's RuntimeError, ValueError or IndexError, also while `models` is iterated."""
    with open_decompressed(file, MAX_STRUCTURE_BYTES) as stream:
        _check_atom_count(stream)
        data = stream.read()
    if _BINARY_CIF_START.match(data):
        from pipeline.structure.binary_cif import convert_to_mmcif  # imports msgpack, which only this format needs

        return parse_mmcif(convert_to_mmcif(data, MAX_STRUCTURE_BYTES, MAX_ATOMS))
    if b"\0" in data:
        raise InputError("not a PDB or mmCIF file: it holds binary data")
    if not data.isascii() or b"\r" in data:  # columns are counted in bytes, and lines by line feeds
        text = open_text(io.BytesIO(data)).read().replace("\N{NO-BREAK SPACE}", " ")
        data = text.replace("\N{BYTE ORDER MARK}", "").encode("ascii", errors="replace")  # of concatenated files
    return parse_mmcif(data) if _CIF_START.match(data) else parse_pdb(data, file.name, MAX_ATOMS)


def _check_atom_count(stream: IO[bytes]) -> None:
    """Check the first model against `MAX_ATOMS` before parsing, which takes up to a kilobyte an atom."""
    size, atom_count = stream.seek(0, 2), 0
    stream.seek(0)
    for block in iter(partial(stream.read, BLOCK_BYTES), b"") if size > MAX_ATOMS * _MIN_ATOM_RECORD_BYTES else ():
        first_model, *later_models = MODEL_BOUNDARY.split(block, 1) if atom_count else (block,)
        atom_count += first_model.count(b"\nATOM") + first_model.count(b"\nHETATM")
        if atom_count > MAX_ATOMS:
            raise LimitError(f"more than the limit of {MAX_ATOMS:,} atoms")
        if later_models:
            break
    stream.seek(0)
