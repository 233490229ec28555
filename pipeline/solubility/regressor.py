"""The regressor: a Gaussian process with a logistic link, as plain arrays.

A chain is represented by several views. One is its descriptors. Each of the others is the mean, over its
residues or contacts, of random ReLU features or of a language model's embeddings. The kernel is a sum over the views.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from pipeline.arrays import Floats, Ints
from pipeline.solubility.descriptors import compute_sequence_descriptors, compute_structure_descriptors
from pipeline.solubility.esm import embed_sequence
from pipeline.solubility.residues import Residues
from pipeline.structure.chain import Chain

INTERVAL_COVERAGE = 0.9  # of the prediction interval
MAX_STANDARD_SCORE = 4.0  # standard deviations
# The descriptors that explain a prediction, with the texts for a low and a high value. Results store these texts.
DRIVERS = {
    "log_length": ("short chain", "long chain"),
    "share_acidic": ("few acidic residues", "many acidic residues"),
    "net_charge": ("more negative charge", "less negative charge"),
    "lysine_excess": ("arginine for lysine", "lysine for arginine"),
    "share_aromatic": ("few aromatic residues", "many aromatic residues"),
    "share_L": ("little leucine", "much leucine"),
    "share_C": ("little cysteine", "much cysteine"),
    "most_hydrophobic_19": ("no hydrophobic stretch", "a hydrophobic stretch"),
    "early_at_rich_codons": ("few N-terminal Ile, Lys and Asn", "many N-terminal Ile, Lys and Asn"),
    "surface_hydrophobicity": ("polar surface", "hydrophobic surface"),
    "patch_extent_9_positive": ("few positive patches", "many positive patches"),
    "contacts_beyond_120": ("few long-range contacts", "many long-range contacts"),
    "share_strand": ("few strands", "many strands"),
}


class ResidueView(NamedTuple):
    inputs: Floats  # (residues, inputs)
    weights: Floats | None = None  # (residues,), for the weighted mean


@dataclass(frozen=True)
class Observation:
    """The regressor's inputs for one chain."""

    length: int
    descriptors: Mapping[str, float | np.floating]
    residue_views: Mapping[str, ResidueView]
    embedding: Floats | None = None

    @classmethod
    def from_chain(cls, chain: Chain, with_esm: bool = False) -> Observation:
        residues = Residues(chain)
        descriptors = compute_sequence_descriptors(residues)
        views = {"sequence": ResidueView(residues.compute_sequence_inputs())}
        if chain.has_side_chains:
            descriptors |= compute_structure_descriptors(residues)
            inputs = residues.compute_structure_inputs()
            views["surface"] = ResidueView(inputs, residues.exposure + 0.03)
            views["core"] = ResidueView(inputs, (1 - residues.exposure / 0.35).clip(0.02))
            views["contacts"] = ResidueView(residues.compute_contact_inputs())
        return cls(len(chain), descriptors, views, embed_sequence(chain.sequence) if with_esm else None)


@dataclass(frozen=True)
class View:
    """A projection of an observation to a point, and the training chains' points. Model files store the field names."""

    name: str
    layer: Floats  # (inputs + 1, features): random weights and biases for a view of residues, and otherwise empty
    mean: Floats  # (features,)
    spread: Floats  # (features,), the standard deviations
    axes: Floats  # (features, dimensions)
    levels: Ints  # (training chains, dimensions): their points, quantised in units of `steps`
    steps: Floats  # (dimensions,)
    weight: float

    @cached_property
    def points(self) -> Floats:
        return self.levels * self.steps

    def project(self, values: Floats) -> Floats:
        """Standardise the (n, features) `values`, and return their (n, dimensions) projection."""
        return ((values - self.mean) / self.spread).clip(-MAX_STANDARD_SCORE, MAX_STANDARD_SCORE).astype(
            np.float32
        ) @ self.axes

    def compute_similarity(self, observation: Observation, descriptor_names: list[str]) -> Floats:
        """Return this view's (training chains,) weighted kernel values for `observation`."""
        values = compute_view_values(self.name, self.layer, descriptor_names, observation)
        return self.weight * compute_matern_kernel(self.project(values[None]), self.points)[0]


@dataclass(frozen=True)
class Prediction:
    solubility: float
    low: float
    high: float
    drivers: dict[str, float]  # each one's effect on a typical chain's solubility, by descending magnitude


@dataclass(frozen=True)
class Regressor:
    descriptor_names: list[str]
    views: list[View]
    coefficients: Floats  # (training chains,)
    offset: float
    intervals: Floats  # (3, knots): predictions, and the lower and the upper bound for each
    driver_curves: Floats  # (drivers, 2, knots): a descriptor's values, and their effects
    lengths: Floats  # (2,): the range of chain lengths for which the interval is calibrated

    def predict(self, observation: Observation) -> Prediction:
        """Return the solubility from 0 to 1, with its interval. Outside `lengths`, the interval is 0 to 1."""
        similarity = sum(view.compute_similarity(observation, self.descriptor_names) for view in self.views)
        solubility = float(expit(self.offset + similarity @ self.coefficients))
        low, high = (float(np.interp(solubility, self.intervals[0], bounds)) for bounds in self.intervals[1:])
        if not self.lengths[0] <= observation.length <= self.lengths[1]:
            low, high = 0.0, 1.0
        names = [name for name in DRIVERS if name in self.descriptor_names]
        effects = {}
        for name, (knots, curve) in zip(names, self.driver_curves, strict=True):
            value = observation.descriptors[name]
            effects[DRIVERS[name][int(value > np.median(knots))]] = float(np.interp(value, knots, curve))
        drivers = dict(sorted(effects.items(), key=lambda item: -abs(item[1])))
        return Prediction(solubility, min(low, solubility), max(high, solubility), drivers)


def compute_view_values(name: str, layer: Floats, descriptor_names: list[str], observation: Observation) -> Floats:
    """Return the (features,) values of the view `name` for `observation`, before standardisation."""
    if name == "descriptors":
        return np.array([observation.descriptors[descriptor] for descriptor in descriptor_names])
    if name == "embedding":
        assert observation.embedding is not None
        return observation.embedding
    inputs, weights = observation.residue_views[name]
    if not len(inputs):  # a peptide may have no contact
        return np.zeros(layer.shape[1])
    return np.sqrt(np.average(np.maximum(inputs @ layer[:-1] + layer[-1], 0), axis=0, weights=weights))


def compute_scaled_distances(first: Floats, second: Floats) -> Floats:
    """Return √3 times the (n, m) Euclidean distances between the rows of the (n, d) `first` and the (m, d) `second`."""
    squared = (
        np.einsum("ij,ij->i", first, first)[:, None] - 2 * first @ second.T + np.einsum("ij,ij->i", second, second)
    )
    return np.sqrt(3 * squared.clip(0))


def compute_matern_kernel(first: Floats, second: Floats) -> Floats:
    """Return the (n, m) Matérn kernel of order 3/2 between the rows of the (n, d) `first` and the (m, d) `second`."""
    distances = compute_scaled_distances(first, second)
    return (1 + distances) * np.exp(-distances)
