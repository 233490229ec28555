"""The network's inputs: a chain's Cα trace and sequence, in fragments of five residues.

All features are invariant under rotation, translation and renumbering.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from pipeline.arrays import Floats, Ints, Mask
from pipeline.structure.amino_acids import STANDARD_LETTERS
from pipeline.structure.chain import Chain

FRAGMENT_SIZE = 5  # residues
NEIGHBOUR_COUNT = 14  # per residue, including the residue itself
WINDOW_SIZE = 160  # the maximum number of fragments in one run of the network
UNKNOWN_LETTER = len(STANDARD_LETTERS)
RESIDUE_FEATURE_COUNT = 16
EDGE_FEATURE_COUNT = 24
PAIR_FEATURE_COUNT = 16

_SEQUENCE_OFFSETS = np.array([-4, -3, -2, -1, 1, 2, 3, 4])
_TYPICAL_SPANS = np.array([9.0, 7.5, 6.0, 3.8, 3.8, 6.0, 7.5, 9.0], np.float32)  # Å between Cα atoms at those offsets
_SIDE_CHAIN_DISTANCE = 2.0  # Å from the Cα atom to the approximate centre of its side chain


@dataclass(frozen=True)
class Trace:
    points: Floats  # (residues, 3): Cα coordinates in Å
    letters: Ints  # (residues,): indices into STANDARD_LETTERS, or UNKNOWN_LETTER
    slots: Ints  # (residues,): ascending positions along the chain; slots 0 to 4 form the first fragment, and so on

    @classmethod
    def from_chain(cls, chain: Chain) -> Trace:
        letters = np.array(list(map(STANDARD_LETTERS.find, chain.sequence))) % (UNKNOWN_LETTER + 1)
        return cls(chain.alpha_carbons, letters, np.arange(len(chain)))

    def __len__(self) -> int:
        return len(self.points)

    def select(self, selection: Mask | slice) -> Trace:
        return Trace(self.points[selection], self.letters[selection], self.slots[selection])

    def compute_fragment_indices(self) -> Ints:
        """Return each residue's fragment index, of shape (residues,). Empty fragments are not counted."""
        return np.unique(self.slots // FRAGMENT_SIZE, return_inverse=True)[1]

    def compute_row_indices(self) -> Ints:
        """Return each residue's row in the arrays of `Inputs`, of shape (residues,)."""
        return self.compute_fragment_indices() * FRAGMENT_SIZE + self.slots % FRAGMENT_SIZE

    def compute_fragment_centres(self) -> Floats:
        """Return the centroids in Å, of shape (fragments, 3)."""
        fragment_indices = self.compute_fragment_indices()
        sums = np.column_stack([np.bincount(fragment_indices, axis) for axis in self.points.T])
        return sums / np.bincount(fragment_indices)[:, None]


class Inputs(NamedTuple):
    """Five rows per fragment, zero where there is no residue. The field names are the ONNX graph's input names."""

    letters: Ints  # (rows,)
    residues: Floats  # (rows, RESIDUE_FEATURE_COUNT); the first feature is 1
    neighbours: Ints  # (rows, NEIGHBOUR_COUNT): row indices
    edges: Floats  # (rows, NEIGHBOUR_COUNT, EDGE_FEATURE_COUNT)
    pairs: Floats  # (PAIR_FEATURE_COUNT, fragments, fragments)


def build_inputs(trace: Trace, padded_fragment_count: int = 0) -> Inputs:
    """Compute the features of `trace`. For a batch, the arrays are padded to `padded_fragment_count` fragments."""
    points = (trace.points - trace.points.mean(axis=0)).astype(np.float32)
    row_indices = trace.compute_row_indices()
    frames = _compute_frames(points)
    neighbour_indices = KDTree(trace.points).query(
        trace.points, np.minimum(np.arange(NEIGHBOUR_COUNT) + 1, len(trace))
    )[1]
    edges = _compute_edge_features(points, frames, neighbour_indices, trace.slots)
    pairs = _compute_pair_features(trace, points)
    padding = max(padded_fragment_count - pairs.shape[1], 0)

    def scatter_to_rows(values: np.ndarray) -> np.ndarray:
        rows = np.zeros(((pairs.shape[1] + padding) * FRAGMENT_SIZE, *values.shape[1:]), values.dtype)
        rows[row_indices] = values
        return rows

    residues = _compute_residue_features(points, frames, edges)
    padded_pairs = np.pad(pairs, ((0, 0), (0, padding), (0, padding))) if padding else pairs
    return Inputs(
        scatter_to_rows(trace.letters),
        scatter_to_rows(residues),
        scatter_to_rows(row_indices[neighbour_indices]),
        scatter_to_rows(edges),
        padded_pairs,
    )


def _normalise_vectors(vectors: Floats) -> Floats:
    """Scale to unit length. Short vectors tend to zero, so a degenerate trace has no arbitrary direction."""
    return vectors / np.sqrt(np.einsum("...i,...i->...", vectors, vectors) + 0.01)[..., None]


def _compute_frames(points: Floats) -> Floats:
    """Return local frames of shape (residues, 3 axes, 3): towards the side chain, along the chain, and across both."""
    steps = _normalise_vectors(np.diff(points, axis=0, prepend=points[:1], append=points[-1:]))
    outward = _normalise_vectors(steps[:-1] - steps[1:])
    along = _normalise_vectors(steps[:-1] + steps[1:])
    return np.stack([outward, along, np.cross(outward, along)], axis=1)


def _compute_edge_features(points: Floats, frames: Floats, neighbour_indices: Ints, slots: Ints) -> Floats:
    offsets = points[neighbour_indices] - points[:, None]
    other_frames = frames[neighbour_indices]
    distances = np.sqrt(np.einsum("ijk,ijk->ij", offsets, offsets)).clip(max=20)
    side_offsets = offsets + _SIDE_CHAIN_DISTANCE * (other_frames[:, :, 0] - frames[:, None, 0])
    side_distances = np.sqrt(np.einsum("ijk,ijk->ij", side_offsets, side_offsets)).clip(max=20)
    directions = _normalise_vectors(offsets)
    own_axes = frames.transpose(0, 2, 1)
    separations = (slots[neighbour_indices] - slots[:, None]).astype(np.float32)
    absolute_separations = np.abs(separations)
    features = np.empty((*neighbour_indices.shape, EDGE_FEATURE_COUNT), np.float32)
    features[..., :3] = 1.7 * directions @ own_axes
    features[..., 3:6] = 1.7 * np.einsum("ijak,ijk->ija", other_frames, directions)
    features[..., 6:15] = 1.7 * (other_frames.reshape(len(points), -1, 3) @ own_axes).reshape(
        *neighbour_indices.shape, 9
    )
    scalars = [
        (distances - 7) / 2,
        (side_distances - 7) / 2,
        2 * np.exp(-((distances - 4.8) ** 2)),  # as between paired strands
        2 * np.exp(-((side_distances / 5) ** 4)),
        np.sign(separations),
        np.log1p(absolute_separations.clip(max=400)) / 1.5 - 1,
        2 * (absolute_separations == 0),
        2 * (absolute_separations == 1),
        2 * (absolute_separations > 5) - 1,
    ]
    features[..., 15:] = np.stack(scalars, axis=-1)
    return features


def _compute_residue_features(points: Floats, frames: Floats, edges: Floats) -> Floats:
    indices = np.arange(len(points))
    offsets = points[(indices[:, None] + _SEQUENCE_OFFSETS).clip(0, len(points) - 1)] - points[:, None]
    spans = ((np.linalg.norm(offsets, axis=2) - _TYPICAL_SPANS) / 2).clip(-3, 3)
    twists = (
        np.einsum("ijk,ik->ij", _normalise_vectors(offsets[:, [2, 5]]), frames[:, 2]) * 2
    )  # the sign gives a turn's handedness
    terminus_proximities = [2 * np.exp(-indices / 8), 2 * np.exp(-indices[::-1] / 8)]
    burial = [edges[:, -1, 15] - 1, 3 * edges[:, :, 0].mean(axis=1), edges[:, :, 18].sum(axis=1) / 3 - 1]
    return np.column_stack([np.ones(len(points)), spans, twists, *terminus_proximities, *burial]).astype(np.float32)


def _compute_pair_features(trace: Trace, points: Floats) -> Floats:
    first_indices = np.flatnonzero(np.diff(trace.slots // FRAGMENT_SIZE, prepend=-1))
    last_indices = np.append(first_indices[1:], len(points)) - 1
    centres = (trace.compute_fragment_centres() - trace.points.mean(axis=0)).astype(np.float32)
    axes = _normalise_vectors(points[last_indices] - points[first_indices])
    offsets = centres - centres[:, None]
    distances = np.sqrt(np.einsum("ijk,ijk->ij", offsets, offsets))
    axial_cosines = np.einsum("ijk,ik->ij", offsets, axes) / (distances + 1)
    triple_products = np.einsum("ijk,ijk->ij", np.cross(axes[:, None], offsets), axes[None]) / (distances + 1)
    fragment_positions = (trace.slots[first_indices] // FRAGMENT_SIZE).astype(np.float32)
    separations = fragment_positions - fragment_positions[:, None]
    absolute_separations = np.abs(separations).clip(max=WINDOW_SIZE)
    features = [
        np.log1p(distances.clip(max=150) / 4) * 2 - 3.5,
        *(2 * np.exp(-((distances / scale) ** 2)) for scale in (7, 11, 16, 24, 36)),
        1.5 * axial_cosines,
        1.5 * axial_cosines.T,
        1.5 * axes @ axes.T,
        1.5 * triple_products,
        np.sign(separations),
        np.log1p(absolute_separations) - 2.5,
        *(2 * np.exp(-absolute_separations / scale) for scale in (0.7, 3, 12)),
        2 * np.sign(separations) * np.exp(-absolute_separations / 2),
    ]
    return np.stack(features, dtype=np.float32)
