"""Clusterability statistics of a chain's Cα atoms."""

import numpy as np

from pipeline.arrays import Floats, Ints
from pipeline.jit import compile_function

_BIN_WIDTH = 4.0  # Å
_MIN_BIN_COUNT = 5
# Roberts's low-discrepancy sequence fills the unit cube evenly, so it needs fewer probes than random sampling.
_PROBES = (0.5 + np.arange(2048)[:, None] / 1.2207440846057596 ** np.arange(1, 4)) % 1


def compute_binned_dip(positions: Floats) -> float:
    """Return Hartigan's dip of `positions`, of shape (points,) in Å, in 4 Å bins.

    The dip is the distance from the cumulative distribution to the nearest one that is convex and then concave. The
    search narrows the modal interval until that no longer reduces the distance. As in the original KluDo, the result is
    0 for fewer than five bins.
    """
    counts = np.bincount(((positions - positions.min()) // _BIN_WIDTH).astype(int))
    if len(counts) < _MIN_BIN_COUNT:
        return 0.0
    upper_counts = counts.cumsum()
    lower_counts = upper_counts - counts  # the cumulative count before each bin
    max_deviation = 0.0
    while True:
        convex, convex_vertices = _compute_lower_hull(lower_counts)
        negated_concave, concave_vertices = _compute_lower_hull(-upper_counts)
        gaps = -negated_concave - convex
        widest_convex = convex_vertices[gaps[convex_vertices].argmax()]
        widest_concave = concave_vertices[::-1][gaps[concave_vertices[::-1]].argmax()]
        if gaps[widest_concave] > gaps[widest_convex]:
            low = convex_vertices[convex_vertices <= widest_concave][-1]
            high = widest_concave
        else:
            low = widest_convex
            high = concave_vertices[concave_vertices >= widest_convex][0]
        if max(gaps[widest_convex], gaps[widest_concave]) <= max_deviation or high == 0:
            return max_deviation / (2 * len(positions))
        max_deviation = max(
            max_deviation, (upper_counts - convex)[: low + 1].max(), (-negated_concave - lower_counts)[high:].max()
        )
        upper_counts = upper_counts[low : high + 1]
        lower_counts = lower_counts[low : high + 1]


def _compute_lower_hull(heights: Ints) -> tuple[Floats, Ints]:
    """Return the greatest convex minorant of the evenly spaced `heights`, and the indices of its vertices."""
    values = heights.tolist()
    vertices: list[int] = []
    for index, height in enumerate(values):
        while len(vertices) > 1:
            first, middle = vertices[-2:]
            if (values[middle] - values[first]) * (index - first) <= (height - values[first]) * (middle - first):
                break
            vertices.pop()
        vertices.append(index)
    return np.interp(np.arange(len(heights)), vertices, heights[vertices]), np.array(vertices)


def compute_hopkins(points: Floats) -> float:
    """Return the Hopkins statistic x / (x + y) of `points`, of shape (points, 3).

    x is the mean distance from a point to its nearest neighbour, and y is the mean distance from a uniform probe in the
    bounding box to the nearest point.
    """
    if len(points) < 2:
        return 0.0
    points = points - points.min(axis=0)
    rows = np.ascontiguousarray(points.T, np.float32)
    probes = np.ascontiguousarray((_PROBES * points.max(axis=0)).T, np.float32)
    point_distance = _compute_mean_nearest_distance(rows, rows, True)
    probe_distance = _compute_mean_nearest_distance(probes, rows, False)
    return point_distance / (point_distance + probe_distance) if point_distance else 0.0


@compile_function()
def _compute_mean_nearest_distance(queries: Floats, points: Floats, skip_self: bool) -> float:
    min_squared_distances = np.full(queries.shape[1], np.inf, np.float32)
    for point in range(points.shape[1]):
        x, y, z = points[0, point], points[1, point], points[2, point]
        previous_minimum = min_squared_distances[point] if skip_self else np.float32(0)
        for query in range(len(min_squared_distances)):
            dx, dy, dz = queries[0, query] - x, queries[1, query] - y, queries[2, query] - z
            min_squared_distances[query] = min(min_squared_distances[query], dx * dx + dy * dy + dz * dz)
        if skip_self:
            min_squared_distances[point] = previous_minimum
    return float(np.sqrt(min_squared_distances).mean())
