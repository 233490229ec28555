"""The distribution of shortest-path lengths, counted in edges."""

import numpy as np
from scipy.sparse import csr_array

from pipeline.arrays import Ints
from pipeline.jit import compile_function


def count_distances(graph: csr_array) -> Ints:
    """Return the (diameter + 1,) counts of ordered vertex pairs by distance. Unconnected pairs are not counted."""
    counts = _run_breadth_first_searches(graph.indptr.astype(np.int64), graph.indices.astype(np.int64))
    return counts[: np.count_nonzero(counts)]


@compile_function()
def _run_breadth_first_searches(starts: Ints, targets: Ints) -> Ints:
    """Search from 64 source vertices at once, with one bit per source (Then et al. 2014)."""
    vertex_count = len(starts) - 1
    counts = np.zeros(vertex_count + 1, np.int64)
    counts[0] = vertex_count
    visited = np.empty(vertex_count, np.uint64)
    frontier, next_frontier = np.zeros(vertex_count, np.uint64), np.zeros(vertex_count, np.uint64)
    active, touched = np.empty(vertex_count, np.int64), np.empty(vertex_count, np.int64)
    for batch_start in range(0, vertex_count, 64):
        visited[:] = 0
        active_count = min(64, vertex_count - batch_start)
        distance = 0
        for bit in range(active_count):
            active[bit] = batch_start + bit
            visited[batch_start + bit] = frontier[batch_start + bit] = np.uint64(1) << np.uint64(bit)
        while active_count:
            touched_count = 0
            distance += 1
            for vertex in active[:active_count]:
                for target in targets[starts[vertex] : starts[vertex + 1]]:
                    new_bits = frontier[vertex] & ~visited[target]
                    if new_bits:
                        if not next_frontier[target]:
                            touched[touched_count] = target
                            touched_count += 1
                        next_frontier[target] |= new_bits
            for vertex in touched[:touched_count]:
                frontier[vertex], next_frontier[vertex] = next_frontier[vertex], 0
                visited[vertex] |= frontier[vertex]
                counts[distance] += _count_bits(frontier[vertex])
            active, touched = touched, active
            active_count = touched_count
    return counts


@compile_function()
def _count_bits(bits: np.uint64) -> int:
    count = 0
    while bits:
        bits &= bits - np.uint64(1)
        count += 1
    return count
