"""Clustering coefficients."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from pipeline.graphs.contacts import remove_weights


class ClusteringCoefficients(NamedTuple):
    overall: float  # the fraction of connected triples that are closed
    mean_local: float
    mean_local_weighted: float  # Barrat et al. 2004


def compute_clustering_coefficients(graph: csr_array) -> ClusteringCoefficients:
    """Return the coefficients of the weighted `graph`. A vertex with fewer than two neighbours contributes 0."""
    adjacency = remove_weights(graph)
    shared_neighbours = adjacency @ adjacency
    degrees = adjacency.sum(axis=1)
    closed_triples, triples = (shared_neighbours * adjacency).sum(axis=1), degrees * (degrees - 1)
    weighted_closed, weighted_triples = (shared_neighbours * graph).sum(axis=1), graph.sum(axis=1) * (degrees - 1)
    return ClusteringCoefficients(
        float(closed_triples.sum() / max(triples.sum(), 1)),
        float(np.mean(closed_triples / np.maximum(triples, 1))),
        float(np.mean(weighted_closed / np.maximum(weighted_triples, 1))),
    )
