"""The attributed residue graph of a molecule, as Livi, Giuliani and Sadeghian define it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from Bio.SeqUtils import ProtParamData as scales
from scipy.sparse import csr_array, triu

from pipeline.arrays import Floats, Ints
from pipeline.graphs.contacts import build_distance_graph
from pipeline.graphs.paths import count_distances
from pipeline.structure.amino_acids import STANDARD_LETTERS, get_maximum_area, get_volume
from pipeline.structure.chain import Chain

MIN_EDGE_LENGTH = 4.0  # Å between two residues' centres of mass
MAX_EDGE_LENGTH = 8.0


@dataclass(frozen=True)
class ResidueGraph:
    """A graph whose vertices are the residues of all `chains`, in order."""

    chains: Sequence[Chain]
    centres: Floats  # (residues, 3), in Å
    distances: csr_array  # (residues, residues); the edge lengths in Å

    @classmethod
    def from_chains(cls, chains: Sequence[Chain]) -> ResidueGraph:
        centres = np.concatenate([chain.residue_centres for chain in chains])
        return cls(chains, centres, build_distance_graph(centres, MAX_EDGE_LENGTH, MIN_EDGE_LENGTH))

    @property
    def sequence(self) -> str:
        return "".join(chain.sequence for chain in self.chains)

    @property
    def degree_counts(self) -> Ints:
        """The (maximum degree + 1,) counts of vertices by degree."""
        return np.bincount(np.diff(self.distances.indptr))

    @property
    def distance_counts(self) -> Ints:
        """The (diameter + 1,) counts of ordered vertex pairs by shortest-path length."""
        return count_distances(self.distances)

    @property
    def vertex_labels(self) -> Floats:
        """The (residues, 3) amino acid components. A non-standard residue has their mean, which is 0."""
        components = dict(zip(STANDARD_LETTERS, compute_amino_acid_components(), strict=True))
        return np.array([components.get(letter, np.zeros(3)) for letter in self.sequence])


@cache
def compute_amino_acid_components() -> Floats:
    """Return the (20, 3) first principal components of eight amino acid scales, with each largest score positive."""
    published_scales = (scales.kd, scales.hw, scales.em, scales.ja, scales.Flex)
    charges = {"D": -1, "E": -1, "K": 1, "R": 1}
    table = np.array(
        [
            [
                *(scale[letter] for scale in published_scales),
                get_volume(letter),
                get_maximum_area(letter),
                charges.get(letter, 0),
            ]
            for letter in STANDARD_LETTERS
        ]
    )
    left_vectors, singular_values, _ = np.linalg.svd(
        (table - table.mean(axis=0)) / table.std(axis=0), full_matrices=False
    )
    scores = (left_vectors * singular_values)[:, :3]
    return scores * np.sign(scores[np.abs(scores).argmax(axis=0), range(3)])


def describe_graph(chain: Chain) -> dict[str, Any]:
    """Return the graph of `chain` as JSON-serialisable lists. Its edges have 1-based residue positions."""
    graph = ResidueGraph.from_chains([chain])
    edges = triu(graph.distances, format="coo")
    return {
        "vertex_labels": graph.vertex_labels.round(4).tolist(),
        "edges": (np.column_stack([edges.row, edges.col]) + 1).tolist(),
        "edge_labels": edges.data.round(3).tolist(),
        "degree_counts": graph.degree_counts.tolist(),
        "distance_counts": graph.distance_counts.tolist(),
    }
