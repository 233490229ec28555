"""Testing whether a reference's ranges were written for a chain's residue numbering.

References list ranges and no sequence. Two properties of their endpoints are the evidence: an endpoint is nearly always
an observed residue, and it is often an *anchor*: a range starts where a run of consecutive residue numbers starts, or
ends where one ends.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pipeline.domains.chopping import parse_ted
from pipeline.references.locating import split_label
from pipeline.references.records import ReferenceDomain

_MIN_CONFIRMING_ANCHORS = 2
_MIN_ANCHOR_GAIN = 2  # for another offset to be preferred although every endpoint is observed at offset 0


class _Endpoint(NamedTuple):
    number: int
    insertion_code: str
    outward_step: int  # -1 for the start of a range, and 1 for its end


class _Fit(NamedTuple):
    unobserved: list[_Endpoint]
    anchors: list[_Endpoint]


class NumberingCheck:
    """Compares the ranges of one source at a time with the author labels of one chain."""

    def __init__(self, labels: Sequence[str]) -> None:
        self._labels = [split_label(label) for label in labels]
        self._observed = set(self._labels)
        self._numbers = {number for number, _ in self._labels}

    def is_confirmed_by(self, domains: Iterable[ReferenceDomain]) -> bool:
        """Return whether every endpoint is observed, and enough of them are anchors to exclude a coincidence."""
        fit = self._measure_fit(_list_endpoints(domains), 0)
        return not fit.unobserved and len(fit.anchors) >= _MIN_CONFIRMING_ANCHORS

    def find_shift(self, domains: Iterable[ReferenceDomain], min_anchor_gain: int = _MIN_ANCHOR_GAIN) -> str | None:
        """Return a reason if the ranges fit at another offset, with at least `min_anchor_gain` more anchors."""
        if not (endpoints := _list_endpoints(domains)):
            return None
        min_anchor_count = len(self._measure_fit(endpoints, 0).anchors) + min_anchor_gain
        for offset in (self._labels[0][0] - min(endpoints).number, self._labels[-1][0] - max(endpoints).number):
            fit = self._measure_fit(endpoints, offset)
            if not fit.unobserved and len(fit.anchors) >= min_anchor_count:
                return f"its ranges fit better with an offset of {offset:+}"
        return None

    def find_contradiction(self, domains: Sequence[ReferenceDomain]) -> str | None:
        """Return why the ranges belong to another numbering, or None if nothing shows that."""
        fit = self._measure_fit(_list_endpoints(domains), 0)
        if reason := self.find_shift(domains, 1 if fit.unobserved else _MIN_ANCHOR_GAIN):
            return reason
        # An anchor at residue 1 proves nothing, since that is where renumbering starts.
        if any(anchor.number != 1 for anchor in fit.anchors):
            return None
        # SCOP's ranges may include one unobserved residue at either end.
        for number, insertion_code, outward_step in fit.unobserved:
            if number - outward_step not in self._numbers:
                return f"residue {number}{insertion_code}, where one of its ranges ends, is not in the coordinates"
        return None

    def _measure_fit(self, endpoints: Iterable[_Endpoint], offset: int) -> _Fit:
        fit = _Fit([], [])
        for endpoint in endpoints:
            number = endpoint.number + offset
            if (number, endpoint.insertion_code) not in self._observed:
                fit.unobserved.append(endpoint)
            elif number + endpoint.outward_step not in self._numbers:
                fit.anchors.append(endpoint)
        return fit


def _list_endpoints(domains: Iterable[ReferenceDomain]) -> set[_Endpoint]:
    return {
        _Endpoint(*split_label(label), outward_step)
        for domain in domains
        for ranges in parse_ted(domain.ranges)
        for label_range in ranges
        for label, outward_step in zip(label_range, (-1, 1), strict=True)
    }
