"""The 15 graph features of Livi, Giuliani and Sadeghian. docs/solubility.md lists where they differ from the paper."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from pipeline.arrays import Floats
from pipeline.graphs.contacts import remove_weights
from pipeline.graphs.kmeans import run_kmeans
from pipeline.graphs.partitions import compute_fuzzy_entropy, compute_modularity
from pipeline.graphs.paths import count_distances
from pipeline.graphs.spectra import compute_laplacian, compute_normalised_laplacian, compute_spectral_sum
from pipeline.graphs.triangles import compute_clustering_coefficients
from pipeline.solubility.feature_names import GRAPH_COLUMNS
from pipeline.solubility.graph import ResidueGraph
from pipeline.structure.amino_acids import get_volume
from pipeline.structure.chain import Chain

HEAT_TIME = 5
MAX_CLUSTER_COUNT = 15
_RESTART_COUNT = 3
_MIN_SPHERE_RADIUS = 5.0  # Å, for the fractal dimension
_MIN_DIAMETER = 3.4  # Å, one atom's width, so that a planar molecule has a non-zero volume


def compute_graph_features(chains: Sequence[Chain]) -> dict[str, float | None]:
    """Return the value of each of `GRAPH_COLUMNS`, for `chains` taken together as one molecule."""
    graph = ResidueGraph.from_chains(chains)
    coordinates = np.concatenate([chain.coordinates for chain in chains])
    atom_masses = np.concatenate([chain.atom_masses for chain in chains])
    masses = np.concatenate([np.bincount(chain.atom_residues, chain.atom_masses) for chain in chains])
    centre = np.average(coordinates, axis=0, weights=atom_masses)
    mean_square = np.average(((graph.centres - centre) ** 2).sum(axis=1), weights=masses)
    features = {
        "num_chains": len(chains),
        "gyration_radius": float(np.sqrt(mean_square / 2)),
        "porosity": compute_porosity(coordinates, sum(map(get_volume, graph.sequence))),
        "fractal_dimension": compute_fractal_dimension(np.linalg.norm(coordinates - centre, axis=1), atom_masses),
        **compute_topological_features(remove_weights(graph.distances), graph.centres),
    }
    return {name: features[name] for name in GRAPH_COLUMNS}


def compute_topological_features(adjacency: csr_array, centres: Floats) -> dict[str, float]:
    """Return the features of the unweighted graph `adjacency`. k-means partitions its (vertices, 3) `centres`."""
    vertex_count = adjacency.shape[0]
    partitions = [
        run_kmeans(centres, cluster_count, _RESTART_COUNT, 0)
        for cluster_count in range(2, min(MAX_CLUSTER_COUNT, vertex_count // 2) + 1)
    ]
    pair_counts = count_distances(adjacency)
    normalised_laplacian = compute_normalised_laplacian(adjacency)
    stationary_distribution = np.diff(adjacency.indptr) / max(adjacency.nnz, 1)
    return {
        "num_vertices": vertex_count,
        "num_edges": adjacency.nnz // 2,
        "modularity": max((compute_modularity(adjacency, partition) for partition in partitions), default=0.0),
        "mean_closeness": float(pair_counts[1:] @ 0.5 ** np.arange(1, len(pair_counts))) / vertex_count**2,
        "mean_degree": adjacency.nnz / vertex_count,
        "clustering_coefficient": compute_clustering_coefficients(adjacency).overall,
        "energy": compute_spectral_sum(adjacency, np.abs),
        "laplacian_energy": compute_spectral_sum(
            compute_laplacian(adjacency), lambda values: np.abs(values - adjacency.nnz / vertex_count)
        ),
        "heat_trace": compute_spectral_sum(normalised_laplacian, lambda values: np.exp(-HEAT_TIME * values)),
        "heat_content_invariant": abs(float(normalised_laplacian.sum())),  # Equation 20 with m = 1 is −1ᵀ L 1
        "ambiguity": min(
            compute_fuzzy_entropy(adjacency, partition) for partition in [np.zeros(vertex_count, int), *partitions]
        ),
        "walk_entropy": float(-np.log2(stationary_distribution @ stationary_distribution)) if adjacency.nnz else 0.0,
    }


def compute_porosity(coordinates: Floats, residue_volume: float) -> float:
    """Return 1 minus the ratio of `residue_volume`, in Å³, to the mean volume of three spheres.

    Their diameters are the extents of the (atoms, 3) `coordinates`, in Å, along the principal axes, which makes the
    result invariant to rotation.
    """
    offsets = coordinates - coordinates.mean(axis=0)
    diameters = np.ptp(offsets @ np.linalg.eigh(offsets.T @ offsets)[1], axis=0).clip(_MIN_DIAMETER)
    return float(1 - residue_volume / np.mean(np.pi / 6 * diameters**3))


def compute_fractal_dimension(radii: Floats, masses: Floats) -> float | None:
    """Return the slope of log enclosed mass on log radius, or None if the molecule is too small for a fit.

    `radii` are the (atoms,) distances from the centre of mass in Å, and `masses` the (atoms,) masses. The spheres range
    from 5 Å to the root mean square of `radii`.
    """
    max_radius = np.sqrt(np.average(radii**2, weights=masses))
    sphere_radii = np.linspace(_MIN_SPHERE_RADIUS, max_radius, 20)
    order = radii.argsort()
    enclosed_masses = np.concatenate(([0], masses[order].cumsum()))[
        np.searchsorted(radii[order], sphere_radii, "right")
    ]
    if max_radius < _MIN_SPHERE_RADIUS + 1 or np.count_nonzero(enclosed_masses) < 3:
        return None
    return float(
        np.polyfit(np.log(sphere_radii[enclosed_masses > 0]), np.log(enclosed_masses[enclosed_masses > 0]), 1)[0]
    )
