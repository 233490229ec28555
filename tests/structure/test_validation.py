"""Chains and files that are refused, each with its cause."""

import random

import gemmi
import pytest

from pipeline.errors import InputError, LimitError
from pipeline.structure.reading import read_entry
from tests.helpers import ODD_ENTRIES, needs_shared, overwrite_columns, read_atom_lines, read_example_text
from tests.structure import rewrites
from tests.structure.rewrites import get_name, get_number, get_position, read_data, set_position, translate

LINES = read_atom_lines("1pdo")
TRACE = [line for line in LINES if get_name(line) == "CA"]
OTHER_CHAIN = rewrites.set_chain_id(read_atom_lines("2gu3"), "B")


def scale(lines, factor):
    return [set_position(line, get_position(line) * factor) for line in lines]


def shuffle_positions(lines):
    positions = random.Random(0).sample([get_position(line) for line in lines], len(lines))
    return list(map(set_position, lines, positions, strict=True))


INVALID_CHAINS = {
    "nanometres": (scale(LINES, 0.1), "in nanometres"),
    "a trace in nanometres": (scale(TRACE, 0.1), "in nanometres"),
    "Bohr radii": (scale(LINES, 1.89), "scaled"),
    "one axis scaled": (scale(LINES, (1, 1, 1.5)), "Cα–C bond"),
    "no z values": (scale(LINES, (1, 1, 0)), "same z coordinate"),
    "a blank z column": ([overwrite_columns(line, 46, " " * 8) for line in LINES], "coordinate is missing"),
    "shuffled atoms": (shuffle_positions(LINES), "scrambled"),
    "a shuffled trace": (shuffle_positions(TRACE), "scrambled"),
    "displaced residues": (
        [translate([line], get_number(line) % 3 * 20)[0] for line in LINES],
        "successive Cα atoms",
    ),
    "a displaced atom": ([*LINES[:4], *translate(LINES[4:5], 50), *LINES[5:]], "atom CB of THR 2 is 8"),
    "all atoms at the origin": (scale(LINES, 0), "atoms overlap"),
    "one number for all residues": ([overwrite_columns(line, 22, "   1") for line in LINES], "same number"),
    "no numbers": ([overwrite_columns(line, 22, "    ") for line in LINES], "no number"),
    "truncated numbers": (rewrites.renumber(LINES, 9880, lambda number: str(number)[:4] + " "), "last digit"),
    "no Cα atoms": ([line for line in LINES if get_name(line) != "CA"], "129 amino acids have no atom named CA"),
    "few Cα atoms": ([line for line in LINES if line not in TRACE[::2]], "65 amino acids have no atom named CA"),
    "duplicate atoms": ([atom for line in LINES for atom in (line, *translate([line], 0.4))], "duplicate atoms"),
}


@pytest.mark.parametrize("variant", INVALID_CHAINS)
def test_invalid_chain_is_rejected_alone(variant):
    lines, cause = INVALID_CHAINS[variant]
    entry = read_data(lines + OTHER_CHAIN)
    assert list(entry.chains) == ["B"]
    assert cause in entry.rejected["A"]


@pytest.mark.parametrize("lines", [TRACE, TRACE[::3], TRACE[:1], rewrites.renumber(TRACE[:40] + TRACE[60:], 1)])
def test_traces_and_gaps_are_valid(lines):
    assert [len(chain) for chain in read_data(lines).chains.values()] == [len(lines)]


def build_truncated_mmcif():
    """gemmi closes no category with `#`, so only `_struct_asym` shows that chains are missing."""
    structure = gemmi.read_structure_string(read_example_text("2xhe"))
    for entity in structure.entities:
        entity.full_sequence = ["ALA", "GLY"]
    return structure.make_mmcif_document().as_string().partition("\nATOM 2002 ")[0] + "\n"


TRUNCATED_FILES = {
    "mmCIF within a row": lambda: rewrites.write_mmcif(LINES)[:-30],
    "mmCIF between rows": build_truncated_mmcif,
    "PQR within a record": lambda: "\n".join(rewrites.write_spaced_pqr(LINES))[:-10],
    "PDB after a chain": lambda: [*rewrites.write_seqres(["THR"]), *rewrites.write_seqres(["ALA"], "B"), *LINES, "TER"],
}


@pytest.mark.parametrize("variant", TRUNCATED_FILES)
def test_truncated_file_is_refused(variant):
    with pytest.raises(InputError, match="cut short"):
        read_data(TRUNCATED_FILES[variant]())


def test_chain_count_is_limited(monkeypatch):
    monkeypatch.setattr("pipeline.structure.models.MAX_CHAIN_COUNT", 5)
    with pytest.raises(LimitError, match="5 chains"):
        read_data(rewrites.write_models(*(TRACE[index : index + 5] for index in range(10))))


@needs_shared
def test_real_file_without_z_column_is_rejected():
    entry = read_entry(ODD_ENTRIES / "2atc.pdb.gz")
    assert not entry.chains
    assert "coordinate is missing" in entry.rejected["A"]
