"""Parsing an mmCIF file with gemmi, and the checks that gemmi omits."""

import re
from collections.abc import Iterator
from functools import partial

import gemmi
import numpy as np
from gemmi import cif

from pipeline.arrays import Ints
from pipeline.errors import InputError
from pipeline.structure.atoms import ALPHA_CARBON, ATOM_DTYPE, Atoms, filter_changes, group_by_chain
from pipeline.structure.full_sequence import StatedSequence
from pipeline.structure.parsed_file import HEADER_BYTES, NO_ATOMS_MESSAGE, TRUNCATED_MESSAGE, Model, ParsedFile

# gemmi finds no atoms without these columns, which some programs omit.
_REQUIRED_TAGS = [f"_atom_site.{name}" for name in ("id", "type_symbol", "label_alt_id", "label_asym_id")]
_ARCHIVE_LAYOUT = re.compile(rb"\n# ?\n(?:loop_\n)?_entity_poly(?:_seq)?\.")
_SEQUENCE_ITEM = re.compile(r"\((\w+)\)|([A-Za-z])")
_MAX_FLAT_ID_LENGTH = 7  # of a string in `gemmi.FlatStructure`
_FLAT_ATTRIBUTES = {
    "conformer": "altlocs",
    "row": "serials",
    "residue_name": "residue_names",
    "number": "resnums",
    "insertion_code": "icodes",
    "record": "het_flags",
    "entity_type": "entity_type",
    "b_value": "b_iso",
    "position": "pos",
}


def parse_mmcif(data: bytes) -> ParsedFile:
    """Parse ASCII `data`. Raises gemmi's RuntimeError, ValueError or IndexError if it is not valid."""
    last_line = data[-1000:].rstrip().rpartition(b"\n")[2]
    ends_at_atom = any(name.startswith(last_line[:4]) for name in (b"ATOM", b"HETA")) and b"_atom_site." in data
    # Files that state their sequences and close each category with `#`, as the archives' do, close the last one too.
    if ends_at_atom and _ARCHIVE_LAYOUT.search(data):
        raise InputError(TRUNCATED_MESSAGE)
    try:
        block = _get_atom_block(cif.read_string(data))
    except ValueError as error:
        if ends_at_atom and "number of values" in str(error):
            raise InputError(f"not a valid mmCIF file: an atom row lacks values, or {TRUNCATED_MESSAGE}") from error
        raise
    asym_ids = np.array(list(block.find_values("_atom_site.label_asym_id")), object)
    parts = filter_changes(asym_ids).cumsum()
    sequences = _read_entity_sequences(block)

    # gemmi merges residues that repeat a label. Row indices as serial numbers let the file's order be restored.
    serials = block.find_values("_atom_site.id")
    for row in range(len(serials)):
        serials[row] = str(row)
    structure = gemmi.make_structure_from_block(block)
    if not len(structure) or not structure[0].count_atom_sites():
        raise InputError(NO_ATOMS_MESSAGE)
    lacks_chains = ends_at_atom and set(block.find_values("_struct_asym.id")) > set(asym_ids.tolist())
    if lacks_chains and sequences and _ends_within_residue(structure[-1]):
        raise InputError(f"{TRUNCATED_MESSAGE}, and has none for some chains of `_struct_asym`")
    metadata = dict(structure.info)
    return ParsedFile(
        header=data[:HEADER_BYTES],
        header_id=metadata.get("_entry.id") or _get_database_code(block),
        title=metadata.get("_struct.title", ""),
        experimental_method=metadata.get("_exptl.method", ""),
        cell=structure.cell,
        model_count=len(structure),
        models=_build_models(structure, parts),
        get_stated_sequence=partial(_get_stated_sequence, block, sequences),
    )


def _get_atom_block(document: cif.Document) -> cif.Block:
    blocks = [block for block in document if block.find_values("_atom_site.Cartn_x")]
    if len(blocks) != 1:
        raise InputError("several data blocks hold atoms; give each a file of its own" if blocks else NO_ATOMS_MESSAGE)
    if not (loop := blocks[0].find_values("_atom_site.Cartn_x").get_loop()):
        raise InputError(NO_ATOMS_MESSAGE)
    present_tags = {tag.lower() for tag in loop.tags}
    if missing_tags := [tag for tag in _REQUIRED_TAGS if tag not in present_tags]:
        loop.add_columns(missing_tags, ".")
    return blocks[0]


def _ends_within_residue(model: gemmi.Model) -> bool:
    """Test whether the last residue has fewer atoms than every other residue of its type."""
    *others, last = (residue for chain in model for residue in chain)
    return len(last) < min((len(residue) for residue in others if residue.name == last.name), default=0)


def _get_database_code(block: cif.Block) -> str:
    rows = block.find("_database_2.", ["database_id", "database_code"])
    return next((row.str(1) for row in rows if row.str(0).upper() == "PDB"), "")


def _build_models(structure: gemmi.Structure, parts: Ints) -> Iterator[tuple[int, Model]]:
    """Yield the first model for each list of residue names and chain ids."""
    # gemmi's flat form has room for short ids only, so chain ids pass through it as indices.
    index_by_id: dict[str, int] = {}
    chain_indices, chain_sizes, model_sizes = [], [], []
    for model in structure:
        model_sizes.append(model.count_atom_sites())
        for chain in model:
            chain_indices.append(index_by_id.setdefault(chain.name, len(index_by_id)))
            chain_sizes.append(chain.count_atom_sites())
            chain.name = ""
            for subchain in chain.subchains():
                if max(len(subchain[0].subchain), len(subchain[0].entity_id)) > _MAX_FLAT_ID_LENGTH:
                    for residue in subchain:
                        residue.subchain = residue.entity_id = ""
    flat = gemmi.FlatStructure(structure)
    flat.strings_as_numbers = False
    columns = {column: np.asarray(getattr(flat, attribute)) for column, attribute in _FLAT_ATTRIBUTES.items()}
    columns["name"] = np.asarray(flat.atom_names, "S8").view("u8")
    owners = np.repeat(chain_indices, chain_sizes)

    signatures = set()
    for model_number, (stop, size) in enumerate(zip(np.cumsum(model_sizes), model_sizes, strict=True), 1):
        start = stop - size
        rows = start + np.flatnonzero(columns["name"][start:stop] == ALPHA_CARBON)
        signature = (tuple(columns["residue_name"][rows].tolist()), owners[rows].tobytes())
        if size and signature not in signatures:
            signatures.add(signature)
            rows = start + columns["row"][start:stop].argsort(kind="stable")
            atoms: Atoms = np.zeros(size, ATOM_DTYPE)
            for column, values in columns.items():
                atoms[column] = values[rows]
            atoms["part"] = parts[atoms["row"]]
            yield model_number, group_by_chain(atoms, owners[rows], list(index_by_id))


def _read_entity_sequences(block: cif.Block) -> dict[str, list[str]]:
    """Return each entity's residue names, with the first of the alternatives at a position."""
    positions: dict[str, dict[str, str]] = {}
    columns = (block.find_values(f"_entity_poly_seq.{name}") for name in ("entity_id", "num", "mon_id"))
    for entity_id, number, name in zip(*columns, strict=False):
        positions.setdefault(entity_id, {}).setdefault(number, name)
    sequences = {cif.as_string(key): list(map(cif.as_string, names.values())) for key, names in positions.items()}
    for tag in ("pdbx_seq_one_letter_code", "pdbx_seq_one_letter_code_can"):
        for row in block.find("_entity_poly.", ["entity_id", tag]):
            if not sequences.get(row.str(0)):
                sequences[row.str(0)] = [
                    name or gemmi.expand_one_letter(letter.upper(), gemmi.ResidueKind.AA) or "UNK"
                    for name, letter in _SEQUENCE_ITEM.findall(row.str(1))
                ]
    return sequences


def _get_stated_sequence(
    block: cif.Block, sequences: dict[str, list[str]], chain_id: str, rows: Ints
) -> StatedSequence | None:
    if not sequences:
        return None
    entity_ids, label_seq_ids = (
        block.find_values(f"_atom_site.{name}") for name in ("label_entity_id", "label_seq_id")
    )
    entity_id = entity_ids.str(int(rows[0])) if entity_ids else ""
    if entity_id not in sequences:
        strands = block.find("_entity_poly.", ["entity_id", "pdbx_strand_id"])
        entity_id = next((row.str(0) for row in strands if chain_id in re.split(r"[,\s]+", row.str(1))), "")
    if entity_id not in sequences:
        return None
    return StatedSequence(sequences[entity_id], [label_seq_ids[row] for row in rows.tolist()] if label_seq_ids else [])
