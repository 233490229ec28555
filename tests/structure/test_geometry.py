"""Neighbours, secondary structure and accessibility, against other programs."""

import subprocess

import mdtraj
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree

from pipeline.errors import InputError
from pipeline.structure.accessibility import compute_accessible_areas, compute_relative_accessibility
from pipeline.structure.neighbours import find_neighbours
from pipeline.structure.secondary import annotate_secondary_structure
from tests.helpers import find_program_or_skip, keep_atoms, read_atom_lines, read_example_chain, write_lines

CHAIN_IDS = ["1pdo_A", "1h4a_X", "3enl_A", "1a0j_A", "4at1_A", "3hsy_B", "1emd_A", "19hc_A"]


def write_chain(tmp_path, chain_id):
    header = ["HEADER", "CRYST1    1.000    1.000    1.000  90.00  90.00  90.00 P 1           1"]
    return write_lines(tmp_path / "chain.pdb", [*header, *read_atom_lines(*chain_id.split("_")), "TER", "END"])


@given(st.integers(1, 200), st.sampled_from([20, 60, 90_000]), st.floats(1, 12), st.integers(0, 99))
def test_neighbours_match_a_kd_tree(count, extent, cutoff, seed):
    points = np.random.default_rng(seed).uniform(-extent, extent, (count, 3))
    starts, neighbours = find_neighbours(points, cutoff)
    for index, expected in enumerate(KDTree(points).query_ball_point(points, cutoff)):
        assert sorted([index, *neighbours[starts[index] : starts[index + 1]]]) == sorted(expected)


def test_coincident_atoms_are_rejected():
    with pytest.raises(InputError, match="overlap"):
        find_neighbours(np.zeros((50_000, 3)), 4.0)


@pytest.mark.parametrize("chain_id", CHAIN_IDS)
def test_states_and_areas_match_mkdssp(tmp_path, chain_id):
    command = [find_program_or_skip("mkdssp"), "--output-format", "dssp", write_chain(tmp_path, chain_id)]
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    lines = [line for line in output.split("  #  RESIDUE")[1].splitlines()[1:] if line[13] != "!"]
    chain = read_example_chain(chain_id)
    assert [line[5:11].strip() for line in lines] == chain.labels
    assert annotate_secondary_structure(chain) == "".join(line[16] if line[16] in "HGIEB" else "-" for line in lines)
    # mkdssp prints whole square ångströms.
    np.testing.assert_allclose(compute_accessible_areas(chain), [int(line[34:38]) for line in lines], atol=1)


@pytest.mark.parametrize("chain_id", CHAIN_IDS[:3])
def test_states_and_areas_approximate_mdtraj(tmp_path, chain_id):
    """mdtraj uses other radii and gives α helices precedence over π helices, so agreement is not exact."""
    frame = mdtraj.load_pdb(str(write_lines(tmp_path / "chain.pdb", read_atom_lines(*chain_id.split("_")))))
    chain = read_example_chain(chain_id)
    simplified = annotate_secondary_structure(chain).translate(str.maketrans("GIB-", "HHEC"))
    assert (mdtraj.compute_dssp(frame)[0] == list(simplified)).mean() > 0.97
    assert np.corrcoef(mdtraj.shrake_rupley(frame, mode="residue")[0], compute_accessible_areas(chain))[0, 1] > 0.995


def test_relative_accessibility_is_capped_and_unknown_without_a_backbone():
    chain = read_example_chain("1pdo_A")
    accessibility = compute_relative_accessibility(
        keep_atoms(chain, (chain.atom_residues != 20) | (chain.atom_names != b"O"))
    )
    assert accessibility[20] == 0.5
    assert accessibility.min() == 0
    assert compute_relative_accessibility(keep_atoms(chain, chain.atom_residues == 0)).tolist() == [1]
