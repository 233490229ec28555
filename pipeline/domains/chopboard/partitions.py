"""Likely partitions of the fragments, given the logit that each pair shares a domain."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from pipeline.arrays import Floats, Ints
from pipeline.jit import compile_function

type Part = tuple[int, ...]  # ascending fragment indices
type Partition = frozenset[Part]

INDIVISIBLE_LOGIT = 10.0  # the cohesion of a part that is too small to split
_MAX_EDITS_PER_KIND = 3  # the number of single splits, and of single merges, that are proposed


class Split(NamedTuple):
    cohesion: float  # the mean logit between the halves
    halves: tuple[Part, ...]


class Partitioner:
    """Greedy splitting and merging. `same_domain_logits` has shape (fragments, fragments); sizes count fragments."""

    def __init__(self, same_domain_logits: Floats, min_part_size: int) -> None:
        self._same_domain_logits = same_domain_logits
        self._min_part_size = min_part_size
        self._splits: dict[Part, Split] = {}
        self.uncut_partition: Partition = frozenset([tuple(range(len(same_domain_logits)))])

    def find_weakest_split(self, part: Part) -> Split:
        """Return the split of `part` with the lowest cohesion. An indivisible part is its own only half."""
        if part not in self._splits:
            members = np.array(part)
            order, size, cohesion = _bisect_part(self._same_domain_logits, members, self._min_part_size)
            halves = (tuple(np.sort(members[half]).tolist()) for half in (order[:size], order[size:]))
            self._splits[part] = Split(cohesion, tuple(halves)) if size else Split(INDIVISIBLE_LOGIT, (part,))
        return self._splits[part]

    def find_best_partition(self, min_part_count: int, max_part_count: int) -> Partition:
        """Split while a cohesion is negative, and then merge while one is not, within the bounds on the part count."""
        partition = self.uncut_partition
        while (divisible_parts := self._sort_by_cohesion(partition)) and (
            len(partition) < min_part_count or self._splits[divisible_parts[0]].cohesion < 0
        ):
            partition = self._split_part(partition, divisible_parts[0])
        while len(partition) > min_part_count:
            cohesion, *parts = self._rank_merges(partition)[0]
            if cohesion < 0 and len(partition) <= max_part_count:
                break
            partition = _merge_parts(partition, *parts)
        return partition

    def generate_neighbours(self, partition: Partition) -> Iterator[Partition]:
        """Yield the partitions that are one likely split or merge away, or the two most likely splits or merges."""
        for index, part in enumerate(self._sort_by_cohesion(partition)[:_MAX_EDITS_PER_KIND]):
            yield (finer := self._split_part(partition, part))
            if index == 0:
                yield from (self._split_part(finer, weakest) for weakest in self._sort_by_cohesion(finer)[:1])
        for index, (_, *parts) in enumerate(self._rank_merges(partition)[:_MAX_EDITS_PER_KIND]):
            yield (coarser := _merge_parts(partition, *parts))
            if index == 0:
                yield from (_merge_parts(coarser, *merge[1:]) for merge in self._rank_merges(coarser)[:1])

    def _sort_by_cohesion(self, partition: Partition) -> list[Part]:
        """Return the divisible parts, in ascending order of cohesion."""
        divisible_parts = (part for part in partition if len(self.find_weakest_split(part).halves) > 1)
        return sorted(divisible_parts, key=self._splits.__getitem__)

    def _split_part(self, partition: Partition, part: Part) -> Partition:
        return partition - {part} | set(self.find_weakest_split(part).halves)

    def _rank_merges(self, partition: Partition) -> list[tuple[float, Part, Part]]:
        """Return `(mean_logit, part, part)` for each pair of parts, in descending order."""
        parts = sorted(partition)
        averaging_matrix = build_averaging_matrix(partition)
        mean_logits = (averaging_matrix.T @ self._same_domain_logits @ averaging_matrix).tolist()
        return sorted(
            ((mean_logits[i][j], parts[i], parts[j]) for i, j in combinations(range(len(parts)), 2)), reverse=True
        )


def build_averaging_matrix(partition: Partition) -> Floats:
    """Return the matrix of shape (fragments, parts) that averages over each part, with the parts sorted."""
    averaging_matrix = np.zeros((sum(map(len, partition)), len(partition)), np.float32)
    for index, part in enumerate(sorted(partition)):
        averaging_matrix[part, index] = 1 / len(part)
    return averaging_matrix


def _merge_parts(partition: Partition, first: Part, second: Part) -> Partition:
    return partition - {first, second} | {tuple(sorted(first + second))}


@compile_function()
def _bisect_part(same_domain_logits: Floats, members: Ints, min_part_size: int) -> tuple[Ints, int, float]:
    """Return the order of `members` along the leading eigenvector, and the best prefix's size and cohesion."""
    size = len(members)
    block = np.empty((size, size), np.float32)
    for i in range(size):
        for j in range(size):
            block[i, j] = min(same_domain_logits[members[i], members[j]], 6)  # larger logits carry no more information
    order = np.argsort(_compute_leading_vector(block), kind="mergesort")
    best_size = 0
    min_cohesion = np.inf
    cross_sum = 0.0
    for position in range(size - min_part_size):
        for other_position in range(size):
            cross_sum += np.sign(other_position - position) * block[order[position], order[other_position]]
        mean = cross_sum / ((position + 1) * (size - position - 1))
        if position + 1 >= min_part_size and mean < min_cohesion:
            best_size = position + 1
            min_cohesion = mean
    return order, best_size, min_cohesion


@compile_function(fastmath={"reassoc"})
def _compute_leading_vector(block: Floats) -> Floats:
    """Return the leading eigenvector of the centred `block`, by power iteration from the row with the lowest sum."""
    vector = block[block.sum(axis=1).argmin()].copy()
    for _ in range(16):
        previous = vector - np.float32(vector.mean())
        previous /= np.abs(previous).max() + np.float32(1e-12)
        for row in range(len(block)):
            total = np.float32(0)
            for column in range(len(block)):
                total += block[row, column] * previous[column]
            vector[row] = total
    return vector
