from collections import Counter
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from Bio.PDB import PDBParser
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import expm
from scipy.sparse import csr_array
from scipy.spatial.distance import pdist, squareform
from scipy.spatial.transform import Rotation

from pipeline.graphs import spectra
from pipeline.graphs.kmeans import run_kmeans
from pipeline.graphs.partitions import compute_fuzzy_entropy, compute_modularity
from pipeline.graphs.paths import count_distances
from pipeline.solubility.features import (
    compute_fractal_dimension,
    compute_graph_features,
    compute_porosity,
    compute_topological_features,
)
from pipeline.solubility.graph import ResidueGraph, compute_amino_acid_components
from pipeline.structure.amino_acids import STANDARD_LETTERS
from tests.helpers import read_atom_lines, read_example_chain, write_lines


def build_adjacency(graph):
    return csr_array(nx.to_scipy_sparse_array(graph, weight=None, dtype=float))


def compute_features(graph):
    return compute_topological_features(build_adjacency(graph), np.random.default_rng(0).random((len(graph), 3)))


def test_graph_and_radius_match_biopython_centres_of_mass(tmp_path):
    residues = list(
        PDBParser(QUIET=True).get_structure("", write_lines(tmp_path / "a.pdb", read_atom_lines("1pdo"))).get_residues()
    )
    centres = np.array([residue.center_of_mass() for residue in residues])
    masses = [sum(atom.mass for atom in residue) for residue in residues]
    distances = squareform(pdist(centres))
    chain = read_example_chain("1pdo_A")
    expected = np.where((distances >= 4) & (distances <= 8), distances, 0)
    assert ResidueGraph.from_chains([chain]).distances.toarray() == pytest.approx(expected, abs=1e-3)
    squares = ((centres - np.average(centres, axis=0, weights=masses)) ** 2).sum(axis=1)
    assert compute_graph_features([chain])["gyration_radius"] == pytest.approx(
        np.sqrt(masses @ squares / (2 * sum(masses))), 1e-4
    )


@pytest.mark.parametrize("chain_ids", [["1pdo_A"], ["1tii_D", "1tii_E", "1tii_C"]])
def test_features_match_networkx(chain_ids):
    chains = [read_example_chain(chain_id) for chain_id in chain_ids]
    residues = ResidueGraph.from_chains(chains)
    features = compute_graph_features(chains)
    graph = nx.from_scipy_sparse_array(residues.distances)
    size = len(graph)
    mean_degree = 2 * graph.number_of_edges() / len(graph)
    normalised = nx.normalized_laplacian_matrix(graph, weight=None).toarray()
    values, vectors = np.linalg.eigh(normalised)
    partitions = [run_kmeans(residues.centres, count, 3, 0) for count in range(2, 16)]
    expected = {
        "num_vertices": size,
        "num_edges": graph.number_of_edges(),
        "num_chains": len(chains),
        "modularity": max(
            nx.community.modularity(graph, nx.utils.groups(dict(enumerate(partition))).values(), None)
            for partition in partitions
        ),
        "mean_closeness": sum(
            2.0**-value for _, row in nx.shortest_path_length(graph) for value in row.values() if value
        )
        / size**2,
        "mean_degree": mean_degree,
        "clustering_coefficient": nx.transitivity(graph),
        "energy": np.abs(nx.adjacency_spectrum(graph, None)).sum(),
        "laplacian_energy": np.abs(nx.laplacian_spectrum(graph, None) - mean_degree).sum(),
        "heat_trace": expm(-5 * normalised).trace(),
        "heat_content_invariant": vectors.sum(axis=0) ** 2 @ values,
        "walk_entropy": -np.log2(np.sum((np.array([value for _, value in graph.degree]) / (size * mean_degree)) ** 2)),
    }
    assert {name: features[name] for name in expected} == pytest.approx(expected, rel=1e-9)
    assert features["modularity"] > 0.9 * nx.community.modularity(
        graph, nx.community.louvain_communities(graph, None, seed=0), None
    )
    assert residues.degree_counts.tolist() == nx.degree_histogram(graph)


def test_graphs_with_known_values():
    complete, star = compute_features(nx.complete_graph(8)), compute_features(nx.star_graph(9))
    assert {name: value for name, value in complete.items() if name != "modularity"} == pytest.approx(
        {
            "num_vertices": 8,
            "num_edges": 28,
            "mean_closeness": 7 / 16,
            "mean_degree": 7,
            "clustering_coefficient": 1,
            "energy": 14,
            "laplacian_energy": 14,
            "heat_trace": 1 + 7 * np.exp(-40 / 7),
            "heat_content_invariant": 0,
            "ambiguity": 0,
            "walk_entropy": 3,
        }
    )
    assert star["energy"] == pytest.approx(6)
    assert star["clustering_coefficient"] == pytest.approx(0)
    assert star["heat_content_invariant"] == pytest.approx(4)
    assert compute_features(nx.cycle_graph(12))["ambiguity"] == 0
    assert compute_features(nx.petersen_graph())["ambiguity"] == 0
    # On a path of four in one cluster, the ends have a membership of a half.
    assert compute_fuzzy_entropy(build_adjacency(nx.path_graph(4)), np.zeros(4, int)) == pytest.approx(1 / 3)
    two_cliques = nx.disjoint_union(nx.complete_graph(5), nx.complete_graph(5))
    assert compute_modularity(build_adjacency(two_cliques), np.repeat([0, 1], 5)) == pytest.approx(0.5)


@given(st.integers(1, 150), st.floats(0, 0.1), st.integers(0, 100))
def test_random_graph_has_correct_distances_and_finite_features(size, density, seed):
    graph = nx.gnp_random_graph(size, density, seed)
    counts = Counter(distance for _, row in nx.shortest_path_length(graph) for distance in row.values())
    assert dict(enumerate(count_distances(build_adjacency(graph)))) == counts
    features = compute_features(graph)
    assert np.isfinite(list(features.values())).all()
    assert 0 <= features["ambiguity"] <= 1


def test_estimated_spectral_sums_are_close_to_exact(monkeypatch):
    chains = [read_example_chain(f"4at1_{name}") for name in "ABCD"]
    exact = compute_graph_features(chains)
    monkeypatch.setattr(spectra, "MAX_EXACT_VERTEX_COUNT", 100)
    estimated = compute_graph_features(chains)
    assert estimated["energy"] != exact["energy"]
    assert estimated.pop("heat_trace") == pytest.approx(exact.pop("heat_trace"), rel=0.04)
    assert estimated == pytest.approx(exact, rel=0.01)


def test_shapes_with_known_porosity_and_dimension():
    grid = np.mgrid[-20:21, -20:21, -20:21].reshape(3, -1).T
    radii = np.linalg.norm(grid, axis=1)
    for members, dimension in ((radii <= 20, 3), ((radii <= 20) & (grid[:, 2] == 0), 2)):
        assert compute_fractal_dimension(radii[members], np.ones(members.sum())) == pytest.approx(dimension, abs=0.1)
    assert compute_porosity(grid[radii <= 20], np.sum(radii <= 20) / 4) == pytest.approx(0.75, abs=0.03)


def test_features_are_invariant_to_rigid_motion():
    chain = read_example_chain("1h4a_X")
    moved = replace(chain, coordinates=Rotation.random(rng=0).apply(chain.coordinates) + 100)
    assert compute_graph_features([moved]) == pytest.approx(compute_graph_features([chain]), rel=1e-6)


def test_first_component_separates_hydrophobic_from_charged_residues():
    first = dict(zip(STANDARD_LETTERS, compute_amino_acid_components()[:, 0], strict=True))
    assert len({np.sign(first[letter]) for letter in "ILVF"} | {-np.sign(first[letter]) for letter in "DEKR"}) == 1
    assert np.corrcoef(compute_amino_acid_components().T) == pytest.approx(np.eye(3))
