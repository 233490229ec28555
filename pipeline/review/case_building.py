"""The rules that derive the rows of the table of cases from one chain's choppings."""

from collections.abc import Iterator, Mapping, Sequence

from pipeline.domains.agreement import JOINT_REFERENCE, AgreementKind
from pipeline.domains.cases import Case, CaseBuilder, SourceResult, SourceType
from pipeline.domains.qualifiers import Qualifier
from pipeline.store.models.cases import AGREEMENT_RANK, NO_VERDICT
from pipeline.store.review.case_records import CaseChain, CaseRecord
from pipeline.store.review.choppings import SourceChopping

_MAX_EVIDENCE = 400
_BIN_COUNT = 21  # from 0 to 1 in steps of 0.05, so that identical chains mostly have the same review rank
# These two limit the size of a row of the index review_case_order.
_MAX_SUPERFAMILY_COUNT = 60
_MAX_SUPERFAMILY_BYTES = 30


def build_case_records(
    chain: CaseChain,
    choppings: Sequence[SourceChopping],
    chain_qualifiers: list[str],
    default_setting_ids: Mapping[str, int],
) -> Iterator[CaseRecord]:
    """Yield a record for each comparable pair among the complete rank-1 `choppings`.

    The chopping of a non-default setting is compared only against loaded releases, and affects no other case.
    """
    answers = {
        answer.key: answer
        for answer in choppings
        if answer.rank == 1 and answer.is_complete and answer.chopping is not None
    }
    results = {key: _build_source_result(answer, choppings) for key, answer in answers.items()}
    loaded_results = {key: result for key, result in results.items() if answers[key].is_loaded}
    builder = CaseBuilder({key: result for key, result in results.items() if not answers[key].setting_id})
    rerun_cases = (
        case
        for key, result in results.items()
        if answers[key].setting_id
        for case in CaseBuilder({**loaded_results, key: result}).build_method_cases(key)
    )
    computed_answers = [
        (key, answer)
        for key, answer in answers.items()
        if answer.source_type == SourceType.METHOD and not answer.is_loaded
    ]
    references_differ = builder.do_references_differ()
    superfamilies = _list_superfamilies(choppings)

    for case in (*builder.build_cases(), *rerun_cases):
        judged = answers[case.method]
        computed = [answer for key, answer in computed_answers if key in (case.method, case.reference)]
        is_trained_on = any(answer.is_trained_on for answer in computed)
        is_against_release = case.reference == JOINT_REFERENCE or case.reference in loaded_results
        has_setting = is_against_release and judged.source_type == SourceType.METHOD
        yield CaseRecord(
            chain_id=chain.chain_id,
            method=case.method,
            reference=case.reference,
            kind=case.agreement.kind,
            overlap=case.agreement.overlap,
            ari=case.agreement.ari,
            iou=case.agreement.iou,
            boundary_shift=case.agreement.boundary_shift,
            sequence_key=chain.sequence_key,
            review_rank=_compute_review_rank(case, judged.score),
            length=chain.length,
            method_domains=case.method_domains,
            reference_domains=case.reference_domains,
            evidence=case.evidence,
            alternative_matches=case.alternative_matches,
            references_differ=references_differ,
            review=chain.review or NO_VERDICT,
            superfamilies=superfamilies,
            qualifiers=[Qualifier.TRAINED_ON.value, *chain_qualifiers] if is_trained_on else chain_qualifiers,
            method_versions=[answer.version for answer in computed],
            is_upload=chain.is_upload,
            setting_id=(judged.setting_id or default_setting_ids.get(judged.source)) if has_setting else None,
        )


def _build_source_result(answer: SourceChopping, choppings: Sequence[SourceChopping]) -> SourceResult:
    chopping, *alternatives = (
        other.chopping
        for other in choppings
        if other.source == answer.source and other.setting_id == answer.setting_id and other.chopping is not None
    )
    return SourceResult(
        answer.source_type, chopping, alternatives, answer.confidence, answer.ambiguity, answer.is_trained_on
    )


def _list_superfamilies(choppings: Sequence[SourceChopping]) -> list[str]:
    codes = {code for chopping in choppings for code in chopping.superfamilies if code}
    return sorted(code for code in codes if len(code.encode()) <= _MAX_SUPERFAMILY_BYTES)[:_MAX_SUPERFAMILY_COUNT]


def _compute_review_rank(case: Case, score: float | None) -> int:
    """Return a sort key: evidence descending, then the method's `score` descending, then overlap ascending."""
    if case.agreement.kind == AgreementKind.CORRECT:
        return AGREEMENT_RANK
    evidence_rank = _MAX_EVIDENCE - max(-_MAX_EVIDENCE, min(case.evidence, _MAX_EVIDENCE))
    score_rank = _compute_bin_index(1 - (score or 0))
    return (evidence_rank * _BIN_COUNT + score_rank) * _BIN_COUNT + _compute_bin_index(case.agreement.overlap)


def _compute_bin_index(fraction: float) -> int:
    return round(max(0, min(fraction, 1)) * (_BIN_COUNT - 1))
