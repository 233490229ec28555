"""What a file states about itself: its chains' full sequences, and its id."""

import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.structure.full_sequence import FullSequence
from pipeline.structure.reading import read_entry
from tests.helpers import (
    ODD_ENTRIES,
    needs_shared,
    overwrite_columns,
    read_atom_lines,
    read_example_chain,
    read_example_text,
)
from tests.structure.rewrites import get_number, read_data, renumber, split_residues, write_mmcif, write_seqres

LINES = read_atom_lines("1pdo")  # numbered 2 to 130
NAMES = ["MET", *(residue[0][17:20] for residue in split_residues(LINES)), "HIS", "HIS"]
SEQUENCE = f"M{read_example_chain('1pdo_A').sequence}HH"


def read_full_sequences(lines, names=NAMES):
    return read_data([*write_seqres(names), *lines, "END"]).full_sequences


@settings(max_examples=25, derandomize=True)
@given(
    gap_starts=st.sets(st.sampled_from(range(2, 130, 13))), gap_length=st.integers(1, 8), is_renumbered=st.booleans()
)
def test_seqres_locates_the_observed_residues(gap_starts, gap_length, is_renumbered):
    missing = {start + offset for start in gap_starts for offset in range(gap_length)}
    lines = [line for line in LINES if get_number(line) not in missing]
    expected = FullSequence(SEQUENCE, [number for number in range(2, 131) if number not in missing])
    assert read_full_sequences(renumber(lines, 1) if is_renumbered else lines) == {"A": expected}


def test_sequence_that_does_not_fit_is_omitted():
    assert read_full_sequences(LINES, NAMES[::-1]) == {}
    assert read_full_sequences(LINES, NAMES[:100]) == {}
    assert read_data(LINES).full_sequences == {}


@pytest.mark.parametrize(("name", "conformer", "letter"), [("Z9Z", " ", "X"), ("TRP", "A", "W")])
def test_observed_residue_overrides_the_stated_one(name, conformer, letter):
    lines = [overwrite_columns(line, 16, conformer + name) if get_number(line) == 10 else line for line in LINES[:200]]
    assert read_full_sequences(lines)["A"].residues == overwrite_columns(SEQUENCE, 9, letter)


def test_single_conflict_is_tolerated():
    assert read_full_sequences(LINES, [*NAMES[:9], "TRP", *NAMES[10:]])["A"].residues == SEQUENCE


def test_one_letter_code_of_entity_poly_equals_seqres():
    header = "_entity_poly.entity_id 1\n_entity_poly.pdbx_strand_id B,A\n_entity_poly.pdbx_seq_one_letter_code\n"
    header += f";(MSE){SEQUENCE[1:80]}\n{SEQUENCE[80:]}\n;"
    assert read_data(write_mmcif(LINES, header=header)).full_sequences == read_full_sequences(LINES)


def test_label_seq_id_is_used_only_if_it_fits():
    names = [name.decode() for name in read_example_chain("1a8o_A").residue_names]

    def read_label_seq_ids(stated_names):
        rows = "".join(f"1 {number} {name}\n1 {number} UNK\n" for number, name in enumerate(stated_names, 1))
        tags = "".join(f"_entity_poly_seq.{tag}\n" for tag in ("entity_id", "num", "mon_id"))
        return read_data(f"{read_example_text('1a8o')}\nloop_\n{tags}{rows}").full_sequences["A"].label_seq_ids

    assert read_label_seq_ids(names * 2) == list(range(1, 71))
    assert read_label_seq_ids(["GLY", *names]) == list(range(2, 72))


def test_full_sequences_can_cross_processes():
    assert pickle.loads(pickle.dumps(read_full_sequences(LINES)))["A"].residues == SEQUENCE


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ([f"{'HEADER':62}1PDO", "DBREF  2GU3 A", *LINES], "1PDO"),
        ([f"{'HEADER':62}pdb_10001pdo", *LINES], "pdb_10001pdo"),
        (["DBREF  1PDO A", "DBREF1 1PDO B", *LINES], "1PDO"),
        (["DBREF  1PDO A", "DBREF  2GU3 B", *LINES], ""),
        (["DBREF  XXXX A", *LINES], ""),
        (write_mmcif(LINES, header="_database_2.database_id PDB\n_database_2.database_code 1PDO"), "1PDO"),
        (write_mmcif(LINES), ""),
    ],
    ids=["HEADER", "extended id", "DBREF", "conflicting DBREF", "placeholder DBREF", "database_2", "none"],
)
def test_header_id_comes_from_the_records(data, expected):
    assert read_data(data, "3enl.pdb").header_id == expected


@needs_shared
@pytest.mark.parametrize("entry_name", ["1A8O", "1LCD", "2XHE"])
def test_real_twins_have_the_same_full_sequences(entry_name):
    pdb, mmcif = (read_entry(ODD_ENTRIES / f"{entry_name}.{extension}.gz") for extension in ("pdb", "cif"))
    assert list(pdb.full_sequences) == list(pdb.chains)
    assert pdb.full_sequences == mmcif.full_sequences
