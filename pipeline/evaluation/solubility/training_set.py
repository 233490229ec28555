"""Recognising the sequences that the shipped solubility models were trained on. No prediction depends on this.

The sketches are in a file of their own, because the model file's checksum is the version of its predictions.
After training the models again, write them with `python -m pipeline.evaluation.solubility.training_set DIRECTORY`.
"""

import sys
from functools import cache
from pathlib import Path

from pipeline.domains.chopboard.sketches import SequenceSketches

SKETCHES_PATH = Path(__file__).with_name("training_fingerprints.txt")


def is_training_sequence(sequence: str) -> bool:
    """Return whether `sequence` is that of a training protein, is nearly the same, or contains most of one."""
    return _load_sketches().contains(sequence)


def compute_sketches(structure_directory: Path) -> SequenceSketches:
    from pipeline.structure.reading import read_entry  # the migrations import this module, and need no reader

    entries = map(read_entry, structure_directory.iterdir())
    return SequenceSketches.from_sequences(chain.sequence for entry in entries for chain in entry.chains.values())


@cache
def _load_sketches() -> SequenceSketches:
    return SequenceSketches.from_text(SKETCHES_PATH.read_text(encoding="ascii"))


if __name__ == "__main__":
    SKETCHES_PATH.write_text(compute_sketches(Path(sys.argv[1])).to_text() + "\n", encoding="ascii")
