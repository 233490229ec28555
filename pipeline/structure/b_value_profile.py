"""Features that tell a profile of confidence values (pLDDT) from one of B factors.

Confidence is high where a chain is ordered and buried, and B factors are low there, so most features change sign.
"""

import numpy as np

from pipeline.arrays import Floats
from pipeline.structure.chain import Chain
from pipeline.structure.confidence import MIN_CONFIDENT_PLDDT, get_plddt

MIN_PROFILE_LENGTH = 6  # residues
_BURIAL_RADIUS = 12.0  # Å
_MIN_CORE_NEIGHBOUR_COUNT = 24
_DISTANCE_BLOCK_ROWS = 512
_MAX_ALPHA_CARBON_STEP = 4.5  # Å; consecutive Cα atoms are 3.8 Å apart
_MAX_HELIX_SPAN = 6.7  # Å, from Cα(i) to Cα(i + 4)
_TERMINUS_INDICES = [0, 1, -2, -1]


def compute_profile_features(chain: Chain) -> dict[str, float]:
    """Return the features of a chain of at least `MIN_PROFILE_LENGTH` residues. Each lies between -1 and 1."""
    values, positions = get_plddt(chain).astype(float), chain.alpha_carbons
    scores = (values - values.mean()) / (values.std() or 1)
    median, burial = float(np.median(values)), _count_neighbours(positions)
    steps = np.linalg.norm(np.diff(positions, axis=0), axis=1)
    is_helical = np.linalg.norm(positions[4:] - positions[:-4], axis=1) < _MAX_HELIX_SPAN
    return {
        "burial_correlation": _correlate(values, burial),
        "local_burial_correlation": _correlate(np.diff(values), np.diff(burial)),
        "helix_correlation": _correlate(values[2:-2], is_helical.astype(float)),
        "hydrophobicity_correlation": _correlate(values, chain.hydrophobicity),
        # Confidence is smooth where it is high, and B factors are smooth where they are low.
        "roughness_correlation": _correlate(values[1:] + values[:-1], np.abs(np.diff(values))),
        "autocorrelation": _correlate(values[1:], values[:-1]),
        "terminus_contrast": float(np.tanh(scores[_TERMINUS_INDICES].mean() / 2)),
        "median": median / 100,
        "buried_low_fraction": float(np.mean((values < MIN_CONFIDENT_PLDDT) & (burial >= _MIN_CORE_NEIGHBOUR_COUNT))),
        # A predictor builds every residue and numbers from 1, and users trim models to their confident parts.
        "is_low_with_break": float(median < MIN_CONFIDENT_PLDDT and steps.max() > _MAX_ALPHA_CARBON_STEP),
        "is_low_with_offset": float(median < MIN_CONFIDENT_PLDDT and chain.residue_numbers[0] != 1),
    }


def _count_neighbours(positions: Floats) -> Floats:
    """Return how many of `positions` lie within `_BURIAL_RADIUS` of each. A k-d tree would be slow to import."""
    centred = (positions - positions.mean(axis=0)).astype(np.float32)
    half_norms = (centred**2).sum(axis=1) / 2
    counts = []
    for start in range(0, len(centred), _DISTANCE_BLOCK_ROWS):
        rows = slice(start, start + _DISTANCE_BLOCK_ROWS)
        products = centred[rows] @ centred.T - half_norms
        counts.append((products > half_norms[rows, None] - _BURIAL_RADIUS**2 / 2).sum(axis=1))
    return np.concatenate(counts).astype(float)


def _correlate(first: Floats, second: Floats) -> float:
    """Return Pearson's correlation coefficient, or 0 if either array is constant."""
    first, second = first - first.mean(), second - second.mean()
    return float(first @ second / (np.sqrt((first @ first) * (second @ second)) or 1))
