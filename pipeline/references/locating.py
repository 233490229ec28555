"""Converting ranges of author labels to residue indices."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from pipeline.domains.chopping import UNASSIGNED, Chopping, LabelRange, Segment, parse_ted
from pipeline.errors import InputError

# A curator's chopping: TED notation, or each domain's segments as first and last positions, counted from 1.
type ChoppingDraft = str | Sequence[Sequence[Sequence[int]]]


class MisfitError(InputError):
    """The ranges were not written for these coordinates."""


def split_label(label: str) -> tuple[int, str]:
    """Return the residue number and the upper-case insertion code, which is also the labels' sort key.

    >>> split_label("-3"), split_label("52a")
    ((-3, ''), (52, 'A'))
    """
    return (int(label), "") if label[-1].isdigit() else (int(label[:-1]), label[-1].upper())


class Locator:
    """Locates ranges in one chain. A range runs from one residue to another in chain order, whatever their numbers."""

    def __init__(self, labels: Sequence[str]) -> None:
        self._labels = labels

    def locate_chopping(self, domains: Iterable[list[LabelRange]]) -> Chopping:
        return Chopping.from_segments(self.locate_domains(domains))

    def locate_domains(self, domains: Iterable[list[LabelRange]]) -> list[list[Segment]]:
        """Return each domain's segments, as half-open ranges of residue indices.

        Raise MisfitError if ranges overlap, or if most of a domain lies outside the observed residues.
        """
        located = [self._locate_domain(ranges) for ranges in domains]
        for (_, stop), (start, _) in pairwise(sorted(segment for domain in located for segment in domain)):
            if start < stop:
                raise MisfitError(f"ranges overlap at residue {self._labels[start]}")
        return located

    def locate_segment(self, first: str, last: str) -> Segment | None:
        """Return the half-open indices from the label `first` to `last`, or None if no residue there is observed.

        An endpoint that is not observed moves inwards, to the nearest observed label.
        """
        start = self._find_index(first, 0)
        if start is None:
            bound = split_label(first)
            start = min(
                ((key, index) for index, key in enumerate(self._sort_keys) if key >= bound), default=(None, None)
            )[1]
        if start is None:
            return None
        end = self._find_index(last, start)
        if end is None:
            bound = split_label(last)
            following_keys = enumerate(self._sort_keys[start:], start)
            end = max(((key, index) for index, key in following_keys if key <= bound), default=(None, None))[1]
        return None if end is None else (start, end + 1)

    def _locate_domain(self, ranges: list[LabelRange]) -> list[Segment]:
        segments = []
        unobserved_count = 0
        for first, last in ranges:
            first_number = split_label(first)[0]
            last_number = split_label(last)[0]
            if segment := self.locate_segment(first, last):
                segments.append(segment)
                unobserved_count += split_label(self._labels[segment[0]])[0] - first_number
                unobserved_count += last_number - split_label(self._labels[segment[1] - 1])[0]
            else:
                unobserved_count += abs(last_number - first_number) + 1
        if unobserved_count > sum(stop - start for start, stop in segments):
            raise MisfitError(f"most of {'_'.join(map('-'.join, ranges))} is not in the coordinates")
        return segments

    def _find_index(self, label: str, start: int) -> int | None:
        try:
            return self._labels.index(label, start)
        except ValueError:
            return None

    @cached_property
    def _sort_keys(self) -> list[tuple[int, str]]:
        return [split_label(label) for label in self._labels]


def locate_draft(draft: ChoppingDraft, labels: Sequence[str]) -> Chopping:
    """Return the chopping that `draft` describes on a chain with `labels`. Adjacent segments of a domain are merged.

    >>> locate_draft("5 – 6_7, 9-9", ["5", "6", "7", "9"]) == locate_draft([[(4, 4)], [(1, 3)]], "abcd")
    True
    """
    if isinstance(draft, str):
        ranges = parse_ted(re.sub(r"\s", "", re.sub(r"(?<=\w)\s+(?=\w)", "?", draft)).replace("–", "-").strip(","))
        if sum(map(len, ranges)) > len(labels):
            raise InputError("there are more segments than residues")
        locator = Locator(labels)
        for first, last in (label_range for domain in ranges for label_range in domain):
            if not locator.locate_segment(first, last):
                raise InputError(
                    f"{first}-{last} has no residue of this chain, which runs from {labels[0]} to {labels[-1]}"
                )
        domains = locator.locate_domains(ranges)
    else:
        domains = [[(first - 1, last) for first, last in domain] for domain in draft]
    membership = np.full(len(labels), UNASSIGNED)
    for index, domain in enumerate(domains):
        for start, stop in domain:
            if not 0 <= start < stop <= len(labels):
                raise InputError(f"{start + 1} to {stop} is not a range of positions from 1 to {len(labels)}")
            if (membership[start:stop] != UNASSIGNED).any():
                raise InputError(f"{labels[start]}-{labels[stop - 1]} overlaps another range")
            membership[start:stop] = index
    return Chopping.from_membership(membership)
