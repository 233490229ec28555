"""The silhouette index (Rousseeuw 1987)."""

import numpy as np

from pipeline.arrays import Floats, Ints


def compute_silhouette(distances: Floats, cluster_indices: Ints) -> float:
    """Return the mean silhouette width, from -1 to 1. A singleton cluster's point counts as 0.

    `distances` has shape (points, points). `cluster_indices` has shape (points,), with at least two clusters numbered
    from 0.
    """
    point_indices = np.arange(len(cluster_indices))
    sizes = np.bincount(cluster_indices)
    totals = distances @ np.eye(len(sizes))[cluster_indices]
    within_distances = totals[point_indices, cluster_indices] / np.maximum(sizes[cluster_indices] - 1, 1)
    totals[point_indices, cluster_indices] = np.inf
    between_distances = (totals / sizes).min(axis=1)
    widths = (between_distances - within_distances) / np.maximum(
        np.maximum(within_distances, between_distances), np.finfo(float).tiny
    )
    return float(np.where(sizes[cluster_indices] > 1, widths, 0).mean())
