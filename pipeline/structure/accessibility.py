"""Solvent accessibility, with DSSP's radii and sample points (Kabsch and Sander 1983)."""

from functools import lru_cache

import numpy as np

from pipeline.arrays import Floats, Ints
from pipeline.jit import compile_function
from pipeline.structure.amino_acids import get_maximum_area
from pipeline.structure.chain import Chain
from pipeline.structure.neighbours import find_neighbours
from pipeline.structure.secondary import filter_complete_backbone

UNKNOWN_ACCESSIBILITY = 0.5
_PROBE_RADIUS = 1.4  # Å, like the atomic radii
_BACKBONE_RADII = {b"N": 1.65, b"CA": 1.87, b"C": 1.76, b"O": 1.4}
_SIDE_CHAIN_RADIUS = 1.8
_CAP_BATCH_SIZE = 8  # neighbours that are tested before the buried points are removed


def _build_golden_spiral(half_count: int) -> Floats:
    """Return (3, 2 × `half_count` + 1) unit vectors that are evenly distributed on the sphere."""
    steps = np.arange(-half_count, half_count + 1)
    golden_ratio = (1 + np.sqrt(5)) / 2
    latitude, longitude = np.arcsin(2 * steps / len(steps)), 2 * np.pi * steps / golden_ratio
    directions = [np.sin(longitude) * np.cos(latitude), np.cos(longitude) * np.cos(latitude), np.sin(latitude)]
    return np.array(directions, np.float32)


_SPHERE = _build_golden_spiral(200)


@lru_cache(maxsize=1)  # shared by KluDo's features and the solubility model
def compute_accessible_areas(chain: Chain) -> Floats:
    """Return the (residues,) solvent-accessible areas of the isolated `chain` in Å² (Shrake and Rupley 1973)."""
    radii = np.full(len(chain.atom_names), _SIDE_CHAIN_RADIUS + _PROBE_RADIUS)
    for name, radius in _BACKBONE_RADII.items():
        radii[chain.atom_names == name] = radius + _PROBE_RADIUS
    starts, neighbours = find_neighbours(chain.coordinates, 2 * radii.max())
    exposed = _compute_exposed_fractions(chain.coordinates, radii, starts, neighbours, _SPHERE)
    return np.bincount(chain.atom_residues, 4 * np.pi * radii**2 * exposed).astype(float)


def compute_relative_accessibility(chain: Chain) -> Floats:
    """Return the (residues,) ratios of accessible to maximum area, from 0 to 1; 0.5 for an incomplete backbone."""
    fractions = compute_accessible_areas(chain) / [get_maximum_area(letter) for letter in chain.sequence]
    return np.where(filter_complete_backbone(chain), np.minimum(fractions, 1), UNKNOWN_ACCESSIBILITY)


@compile_function()
def _compute_exposed_fractions(
    centres: Floats, radii: Floats, starts: Ints, neighbours: Ints, sphere: Floats
) -> Floats:
    """Return the (atoms,) fractions of the points of `sphere` that no neighbour buries.

    A neighbour buries the cap of directions u with u · offset > height. Large caps are applied first, so that few
    points remain for the others.
    """
    fractions = np.empty(len(centres))
    max_neighbour_count = np.diff(starts).max()
    caps = np.zeros((2 * max_neighbour_count + _CAP_BATCH_SIZE, 4), np.float32)
    xs, ys, zs = sphere[0].copy(), sphere[1].copy(), sphere[2].copy()
    burial = np.empty(sphere.shape[1], np.float32)
    for atom in range(len(centres)):
        first = last = max_neighbour_count  # large caps are prepended, and the others appended
        for other in neighbours[starts[atom] : starts[atom + 1]]:
            dx = centres[other, 0] - centres[atom, 0]
            dy = centres[other, 1] - centres[atom, 1]
            dz = centres[other, 2] - centres[atom, 2]
            squared_distance = dx * dx + dy * dy + dz * dz
            is_large = squared_distance < 14
            row = first - 1 if is_large else last
            caps[row, 0], caps[row, 1], caps[row, 2] = dx, dy, dz
            caps[row, 3] = (squared_distance + radii[atom] ** 2 - radii[other] ** 2) / (2 * radii[atom])
            first -= is_large
            last += not is_large

        exposed_count = sphere.shape[1]
        for point in range(exposed_count):
            xs[point], ys[point], zs[point] = sphere[0, point], sphere[1, point], sphere[2, point]
        while exposed_count and first < last:
            # A multiple of the SIMD width is faster than a loop with a remainder.
            padded_count = min((exposed_count + 31) // 32 * 32, len(burial))
            burial[:padded_count] = -1
            for row in range(first, min(first + _CAP_BATCH_SIZE, last)):
                dx, dy, dz, height = caps[row, 0], caps[row, 1], caps[row, 2], caps[row, 3]
                for point in range(padded_count):
                    burial[point] = max(burial[point], xs[point] * dx + ys[point] * dy + zs[point] * dz - height)
            first += _CAP_BATCH_SIZE
            remaining_count = np.uint64(0)
            for point in range(exposed_count):
                xs[remaining_count], ys[remaining_count], zs[remaining_count] = xs[point], ys[point], zs[point]
                remaining_count += np.uint64(burial[point] <= 0)
            exposed_count = np.int64(remaining_count)
        fractions[atom] = exposed_count / sphere.shape[1]
    return fractions
