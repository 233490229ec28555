"""Files as modelling programs, simulation programs and editors write them."""

import gzip

import gemmi
import mdtraj
import numpy as np
import pytest
from Bio.PDB import MMCIFIO, PDBIO, PDBParser

from pipeline.errors import InputError
from pipeline.structure.reading import read_entry
from tests.helpers import overwrite_columns, read_atom_lines, read_example_chain, read_example_text, write_lines
from tests.structure.rewrites import get_checksums, get_position, set_position

LINES = read_atom_lines("1pdo")
CHECKSUM = read_example_chain("1pdo_A").compute_checksum()


def read_lines(tmp_path, lines):
    return read_entry(write_lines(tmp_path / "model.pdb", lines))


def rename_residues(lines, residue, name):
    return [overwrite_columns(line, 17, name) if line[17:20] == residue else line for line in lines]


def set_chain_and_segment(lines, chain, segment=""):
    return [overwrite_columns(overwrite_columns(line, 21, chain), 72, f"{segment:4}") for line in lines]


CARBONYL = next(line for line in LINES if line[12:26] == " O   LYS A 130")
TERMINAL = overwrite_columns(set_position(CARBONYL, get_position(CARBONYL) + 1), 12, " OXT")
EQUIVALENT_FILES = {
    "GROMOS residue names": rename_residues(rename_residues(LINES, "LYS", "LYSH"), "HIS", "HISB"),
    "AMBER's terminal names": rename_residues(LINES, "THR", "NTHR"),
    "CHARMM's isoleucine": [line.replace(" CD1 ILE", " CD  ILE") for line in LINES],
    "CHARMM's terminal oxygen": [overwrite_columns(line, 12, " OT1") if line == CARBONYL else line for line in LINES],
    "virtual sites": [overwrite_columns(LINES[0], 12, "MN1 "), *LINES, overwrite_columns(LINES[-1], 12, "LP1 ")],
    "four-letter solvent": [*LINES, overwrite_columns(LINES[0], 12, " OH2 TIP3W")],
    "serial numbers that overflow": [overwrite_columns(line, 6, "*****") for line in LINES],
    "six-digit serial numbers": [overwrite_columns(line, 5, str(100_000 + index)) for index, line in enumerate(LINES)],
    "one segment and no chain id": set_chain_and_segment(LINES, " ", "PROA"),
    "Rosetta's energy table": [*LINES, "TER", "#BEGIN_POSE_ENERGIES_TABLE", "label fa_atr", "THR_2 -1.5"],
    "spaces saved as tabs": [line[:26] + line[26:32].rstrip() + "\t" + line[32:] if line[30:32] == "  " else line
                             for line in LINES],
}  # fmt: skip


@pytest.mark.parametrize("variant", EQUIVALENT_FILES)
def test_variants_give_the_same_chain(tmp_path, variant):
    assert get_checksums(read_lines(tmp_path, EQUIVALENT_FILES[variant])) == {"A": CHECKSUM}


@pytest.mark.parametrize(
    "frame",
    [["MODEL        1", ..., "ENDMDL"], ["MODEL", ...], [..., "END"], ["REMARK t = 0", "MODEL 0", ..., "ENDMDL"]],
)
def test_a_trajectory_gives_its_first_frame(tmp_path, frame):
    frames = [LINES, LINES[:500], LINES[:300]]
    lines = [line for atoms in frames for part in frame for line in (atoms if part is ... else [part])]
    entry = read_lines(tmp_path, lines)
    assert get_checksums(entry) == {"A": CHECKSUM}
    assert entry.model_count == 3


def test_concatenated_files_give_all_chains(tmp_path):
    entry = read_lines(tmp_path, [*LINES, "TER", "END", "HEADER", *set_chain_and_segment(LINES, "B"), "TER", "END"])
    assert get_checksums(entry) == {"A": CHECKSUM, "B": CHECKSUM}
    assert entry.model_count == 1


def test_two_letter_chain_id_is_not_read_as_a_residue_name(tmp_path):
    assert get_checksums(read_lines(tmp_path, [overwrite_columns(line, 20, "HA") for line in LINES])) == {
        "HA": CHECKSUM
    }


@pytest.mark.parametrize("chain", [" ", "P"])
def test_segments_are_chains(tmp_path, chain):
    entry = read_lines(
        tmp_path, set_chain_and_segment(LINES, chain, "PROA") + set_chain_and_segment(LINES, chain, "PROB")
    )
    assert get_checksums(entry) == {"PROA": CHECKSUM, "PROB": CHECKSUM}


def test_bonded_segments_are_one_chain(tmp_path):
    lines = [set_chain_and_segment([line], "A", "NT" if int(line[22:26]) < 60 else "CT")[0] for line in LINES]
    assert get_checksums(read_lines(tmp_path, lines)) == {"A": CHECKSUM}


@pytest.mark.parametrize(("last_atoms", "offset"), [([TERMINAL], 129), ([], 0)], ids=["AMBER", "GROMACS"])
def test_molecules_without_chain_ids_are_separated(tmp_path, last_atoms, offset):
    second = [overwrite_columns(line, 22, f"{int(line[22:26]) + offset:4}") for line in LINES]
    lines = [overwrite_columns(line, 6, f"{index:5}") for index, line in enumerate([*LINES, *last_atoms, *second])]
    entry = read_lines(tmp_path, set_chain_and_segment(lines, " "))
    assert {name: chain.sequence for name, chain in entry.chains.items()} == dict.fromkeys(
        "AB", read_example_chain("1pdo_A").sequence
    )


def test_a_gap_does_not_split_a_chain_without_an_id(tmp_path):
    parts = [
        [line for line in set_chain_and_segment(LINES, " ") if int(line[22:26]) in span]
        for span in (range(50), range(70, 200))
    ]
    assert list(read_lines(tmp_path, [*parts[0], "TER", *parts[1]]).chains) == ["A"]


@pytest.mark.parametrize("angles", [(90, 90, 90), (60, 60, 90)])
def test_periodic_images_are_unwrapped(tmp_path, angles):
    cell = gemmi.UnitCell(70, 70, 70, *angles)
    points = np.array([get_position(line) for line in LINES])
    box = np.array(cell.orth.mat.tolist()).T
    wrapped = (points - points.mean(axis=0)) @ np.linalg.inv(box) % 1 @ box
    header = "CRYST1   70.000   70.000   70.000" + "".join(f"{angle:7.2f}" for angle in angles) + " P 1           1"
    chain = read_lines(tmp_path, [header, *map(set_position, LINES, wrapped, strict=True)]).chains["A"]
    np.testing.assert_allclose(chain.coordinates - chain.coordinates[0], points - points[0], atol=0.003)


def test_files_written_by_biopython_and_mdtraj(tmp_path):
    original = str(write_lines(tmp_path / "original.pdb", LINES))
    for writer, name in ((PDBIO(), "biopython.pdb"), (MMCIFIO(), "biopython.cif")):
        writer.set_structure(PDBParser(QUIET=True).get_structure("model", original))
        writer.save(str(tmp_path / name))
        assert get_checksums(read_entry(tmp_path / name)) == {"A": CHECKSUM}
    mdtraj.load(original).save(str(tmp_path / "mdtraj.pdb"))
    written = read_entry(tmp_path / "mdtraj.pdb").chains["A"]
    np.testing.assert_allclose(written.coordinates, read_example_chain("1pdo_A").coordinates, atol=0.002)


@pytest.mark.parametrize("column", ["id", "type_symbol", "label_alt_id", "label_asym_id", "group_PDB", "occupancy"])
def test_mmcif_without_an_optional_column(tmp_path, column):
    document = gemmi.cif.read_string(read_example_text("1bd2"))
    document[0].find_loop("_atom_site.Cartn_x").get_loop().remove_column(f"_atom_site.{column}")
    document.write_file(str(tmp_path / "model.cif"))
    assert (
        read_entry(tmp_path / "model.cif").chains["D"].compute_checksum()
        == read_example_chain("1bd2_D").compute_checksum()
    )


def test_archive_mmcif_truncated_between_lines_is_rejected(tmp_path):
    sequences = "\n# \nloop_\n_entity_poly_seq.entity_id\n_entity_poly_seq.num\n_entity_poly_seq.mon_id\n1 1 MSE\n# \n"
    lines = read_example_text("1a8o").replace("\n", sequences, 1).splitlines()
    assert list(read_entry(write_lines(tmp_path / "whole.cif", [*lines, "# "])).chains) == ["A"]
    with pytest.raises(InputError, match="cut short"):
        read_entry(write_lines(tmp_path / "cut.cif", lines[:-100]))


def test_atom_limit_ignores_later_trajectory_frames(tmp_path, monkeypatch):
    monkeypatch.setattr("pipeline.structure.parsing.MAX_ATOMS", 2000)
    monkeypatch.setattr("pipeline.structure.parsing.BLOCK_BYTES", 4096)
    assert read_lines(tmp_path, [*LINES, "ENDMDL"] * 5).model_count == 5
    (tmp_path / "large.cif.gz").write_bytes(gzip.compress(read_example_text("1bd2").encode()))
    with pytest.raises(InputError, match="limit of 2,000 atoms"):
        read_entry(tmp_path / "large.cif.gz")
