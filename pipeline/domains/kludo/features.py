"""The 78 features that distinguish single-domain from multi-domain chains."""

from functools import lru_cache

import numpy as np

from pipeline.arrays import Floats
from pipeline.domains.kludo.clusterability import compute_binned_dip, compute_hopkins
from pipeline.domains.kludo.feature_names import AXIS_WEIGHTS, CORRELATED_PAIRS, EIGENVALUE_RANKS, SUMMARISED_PROPERTIES
from pipeline.domains.kludo.parameters import CONTACT_DISTANCE
from pipeline.errors import UnsuitableChainError
from pipeline.graphs.centrality import compute_path_centralities
from pipeline.graphs.contacts import build_contact_graph, remove_weights
from pipeline.graphs.spectra import compute_lowest_eigenvalues, compute_normalised_laplacian
from pipeline.graphs.triangles import compute_clustering_coefficients
from pipeline.structure.accessibility import compute_relative_accessibility
from pipeline.structure.chain import Chain


def require_side_chains(chain: Chain) -> None:
    """Raise UnsuitableChainError if `chain` has no side chains, without which KluDo never finds several domains."""
    if not chain.has_side_chains:
        present_atoms = "Cα atoms" if np.median(np.bincount(chain.atom_residues)) == 1 else "its backbone"
        raise UnsuitableChainError(f"the chain has only {present_atoms}, and KluDo needs the side chains' contacts")


@lru_cache(maxsize=1)  # ingestion and the classifier both request them for the same chain
def compute_kludo_features(chain: Chain) -> Floats:
    """Return an array of shape (78,), in the order of FEATURES. Under 11 residues, the missing eigenvalues are NaN."""
    require_side_chains(chain)
    graph = build_contact_graph(chain, CONTACT_DISTANCE)
    residue_count = len(chain)
    edge_count = graph.nnz / 2
    total_weight = graph.sum() / 2
    projections = _project_on_principal_axes(chain.alpha_carbons)

    per_residue = {"accessibility": compute_relative_accessibility(chain), "hydrophobicity": chain.hydrophobicity}
    for prefix, adjacency in (("", remove_weights(graph)), ("weighted_", graph)):
        per_residue[prefix + "degree"] = adjacency.sum(axis=1)
        per_residue[prefix + "closeness"], per_residue[prefix + "betweenness"] = compute_path_centralities(adjacency)
    axis_weights = {
        **per_residue,
        "burial": 1 - per_residue["accessibility"],
        "hydrophobicity": (chain.hydrophobicity + 4.5) / 9,
    }

    eigenvalues = np.full(EIGENVALUE_RANKS[-1], np.nan)
    eigenvalues[:residue_count] = compute_lowest_eigenvalues(compute_normalised_laplacian(graph), len(eigenvalues))
    return np.hstack(
        [
            [
                residue_count,
                edge_count,
                total_weight,
                edge_count / residue_count,
                total_weight / residue_count,
                chain.radius_of_gyration,
            ],
            [compute_binned_dip(positions) for positions in projections.T],
            [compute_hopkins(chain.alpha_carbons), *compute_clustering_coefficients(graph)],
            _compute_weighted_variances(projections, np.ones(residue_count)),
            *(_compute_weighted_variances(projections, axis_weights[name]) for name in AXIS_WEIGHTS),
            *([per_residue[name].mean(), per_residue[name].var()] for name in SUMMARISED_PROPERTIES),
            [_compute_correlation(per_residue[first], per_residue[second]) for first, second in CORRELATED_PAIRS],
            eigenvalues[1:],
        ]
    )


def _project_on_principal_axes(points: Floats) -> Floats:
    """Return the coordinates along the principal axes, of shape (points, 3), in descending order of variance."""
    centred = points - points.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred).eigenvectors[:, ::-1]
    # The dip's bins start at the minimum, so signs matter. As in scikit-learn, the largest component is positive.
    return centred @ (axes * np.sign(axes[np.abs(axes).argmax(axis=0), range(3)]))


def _compute_weighted_variances(centred: Floats, weights: Floats) -> Floats:
    """Return the variances about the unweighted mean, with the divisor Σw − Σw² / Σw, or 0 where that is 0."""
    total = weights.sum()
    divisor = total - weights @ weights / total if total else 0
    return weights @ centred**2 / divisor if divisor > 1e-12 else np.zeros(3)


def _compute_correlation(first: Floats, second: Floats) -> float:
    """Return Pearson's correlation, or 0 if either array is constant."""
    first = first - first.mean()
    second = second - second.mean()
    norm_product = np.sqrt((first @ first) * (second @ second))
    return float(first @ second / norm_product) if min(np.ptp(first), np.ptp(second)) > 1e-12 else 0.0
