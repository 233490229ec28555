"""The fast kernels and clusterers, against their dense textbook definitions and scikit-learn."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import expm
from sklearn.cluster import KMeans
from sklearn.cluster import SpectralClustering as SklearnSpectralClustering
from sklearn.metrics import adjusted_rand_score, silhouette_score

from pipeline.domains.kludo.clustering import CLUSTERERS, KernelKMeans, SpectralClustering
from pipeline.domains.kludo.kernels import KERNELS, MIN_WEIGHT, compute_kernel_distances
from pipeline.domains.kludo.parameters import CLUSTERING_NAMES, KERNEL_NAMES, KludoParameters
from pipeline.domains.kludo.silhouette import compute_silhouette
from pipeline.graphs.contacts import build_contact_graph
from pipeline.graphs.kmeans import run_kmeans
from tests.graphs.test_graphs import draw_graph
from tests.helpers import read_example_chain


def compute_textbook_kernel(name, graph, bandwidth):
    """The paper's Equations 1, 3, 4 and 5."""
    adjacency = graph.toarray()
    degrees = adjacency.sum(axis=1)
    identity = np.eye(len(adjacency))
    laplacian = np.diag(degrees) - adjacency
    if name == "LED":
        return expm(-bandwidth * laplacian)
    if name == "RL":
        return np.linalg.inv(identity + bandwidth * laplacian)
    if name == "MED":
        n = degrees.max() + 1
        return expm(-bandwidth * (laplacian - n * identity) / n) / np.exp(bandwidth)
    transitions = adjacency / np.maximum(degrees, 1)[:, None]
    power = identity
    total = 0 * identity
    for _ in range(int(bandwidth)):
        power = power @ transitions
        total = total + power
    return total @ total.T / bandwidth**2


def compute_factor_and_kernel(chain_id, name, clustering="SP"):
    chain = read_example_chain(chain_id)
    graph = build_contact_graph(chain, 4.0)
    bandwidth = KludoParameters(name, clustering).compute_bandwidth(chain.radius_of_gyration)
    return KERNELS[name](graph, bandwidth), compute_textbook_kernel(name, graph, bandwidth)


def compute_inertia(points, cluster_indices):
    clusters = (points[cluster_indices == index] for index in set(cluster_indices))
    return sum(((cluster - cluster.mean(axis=0)) ** 2).sum() for cluster in clusters)


def test_option_choices_match_the_kernels_and_clusterers():
    assert tuple(KERNELS) == KERNEL_NAMES
    assert tuple(CLUSTERERS) == CLUSTERING_NAMES


@pytest.mark.parametrize("name", KERNELS)
@pytest.mark.parametrize("chain_id", ["1pdo_A", "2xhe_A"])  # below and above the size for sparse solvers
def test_kernels_of_proteins_equal_their_definitions(chain_id, name):
    factor, kernel = compute_factor_and_kernel(chain_id, name)
    np.testing.assert_allclose(factor @ factor.T, kernel, rtol=0, atol=MIN_WEIGHT / 10)
    squared = np.diag(kernel)[:, None] - 2 * kernel + np.diag(kernel)
    np.testing.assert_allclose(compute_kernel_distances(factor, factor) ** 2, squared, rtol=0, atol=MIN_WEIGHT)


@given(draw_graph(), st.sampled_from(list(KERNELS)), st.floats(0.01, 40))
def test_kernels_of_any_graph_equal_their_definitions(graph, name, bandwidth):
    factor = KERNELS[name](graph, bandwidth)
    np.testing.assert_allclose(factor @ factor.T, compute_textbook_kernel(name, graph, bandwidth), atol=MIN_WEIGHT)


def test_markov_exponential_does_not_overflow():
    assert np.isfinite(KERNELS["MED"](build_contact_graph(read_example_chain("2xhe_A"), 4.0), 5000)).all()


@pytest.mark.parametrize("name", KERNELS)
@pytest.mark.parametrize(("chain_id", "cluster_count"), [("2gu3_A", 2), ("2xhe_A", 2), ("2xhe_A", 4)])
def test_spectral_clustering_matches_scikit_learn(chain_id, cluster_count, name):
    factor, kernel = compute_factor_and_kernel(chain_id, name)
    expected = SklearnSpectralClustering(cluster_count, affinity="precomputed", n_init=100, random_state=0).fit_predict(
        kernel
    )
    assert adjusted_rand_score(SpectralClustering(factor).assign_clusters(cluster_count, 100, 0), expected) == 1


def test_spectral_embedding_does_not_depend_on_earlier_requests():
    factor, _ = compute_factor_and_kernel("2xhe_A", "LED")
    stepwise = SpectralClustering(factor)
    for dimensions in range(2, 8):
        stepwise.compute_embedding(dimensions)
    np.testing.assert_array_equal(stepwise.compute_embedding(8), SpectralClustering(factor).compute_embedding(8))


@pytest.mark.parametrize("name", KERNELS)
@pytest.mark.parametrize("cluster_count", [2, 3, 4])
def test_kernel_kmeans_is_a_fixed_point_of_the_kernel_trick_and_as_good_as_scikit_learn(name, cluster_count):
    factor, kernel = compute_factor_and_kernel("1emd_A", name, "KK")
    cluster_indices = KernelKMeans(factor).assign_clusters(cluster_count, 100, 0)
    averaging_matrix = np.eye(cluster_count)[cluster_indices] / np.bincount(cluster_indices)
    distances = (
        np.diag(kernel)[:, None]
        - 2 * kernel @ averaging_matrix
        + np.diag(averaging_matrix.T @ kernel @ averaging_matrix)
    )
    np.testing.assert_array_equal(distances.argmin(axis=1), cluster_indices)
    assert (
        compute_inertia(factor, cluster_indices)
        <= KMeans(cluster_count, n_init=100, random_state=0).fit(factor).inertia_ * 1.001
    )


@given(st.integers(0, 999), st.integers(2, 6))
def test_kmeans_is_as_good_as_scikit_learn(seed, cluster_count):
    points = np.random.default_rng(seed).normal(size=(40, 3))
    expected_inertia = KMeans(cluster_count, n_init=5, random_state=0).fit(points).inertia_
    assert compute_inertia(points, run_kmeans(points, cluster_count, 100, 0)) <= expected_inertia * 1.03


def test_kmeans_accepts_fewer_distinct_points_than_clusters():
    assert set(run_kmeans(np.ones((10, 2)), 3, 5, 0)) == {0}


@given(st.integers(0, 999), st.integers(2, 6))
def test_silhouette_matches_scikit_learn(seed, cluster_count):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(12, 3))
    cluster_indices = np.r_[:cluster_count, rng.integers(cluster_count, size=12 - cluster_count)]
    assert compute_silhouette(compute_kernel_distances(points, points), cluster_indices) == pytest.approx(
        silhouette_score(points, cluster_indices), abs=1e-6
    )
