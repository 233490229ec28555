"""Pages of verdicts, and the outcome of recording one."""

from dataclasses import dataclass

from pipeline.review.verdict_copies import ExclusionReason
from pipeline.review.verdict_recording import RecordedVerdict
from pipeline.store.models.views import VerdictHistoryView
from pipeline.store.review.pagination import Page, build_page
from pipeline.store.review.verdicts import count_changed_verdicts, list_verdicts
from service.choices import get_display_name
from service.connection import get_connection, get_session

_EXCLUSION_MESSAGES = {
    ExclusionReason.HAS_VERDICT: "It has another verdict.",
    ExclusionReason.NOT_IDENTICAL: "Its sequence is no longer the same.",
    ExclusionReason.STRUCTURE_NOT_SHOWN: "The decision is about one structure, and its structure was not shown.",
    ExclusionReason.SOURCE_MISSING: "It has no chopping from {source}.",
    ExclusionReason.CHOPPING_DIFFERS: "It has a different chopping from {source}.",
}


@dataclass(frozen=True)
class VerdictList(Page[VerdictHistoryView, int]):
    changed_count: int  # on all pages


def load_verdict_page(
    after: int | None, limit: int, changed: bool = False, chain_id: str | None = None
) -> Page[VerdictHistoryView, int]:
    rows = list_verdicts(get_session(), chain_id, after, limit + 1, only_changed=changed)
    return build_page(rows, limit, lambda verdict: verdict.verdict_id)


def load_verdict_list(after: int | None, limit: int, changed: bool) -> VerdictList:
    page = load_verdict_page(after, limit, changed)
    return VerdictList(page.rows, page.next, count_changed_verdicts(get_connection()))


def describe_recorded_verdict(recorded: RecordedVerdict) -> dict[str, object]:
    """Return `recorded` in the shape of `RecordedSchema`."""
    withdrawn_ids = set(recorded.withdrawn_from)
    exclusions = [
        {
            "chain_id": chain_id,
            "reason": exclusion.reason,
            "source": exclusion.source,
            "message": _EXCLUSION_MESSAGES[exclusion.reason].format(source=get_display_name(exclusion.source or "")),
            "is_copy_withdrawn": chain_id in withdrawn_ids,
        }
        for chain_id, exclusion in recorded.exclusions.items()
    ]
    return {
        "verdict": recorded.verdict,
        "copied_to": recorded.copied_to,
        "left_alone": list(recorded.exclusions),
        "left_out": exclusions,
    }
