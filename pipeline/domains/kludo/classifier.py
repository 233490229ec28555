"""The single- or multi-domain classifier: bagged decision trees, stored as plain arrays."""

import hashlib
import zipfile
from dataclasses import asdict, dataclass, fields
from functools import cache
from pathlib import Path

import numpy as np

from pipeline.arrays import Floats, Ints
from pipeline.domains.kludo.feature_names import FEATURES
from pipeline.errors import ChopboardError

SHIPPED_CLASSIFIER = Path(__file__).with_name("classifier.npz")
LEAF = -1


@dataclass(frozen=True)
class Forest:
    """The concatenated nodes of all trees, each in preorder, so that a node's left child is the next node.

    The field names are the array names in a classifier's file, and their order affects the checksum.
    """

    roots: Ints  # (trees,): node indices
    features: Ints  # (nodes,): the index of the feature that a node tests, or LEAF
    values: Floats  # (nodes,): the largest value that goes left, or a leaf's fraction of multi-domain chains
    right_steps: Ints  # (nodes,): the offset from a node to its right child
    threshold: float  # the minimum vote of a multi-domain chain

    def compute_vote(self, features: Floats) -> float:
        """Return the trees' mean multi-domain fraction, from 0 to 1, for `features` of shape (78,)."""
        features = features.astype(np.float32)  # as in training
        nodes = self.roots.astype(int)
        while (is_internal := self.features[nodes] != LEAF).any():
            goes_left = features[self.features[nodes]] <= self.values[nodes]
            nodes += is_internal * np.where(goes_left, 1, self.right_steps[nodes])
        return float(self.values[nodes].mean())

    def compute_checksum(self) -> str:
        return hashlib.sha256(b"".join(np.asarray(array).tobytes() for array in asdict(self).values())).hexdigest()

    def save(self, path: Path) -> None:
        with path.open("wb") as stream:
            np.savez_compressed(stream, feature_names=list(FEATURES), **asdict(self))


@cache
def load_forest(path: Path | None = None) -> Forest:
    """Load a file from `chopboard train classifier`, or the shipped classifier if `path` is None."""
    try:
        with np.load(path or SHIPPED_CLASSIFIER) as arrays:
            if arrays["feature_names"].tolist() != list(FEATURES):
                raise ValueError("feature_names differs from FEATURES")
            return Forest(**{field.name: arrays[field.name][()] for field in fields(Forest)})
    except (OSError, ValueError, KeyError, EOFError, TypeError, zipfile.BadZipFile) as error:
        raise ChopboardError(f"{path}: not a classifier from `chopboard train classifier`") from error
