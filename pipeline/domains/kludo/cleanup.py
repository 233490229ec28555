"""Post-processing of raw clusters into domains."""

import re
from collections import Counter

import numpy as np

from pipeline.arrays import Floats, Ints
from pipeline.domains.chopping import Segment, find_runs
from pipeline.domains.kludo.kernels import compute_kernel_distances


def find_helices(secondary_structure: str, max_size: int) -> list[Segment]:
    """Return the α helices of at most `max_size` residues.

    >>> find_helices("-HHHH-GGG-HHHHHH", max_size=5)
    [(1, 5)]
    """
    return [match.span() for match in re.finditer("H+", secondary_structure) if len(match[0]) <= max_size]


def keep_helices_whole(cluster_indices: Ints, helices: list[Segment]) -> Ints:
    """Assign each helix to its majority cluster, or on a tie to the cluster that occurs first in it.

    `cluster_indices` and the result have shape (residues,).
    """
    cluster_indices = cluster_indices.copy()
    for start, stop in helices:
        cluster_indices[start:stop] = Counter(cluster_indices[start:stop].tolist()).most_common(1)[0][0]
    return cluster_indices


def merge_segments(cluster_indices: Ints, factor: Floats, min_size: int, max_count: float) -> Ints:
    """Merge the shortest segment into a neighbour until there are at most `max_count`, all of at least `min_size`.

    `cluster_indices` and the result have shape (residues,). The kernel's `factor`, of shape (residues, rank), selects
    the nearer neighbour.
    """
    cluster_indices = cluster_indices.copy()
    segments = find_runs(cluster_indices)
    while len(segments) > 1:
        sizes = [stop - start for start, stop in segments]
        index = sizes.index(min(sizes))
        if sizes[index] >= min_size and len(segments) <= max_count:
            break
        start, stop = segments[index]
        neighbours = segments[max(index - 1, 0) : index] + segments[index + 1 : index + 2]
        if len({cluster_indices[neighbour_start] for neighbour_start, _ in neighbours}) > 1:
            distances = [
                compute_kernel_distances(factor[start:stop], factor[slice(*neighbour)]).mean()
                for neighbour in neighbours
            ]
            neighbours = [neighbours[int(np.argmin(distances))]]
        cluster_indices[start:stop] = cluster_indices[neighbours[0][0]]
        merged_segments = sorted([segments[index], *neighbours])
        position = segments.index(merged_segments[0])
        segments[position : position + len(merged_segments)] = [(merged_segments[0][0], merged_segments[-1][1])]
    return cluster_indices
