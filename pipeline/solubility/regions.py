"""EOCC's decision regions (Livi, Sadeghian and Pedrycz 2015), for fixed feature weights."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import cdist, pdist, squareform

from pipeline.arrays import Floats, Ints

MIN_ACCEPTED_MEMBERSHIP = float(np.exp(-0.5))  # at the boundary of a region
_MIN_RELATIVE_WIDTH = 0.2  # of the median tree edge; a larger value gives outlying targets too wide a region


@dataclass(frozen=True)
class Regions:
    """Fuzzy balls in the space of weighted distances to the training patterns. Model files store the field names."""

    weights: Floats  # (features,)
    patterns: Floats  # (training patterns, features)
    centres: Floats  # (regions, training patterns)
    widths: Floats  # (regions,)

    def compute_membership(self, patterns: Floats) -> Floats:
        """Return the (n,) memberships of the (n, features) `patterns` in the target class, from 0 to 1."""
        distances = cdist(_embed_patterns(patterns, self.patterns, self.weights), self.centres)
        return np.exp(-0.5 * (distances / self.widths).min(axis=1) ** 2)


def fit_regions(patterns: Floats, weights: Floats) -> tuple[Regions, float, float]:
    """Fit regions to the (n, features) `patterns` under the (features,) `weights`.

    Return the regions, the entropy of the embedded patterns, and the modularity of the regions. Both numbers are at
    most 1.
    """
    points = _embed_patterns(patterns, patterns, weights)
    distances = pdist(points)
    # Single linkage merges along the minimum spanning tree, so undoing its last merges removes the longest edges.
    merges = linkage(distances, "single")
    edge_lengths = merges[:, 2]
    median_edge_length = float(np.median(edge_lengths[edge_lengths > 0])) if edge_lengths.any() else 1e-9
    cluster_indices, modularity = _select_partition(
        merges, squareform(np.exp(-((distances / median_edge_length) ** 2)))
    )
    members = np.equal.outer(np.unique(cluster_indices), cluster_indices)
    centres = members @ points / members.sum(axis=1)[:, None]
    widths = (cdist(centres, points) * members).sum(axis=1) / members.sum(axis=1)
    # The tree's length estimates the Rényi entropy. It is greatest where all patterns are equally far apart.
    entropy = edge_lengths.mean() / (distances.mean() or 1)
    widths = np.maximum(widths, _MIN_RELATIVE_WIDTH * median_edge_length)
    return Regions(weights, patterns, centres, widths), float(entropy), modularity


def _embed_patterns(patterns: Floats, training_patterns: Floats, weights: Floats) -> Floats:
    return cdist(patterns * np.sqrt(weights), training_patterns * np.sqrt(weights))


def _select_partition(merges: Floats, similarities: Floats) -> tuple[Ints, float]:
    """Return the cluster indices and the modularity of the level of the linkage `merges` that maximises it."""
    pattern_count = len(similarities)
    cluster_weights = similarities / (similarities.sum() or 1)
    cluster_indices = np.arange(pattern_count)
    rows = list(range(pattern_count))
    degree_fractions = cluster_weights.sum(axis=1)
    modularity = best_modularity = -float(degree_fractions @ degree_fractions)
    best_indices = cluster_indices.copy()
    for first, second in merges[:, :2].astype(int).tolist():
        target_row, merged_row = rows[first], rows[second]
        modularity += 2 * (
            cluster_weights[target_row, merged_row] - degree_fractions[target_row] * degree_fractions[merged_row]
        )
        cluster_weights[target_row] += cluster_weights[merged_row]
        cluster_weights[:, target_row] += cluster_weights[:, merged_row]
        degree_fractions[target_row] += degree_fractions[merged_row]
        cluster_indices[cluster_indices == merged_row] = target_row
        rows.append(target_row)
        if modularity > best_modularity:
            best_modularity, best_indices = modularity, cluster_indices.copy()
    return best_indices, best_modularity
