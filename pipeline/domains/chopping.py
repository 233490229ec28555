"""A chain's division into domains."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pipeline.arrays import Ints, Mask
from pipeline.errors import InputError

UNASSIGNED = -1
LABEL_PATTERN = r"-?\d{1,9}[A-Za-z]?"
LABEL_RANGE = re.compile(rf"({LABEL_PATTERN})-({LABEL_PATTERN})")  # splitting on `-` would break the range `-344--233`

Segment = tuple[int, int]  # a half-open interval of residue indices
LabelRange = tuple[str, str]  # the author labels of the first and last residue


@dataclass(frozen=True)
class Chopping:
    """Domains made of segments, both sorted in chain order. A residue may be unassigned."""

    domains: tuple[tuple[Segment, ...], ...]

    @classmethod
    def from_segments(cls, domains: Iterable[Iterable[Segment]]) -> Chopping:
        return cls(tuple(sorted(tuple(sorted(domain)) for domain in domains)))

    @classmethod
    def uncut(cls, length: int) -> Chopping:
        """Return the chopping that has one domain of `length` residues."""
        return cls.from_segments([[(0, length)]])

    @classmethod
    def from_membership(cls, membership: Ints) -> Chopping:
        """Build a chopping from `membership`, of shape (residues,): any number for each domain, or UNASSIGNED.

        >>> Chopping.from_membership(np.array([7, 7, 2, UNASSIGNED, 7]))
        Chopping(domains=(((0, 2), (4, 5)), ((2, 3),)))
        """
        domains: dict[int, list[Segment]] = {}
        for start, stop in find_runs(membership):
            domains.setdefault(int(membership[start]), []).append((start, stop))
        domains.pop(UNASSIGNED, None)
        return cls.from_segments(domains.values())

    def __len__(self) -> int:
        return len(self.domains)

    def to_membership(self, length: int) -> Ints:
        """Return an array of shape (length,) with each residue's domain index, or UNASSIGNED."""
        membership = np.full(length, UNASSIGNED)
        for index, domain in enumerate(self.domains):
            for start, stop in domain:
                membership[start:stop] = index
        return membership

    def expand_to_chain(self, mask: Mask) -> Chopping:
        """Map a chopping of the residues that `mask` selects to the whole chain. `mask` has shape (residues,).

        >>> Chopping.uncut(3).expand_to_chain(np.array([False, True, False, True, True]))
        Chopping(domains=(((1, 2), (3, 5)),))
        """
        membership = np.full(len(mask), UNASSIGNED)
        membership[mask] = self.to_membership(int(mask.sum()))
        return self.from_membership(membership)

    def get_label_ranges(self, labels: Sequence[str]) -> list[list[LabelRange]]:
        return [[(labels[start], labels[stop - 1]) for start, stop in domain] for domain in self.domains]

    def to_ted(self, labels: Sequence[str]) -> str:
        """Format in TED notation, with `,` between domains and `_` between segments."""
        return ",".join("_".join(map("-".join, domain)) for domain in self.get_label_ranges(labels))


class Boundary(NamedTuple):
    position: int  # the index of the first residue after a change from one domain to another
    confidence: float


@dataclass(frozen=True)
class Candidate:
    """One of the ranked choppings that a method returns."""

    chopping: Chopping
    score: float | None
    boundaries: tuple[Boundary, ...] | None = None  # only from a calibrated method, whose score is a confidence
    ambiguity: float | None = None  # likewise, and only at rank 1: the score at rank 2 divided by this score


def find_runs(values: Ints) -> list[Segment]:
    """Return the maximal intervals of equal elements in the one-dimensional array `values`."""
    return list(pairwise([0, *(np.flatnonzero(np.diff(values)) + 1).tolist(), len(values)]))


def find_true_runs(mask: Mask) -> list[Segment]:
    """Return the maximal intervals in which the one-dimensional `mask` is true.

    >>> find_true_runs(np.array([True, False, True, True]))
    [(0, 1), (2, 4)]
    """
    return [(start, stop) for start, stop in find_runs(mask.view(np.int8)) if mask[start]]


def parse_label_range(text: str) -> LabelRange:
    if match := LABEL_RANGE.fullmatch(text.strip()):
        return match[1], match[2]
    if re.fullmatch(LABEL_PATTERN, text.strip()):
        return text.strip(), text.strip()
    raise InputError(f"{text[:40]!r} is not a range of residues")


def parse_ted(text: str) -> list[list[LabelRange]]:
    """Parse TED notation into each domain's label ranges. Raise InputError if `text` is malformed.

    >>> parse_ted("-5--1_52A-60,1-52")
    [[('-5', '-1'), ('52A', '60')], [('1', '52')]]
    """
    if not text.strip():
        return []
    return [[parse_label_range(segment) for segment in domain.split("_")] for domain in text.split(",")]
