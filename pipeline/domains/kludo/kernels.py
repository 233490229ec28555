"""Diffusion kernels on a graph, each as a factor F of shape (residues, rank) with K = F Fᵀ.

A row of F is a residue's position in the kernel's feature space, so kernel distances are Euclidean distances between
rows. The columns are in descending order of weight. The exponential kernels need only a few of them.
"""

from collections.abc import Callable

import numpy as np
from scipy import linalg
from scipy.sparse import csr_array

from pipeline.arrays import Floats
from pipeline.graphs.spectra import compute_eigenpairs_below, compute_laplacian, compute_normalised_laplacian

MIN_WEIGHT = 1e-7  # weaker modes are dropped, which bounds the error of an exponential kernel's entries


def compute_laplacian_exponential(graph: csr_array, bandwidth: float) -> Floats:
    """LED: exp(−βL)."""
    values, vectors = compute_eigenpairs_below(compute_laplacian(graph), -np.log(MIN_WEIGHT) / bandwidth)
    vectors *= np.exp(-bandwidth * values / 2)
    return vectors


def compute_markov_exponential(graph: csr_array, bandwidth: float) -> Floats:
    """MED: exp(−β(L − nI) / n), where n is the largest weighted degree plus one.

    The constant factor exp(β) is omitted. It changes no clustering, and overflows for large chains.
    """
    return compute_laplacian_exponential(graph, bandwidth / (graph.sum(axis=1).max() + 1))


def compute_regularised_laplacian(graph: csr_array, bandwidth: float) -> Floats:
    """RL: (I + αL)⁻¹."""
    values, vectors = compute_eigenpairs_below(compute_laplacian(graph), np.inf)
    vectors /= np.sqrt(1 + bandwidth * values)
    return vectors


def compute_markov_diffusion(graph: csr_array, bandwidth: float) -> Floats:
    """MD: Z Zᵀ, where Z is the sum of the first ⌊t⌋ powers of P = D⁻¹A, divided by t."""
    degrees = graph.sum(axis=1)
    sqrt_degrees = np.sqrt(np.where(degrees > 0, degrees, 1))[:, None]
    # P = D^-½ V (1 − λ) Vᵀ D^½ in the normalised Laplacian's eigenpairs, so its powers sum as geometric series.
    values, vectors = compute_eigenpairs_below(compute_normalised_laplacian(graph), np.inf)
    step_count = np.floor(bandwidth)
    ratios = (1 - values).clip(-1)
    is_transient = values > 1e-10
    sums = np.full(len(values), step_count)
    sums[is_transient] = ratios[is_transient] * (1 - ratios[is_transient] ** step_count) / values[is_transient]
    # Z Zᵀ has Vᵀ D V as its inner factor. Its Cholesky decomposition preserves the order of the columns.
    scaled_vectors = vectors * sqrt_degrees
    cholesky_factor = linalg.cholesky(
        (scaled_vectors.T @ scaled_vectors).T, lower=True, overwrite_a=True, check_finite=False
    )
    del scaled_vectors
    vectors *= sums / bandwidth
    vectors *= (degrees > 0)[:, None] / sqrt_degrees
    return vectors @ cholesky_factor


KERNELS: dict[str, Callable[[csr_array, float], Floats]] = {
    "LED": compute_laplacian_exponential,
    "MD": compute_markov_diffusion,
    "MED": compute_markov_exponential,
    "RL": compute_regularised_laplacian,
}


def compute_kernel_distances(first: Floats, second: Floats) -> Floats:
    """Return sqrt(Kii − 2 Kij + Kjj), of shape (m, n), for factor rows of shapes (m, rank) and (n, rank)."""
    origin = first[0]  # rows can be nearly equal, so translating them avoids cancellation
    first = first - origin
    second = second - origin
    squared = first @ second.T
    squared *= -2
    squared += np.einsum("ij,ij->i", first, first)[:, None]
    squared += np.einsum("ij,ij->i", second, second)
    return np.sqrt(np.maximum(squared, 0, out=squared), out=squared)
