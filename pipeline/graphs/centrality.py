"""Closeness and betweenness centrality, from one shortest-path search per vertex (Brandes 2001)."""

import numpy as np
from scipy.sparse import csr_array

from pipeline.arrays import Floats, Ints
from pipeline.jit import compile_function

_UNREACHED = np.uint32(0xFFFFFFFF)


def compute_path_centralities(graph: csr_array) -> tuple[Floats, Floats]:
    """Return `(closeness, betweenness)`, each of shape (vertices,), as igraph defines them.

    The weights of `graph` are edge lengths, and must be positive integers. Closeness is the inverse of the mean
    distance to the reachable vertices. It is 0 for an isolated vertex, where igraph has NaN. Betweenness counts each
    pair of vertices once.
    """
    arrays = (array.astype(np.uint32) for array in (graph.indptr, graph.indices, graph.data))
    return _run_brandes(*_drop_redundant_edges(*arrays))


@compile_function()
def _drop_redundant_edges(starts: Ints, targets: Ints, lengths: Ints) -> tuple[Ints, Ints, Ints]:
    """Return the CSR arrays without the edges that are longer than a two-edge path: no shortest path has them."""
    is_retained = np.empty(len(targets), np.bool_)
    retained_starts = np.zeros_like(starts)
    two_hop_lengths = np.empty(len(starts), np.uint32)
    for vertex in range(len(starts) - 1):
        own_edges = slice(starts[vertex], starts[vertex + 1])
        two_hop_lengths[:] = _UNREACHED
        for first_edge in range(starts[vertex], starts[vertex + 1]):
            for second_edge in range(starts[targets[first_edge]], starts[targets[first_edge] + 1]):
                target = targets[second_edge]
                two_hop_lengths[target] = min(two_hop_lengths[target], lengths[first_edge] + lengths[second_edge])
        is_retained[own_edges] = lengths[own_edges] <= two_hop_lengths[targets[own_edges]]
        retained_starts[vertex + 1] = retained_starts[vertex] + is_retained[own_edges].sum()
    return retained_starts, targets[is_retained], lengths[is_retained]


@compile_function(error_model="numpy")
def _run_brandes(starts: Ints, targets: Ints, lengths: Ints) -> tuple[Floats, Floats]:
    """Return `(closeness, betweenness)`. The priority queue is a ring with one bucket per distance (Dial 1969)."""
    vertex_count = len(starts) - 1
    closeness, betweenness = np.zeros(vertex_count), np.zeros(vertex_count)
    bucket_count = 2
    while len(lengths) and bucket_count <= lengths.max():
        bucket_count *= 2
    bucket_mask = np.uint32(bucket_count - 1)
    buckets = np.empty((bucket_count, vertex_count + 1), np.uint32)
    bucket_sizes = np.zeros(bucket_count, np.uint32)
    distances = np.empty(vertex_count, np.uint32)
    path_counts, dependencies = np.empty(vertex_count), np.empty(vertex_count)
    # The edges that were on a shortest path when they were relaxed, sorted by their tails' distances.
    tails, edges = np.empty(len(targets) + 1, np.uint32), np.empty(len(targets) + 1, np.uint32)

    for source in range(vertex_count):
        distances[:], path_counts[:], dependencies[:] = _UNREACHED, 0, 0
        distances[source], path_counts[source] = 0, 1
        buckets[0, 0], bucket_sizes[0] = source, 1
        queued_count = 1
        reached_count = 0
        distance_sum = 0
        recorded_count = np.uint64(0)
        distance = np.uint32(0)
        while queued_count:
            bucket = distance & bucket_mask
            for slot in range(bucket_sizes[bucket]):
                vertex = buckets[bucket, slot]
                if distances[vertex] != distance:
                    continue
                reached_count += 1
                distance_sum += int(distance)
                path_count = path_counts[vertex]
                # Written without branches, since the processor cannot predict these comparisons.
                for edge in range(starts[vertex], starts[vertex + 1]):
                    target = targets[edge]
                    new_distance = np.uint32(distance + lengths[edge])
                    old_distance = distances[target]
                    is_shorter, is_no_longer = new_distance < old_distance, new_distance <= old_distance
                    distances[target] = min(new_distance, old_distance)
                    path_counts[target] = path_counts[target] * (not is_shorter) + path_count * is_no_longer
                    target_bucket = new_distance & bucket_mask
                    buckets[target_bucket, bucket_sizes[target_bucket]] = target
                    bucket_sizes[target_bucket] += is_shorter
                    queued_count += is_shorter
                    tails[recorded_count], edges[recorded_count] = vertex, edge
                    recorded_count += np.uint64(is_no_longer)
            queued_count -= bucket_sizes[bucket]
            bucket_sizes[bucket] = 0
            distance = np.uint32(distance + 1)

        for step in range(np.int64(recorded_count) - 1, -1, -1):
            tail, edge = tails[step], edges[step]
            head = targets[edge]
            is_on_path = distances[tail] + lengths[edge] == distances[head]
            dependencies[tail] += is_on_path * path_counts[tail] / path_counts[head] * (1 + dependencies[head])
        dependencies[source] = 0
        betweenness += dependencies
        closeness[source] = (reached_count - 1) / distance_sum if distance_sum else 0
    return closeness, betweenness / 2
