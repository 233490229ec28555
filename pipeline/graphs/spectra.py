"""Graph Laplacians and their spectra."""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import Chebyshev
from scipy import linalg
from scipy.sparse import csr_array, diags_array
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import eigsh

from pipeline.arrays import Floats

_MAX_DENSE_SIZE = 250  # vertices, up to which a dense solver is faster than Lanczos
_MAX_SPARSE_FRACTION = 0.12  # of the spectrum; for more eigenvalues, a dense solver is faster too
_SHIFT = -1e-3  # just below the spectrum, so that the shifted matrix can be factored
MAX_EXACT_VERTEX_COUNT = 2000  # vertices in a component, up to which a sum over the spectrum is exact
_PROBE_COUNT = 64
_PRODUCT_COUNT = 60  # matrix products; the Chebyshev series has twice as many terms


def compute_laplacian(graph: csr_array) -> csr_array:
    """Return the (vertices, vertices) matrix D − A."""
    return csr_array(diags_array(graph.sum(axis=1)) - graph)


def compute_normalised_laplacian(graph: csr_array) -> csr_array:
    """Return the (vertices, vertices) matrix D^-½ (D − A) D^-½, with a zero row for an isolated vertex."""
    degrees = graph.sum(axis=1)
    scale = diags_array(1 / np.sqrt(np.where(degrees > 0, degrees, 1)))
    return csr_array(scale @ compute_laplacian(graph) @ scale)


def compute_lowest_eigenvalues(matrix: csr_array, count: int) -> Floats:
    """Return the min(`count`, vertices) lowest eigenvalues of the Laplacian `matrix`, in ascending order."""
    values = [
        linalg.eigvalsh(block.toarray(), subset_by_index=(0, min(count, len(vertices)) - 1), check_finite=False)
        if _is_dense_faster(len(vertices), count)
        else _run_lanczos(block, count)[0]
        for vertices, block in _split_components(matrix)
    ]
    return np.sort(np.concatenate(values))[:count].clip(0)


def compute_eigenpairs_below(matrix: csr_array, max_eigenvalue: float) -> tuple[Floats, Floats]:
    """Return the (k,) ascending eigenvalues of a Laplacian up to `max_eigenvalue`, and (vertices, k) eigenvectors."""
    parts = [
        (vertices, *_compute_component_eigenpairs(block, max_eigenvalue))
        for vertices, block in _split_components(matrix)
    ]
    values = np.concatenate([part_values for _, part_values, _ in parts])
    columns = values.argsort(kind="stable").argsort()
    vectors = np.zeros((matrix.shape[0], len(values)))
    for vertices, part_values, part_vectors in parts:
        vectors[np.ix_(vertices, columns[: len(part_values)])] = part_vectors
        columns = columns[len(part_values) :]
    return np.sort(values).clip(0), vectors


def compute_spectral_sum(matrix: csr_array, function: Callable[[Floats], Floats]) -> float:
    """Return the sum of `function` over the eigenvalues of the symmetric `matrix`.

    The sum is a stochastic estimate for a connected component of more than `MAX_EXACT_VERTEX_COUNT` vertices.
    """
    return sum(
        float(function(linalg.eigvalsh(block.toarray().T, overwrite_a=True, check_finite=False, driver="ev")).sum())
        if len(vertices) <= MAX_EXACT_VERTEX_COUNT
        else _estimate_spectral_sum(block, function)
        for vertices, block in _split_components(matrix)
    )


def _split_components(matrix: csr_array) -> list[tuple[np.ndarray, csr_array]]:
    """Return each connected component's vertices and submatrix. Lanczos can miss their repeated eigenvalue 0."""
    count, component_indices = connected_components(matrix, directed=False)
    if count == 1:
        return [(np.arange(len(component_indices)), matrix)]
    groups = np.split(component_indices.argsort(kind="stable"), np.bincount(component_indices).cumsum()[:-1])
    return [(vertices, matrix[vertices][:, vertices]) for vertices in groups]


def _compute_component_eigenpairs(block: csr_array, max_eigenvalue: float) -> tuple[Floats, Floats]:
    size = block.shape[0]
    max_eigenvalue += 1e-9  # includes an eigenvalue of 0 despite rounding error
    # A folded chain's Laplacian has about this many eigenvalues below the limit.
    count = 12 + size * max_eigenvalue / max(block.diagonal().mean(), 1) / 2
    while not _is_dense_faster(size, count):
        values, vectors = _run_lanczos(block, int(count))
        if values[-1] > max_eigenvalue:
            break
        count *= 1.2 * max_eigenvalue / values[-1]
    else:
        values, vectors = linalg.eigh(block.toarray().T, driver="evd", overwrite_a=True, check_finite=False)
    selected_count = np.searchsorted(values, max_eigenvalue)
    return values[:selected_count], vectors[:, :selected_count]


def _is_dense_faster(size: int, count: float) -> bool:
    return size <= _MAX_DENSE_SIZE or count > _MAX_SPARSE_FRACTION * size


def _run_lanczos(block: csr_array, count: int) -> tuple[Floats, Floats]:
    values, vectors = eigsh(block.tocsc(), count, sigma=_SHIFT, tol=1e-10, rng=0)
    order = values.argsort()
    return values[order], vectors[:, order]


def _estimate_spectral_sum(block: csr_array, function: Callable[[Floats], Floats]) -> float:
    """Estimate the trace of the Chebyshev series of `function` (Hutchinson 1989), in time linear in the edges."""
    size, diagonal = block.shape[0], block.diagonal()
    gershgorin_radii = abs(block).sum(axis=1) - abs(diagonal)
    low, high = (diagonal - gershgorin_radii).min(), (diagonal + gershgorin_radii).max()
    scaled = csr_array((block - diags_array(np.full(size, (high + low) / 2))) * (2 / (high - low))).astype(np.float32)
    coefficients = Chebyshev.interpolate(function, 8 * _PRODUCT_COUNT, [low, high]).coef[: 2 * _PRODUCT_COUNT]
    previous = np.random.default_rng(0).choice(np.array([-1, 1], np.float32), (size, _PROBE_COUNT))
    current = scaled @ previous
    first_moment = (previous * current).sum(dtype=float) / _PROBE_COUNT
    moments = [size, first_moment]
    for _ in range(_PRODUCT_COUNT - 1):  # each product gives two moments
        previous, current = current, 2 * (scaled @ current) - previous
        moments.append(2 * (previous * previous).sum(dtype=float) / _PROBE_COUNT - size)
        moments.append(2 * (previous * current).sum(dtype=float) / _PROBE_COUNT - first_moment)
    return float(coefficients @ moments)
