"""Predicted models, whose B values are the predictor's confidence (pLDDT)."""

import re

import numpy as np

from pipeline.arrays import Floats, Mask
from pipeline.structure.chain import Chain

MIN_CONFIDENT_PLDDT = 70.0  # where AlphaFold DB's "low" confidence ends
_SMOOTHING_WINDOW = 5  # residues in the majority filter
_MIN_LINKER_LENGTH = 20  # residues; a shorter run of low confidence is a loop within a domain
_MIN_ORDERED_LENGTH = 15

_MIN_RESOLVABLE_PLDDT = 55.0  # experiments seldom resolve a residue below this value
_MIN_CONFIDENT_COUNT = 30


def get_plddt(chain: Chain) -> Floats:
    """Return the (residues,) pLDDT from 0 to 100. B values that are all at most 1 are rescaled."""
    return chain.b_values * (100 if chain.b_values.max() <= 1 else 1)


def filter_disordered(chain: Chain, min_plddt: float = MIN_CONFIDENT_PLDDT) -> Mask:
    """Return the (residues,) mask of tails and linkers below `min_plddt`, and of short confident runs between them.

    The mask is all false for an experimental structure.
    """
    if not chain.is_predicted:
        return np.zeros(len(chain), bool)
    padded = np.pad(get_plddt(chain), _SMOOTHING_WINDOW // 2, mode="edge")
    is_low = np.convolve(padded < min_plddt, np.ones(_SMOOTHING_WINDOW), "valid") > _SMOOTHING_WINDOW / 2
    states = np.where(is_low, b"d", b"o").tobytes()
    states = re.sub(rb"(?<=o)d{1,%d}(?=o)" % (_MIN_LINKER_LENGTH - 1), lambda loop: b"o" * len(loop[0]), states)
    if b"d" in states:
        short_ordered_run = rb"(?<!o)o{1,%d}(?!o)" % (_MIN_ORDERED_LENGTH - 1)
        states = re.sub(short_ordered_run, lambda run: b"d" * len(run[0]), states)
    return np.frombuffer(states, "S1") == b"d"


def filter_resolvable(chain: Chain) -> Mask:
    """Return the (residues,) mask of the part of a predicted model that an experiment would probably resolve.

    It excludes the first residue, low-confidence tails and flexible loops. It is all true for an experimental
    structure, and for a model with fewer than `_MIN_CONFIDENT_COUNT` confident residues.
    """
    confident_indices = np.flatnonzero(get_plddt(chain) >= MIN_CONFIDENT_PLDDT)
    if not chain.is_predicted or len(confident_indices) < _MIN_CONFIDENT_COUNT:
        return np.ones(len(chain), bool)
    indices = np.arange(len(chain))
    return (
        (get_plddt(chain) >= _MIN_RESOLVABLE_PLDDT)
        & (indices >= max(confident_indices[0], 1))
        & (indices <= confident_indices[-1])
    )
