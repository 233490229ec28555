import gzip
from contextlib import suppress
from pathlib import Path

import gemmi
import numpy as np
import pytest
from Bio.PDB import PDBParser
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.errors import InputError
from pipeline.structure.chain import Chain
from pipeline.structure.discovery import find_structure_files
from pipeline.structure.identifiers import derive_entry_name
from pipeline.structure.reading import read_entry
from tests.helpers import (
    ODD_ENTRIES,
    SHARED,
    build_labels,
    get_example_path,
    needs_shared,
    overwrite_columns,
    read_atom_lines,
    read_example_chain,
    read_example_text,
    write_lines,
)

LINES = read_atom_lines("1pdo")  # one chain, numbered 2 to 130


def read_lines(tmp_path, lines):
    return read_entry(write_lines(tmp_path / "model.pdb", lines))


def get_residue_lines(number):
    return [line for line in LINES if int(line[22:26]) == number]


def convert_to_ligand(lines, name):
    return [overwrite_columns(overwrite_columns(line, 0, "HETATM"), 17, f"{name} A 900") for line in lines]


def test_residues_and_coordinates_match_biopython():
    with gzip.open(get_example_path("3hsy"), "rt") as stream:
        model = PDBParser(QUIET=True).get_structure("3hsy", stream)[0]
    entry = read_entry(get_example_path("3hsy"))
    assert list(entry.chains) == [chain.id for chain in model]
    for expected_chain in model:
        actual_chain = entry.chains[expected_chain.id]
        assert actual_chain.labels == [f"{residue.id[1]}{residue.id[2].strip()}" for residue in expected_chain]
        np.testing.assert_allclose(
            actual_chain.coordinates, [atom.coord for atom in expected_chain.get_atoms()], atol=1e-4
        )


def test_pdb_and_mmcif_give_the_same_chain(tmp_path):
    structure = gemmi.read_structure(str(get_example_path("1a0j")))  # has insertion codes
    structure.make_mmcif_document().write_file(str(tmp_path / "misnamed.pdb"))
    assert (
        read_entry(tmp_path / "misnamed.pdb").chains["A"].compute_checksum()
        == read_example_chain("1a0j_A").compute_checksum()
    )


EQUIVALENT_FILES = {
    "no header, TER or END": LINES,
    "no element column": [line[:66] for line in LINES],
    "atom names from the left": [overwrite_columns(line, 12, f"{line[12:16].strip():4}")[:66] for line in LINES],
    "an id and a number in the last columns": [f"{line[:72]}1PDO{number:4}" for number, line in enumerate(LINES, 100)],
    "a title and empty lines": ["Müller's best model", "", *LINES[:50], "", *LINES[50:]],
    "a TER inside the chain": [*LINES[: -len(get_residue_lines(130))], "TER", *get_residue_lines(130), "TER", "END"],
    "hydrogens": [
        *LINES[:2],
        overwrite_columns(LINES[1], 12, "HG21")[:66],
        overwrite_columns(LINES[1], 12, "1HB ")[:66],
        *LINES[2:],
    ],
    "a second conformer": [
        LINES[0],
        overwrite_columns(LINES[1], 16, "A"),
        overwrite_columns(LINES[2], 12, " CA B"),
        *LINES[2:],
    ],
    "a free amino acid after TER": [*LINES, "TER", *convert_to_ligand(get_residue_lines(129), "GLU"), "END"],
    "a free amino acid without TER": [*LINES, *convert_to_ligand(get_residue_lines(50), "GLU")],
    "a ligand with a backbone before TER": [*LINES, *convert_to_ligand(get_residue_lines(50), "SAH"), "TER", "END"],
    "a calcium ion": [*LINES, *convert_to_ligand([overwrite_columns(LINES[1], 12, "CA  ")], " CA")],
    "a second model": ["MODEL        1", *LINES, "ENDMDL", "MODEL        2", *LINES[:100], "ENDMDL"],
    "a blank chain id": [overwrite_columns(line, 21, " ") for line in LINES],
}


@pytest.mark.parametrize("variant", EQUIVALENT_FILES)
def test_variants_give_the_same_chain(tmp_path, variant):
    chains = read_lines(tmp_path, EQUIVALENT_FILES[variant]).chains
    assert {name: chain.compute_checksum() for name, chain in chains.items()} == {
        "A": read_example_chain("1pdo_A").compute_checksum()
    }


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
@pytest.mark.parametrize("entry", ["1pdo", "1a8o"])
def test_line_ends_and_byte_order_mark(tmp_path, entry, line_end):
    (tmp_path / "saved").write_bytes(read_example_text(entry).replace("\n", line_end).encode("utf-8-sig"))
    assert (
        read_entry(tmp_path / "saved").chains["A"].compute_checksum()
        == read_example_chain(f"{entry}_A").compute_checksum()
    )


@pytest.mark.parametrize(("name", "letter"), [("MSE", "M"), ("UNK", "X"), ("ASX", "B"), ("HIE", "H"), ("Z9Z", "X")])
def test_unusual_residues_stay_in_the_chain(tmp_path, name, letter):
    lines = [
        overwrite_columns(overwrite_columns(line, 0, "HETATM"), 17, name) if line in get_residue_lines(10) else line
        for line in LINES
    ]
    chain = read_lines(tmp_path, lines).chains["A"]
    assert len(chain) == 129
    assert chain.sequence[8] == letter


def test_labels_may_repeat(tmp_path):
    lines = [overwrite_columns(line, 22, f"{(int(line[22:26]) - 1) % 65 + 1:4}") for line in LINES]
    chains = read_lines(tmp_path, lines).chains
    assert list(chains) == ["A"]
    assert chains["A"].labels == build_labels(2, 65) + build_labels(1, 65)


def test_a_residue_without_an_alpha_carbon_has_no_label(tmp_path):
    chain = read_lines(tmp_path, [line for line in LINES if line != get_residue_lines(10)[1]]).chains["A"]
    assert "10" not in chain.labels
    assert len(chain.alpha_carbons) == len(chain.labels) == chain.atom_residues[-1] + 1 == 128


def test_chain_ids_are_case_sensitive_text_of_any_length(tmp_path):
    structure = gemmi.read_structure(str(get_example_path("4at1")))
    names = ["a", "A", "AAA", "averylongchainid"]
    for chain, name in zip(structure[0], names, strict=True):
        chain.name = name
    structure.make_mmcif_document().write_file(str(tmp_path / "renamed.cif"))
    assert list(read_entry(tmp_path / "renamed.cif").chains) == names


def test_a_blank_chain_does_not_merge_with_chain_a(tmp_path):
    entry = read_lines(
        tmp_path, [*LINES, "TER", *(overwrite_columns(line, 21, " ") for line in read_atom_lines("2gu3"))]
    )
    assert {name: len(chain) for name, chain in entry.chains.items()} == {"A": 129, "_": 128}


@pytest.mark.parametrize("invalid_field", ["     nan", "********", "  twelve"])
def test_invalid_coordinate_rejects_only_its_chain(tmp_path, invalid_field):
    lines = read_atom_lines("4at1")
    lines[5] = overwrite_columns(lines[5], 38, invalid_field)
    entry = read_lines(tmp_path, lines)
    assert list(entry.chains) == ["B", "C", "D"]
    assert "coordinate" in entry.rejected["A"]


def test_length_and_size_limits(tmp_path, monkeypatch):
    monkeypatch.setattr("pipeline.structure.selection.MAX_CHAIN_LENGTH", 200)
    assert list(read_entry(get_example_path("4at1")).rejected) == ["A", "C"]
    monkeypatch.setattr("pipeline.structure.parsing.MAX_STRUCTURE_BYTES", 1 << 20)
    (tmp_path / "bomb.pdb.gz").write_bytes(gzip.compress(b" " * (3 << 20)))
    with pytest.raises(InputError, match="limit of 1 MiB"):
        read_entry(tmp_path / "bomb.pdb.gz")


BAD_FILES = {
    "empty.pdb": (b"", "empty"),
    "page.cif": (b"<!DOCTYPE html>\n<html><body>Not found</body></html>", "HTML"),
    "cut.pdb.gz": (get_example_path("1pdo").read_bytes()[:5000], "corrupt gzip"),
    "plain.pdb.gz": (b"ATOM", "corrupt gzip"),
    "binary.pdb": (bytes(range(256)) * 10, "binary"),
    "prose.pdb": (b"Dear colleague, the structure is attached.\n", "no atoms"),
    "cut.pdb": (read_example_text("1pdo")[:20_000].encode(), "cut short"),
    "cut-at-a-line.pdb": ("\n".join(["HEADER", "SEQRES   1 A    1  THR", *LINES[:99], ""]).encode(), "cut short"),
    "cut.cif": (read_example_text("1a8o")[:20_000].encode(), "not a valid"),
    "water.pdb": (convert_to_ligand([LINES[3]], "HOH")[0].encode() + b"\nEND\n", "no protein"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_bad_files_name_the_cause(tmp_path, name):
    contents, cause = BAD_FILES[name]
    (tmp_path / name).write_bytes(contents)
    with pytest.raises(InputError, match=cause):
        read_entry(tmp_path / name)


@settings(max_examples=400)
@given(
    entry=st.sampled_from(["1pdo", "1a8o"]),
    edits=st.lists(
        st.tuples(st.integers(0, 5000), st.integers(0, 90), st.text("09-.?'\n #A_eé", max_size=9)), max_size=6
    ),
)
def test_fuzzed_file_is_valid_or_rejected(tmp_path, entry, edits):
    text = "\n".join(read_example_text(entry).splitlines()[:110]) + "\n"
    for start, length, replacement in edits:
        text = text[:start] + replacement + text[start + length % 12 * (length % 3) :]
    (tmp_path / "fuzzed").write_text(text)
    with suppress(InputError):
        for chain in read_entry(tmp_path / "fuzzed").chains.values():
            assert np.isfinite(chain.alpha_carbons).all()
            assert len(chain.labels) == len(chain.sequence) == chain.atom_residues[-1] + 1
            assert Chain.unpack(chain.pack()).compute_checksum() == chain.compute_checksum()


def test_pack_round_trip():
    chain = read_example_chain("1a0j_A")
    unpacked = Chain.unpack(chain.pack())
    for name in Chain.__dataclass_fields__:
        np.testing.assert_array_equal(getattr(unpacked, name), getattr(chain, name))
    assert len(chain.pack()) < 8 * len(chain.coordinates)


def test_packed_chain_of_first_release_is_readable():
    """The peptide of 1bd2, as the first release stored it. A change of form or checksum needs a migration."""
    stored = Chain.unpack(Path(__file__).with_name("1bd2_C.packed").read_bytes())
    assert stored.sequence == "LLFGYPVYV"
    assert stored.compute_checksum() == read_example_chain("1bd2_C").compute_checksum()
    assert stored.compute_checksum().startswith("a017f1354922bf0c")


@pytest.mark.parametrize(
    ("file_name", "header_id", "name"),
    [
        ("anything.pdb", "1BPB", "1bpb"),
        ("2abc.pdb", "pdb_00001bpb", "1bpb"),
        ("pdb_00001bpb.cif.gz", "", "1bpb"),
        ("1bpb_A.pdb", "XXXX", "1bpb"),
        ("1bpb_relaxed.pdb", "", "1bpb_relaxed"),
        ("d1cih__.pdb", "0000", "d1cih__"),
        ("Model.v2.PDB", "", "Model.v2"),
    ],
)
def test_entry_names(file_name, header_id, name):
    assert derive_entry_name(Path(file_name), header_id) == name


def test_directory_search_finds_only_structures(tmp_path):
    for name in ("b.pdb", "deep/a.CIF.gz", "notes.txt", "._b.pdb", ".git/c.pdb"):
        write_lines(tmp_path / name, [])
    assert find_structure_files([tmp_path, tmp_path / "b.pdb"]) == [tmp_path / "b.pdb", tmp_path / "deep/a.CIF.gz"]


@needs_shared
@pytest.mark.parametrize("entry", ["1A8O", "1LCD", "2XHE"])
def test_real_pdb_and_mmcif_files_agree(entry):
    pdb, cif = (read_entry(ODD_ENTRIES / f"{entry}.{kind}.gz") for kind in ("pdb", "cif"))
    assert pdb.name == cif.name == entry.lower()
    assert [chain.compute_checksum() for chain in pdb.chains.values()] == [
        chain.compute_checksum() for chain in cif.chains.values()
    ]


@needs_shared
def test_real_entries_have_the_residues_of_gemmis_polymers():
    legacy_file_names = {"4at1.ent.gz", "d1cih__.pdb.gz"}
    for path in find_structure_files([SHARED / "entries"]):
        if path.name in {"133d.pdb.gz", "header.pdb.gz", "2atc.pdb.gz"}:  # no protein, no atoms, no z column
            continue
        is_legacy_format = path.name in legacy_file_names
        structure = (
            gemmi.read_pdb(str(path), max_line_length=72) if is_legacy_format else gemmi.read_structure(str(path))
        )
        structure.setup_entities()
        expected = {
            chain.name or "A": [
                str(residue.seqid) for residue in polymer.first_conformer() if residue.find_atom("CA", "*")
            ]
            for chain in structure[0]
            if (polymer := chain.get_polymer()).check_polymer_type().name.startswith("Peptide")
        }
        assert {name: chain.labels for name, chain in read_entry(path).chains.items()} == expected, path.name
