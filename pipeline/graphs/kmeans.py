"""k-means with many restarts, for points in few dimensions."""

import numpy as np

from pipeline.arrays import Floats, Ints
from pipeline.jit import compile_function

_MAX_ITERATION_COUNT = 300


def run_kmeans(points: Floats, cluster_count: int, restart_count: int, seed: int) -> Ints:
    """Return the (n,) cluster indices of the (n, dimensions) `points` with the lowest inertia over all restarts.

    Each restart is seeded by greedy k-means++ (Arthur and Vassilvitskii 2007). A cluster may be empty.
    """
    trial_count = 2 + int(np.log(cluster_count))
    draws = np.random.default_rng(seed).random((restart_count, cluster_count, trial_count))
    return _run_restarts(_normalise_points(points), draws)


def refine_clusters(points: Floats, cluster_indices: Ints, cluster_count: int) -> Ints:
    """Run Lloyd's algorithm on the (n, dimensions) `points` from the (n,) `cluster_indices`, and return new ones."""
    cluster_indices = cluster_indices.astype(np.int32)
    _run_lloyd(_normalise_points(points), cluster_indices, np.empty((cluster_count, len(points)), np.float32))
    return cluster_indices


def _normalise_points(points: Floats) -> Floats:
    """Return the (dimensions, n) coordinates, centred and scaled so that single precision is sufficient."""
    coordinates = np.subtract(points.T, points.mean(axis=0)[:, None], order="C")
    coordinates /= max(coordinates.max(), -coordinates.min(), np.finfo(float).tiny)
    return coordinates.astype(np.float32)


@compile_function()
def _run_restarts(coordinates: Floats, draws: Floats) -> Ints:
    distances = np.empty((draws.shape[1], coordinates.shape[1]), np.float32)
    cluster_indices, best_indices = np.zeros(coordinates.shape[1], np.int32), np.zeros(coordinates.shape[1], np.int32)
    min_inertia = np.inf
    for restart_draws in draws:
        _seed_centres(coordinates, restart_draws, distances)
        _assign_points(distances, cluster_indices)
        inertia = _run_lloyd(coordinates, cluster_indices, distances)
        if inertia < min_inertia:
            min_inertia = inertia
            cluster_indices, best_indices = best_indices, cluster_indices
    return best_indices


@compile_function()
def _write_squared_distances(coordinates: Floats, centre: Floats, squared_distances: Floats) -> None:
    """Write each point's squared distance from `centre` into `squared_distances`."""
    squared_distances[:] = 0
    for dimension in range(len(coordinates)):
        coordinate = np.float32(centre[dimension])
        for point in range(len(squared_distances)):
            offset = coordinates[dimension, point] - coordinate
            squared_distances[point] += offset * offset


@compile_function(fastmath={"reassoc", "nnan", "nsz"})
def _sum_minima(first: Floats, second: Floats) -> float:
    total = np.float32(0)
    for point in range(len(first)):
        total += min(first[point], second[point])
    return float(total)


@compile_function()
def _seed_centres(coordinates: Floats, draws: Floats, distances: Floats) -> None:
    """Choose centres by greedy k-means++, and write the (clusters, n) squared distances to them into `distances`."""
    point_count = coordinates.shape[1]
    _write_squared_distances(coordinates, coordinates[:, int(draws[0, 0] * point_count)], distances[0])
    min_distances, trial_distances = distances[0].copy(), distances[0].copy()
    cumulative = np.empty(point_count)
    for cluster in range(1, len(draws)):
        total = 0.0
        for point in range(point_count):
            total += min_distances[point]
            cumulative[point] = total
        min_potential = np.inf
        for draw in draws[cluster]:
            candidate = min(np.searchsorted(cumulative, draw * total), point_count - 1)
            _write_squared_distances(coordinates, coordinates[:, candidate], trial_distances)
            potential = _sum_minima(min_distances, trial_distances)
            if potential < min_potential:
                min_potential = potential
                for point in range(point_count):
                    distances[cluster, point] = trial_distances[point]
        for point in range(point_count):
            min_distances[point] = min(min_distances[point], distances[cluster, point])


@compile_function()
def _assign_points(distances: Floats, cluster_indices: Ints) -> float:
    """Write each point's nearest cluster into `cluster_indices`, and return the inertia."""
    min_distances = distances[0].copy()
    cluster_indices[:] = 0
    for cluster in range(1, len(distances)):
        for point in range(len(cluster_indices)):
            distance, min_distance = distances[cluster, point], min_distances[point]
            cluster_indices[point] = np.int32(cluster) if distance < min_distance else cluster_indices[point]
            min_distances[point] = distance if distance < min_distance else min_distance
    return _sum_minima(min_distances, min_distances)


@compile_function(error_model="numpy")
def _run_lloyd(coordinates: Floats, cluster_indices: Ints, distances: Floats) -> float:
    """Update `cluster_indices` in place and return the inertia. Only changed clusters' distances are recomputed."""
    cluster_count = len(distances)
    sums, counts = np.zeros((cluster_count + 1, len(coordinates))), np.zeros(cluster_count + 1)
    previous_indices = np.full(len(cluster_indices), cluster_count, np.int32)  # initially a sentinel cluster
    has_changed = np.ones(cluster_count + 1, np.bool_)
    centre = np.empty(len(coordinates))
    inertia = np.inf
    for _ in range(_MAX_ITERATION_COUNT):
        for point in range(len(cluster_indices)):
            if cluster_indices[point] != previous_indices[point]:
                old, new = np.uint32(previous_indices[point]), np.uint32(cluster_indices[point])
                for dimension in range(len(coordinates)):
                    sums[old, dimension] -= coordinates[dimension, point]
                    sums[new, dimension] += coordinates[dimension, point]
                counts[old] -= 1
                counts[new] += 1
                has_changed[old] = has_changed[new] = True
                previous_indices[point] = new
        if not has_changed.any():
            break
        for cluster in range(cluster_count):
            if not counts[cluster]:
                distances[cluster] = np.inf
            elif has_changed[cluster]:
                for dimension in range(len(coordinates)):
                    centre[dimension] = sums[cluster, dimension] / counts[cluster]
                _write_squared_distances(coordinates, centre, distances[cluster])
        has_changed[:] = False
        inertia = _assign_points(distances, cluster_indices)
    return inertia
