"""Training samples and their augmentation."""

from dataclasses import dataclass, replace

import numpy as np

from pipeline.arrays import Floats, Ints, Mask
from pipeline.domains.chopboard.inputs import FRAGMENT_SIZE, UNKNOWN_LETTER, WINDOW_SIZE, Trace
from pipeline.domains.chopping import UNASSIGNED

FOLD_CLASS_COUNT = 256
_MIN_CROP_LENGTH = 25  # residues
# Neither transformation changes the domains.
_REVERSAL_PROBABILITY = 0.35
_REFLECTION_PROBABILITY = 0.25


@dataclass(frozen=True)
class Sample:
    trace: Trace
    memberships: Ints  # (2, residues): the domain index in CATH and in SCOP; all UNASSIGNED for a missing reference
    folds: Ints  # (residues,): the class of the CATH domain's topology, or UNASSIGNED
    group_size: int  # the number of chains in its group

    @property
    def is_multi_domain(self) -> bool:
        return bool(self.memberships.max() > 0)

    def select(self, selection: Mask | slice) -> Sample:
        return Sample(
            self.trace.select(selection), self.memberships[:, selection], self.folds[selection], self.group_size
        )


def crop_sample(sample: Sample, rng: np.random.Generator) -> Sample:
    """Return a random crop that fits a window. It may lack domains, termini and loops, be reversed, and be shifted."""
    length = len(sample.trace)
    membership = sample.memberships[0]
    is_selected = np.ones(length, bool)
    if membership.max() > 0 and rng.random() < 0.2:
        first, last = np.sort(rng.integers(membership.max() + 1, size=2))
        domain_residues = np.flatnonzero((membership >= first) & (membership <= last))
        is_selected[: domain_residues[0]] = is_selected[domain_residues[-1] + 1 :] = False
        is_selected &= (membership == UNASSIGNED) | (membership >= first) & (membership <= last)
    if rng.random() < 0.5:
        is_selected[: rng.integers(6)] = is_selected[length - rng.integers(6) :] = False
    for start in rng.integers(length, size=rng.poisson(length / 250)):
        is_selected[start : start + rng.integers(1, 8)] = False
    if is_selected.sum() >= _MIN_CROP_LENGTH:
        sample = sample.select(is_selected)
    if rng.random() < _REVERSAL_PROBABILITY:
        sample = sample.select(slice(None, None, -1))
    slots = np.arange(len(sample.trace)) + rng.integers(FRAGMENT_SIZE)
    sample = replace(sample, trace=replace(sample.trace, slots=slots))
    if slots[-1] < WINDOW_SIZE * FRAGMENT_SIZE:
        return sample
    centres = sample.trace.compute_fragment_centres()
    nearest_indices = np.linalg.norm(centres - rng.choice(centres), axis=1).argsort()[:WINDOW_SIZE]
    return sample.select(np.isin(sample.trace.compute_fragment_indices(), nearest_indices))


def distort_trace(trace: Trace, rng: np.random.Generator) -> Trace:
    """Apply a random deformation, noise, reflection and sequence masking, against overfitting."""
    waves = np.sin(trace.points @ rng.normal(0, 0.06, (3, 6)) + rng.uniform(0, 2 * np.pi, 6))
    deformation: Floats = waves @ rng.normal(0, 0.7 * rng.random(), (6, 3))
    noise = rng.normal(0, 0.35 * rng.random(), trace.points.shape)
    is_masked = rng.random(len(trace)) < (1 if rng.random() < 0.1 else 0.5 * rng.random())
    handedness = -1 if rng.random() < _REFLECTION_PROBABILITY else 1
    return Trace(
        handedness * (trace.points + deformation + noise),
        np.where(is_masked, UNKNOWN_LETTER, trace.letters),
        trace.slots,
    )
