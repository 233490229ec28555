from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.structure.correspondence import UNMAPPED, Relation, classify_relation, map_residues
from pipeline.structure.identity import FileFacts, identify_entry
from tests.helpers import read_example_chain


@pytest.mark.parametrize(
    ("file_name", "facts", "expected_name", "expected_evidence"),
    [
        ("anything.pdb", {"header_id": "1BPB"}, "1bpb", "records"),
        ("1bpb_A.pdb", {"header_id": "1BPB"}, "1bpb", "records"),
        ("1bpb_B.pdb", {"header_id": "1BPB"}, "1bpb_B", "none"),  # the chain was relabelled
        ("1bpb_apo.pdb", {"header_id": "1BPB"}, "1bpb", "records"),
        ("1bpb_a.pdb", {}, "1bpb", "chain_file_name"),
        ("1bpb_1.pdb", {}, "1bpb_1", "none"),
        ("pdb1ubi_ca.pdb", {}, "1ubi", "file_name"),
        ("3mer.pdb", {}, "3mer", "file_name"),
        ("3mer.cif", {"header_id": "3mer"}, "3mer", "file_name"),  # a converter copied the file's name
        ("6bj9.cif", {"header_id": "6BJ9", "is_predicted": True}, "6bj9", "none"),
        ("1test.pdb", {}, "1test", "none"),
        ("AF-0000000365840314-model_v1.cif.zst", {"is_predicted": True}, "AF-0000000365840314", "none"),
    ],
)
def test_entry_identification(file_name, facts, expected_name, expected_evidence):
    name, evidence = identify_entry(file_name, FileFacts(chain_names=["A"], **facts))
    assert name == expected_name
    assert evidence == expected_evidence


@given(st.integers(0, 15), st.integers(30, 380), st.integers(0, 15), st.integers(-50, 500))
def test_residues_are_mapped_through_deletions_and_renumbering(trimmed_count, gap_start, gap_length, offset):
    old = read_example_chain("3enl_A")
    is_kept = np.ones(len(old), bool)
    is_kept[:trimmed_count] = is_kept[gap_start : gap_start + gap_length] = False
    new = old.select(is_kept)
    new = replace(new, residue_numbers=new.residue_numbers + offset, coordinates=new.coordinates + 100)
    expected = np.where(is_kept, is_kept.cumsum() - 1, UNMAPPED)
    # Equal letters beside a gap make its position ambiguous by those residues.
    is_far_from_gap = np.abs(np.arange(len(old)) - gap_start - gap_length / 2) > gap_length / 2 + 4
    assert np.array_equal(map_residues(old, new)[is_far_from_gap], expected[is_far_from_gap])
    assert classify_relation(old, new) == Relation.REVISION


def test_homologues_are_different_proteins():
    assert classify_relation(read_example_chain("1a5z_A"), read_example_chain("1emd_A")) == Relation.DIFFERENT
