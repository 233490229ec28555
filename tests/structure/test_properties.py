"""Seeded combinations of rewrites, and fuzzing of the parsers."""

import random
from contextlib import suppress

import msgpack
import numpy as np
import pytest

from pipeline.errors import InputError
from pipeline.examples import STRUCTURES
from pipeline.structure.chain import Chain
from tests.helpers import read_atom_lines
from tests.structure import rewrites
from tests.structure.rewrites import read_data

PDB_ENTRIES = sorted(path.name[:4] for path in STRUCTURES.glob("*.pdb.gz"))
PEPTIDE = read_atom_lines("1pdo")[:60]
FUZZ_CASE_COUNT = 150


def write_overflowing_numbers(lines, generator):
    format_number = generator.choice(list(rewrites.OVERFLOW_FORMATS.values()))
    return [line[:22] + format_number(rewrites.get_number(line) + 9950) + line[27:] for line in lines]


WRITERS = {
    "PDB": lambda lines, _: lines,
    "long chain id": lambda lines, _: rewrites.set_chain_id(lines, "ABL"),
    "PDBQT": lambda lines, _: rewrites.write_pdbqt(lines),
    "PQR": lambda lines, _: rewrites.write_pqr(lines),
    "padded PQR": lambda lines, _: rewrites.write_padded_pqr(lines),
    "spaced PQR": lambda lines, _: rewrites.write_spaced_pqr(lines),
    "mmCIF": lambda lines, _: rewrites.write_mmcif(lines),
    "BinaryCIF": lambda lines, _: rewrites.write_binary_cif(rewrites.write_mmcif(lines)),
    "overflowing numbers": write_overflowing_numbers,
    "trajectory": lambda lines, _: rewrites.write_models(lines, rewrites.translate(lines, 1)),
}


@pytest.mark.parametrize("seed", range(3 * len(WRITERS)))
def test_rewritten_entry_gives_the_same_chains(seed):
    generator = random.Random(seed)
    writer_name = list(WRITERS)[seed % len(WRITERS)]
    lines = read_atom_lines(PDB_ENTRIES[seed % len(PDB_ENTRIES)])
    lines = [line for line in lines if line[21] == lines[0][21]]
    gap_start = generator.randrange(60, 100)
    lines = [line for line in rewrites.renumber(lines, 1) if not gap_start <= rewrites.get_number(line) < gap_start + 3]
    # Asterisks cannot express a gap, nor which residue a detached atom belongs to.
    is_renumbered = writer_name == "overflowing numbers"
    lines = [line for line in lines if rewrites.get_number(line) < gap_start] if is_renumbered else lines
    molecules = [rewrites.translate(lines, 90 * index) for index in range(generator.choice([1, 2]))]
    unknown_name = generator.choice(["CG", None])
    expected_chains = [
        chain
        for molecule in molecules
        for chain in read_data([line for line in molecule if rewrites.get_name(line) != unknown_name]).chains.values()
    ]

    lines = [
        rewrites.set_position(line, (0, 0, 0)) if rewrites.get_name(line) == unknown_name else line
        for molecule in molecules
        for line in molecule
    ]
    if generator.random() < 0.5 and not is_renumbered:
        lines = rewrites.move_side_chains_last(lines)
    entry = read_data(WRITERS[writer_name](lines, generator))

    assert not entry.rejected
    for chain, expected in zip(entry.chains.values(), expected_chains, strict=True):
        assert chain.sequence == expected.sequence
        np.testing.assert_array_equal(chain.residue_numbers, expected.residue_numbers + 9950 * is_renumbered)
        np.testing.assert_array_equal(np.bincount(chain.atom_residues), np.bincount(expected.atom_residues))
        np.testing.assert_allclose(chain.residue_centres, expected.residue_centres)


def assert_valid_or_refused(data):
    with suppress(InputError):
        entry = read_data(data)
        for chain in entry.chains.values():
            assert np.isfinite(chain.alpha_carbons).all()
            assert len(chain.labels) == len(chain.sequence) == chain.atom_residues[-1] + 1
            assert Chain.unpack(chain.pack()).compute_checksum() == chain.compute_checksum()
        for name, sequence in entry.full_sequences.items():
            assert (
                "".join(sequence.residues[number - 1] for number in sequence.label_seq_ids)
                == entry.chains[name].sequence
            )


SEQRES = rewrites.write_seqres(["MET"] + [residue[0][17:20] for residue in rewrites.split_residues(PEPTIDE)])
ENTITY_POLY = (
    "_entity_poly.entity_id 1\n_entity_poly.pdbx_strand_id A\n_entity_poly.pdbx_seq_one_letter_code MTIAIVIGTHG"
)
FUZZ_INPUTS = {
    "PDB": "\n".join([*SEQRES, *rewrites.write_models(PEPTIDE, PEPTIDE[20:]), ""]),
    "hexadecimal": "\n".join(rewrites.renumber(PEPTIDE, 9997, rewrites.OVERFLOW_FORMATS["VMD hexadecimal"])),
    "PQR": "\n".join(rewrites.write_spaced_pqr(PEPTIDE)),
    "mmCIF": rewrites.write_mmcif(PEPTIDE, PEPTIDE[20:], header=ENTITY_POLY),
}
FUZZ_TOKENS = [
    *"09-.?'\n\t #A*_é",
    "",
    "CA",
    "nan",
    "1e99",
    "9" * 12,
    "\nTER\n",
    "\nEND\n",
    "\nMODEL\n",
    "\nATOM ",
    "\nHETATM",
]


@pytest.mark.parametrize("file_format", FUZZ_INPUTS)
def test_fuzzed_text_is_valid_or_refused(file_format):
    generator = random.Random(file_format)
    for _ in range(FUZZ_CASE_COUNT):
        text = FUZZ_INPUTS[file_format]
        for _ in range(generator.randint(1, 4)):
            start, token = generator.randrange(len(text) + 1), generator.choice(FUZZ_TOKENS)
            text = text[:start] + token + text[start + generator.choice([0, len(token), len(token), 7, 900]) :]
        assert_valid_or_refused(text)


def test_fuzzed_binary_cif_is_valid_or_refused():
    generator = random.Random(0)
    original = rewrites.write_binary_cif(FUZZ_INPUTS["mmCIF"])
    replacements = [
        None,
        -1,
        0,
        2,
        33,
        2**31,
        2**63,
        1e308,
        float("nan"),
        "",
        "x",
        "Delta",
        "RunLength",
        b"\x7f" * 64,
        [],
        {},
    ]
    for _ in range(FUZZ_CASE_COUNT):
        node = message = msgpack.unpackb(original)
        key = "dataBlocks"
        while isinstance(node[key], dict | list) and generator.random() < 0.95:
            node = node[key]
            keys = list(node) if isinstance(node, dict) else range(len(node))
            key = generator.choices(keys, [len(str(node[key])) ** 0.5 for key in keys])[0]
        node[key] = generator.choice(replacements)
        assert_valid_or_refused(msgpack.packb(message))
        index = generator.randrange(len(original))
        assert_valid_or_refused(original[:index] + generator.randbytes(1) + original[index + 1 :])
