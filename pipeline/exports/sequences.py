"""Domains' sequences as FASTA, including the residues that have no coordinates."""

import math
from collections.abc import Iterable, Iterator
from itertools import batched

import numpy as np

from pipeline.exports.records import ExportRecord
from pipeline.structure.chain import Chain
from pipeline.structure.full_sequence import FullSequence

_LINE_WIDTH = 60
_UNKNOWN_RESIDUE = "X"
_ALPHA_CARBON_SPACING = 3.8  # Å between successive Cα atoms
_MAX_BONDED_DISTANCE = 4.3  # Å; where the numbering skips, a longer step is a gap
_MAX_STRAINED_DISTANCE = 5.5  # Å; a longer step is a gap whatever the numbering
_MAX_NUMBERED_GAP = 500  # residues; a larger jump in the numbering marks a fusion, and gives no length


def format_fasta(records: Iterable[ExportRecord]) -> Iterator[str]:
    """Yield a record for each domain, with its segments joined."""
    for record in records:
        yield from _format_domains(record)


def _format_domains(record: ExportRecord) -> Iterator[str]:
    full_sequence = record.full_sequence or mark_gaps(record.unpack_chain())
    positions = full_sequence.label_seq_ids
    ranges = record.chopping.to_ted(record.labels).split(",")
    for index, domain in enumerate(record.chopping.domains):
        residues = "".join(full_sequence.residues[positions[start] - 1 : positions[stop - 1]] for start, stop in domain)
        unobserved_count = len(residues) - sum(stop - start for start, stop in domain)
        gap_annotation = (
            f" {'unobserved' if record.full_sequence else 'unknown'}={unobserved_count}" if unobserved_count else ""
        )
        yield f">{record.get_domain_name(index)} {ranges[index]} {record.description}{gap_annotation}\n"
        yield from ("".join(line) + "\n" for line in batched(residues, _LINE_WIDTH, strict=False))


def mark_gaps(chain: Chain) -> FullSequence:
    """Return the observed sequence, with an X for each residue that a break in the backbone shows to be missing.

    The author numbering gives a gap's length. Where it cannot, the gap gets the fewest residues that could span it.
    """
    distances = np.linalg.norm(np.diff(chain.alpha_carbons, axis=0), axis=1).tolist()
    skipped_counts = (np.diff(chain.residue_numbers) - 1).tolist()
    gap_lengths = [0, *map(_estimate_gap_length, distances, skipped_counts, strict=True)]
    residues = "".join(
        _UNKNOWN_RESIDUE * length + letter for length, letter in zip(gap_lengths, chain.sequence, strict=True)
    )
    return FullSequence(residues, (np.array(gap_lengths) + 1).cumsum().tolist())


def _estimate_gap_length(distance: float, skipped_count: int) -> int:
    if distance > _MAX_BONDED_DISTANCE and 0 < skipped_count <= _MAX_NUMBERED_GAP:
        return skipped_count
    if distance > _MAX_STRAINED_DISTANCE:
        return min(math.ceil(distance / _ALPHA_CARBON_SPACING) - 1, _MAX_NUMBERED_GAP)
    return 0
