"""Quality measures for a partition of an unweighted graph, given as (vertices,) cluster indices from 0."""

import numpy as np
from scipy.sparse import csr_array

from pipeline.arrays import Floats, Ints


def compute_modularity(graph: csr_array, cluster_indices: Ints) -> float:
    """Return the fraction of edges within clusters minus its expectation (Newman 2006), or 0 if there is no edge."""
    degree_fractions = np.bincount(cluster_indices, np.diff(graph.indptr)) / max(graph.nnz, 1)
    internal_fraction = _count_internal_edges(graph, cluster_indices).sum() / max(graph.nnz, 1)
    return float(internal_fraction - degree_fractions @ degree_fractions)


def compute_fuzzy_entropy(graph: csr_array, cluster_indices: Ints) -> float:
    """Return the fuzzy entropy (Kosko 1986) of the vertices' cluster memberships, from 0 (crisp) to 1.

    A membership is the fraction of a vertex's neighbours that are in its cluster, multiplied by their count relative to
    the highest such count in that cluster.
    """
    degrees = np.maximum(np.diff(graph.indptr), 1)
    internal_degrees = _count_internal_edges(graph, cluster_indices)
    max_internal_degrees = np.ones(cluster_indices.max() + 1)
    np.maximum.at(max_internal_degrees, cluster_indices, internal_degrees)
    membership = internal_degrees / degrees * internal_degrees / max_internal_degrees[cluster_indices]
    return float(np.minimum(membership, 1 - membership).sum() / np.maximum(membership, 1 - membership).sum())


def _count_internal_edges(graph: csr_array, cluster_indices: Ints) -> Floats:
    is_internal = np.repeat(cluster_indices, np.diff(graph.indptr)) == cluster_indices[graph.indices]
    return np.diff(np.concatenate(([0.0], is_internal.cumsum()))[graph.indptr])
