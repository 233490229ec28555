"""Clustering of residues by a kernel K = F Fᵀ, given as its factor F of shape (residues, rank)."""

from typing import Protocol

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import LinearOperator, eigsh

from pipeline.arrays import Floats, Ints
from pipeline.graphs.kmeans import refine_clusters, run_kmeans

_MAX_DENSE_SIZE = 150  # up to this size, a dense solver is faster than Lanczos
_MIN_DEGREE = 1e-10  # a degree below this is rounding error


class Clusterer(Protocol):
    def __init__(self, factor: Floats) -> None: ...

    def assign_clusters(self, cluster_count: int, restarts: int, seed: int) -> Ints:
        """Return each residue's cluster index, of shape (residues,)."""


class SpectralClustering:
    """k-means on the kernel's spectral embedding, as scikit-learn does it for a precomputed affinity."""

    def __init__(self, factor: Floats) -> None:
        diagonal = np.einsum("ij,ij->i", factor, factor)
        degrees = factor @ factor.sum(axis=0) - diagonal  # the diagonal is ignored
        self._sqrt_degrees = np.sqrt(np.where(degrees > _MIN_DEGREE, degrees, 1))[:, None]
        self._factor = factor
        self._diagonal = diagonal[:, None]
        self._embedding = np.empty((len(factor), 0))

    def assign_clusters(self, cluster_count: int, restarts: int, seed: int) -> Ints:
        return run_kmeans(self.compute_embedding(cluster_count), cluster_count, restarts, seed)

    def compute_embedding(self, dimension_count: int) -> Floats:
        """Return the normalised Laplacian's first eigenvectors over √degree, of shape (residues, dimension_count)."""
        if dimension_count > self._embedding.shape[1]:
            # Compute extra eigenvectors, since the next call needs one more. Their count depends only on
            # `dimension_count`, so that the result is independent of earlier calls.
            eigenvector_count = 6
            while eigenvector_count < dimension_count:
                eigenvector_count *= 2
            self._embedding = (
                self._compute_leading_eigenvectors(min(eigenvector_count, len(self._factor))) / self._sqrt_degrees
            )
        return self._embedding[:, :dimension_count]

    def _compute_leading_eigenvectors(self, eigenvector_count: int) -> Floats:
        size = len(self._factor)
        if size <= max(_MAX_DENSE_SIZE, 4 * eigenvector_count):
            affinity = self._apply_affinity(np.eye(size))
            values, vectors = linalg.eigh(
                affinity, subset_by_index=(size - eigenvector_count, size - 1), check_finite=False
            )
        else:
            operator = LinearOperator((size, size), self._apply_affinity, dtype=float)
            values, vectors = eigsh(
                operator, eigenvector_count, which="LA", tol=1e-9, ncv=max(3 * eigenvector_count, 24), rng=0
            )
        return vectors[:, np.argsort(-values)]

    def _apply_affinity(self, vectors: Floats) -> Floats:
        """Return D^-½ (K − diag K) D^-½ `vectors`, without forming K."""
        scaled = vectors.reshape(len(vectors), -1) / self._sqrt_degrees
        return (self._factor @ (self._factor.T @ scaled) - self._diagonal * scaled) / self._sqrt_degrees


class KernelKMeans:
    """k-means in the kernel's feature space.

    The restarts use only the factor's leading columns, and the best result is then refined on all columns.
    """

    def __init__(self, factor: Floats) -> None:
        self._factor = factor

    def assign_clusters(self, cluster_count: int, restarts: int, seed: int) -> Ints:
        initial_indices = run_kmeans(self._factor[:, : 12 + 2 * cluster_count], cluster_count, restarts, seed)
        return refine_clusters(self._factor, initial_indices, cluster_count)


CLUSTERERS: dict[str, type[Clusterer]] = {"SP": SpectralClustering, "KK": KernelKMeans}
