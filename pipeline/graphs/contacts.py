"""Contact and distance graphs. A graph is represented by its symmetric adjacency matrix."""

from functools import lru_cache

import numpy as np
from scipy.sparse import csr_array

from pipeline.arrays import Floats
from pipeline.structure.chain import Chain
from pipeline.structure.neighbours import find_neighbours


@lru_cache(maxsize=1)  # shared by KluDo's features and its kernel
def build_contact_graph(chain: Chain, cutoff: float) -> csr_array:
    """Return the (residues, residues) counts of atom pairs within `cutoff` Å, including sequence neighbours."""
    starts, neighbours = find_neighbours(chain.coordinates, cutoff)
    rows, columns = np.repeat(chain.atom_residues, np.diff(starts)), chain.atom_residues[neighbours]
    is_inter_residue = rows != columns
    pairs = rows[is_inter_residue].astype(np.int32), columns[is_inter_residue].astype(np.int32)
    return csr_array((np.ones(len(pairs[0])), pairs), shape=(len(chain), len(chain)))


def build_distance_graph(points: Floats, max_distance: float, min_distance: float = 0) -> csr_array:
    """Return the (n, n) distances among the (n, 3) `points` that lie in [`min_distance`, `max_distance`]."""
    starts, neighbours = find_neighbours(points, max_distance)
    rows = np.repeat(np.arange(len(points), dtype=np.int32), np.diff(starts))
    offsets = points[rows] - points[neighbours]
    distances = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
    is_in_range = distances >= min_distance
    return csr_array(
        (distances[is_in_range], (rows[is_in_range], neighbours[is_in_range])), shape=(len(points), len(points))
    )


def remove_weights(graph: csr_array) -> csr_array:
    """Return `graph` with a weight of 1 on every edge."""
    return csr_array((np.ones(graph.nnz), graph.indices, graph.indptr), shape=graph.shape)
