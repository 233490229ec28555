"""Rewrites of PDB atom records, as other programs write them."""

import io
from itertools import accumulate, groupby

import gemmi
import msgpack
import numpy as np

from pipeline.io.files import StreamFile
from pipeline.structure.reading import read_entry
from tests.helpers import overwrite_columns

BACKBONE_NAMES = {"N", "CA", "C", "O"}


def read_data(data, name="model"):
    """Read bytes, text or a list of lines. The default `name` has no extension, so the content decides the format."""
    if isinstance(data, list):
        data = "\n".join(data) + "\n"
    return read_entry(StreamFile(name, io.BytesIO(data.encode() if isinstance(data, str) else data)))


def get_checksums(entry):
    return {name: chain.compute_checksum() for name, chain in entry.chains.items()}


def get_name(line):
    return line[12:16].strip()


def get_number(line):
    return int(line[22:26])


def get_position(line):
    return np.array([float(line[start : start + 8]) for start in (30, 38, 46)])


def set_position(line, position):
    return line[:30] + "".join(f"{value:8.3f}" for value in position) + line[54:]


def translate(lines, offset):
    return [set_position(line, get_position(line) + offset) for line in lines]


def set_chain_id(lines, chain_id):
    """A `chain_id` of several characters shifts the later columns."""
    return [line[:21] + chain_id + line[22:] for line in lines]


def split_residues(lines):
    return [list(residue) for _, residue in groupby(lines, key=lambda line: line[17:27])]


def renumber(lines, first_number, format_number="{:4} ".format):
    """Number the residues consecutively. `format_number` returns the text that replaces columns 23 to 27."""
    residues = enumerate(split_residues(lines), first_number)
    return [line[:22] + format_number(number) + line[27:] for number, residue in residues for line in residue]


def _overflow_format(format_overflow):
    return lambda number: f"{number:4} " if number < 10_000 else format_overflow(number)


OVERFLOW_FORMATS = {
    "fifth digit in the insertion code column": _overflow_format(str),
    "fifth digit shifts the record": "{:4} ".format,
    "hybrid-36": _overflow_format(lambda number: np.base_repr(number - 10_000 + int("A000", 36), 36) + " "),
    "OpenMM hexadecimal": _overflow_format(lambda number: f"{number - 10_000 + 0xA000:X} "),
    "VMD hexadecimal": _overflow_format("{:x} ".format),
    "wrap to 0": lambda number: f"{number % 10_000:4} ",
    "wrap to 1": lambda number: f"{(number - 1) % 9999 + 1:4} ",
    "asterisks": _overflow_format(lambda _: "**** "),
}


def move_side_chains_last(lines):
    return sorted(lines, key=lambda line: get_name(line) not in BACKBONE_NAMES)


def write_models(*models):
    return [line for number, lines in enumerate(models, 1) for line in (f"MODEL {number:8}", *lines, "ENDMDL")]


def write_pdbqt(lines):
    return [
        f"{line[:66]}    {(index * 37 % 900 - 450) / 1000:6.3f} {get_name(line)[0]:2}"
        for index, line in enumerate(lines)
    ]


def write_pqr(lines):
    return [f"{line[:54]}{index % 7 / 10:8.4f}{1.85:7.4f}" for index, line in enumerate(lines)]


def write_padded_pqr(lines):
    """As PDB2PQR writes with `--whitespace`."""
    return [" ".join((line[:6], line[6:16], line[16:38], line[38:46], line[46:])) for line in write_pqr(lines)]


def write_spaced_pqr(lines, separator=" "):
    spans = [(0, 6), (6, 11), (12, 16), (17, 20), (21, 22), (22, 27), (30, 38), (38, 46), (46, 54), (54, 62), (62, 69)]
    return [
        separator.join(field for start, stop in spans if (field := line[start:stop].strip()))
        for line in write_pqr(lines)
    ]


def write_mmcif(*models, header=""):
    """Keep the order of the atoms, which gemmi's writer does not. `label_asym_id` is the author's chain id."""
    tags = "group_PDB id label_atom_id label_comp_id label_asym_id auth_asym_id auth_seq_id pdbx_PDB_ins_code "
    tags += "Cartn_x Cartn_y Cartn_z B_iso_or_equiv pdbx_PDB_model_num"
    rows = [
        f"{line[:6]} {line[6:11]} {line[12:16]} {line[17:20]} {line[21]} {line[21]} {line[22:26]} "
        f"{line[26].strip() or '?'} {line[30:38]} {line[38:46]} {line[46:54]} {line[60:66]} {number}"
        for number, lines in enumerate(models, 1)
        for line in lines
    ]
    return "\n".join(["data_model", header, "loop_", *(f"_atom_site.{tag}" for tag in tags.split()), *rows, "#", ""])


def write_seqres(residue_names, chain_id="A"):
    return [
        f"SEQRES {start // 13 + 1:3} {chain_id} {len(residue_names):4}  " + " ".join(residue_names[start : start + 13])
        for start in range(0, len(residue_names), 13)
    ]


def set_record_type(lines, record_type):
    return [overwrite_columns(line, 0, f"{record_type:6}") for line in lines]


def build_binary_cif(mmcif_text):
    """Return the BinaryCIF message, before MessagePack encodes it."""
    block = gemmi.cif.read_string(mmcif_text)[0]
    categories = []
    for name in block.get_mmcif_category_names():
        columns = block.get_mmcif_category(name)
        encoded = [_encode_column(tag, values) for tag, values in columns.items()]
        categories.append({"name": name[:-1], "rowCount": len(next(iter(columns.values()))), "columns": encoded})
    return {"version": "0.3.0", "encoder": "tests", "dataBlocks": [{"header": block.name, "categories": categories}]}


def write_binary_cif(mmcif_text):
    return msgpack.packb(build_binary_cif(mmcif_text))


def _encode_column(name, values):
    if name.startswith("Cartn"):
        data = _encode_deltas(np.rint(np.array(values, float) * 1000).astype(int))
        data["encoding"].insert(0, {"kind": "FixedPoint", "factor": 1000, "srcType": 33})
        return {"name": name, "data": data, "mask": None}
    index_by_string = {string: index for index, string in enumerate(dict.fromkeys(filter(None, values)))}
    indices = _encode_runs([index_by_string.get(value, -1) for value in values])
    offsets = _encode_deltas([0, *accumulate(map(len, index_by_string))])
    encoding = {
        "kind": "StringArray",
        "stringData": "".join(index_by_string),
        "dataEncoding": indices["encoding"],
        "offsets": offsets["data"],
        "offsetEncoding": offsets["encoding"],
    }
    mask = _encode_runs([{False: 1, None: 2}.get(value, 0) for value in values])
    return {"name": name, "data": {"data": indices["data"], "encoding": [encoding]}, "mask": mask}


def _encode_runs(values):
    pairs = [(value, len(list(run))) for value, run in groupby(values)]
    encodings = [{"kind": "RunLength", "srcType": 3, "srcSize": len(values)}, {"kind": "ByteArray", "type": 3}]
    return {"data": np.array(pairs, "<i4").tobytes(), "encoding": encodings}


def _encode_deltas(values):
    packed = []
    for delta in np.diff(values, prepend=values[0]).tolist():
        limit = 32767 if delta >= 0 else -32768
        packed += [limit] * (delta // limit) + [delta % limit]
    encodings = [
        {"kind": "Delta", "origin": int(values[0]), "srcType": 3},
        {"kind": "IntegerPacking", "byteCount": 2, "isUnsigned": False, "srcSize": len(values)},
        {"kind": "ByteArray", "type": 2},
    ]
    return {"data": np.array(packed, "<i2").tobytes(), "encoding": encodings}
