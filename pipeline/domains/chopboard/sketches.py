"""MinHash sketches that identify a model's training sequences and their near duplicates. No prediction uses them."""

import base64
import zlib
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from pipeline.arrays import Ints

_KMER_LENGTH = 8  # residues
_SKETCH_SIZE = 8
_MIN_MATCH_COUNT = 4  # at 95% identity, two k-mers in three are unchanged


@dataclass(frozen=True)
class SequenceSketches:
    min_hashes: Ints  # (sequences, _SKETCH_SIZE): each sequence's lowest k-mer hashes, padded with 0

    @classmethod
    def from_sequences(cls, sequences: Iterable[str]) -> SequenceSketches:
        rows = [
            np.append(_hash_kmers(sequence), np.zeros(_SKETCH_SIZE, np.uint32))[:_SKETCH_SIZE]
            for sequence in sorted(set(sequences))
        ]
        return cls(np.array(rows, "<u4"))

    @classmethod
    def from_text(cls, text: str) -> SequenceSketches:
        return cls(np.frombuffer(base64.b64decode(text), "<u4").reshape(-1, _SKETCH_SIZE))

    def to_text(self) -> str:
        return base64.b64encode(self.min_hashes.tobytes()).decode()

    def contains(self, sequence: str) -> bool:
        """Return whether `sequence` contains most of a sketched sequence, as a near duplicate or a fusion does."""
        hashes = _hash_kmers(sequence)
        # A bitmap of the hashes' low 16 bits rejects nearly all sketches in one pass.
        is_present = np.zeros(2**16, bool)
        is_present[hashes & 0xFFFF] = True
        candidates = self.min_hashes[is_present[self.min_hashes & 0xFFFF].sum(axis=1) >= _MIN_MATCH_COUNT]
        return bool((np.isin(candidates, hashes).sum(axis=1) >= _MIN_MATCH_COUNT).any())


def _hash_kmers(sequence: str) -> Ints:
    """Return the distinct hashes of the k-mers of `sequence`, in ascending order."""
    letters = sequence.encode()
    kmers = (letters[start : start + _KMER_LENGTH] for start in range(len(letters) - _KMER_LENGTH + 1))
    return np.unique(np.fromiter(map(zlib.crc32, kmers), np.uint32))
