"""Agreement between a chopping and a reference, by the measures of the KluDo paper.

Residues that are unassigned in the reference are ignored. Residues that are unassigned only in the chopping count as
errors.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import lru_cache
from math import comb
from sys import maxsize

from scipy.optimize import linear_sum_assignment

from pipeline.domains.chopping import UNASSIGNED, Chopping, Segment

OVERLAP_THRESHOLD = 0.85
ARI_THRESHOLD = 0.5
JOINT_REFERENCE = "scop_or_cath"
JOINT_SOURCES = ("cath", "scop")


class AgreementKind(StrEnum):
    CORRECT = "correct"
    OVERCUT = "overcut"
    UNDERCUT = "undercut"
    BOUNDARY = "boundary"
    OTHER = "other"


@dataclass(frozen=True)
class Agreement:
    kind: AgreementKind
    overlap: float  # the fraction of residues in matched domains
    ari: float  # the adjusted Rand index
    iou: float  # intersection over union of the matched domains, weighted by size
    boundary_shift: int | None  # the longest run of residues in the wrong domain; None if the domain counts differ

    @property
    def closeness(self) -> tuple[bool, bool, float]:
        """A sort key that is larger for a better agreement."""
        return self.kind == AgreementKind.CORRECT, self.kind == AgreementKind.BOUNDARY, self.overlap


@dataclass(frozen=True)
class Matching:
    """The one-to-one matching of two choppings' domains that maximises the number of shared residues."""

    table: list[list[int]]  # shared residue counts, by reference domain and domain; the last column is UNASSIGNED
    partners: dict[int, int]  # the reference domain's index, by the index of each matched domain
    disputed: list[Segment]  # the residues that are in a reference domain, but not in its matched domain


def match_domains(chopping: Chopping, reference: Chopping) -> Matching:
    runs = list(_intersect_segments(chopping, reference))
    table = [[0] * (len(chopping) + 1) for _ in reference.domains]
    for start, stop, row, column in runs:
        table[row][column] += stop - start
    rows, columns = linear_sum_assignment([row[:-1] for row in table] or [[]], maximize=True)
    partners = dict(zip(columns.tolist(), rows.tolist(), strict=True))
    disputed: list[Segment] = []
    for start, stop, row, column in runs:
        if partners.get(column) != row:
            disputed.append((disputed.pop()[0] if disputed and disputed[-1][1] == start else start, stop))
    return Matching(table, partners, disputed)


@lru_cache(maxsize=32768)  # the comparisons and the cases of one batch use the same pairs
def compare_choppings(chopping: Chopping, reference: Chopping) -> Agreement:
    """The kind is CORRECT if the domain counts are equal and the overlap is at least `OVERLAP_THRESHOLD`."""
    matching = match_domains(chopping, reference)
    table = matching.table
    row_sums = list(map(sum, table))
    column_sums = list(map(sum, zip(*table, strict=True)))
    pairs = [(table[row][column], row_sums[row], column_sums[column]) for column, row in matching.partners.items()]
    overlap = sum(shared_count for shared_count, _, _ in pairs) / sum(row_sums)
    iou = sum(
        row_sum * shared_count / (row_sum + column_sum - shared_count) for shared_count, row_sum, column_sum in pairs
    ) / sum(row_sums)
    if len(chopping) == len(reference):
        kind = AgreementKind.CORRECT if overlap >= OVERLAP_THRESHOLD else AgreementKind.BOUNDARY
        boundary_shift = max((stop - start for start, stop in matching.disputed), default=0)
    else:
        kind = AgreementKind.OVERCUT if len(chopping) > len(reference) else AgreementKind.UNDERCUT
        boundary_shift = None
    return Agreement(kind, overlap, _compute_adjusted_rand_index(table, row_sums, column_sums), iou, boundary_shift)


def do_choppings_agree(chopping: Chopping, reference: Chopping) -> bool:
    """Return whether `chopping` is correct against `reference`. Two choppings without domains agree."""
    if len(chopping) != len(reference):
        return False
    return not reference or compare_choppings(chopping, reference).kind == AgreementKind.CORRECT


def combine_agreements(agreements: Sequence[Agreement]) -> Agreement:
    """Return the paper's joint agreement with several references, with the measures of the closest one.

    The kind is CORRECT if any is. It is OVERCUT or UNDERCUT only if all are, and OTHER if the domain count lies between
    those of the references.
    """
    closest = max(agreements, key=lambda agreement: agreement.closeness)
    if {agreement.kind for agreement in agreements} == {AgreementKind.OVERCUT, AgreementKind.UNDERCUT}:
        return replace(closest, kind=AgreementKind.OTHER)
    return closest


def _intersect_segments(chopping: Chopping, reference: Chopping) -> Iterator[tuple[int, int, int, int]]:
    """Yield `(start, stop, row, column)` for each run of the reference's residues, in chain order.

    `row` is the domain index in `reference`, and `column` is that in `chopping`, or UNASSIGNED.
    """
    segments = iter(_sort_segments(chopping))
    segment_start = 0
    segment_stop = 0
    column = UNASSIGNED
    for start, stop, row in _sort_segments(reference):
        while start < stop:
            while segment_stop <= start:
                segment_start, segment_stop, column = next(segments, (maxsize, maxsize, UNASSIGNED))
            run_stop = min(stop, segment_start if start < segment_start else segment_stop)
            yield start, run_stop, row, UNASSIGNED if start < segment_start else column
            start = run_stop


def _sort_segments(chopping: Chopping) -> list[tuple[int, int, int]]:
    """Return `(start, stop, domain_index)` for each segment, in chain order."""
    return sorted([(*segment, index) for index, domain in enumerate(chopping.domains) for segment in domain])


def _compute_adjusted_rand_index(table: list[list[int]], row_sums: list[int], column_sums: list[int]) -> float:
    """An unassigned residue is a singleton cluster, so it contributes no pair."""
    shared_pair_count = sum([comb(count, 2) for row in table for count in row[:-1]])
    row_pair_count = sum([comb(size, 2) for size in row_sums])
    column_pair_count = sum([comb(size, 2) for size in column_sums[:-1]])
    if shared_pair_count == row_pair_count == column_pair_count:
        return 1.0
    expected_pair_count = row_pair_count * column_pair_count / comb(sum(row_sums), 2)
    return (shared_pair_count - expected_pair_count) / ((row_pair_count + column_pair_count) / 2 - expected_pair_count)
