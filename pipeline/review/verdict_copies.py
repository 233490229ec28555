"""The rules for copying a verdict to the chains that have the same sequence."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from pipeline.domains.agreement import do_choppings_agree
from pipeline.domains.cases import SourceType
from pipeline.domains.chopping import Chopping
from pipeline.review.basis import select_evidence
from pipeline.store.models import Decision
from pipeline.store.review.choppings import SourceChopping

# These describe one set of coordinates. The same sequence may be folded, or whole, in another structure.
STRUCTURE_DECISIONS = (Decision.FRAGMENT, Decision.UNPACKED)


class ExclusionReason(StrEnum):
    HAS_VERDICT = "has_verdict"
    NOT_IDENTICAL = "not_identical"
    STRUCTURE_NOT_SHOWN = "structure_not_shown"
    SOURCE_MISSING = "source_missing"
    CHOPPING_DIFFERS = "chopping_differs"


@dataclass(frozen=True)
class Exclusion:
    """Why a chain gets no copy of a verdict."""

    reason: ExclusionReason
    source: str | None = None  # the key of the chopping that is missing or differs


@dataclass(frozen=True)
class VerdictContent:
    """What a verdict and its copies have in common."""

    decision: str
    source: str | None
    chopping: Chopping | None
    note: str
    is_confirmation: bool = False


def find_exclusion(
    content: VerdictContent, shown_choppings: Sequence[SourceChopping], other_choppings: Sequence[SourceChopping]
) -> Exclusion | None:
    """Return why an identical chain with `other_choppings` must not get the verdict, or None if it may.

    It must have no evidence beyond `shown_choppings`, which the curator saw. Its references and the accepted chopping
    must be equal to those shown, residue for residue. Methods' answers vary slightly with the coordinates, so they
    need only agree.
    """
    if content.decision in STRUCTURE_DECISIONS:
        return Exclusion(ExclusionReason.STRUCTURE_NOT_SHOWN)
    shown = {chopping.key: chopping for chopping in select_evidence(shown_choppings)}
    others = {chopping.key: chopping for chopping in select_evidence(other_choppings)}
    if content.source in shown and content.source not in others:
        return Exclusion(ExclusionReason.SOURCE_MISSING, content.source)
    for key, other in sorted(others.items(), key=lambda item: item[0] != content.source):
        if key == content.source or other.source_type == SourceType.REFERENCE:
            is_equivalent = key in shown and (other.chopping, other.state) == (shown[key].chopping, shown[key].state)
        else:
            is_equivalent = not other.is_answer or key not in shown or _do_choppings_agree(other, shown[key])
        if not is_equivalent:
            return Exclusion(ExclusionReason.CHOPPING_DIFFERS, key)
    return None


def _do_choppings_agree(first: SourceChopping, second: SourceChopping) -> bool:
    return (
        first.chopping is not None
        and second.chopping is not None
        and do_choppings_agree(first.chopping, second.chopping)
    )
