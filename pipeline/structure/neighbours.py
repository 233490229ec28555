"""Fixed-radius neighbour search with a cell list, in linear time."""

import numpy as np

from pipeline.arrays import Floats, Ints
from pipeline.errors import InputError
from pipeline.jit import compile_function

_MAX_DENSITY = 0.25  # points per Å³, averaged over all neighbourhoods; a protein's heavy atoms reach 0.06
_MAX_CELLS_PER_POINT = 8


def find_neighbours(points: Floats, cutoff: float) -> tuple[Ints, Ints]:
    """Return `(starts, neighbours)` for the (n, 3) `points`, in CSR layout. Coordinates and `cutoff` are in Å.

    `starts` has shape (n + 1,), and `neighbours[starts[i] : starts[i + 1]]` are the indices of the other points within
    `cutoff` of point i. Raise InputError if the points are denser than `_MAX_DENSITY`.
    """
    offsets = points - points.min(axis=0)
    extent = offsets.max(axis=0)
    cell_size = cutoff
    while np.prod(extent // cell_size + 3) > 1000 + _MAX_CELLS_PER_POINT * len(points):
        cell_size *= 1.25
    cells = (offsets // cell_size).astype(np.int64) + 1  # with a margin of empty cells on every side
    shape = cells.max(axis=0) + 2
    cell_keys = (cells[:, 0] * shape[1] + cells[:, 1]) * shape[2] + cells[:, 2]
    order = cell_keys.argsort(kind="stable")
    cell_starts = np.concatenate(([0], np.bincount(cell_keys, minlength=shape.prod()).cumsum()))
    # Three cells along z are one run in the sorted order, so nine runs cover a cell's surroundings.
    run_offsets = np.array([(x * shape[1] + y) * shape[2] for x in (-1, 0, 1) for y in (-1, 0, 1)])

    max_neighbour_count = min(len(points), 10 + int(_MAX_DENSITY * 4 / 3 * np.pi * cutoff**3))
    starts = np.zeros(len(points) + 1, np.int64)
    neighbours = np.empty(len(points) * (max_neighbour_count + 1), np.int32)
    if not _write_neighbours(
        np.ascontiguousarray(points), cutoff, cell_keys, order, cell_starts, run_offsets, starts, neighbours
    ):
        raise InputError("the atoms overlap: they are packed far more densely than any molecule's")
    return starts, neighbours[: starts[-1]]


@compile_function()
def _write_neighbours(
    points: Floats,
    cutoff: float,
    cell_keys: Ints,
    order: Ints,
    cell_starts: Ints,
    run_offsets: Ints,
    starts: Ints,
    neighbours: Ints,
) -> bool:
    """Fill `starts` and `neighbours`. Return False if `neighbours` is too short."""
    xs, ys, zs = points[order, 0], points[order, 1], points[order, 2]
    max_squared_distance = cutoff * cutoff + 1e-9  # includes a distance of `cutoff` despite rounding error
    count = np.uint64(0)
    for point in range(len(points)):
        if count + len(points) > len(neighbours):
            return False
        x, y, z = points[point, 0], points[point, 1], points[point, 2]
        for run_offset in run_offsets:
            cell = cell_keys[point] + run_offset
            for slot in range(np.uint64(cell_starts[cell - 1]), np.uint64(cell_starts[cell + 2])):
                other = order[slot]
                neighbours[count] = other
                is_near = (xs[slot] - x) ** 2 + (ys[slot] - y) ** 2 + (zs[slot] - z) ** 2 <= max_squared_distance
                count += np.uint64(is_near & (other != point))
        starts[point + 1] = count
    return True
