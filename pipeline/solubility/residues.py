"""Per-residue properties of a chain, and the regressor's input matrices that are built from them."""

from functools import cached_property

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.sparse import csr_array

from pipeline.arrays import Floats, Ints, Mask
from pipeline.graphs.contacts import build_distance_graph
from pipeline.structure.accessibility import compute_accessible_areas
from pipeline.structure.amino_acids import STANDARD_LETTERS, get_maximum_area
from pipeline.structure.chain import Chain
from pipeline.structure.secondary import annotate_secondary_structure

CLASSES = {
    "aliphatic": "AILMV",
    "aromatic": "FWY",
    "basic": "KR",
    "acidic": "DE",
    "polar": "HNQST",
    "turning": "GP",
}
_FINER_CLASSES = ("R", "K", "C", "FITVWY", "AEKLMQ")  # the last two favour strands and helices
_MAX_CONTACT_DISTANCE = 8.0  # Å between centres of mass
_MAX_NEIGHBOUR_DISTANCE = 13.0  # Å between centres of mass
_NEIGHBOUR_KERNEL_WIDTH = 7.0  # Å
_TERMINUS_DECAY_LENGTH = 20  # residues


def _build_membership_matrix(groups: tuple[str, ...]) -> Floats:
    """Return the (20, groups) matrix that is 1 where a standard letter is in a group."""
    return np.array([[letter in group for group in groups] for letter in STANDARD_LETTERS], float)


def _normalise_rows(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-6)


class Residues:
    """Per-residue properties of `chain`. None uses B values, so they apply to experiments and predictions alike.

    `types` is the (residues, 20) one-hot encoding over `STANDARD_LETTERS`, and `classes` the (residues, 6) encoding
    over `CLASSES`. `charges` and `hydrophobicity` have shape (residues,).
    """

    def __init__(self, chain: Chain) -> None:
        self.chain = chain
        self.hydrophobicity = chain.hydrophobicity
        letters = np.frombuffer(chain.sequence.encode(), "S1")
        self.types = (letters[:, None] == np.frombuffer(STANDARD_LETTERS.encode(), "S1")).astype(float)
        self.classes = self.types @ _build_membership_matrix(tuple(CLASSES.values()))
        self.charges = self.get_class_indicator("basic") - self.get_class_indicator("acidic")

    def __len__(self) -> int:
        return len(self.chain)

    def get_class_indicator(self, name: str) -> Floats:
        """Return a (residues,) array that is 1 for the residues of the class `name`, and 0 otherwise."""
        return self.classes[:, list(CLASSES).index(name)]

    @cached_property
    def areas(self) -> Floats:
        """The (residues,) solvent-accessible areas in Å²."""
        return compute_accessible_areas(self.chain)

    @cached_property
    def exposure(self) -> Floats:
        """The (residues,) relative accessibilities, from 0 to 1."""
        return np.minimum(self.areas / [get_maximum_area(letter) for letter in self.chain.sequence], 1)

    @cached_property
    def secondary_classes(self) -> Floats:
        """The (residues, 3) one-hot encoding of helix, strand and loop."""
        states = np.array(list(annotate_secondary_structure(self.chain)))
        return np.column_stack([np.isin(states, list(group)) for group in ("HGI", "EB", "-")]).astype(float)

    @cached_property
    def distances(self) -> csr_array:
        """The (residues, residues) distances between centres of mass in Å, up to `_MAX_NEIGHBOUR_DISTANCE`."""
        return build_distance_graph(self.chain.residue_centres, _MAX_NEIGHBOUR_DISTANCE)

    @cached_property
    def separations(self) -> Ints:
        """The sequence separation for each stored element of `distances`."""
        return np.abs(np.repeat(np.arange(len(self)), np.diff(self.distances.indptr)) - self.distances.indices)

    @cached_property
    def is_contact(self) -> Mask:
        """Whether each stored element of `distances` is a contact between residues more than two apart."""
        return (self.distances.data < _MAX_CONTACT_DISTANCE) & (self.separations > 2)

    def build_weighted_graph(self, weights: Floats | Mask) -> csr_array:
        """Return the graph `distances` with its stored elements replaced by `weights`."""
        return csr_array((weights.astype(float), self.distances.indices, self.distances.indptr), self.distances.shape)

    def compute_sequence_inputs(self) -> Floats:
        """Return (residues, 34) inputs: type, chemistry smoothed along the sequence, and proximity to the termini."""
        terminus_proximity = np.exp(-np.arange(len(self)) / _TERMINUS_DECAY_LENGTH)
        smoothed = gaussian_filter1d(self._properties, 7, axis=0)
        return np.column_stack([self.types, smoothed, terminus_proximity, terminus_proximity[::-1]]).astype(np.float32)

    def compute_structure_inputs(self) -> Floats:
        """Return (residues, 92) inputs: the sequence inputs, conformation, burial, and neighbours' chemistry."""
        kernel_weights = np.exp(-((self.distances.data / _NEIGHBOUR_KERNEL_WIDTH) ** 2))
        neighbour_weights = self.build_weighted_graph(kernel_weights)
        weight_sums = neighbour_weights.sum(axis=1)[:, None] + 0.3
        torsions = self._compute_torsions()
        return np.column_stack(
            [
                *(self.compute_sequence_inputs(), self._properties, gaussian_filter1d(self._properties, 2, axis=0)),
                neighbour_weights
                @ np.column_stack([self._properties, self._properties * self.exposure[:, None]])
                / weight_sums,
                *(
                    self.secondary_classes[:, :2],
                    neighbour_weights @ self.secondary_classes[:, :2] / weight_sums,
                    np.sin(torsions),
                    np.cos(torsions),
                ),
                *(self.exposure, np.diff(self.distances.indptr)),
                self.build_weighted_graph(kernel_weights * np.log(self.separations)).sum(axis=1) / weight_sums[:, 0],
                self.build_weighted_graph(kernel_weights * (self.separations > 60)).sum(axis=1),
            ]
        ).astype(np.float32)

    def compute_contact_inputs(self) -> Floats:
        """Return (contacts, 17) inputs: both residues' torsions and backbone directions, and their separation."""
        first = np.repeat(np.arange(len(self)), np.diff(self.distances.indptr))
        is_selected = self.is_contact & (first < self.distances.indices)
        first, second = first[is_selected], self.distances.indices[is_selected]
        positions = self.chain.alpha_carbons
        torsions = self._compute_torsions()
        log_separations = np.log(second - first)
        torsion_features = np.column_stack(
            [function(np.roll(torsions, shift)) for shift in (0, 1) for function in (np.sin, np.cos)]
        )
        padded = np.pad(positions, ((1, 1), (0, 0)), "edge")
        offsets = positions[second] - positions[first]
        directions = _normalise_rows(padded[2:] - padded[:-2])
        contact_directions = _normalise_rows(offsets)
        pairs = (
            (directions[first], directions[second]),
            (directions[first], contact_directions),
            (directions[second], contact_directions),
        )
        return np.column_stack(
            [
                *(torsion_features[first], torsion_features[second], np.linalg.norm(offsets, axis=1)),
                *((left * right).sum(axis=1) for left, right in pairs),
                *[log_separations] * 3,  # repeated to increase its weight in the random features
                *(np.sin(3 * log_separations), np.cos(3 * log_separations)),
            ]
        ).astype(np.float32)

    @cached_property
    def _properties(self) -> Floats:
        return np.column_stack(
            [self.classes, self.types @ _build_membership_matrix(_FINER_CLASSES), self.hydrophobicity]
        )

    def _compute_torsions(self) -> Floats:
        """Return the (residues,) dihedral angles of Cα(i − 1) to Cα(i + 2) in radians, or 0 where undefined."""
        steps = np.diff(self.chain.alpha_carbons, axis=0)
        torsions = np.zeros(len(self))
        first_normals, second_normals = np.cross(steps[:-2], steps[1:-1]), np.cross(steps[1:-1], steps[2:])
        sines = (steps[:-2] * second_normals).sum(axis=1) * np.linalg.norm(steps[1:-1], axis=1)
        torsions[1:-2] = np.arctan2(sines, (first_normals * second_normals).sum(axis=1))
        return torsions
