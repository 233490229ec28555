"""Pairwise comparison of a chain's choppings, with the evidence that the reference of each pair is wrong."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import permutations

from pipeline.domains.agreement import (
    JOINT_REFERENCE,
    JOINT_SOURCES,
    Agreement,
    AgreementKind,
    combine_agreements,
    compare_choppings,
    do_choppings_agree,
)
from pipeline.domains.chopping import Chopping

VERDICT_SOURCE = "verdict"
_CERTAINTY_WEIGHT = 4  # a certainty of 1 equals the votes of two sources that agree with the method


class SourceType(Enum):
    METHOD = auto()  # a built-in method, or another tool
    REFERENCE = auto()
    VERDICT = auto()


@dataclass(frozen=True)
class SourceResult:
    """One source's complete chopping of a chain. `confidence` and `ambiguity` range from 0 to 1."""

    source_type: SourceType
    chopping: Chopping
    alternatives: Sequence[Chopping] = ()
    confidence: float | None = None
    ambiguity: float | None = None
    is_trained_on: bool | None = None


@dataclass(frozen=True)
class Case:
    """The comparison of the source `method` against the source `reference`."""

    method: str
    reference: str
    agreement: Agreement
    method_domains: int
    reference_domains: int
    alternative_matches: bool
    evidence: int  # that the reference is wrong; 0 if the choppings agree


class CaseBuilder:
    """Builds the cases of one chain from `results`, which is keyed by source."""

    def __init__(self, results: Mapping[str, SourceResult]) -> None:
        self._results = results

    def build_cases(self) -> Iterator[Case]:
        """Yield a case for every comparable pair of sources."""
        for method in self._results:
            yield from self.build_method_cases(method)

    def build_method_cases(self, method: str) -> Iterator[Case]:
        """Yield the cases in which `method` is the judged source, including that against JOINT_REFERENCE."""
        cases = {source: self._build_case(method, source) for source in self._list_references(method)}
        yield from cases.values()
        joint_cases = [cases[source] for source in JOINT_SOURCES if source in cases]
        if joint_cases and self._results[method].source_type == SourceType.METHOD:
            yield _combine_cases(joint_cases)

    def do_references_differ(self) -> bool:
        choppings = [result.chopping for result in self._results.values() if result.source_type == SourceType.REFERENCE]
        return not all(do_choppings_agree(*pair) for pair in permutations(choppings, 2))

    def _list_references(self, method: str) -> list[str]:
        """The measures are fractions of the reference's residues, so a reference must have at least one domain."""
        method_type = self._results[method].source_type
        return [
            source
            for source, result in self._results.items()
            if source != method and len(result.chopping) > 0 and is_comparable(method_type, result.source_type)
        ]

    def _build_case(self, method: str, reference: str) -> Case:
        result = self._results[method]
        expected = self._results[reference].chopping
        agreement = compare_choppings(result.chopping, expected)
        alternative_matches = any(do_choppings_agree(alternative, expected) for alternative in result.alternatives)
        is_correct = agreement.kind == AgreementKind.CORRECT
        evidence = 0 if is_correct else self._compute_evidence(method, reference, alternative_matches)
        return Case(method, reference, agreement, len(result.chopping), len(expected), alternative_matches, evidence)

    def _compute_evidence(self, method: str, reference: str, alternative_matches: bool) -> int:
        """Return the sum of the other sources' votes and the method's weighted certainty."""
        result = self._results[method]
        voters = (voter for source, voter in self._results.items() if source not in (method, reference))
        votes = sum(_compute_vote(voter, result, self._results[reference]) for voter in voters)
        certainty = (result.confidence or 0) * (1 - (result.ambiguity or 0))
        # If an alternative matches the reference, the method may only have ranked its choppings wrongly.
        return round(votes + _CERTAINTY_WEIGHT * certainty - alternative_matches)


def is_comparable(method: SourceType, reference: SourceType) -> bool:
    """Return False for a reference against a method, and for a verdict against any source."""
    return method != SourceType.VERDICT and (method, reference) != (SourceType.REFERENCE, SourceType.METHOD)


def _compute_vote(voter: SourceResult, method: SourceResult, reference: SourceResult) -> float:
    """Return -2 if `voter` agrees with `reference`, 2 if with `method`, and otherwise 1; times its confidence."""
    if voter.source_type == SourceType.VERDICT:  # it resolves the case, and is not evidence in it
        return 0
    weight = 1 if voter.confidence is None else voter.confidence
    if do_choppings_agree(voter.chopping, reference.chopping):
        # A model that was trained on the chain may only be reproducing its training target.
        return 0 if voter.is_trained_on and reference.source_type == SourceType.REFERENCE else -2 * weight
    return weight * (2 if do_choppings_agree(method.chopping, voter.chopping) else 1)


def _combine_cases(cases: Sequence[Case]) -> Case:
    """Return the case against JOINT_REFERENCE, with the closest reference's measures and the maximum evidence."""
    agreement = combine_agreements([case.agreement for case in cases])
    closest = max(cases, key=lambda case: case.agreement.closeness)
    return Case(
        closest.method,
        JOINT_REFERENCE,
        agreement,
        closest.method_domains,
        closest.reference_domains,
        any(case.alternative_matches for case in cases),
        0 if agreement.kind == AgreementKind.CORRECT else max(case.evidence for case in cases),
    )
