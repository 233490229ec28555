import igraph
import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import block_diag, csr_array
from scipy.spatial.distance import cdist

from pipeline.graphs.centrality import compute_path_centralities
from pipeline.graphs.contacts import build_contact_graph, remove_weights
from pipeline.graphs.spectra import (
    compute_eigenpairs_below,
    compute_laplacian,
    compute_lowest_eigenvalues,
    compute_normalised_laplacian,
)
from pipeline.graphs.triangles import compute_clustering_coefficients
from tests.helpers import read_example_chain


@st.composite
def draw_graph(draw):
    """Small weighted graphs, often disconnected and with tied paths."""
    size = draw(st.integers(1, 30))
    generator = np.random.default_rng(draw(st.integers(0, 999)))
    weights = generator.integers(1, draw(st.sampled_from([2, 4, 70])), (size, size))
    upper = np.triu(weights * (generator.random((size, size)) < draw(st.sampled_from([0, 0.07, 0.2, 1]))), 1)
    return csr_array((upper + upper.T).astype(float))


def convert_to_igraph(graph):
    result = igraph.Graph.Weighted_Adjacency(graph.toarray(), mode="undirected")
    return result, result.es["weight"] if graph.nnz else None


def test_contact_graph_counts_atom_pairs():
    chain = read_example_chain("1pdo_A")
    residue_indicators = np.eye(len(chain))[chain.atom_residues]
    expected = residue_indicators.T @ (cdist(chain.coordinates, chain.coordinates) <= 4) @ residue_indicators
    np.fill_diagonal(expected, 0)
    np.testing.assert_array_equal(build_contact_graph(chain, 4.0).toarray(), expected)


@given(draw_graph())
def test_centralities_match_igraph(graph):
    reference, weights = convert_to_igraph(graph)
    for tested_graph, lengths in ((graph, weights), (remove_weights(graph), None)):
        closeness, betweenness = compute_path_centralities(tested_graph)
        np.testing.assert_allclose(closeness, np.nan_to_num(reference.closeness(weights=lengths)))
        np.testing.assert_allclose(betweenness, reference.betweenness(weights=lengths), atol=1e-9)


def test_centralities_of_a_protein_match_networkx():
    graph = build_contact_graph(read_example_chain("1pdo_A"), 4.0)
    reference = nx.from_scipy_sparse_array(graph)
    closeness, betweenness = compute_path_centralities(graph)
    np.testing.assert_allclose(closeness, list(nx.closeness_centrality(reference, distance="weight").values()))
    expected = nx.betweenness_centrality(reference, weight="weight", normalized=False)
    np.testing.assert_allclose(betweenness, list(expected.values()), atol=1e-9)


@given(draw_graph())
def test_clustering_coefficients_match_igraph(graph):
    reference, weights = convert_to_igraph(graph)
    assert compute_clustering_coefficients(graph) == pytest.approx(
        (
            reference.transitivity_undirected(mode="zero"),
            reference.transitivity_avglocal_undirected(mode="zero"),
            reference.transitivity_avglocal_undirected(mode="zero", weights=weights),
        )
    )


@given(draw_graph())
def test_lowest_eigenvalues_match_networkx(graph):
    expected = nx.normalized_laplacian_spectrum(nx.from_scipy_sparse_array(graph))[:11]
    np.testing.assert_allclose(compute_lowest_eigenvalues(compute_normalised_laplacian(graph), 11), expected, atol=1e-9)


@pytest.mark.parametrize("max_eigenvalue", [0, 0.5, 4, 30, np.inf])
def test_sparse_solver_finds_every_eigenpair_of_repeated_components(max_eigenvalue):
    component = build_contact_graph(read_example_chain("2xhe_A"), 4.0)
    matrix = compute_laplacian(csr_array(block_diag([component, csr_array((1, 1)), component])))
    expected = np.linalg.eigvalsh(matrix.toarray())
    values, vectors = compute_eigenpairs_below(matrix, max_eigenvalue)
    np.testing.assert_allclose(values, expected[expected < max_eigenvalue + 1e-9], atol=1e-8)
    np.testing.assert_allclose(matrix @ vectors, vectors * values, atol=1e-7)
    np.testing.assert_allclose(compute_lowest_eigenvalues(matrix, 11), expected[:11], atol=1e-8)
