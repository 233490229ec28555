"""The KluDo paper's tables, from the evaluations of a labelled set's chains."""

from collections.abc import Callable, Iterator, Sequence
from statistics import fmean, pstdev

from pipeline.domains.agreement import ARI_THRESHOLD, OVERLAP_THRESHOLD, AgreementKind
from pipeline.evaluation.confidence import summarise_scores
from pipeline.evaluation.scoring import AnswerScore, ChainEvaluation

type Row = dict[str, object]

_MAX_DOMAIN_COUNT = 5  # larger counts are pooled into this row


def build_kernel_table(evaluations: Sequence[ChainEvaluation], kludo_names: Sequence[str]) -> Iterator[Row]:
    """Accuracy by kernel and clustering: on all chains (Table 2), then with a forced multi-domain answer (Figure 6)."""
    for subset, name, scores in _group_scores(evaluations, kludo_names):
        yield {"subset": subset, "method": name, **_compute_accuracies(scores)}


def build_method_table(evaluations: Sequence[ChainEvaluation], _: Sequence[str]) -> Iterator[Row]:
    """Each method's accuracy against any reference and against each (Figure 9)."""
    for name in evaluations[0].scores:
        scores = [evaluation.scores[name] for evaluation in evaluations]
        row: Row = {"method": name, **_compute_accuracies(scores)}
        for reference in _list_reference_names(evaluations):
            agreements = [score.by_reference[reference] for score in scores if reference in score.by_reference]
            row[reference] = fmean(agreement.kind == AgreementKind.CORRECT for agreement in agreements)
            row[f"{reference}_iou"] = fmean(agreement.iou for agreement in agreements)
        yield row


def build_count_table(evaluations: Sequence[ChainEvaluation], _: Sequence[str]) -> Iterator[Row]:
    """The fraction of each kind of agreement, by a reference's domain count (Figure 8 and Table 3)."""
    for reference in _list_reference_names(evaluations):
        for domain_count in range(1, _MAX_DOMAIN_COUNT + 1):
            selected = [
                evaluation
                for evaluation in evaluations
                if min(evaluation.domain_counts.get(reference, 0), _MAX_DOMAIN_COUNT) == domain_count
            ]
            for name in evaluations[0].scores if selected else ():
                kinds = [evaluation.scores[name].joint.kind for evaluation in selected]
                domains = f"{domain_count}+" if domain_count == _MAX_DOMAIN_COUNT else str(domain_count)
                fractions = {kind.value: kinds.count(kind) / len(kinds) for kind in AgreementKind}
                yield {
                    "counted_by": reference,
                    "domains": domains,
                    "method": name,
                    "chains": len(selected),
                    **fractions,
                }


def build_threshold_table(evaluations: Sequence[ChainEvaluation], _: Sequence[str]) -> Iterator[Row]:
    """Accuracy by overlap threshold, from 5% to 95% (Figure 7)."""
    for subset, name, scores in _group_scores(evaluations, list(evaluations[0].scores)):
        accuracies = {
            f"{percent}%": fmean(score.is_correct(percent / 100) for score in scores) for percent in range(5, 100, 5)
        }
        yield {"subset": subset, "method": name, "chains": len(scores), **accuracies}


def build_confidence_table(evaluations: Sequence[ChainEvaluation], _: Sequence[str]) -> Iterator[Row]:
    """The `chopboard` method's accuracy with intervals, and its calibration. The paper has no such table."""
    return summarise_scores([evaluation.ranking for evaluation in evaluations])


TABLES: dict[str, Callable[[Sequence[ChainEvaluation], Sequence[str]], Iterator[Row]]] = {
    "kernels": build_kernel_table,
    "counts": build_count_table,
    "thresholds": build_threshold_table,
    "methods": build_method_table,
    "confidence": build_confidence_table,
}


def _group_scores(
    evaluations: Sequence[ChainEvaluation], names: Sequence[str]
) -> Iterator[tuple[str, str, list[AnswerScore]]]:
    for name in names:
        yield "all", name, [evaluation.scores[name] for evaluation in evaluations]
    for name in names:
        if scores := [evaluation.forced_scores[name] for evaluation in evaluations if name in evaluation.forced_scores]:
            yield "told_to_cut", name, scores


def _compute_accuracies(scores: Sequence[AnswerScore]) -> Row:
    aris = [score.best_ari for score in scores]
    return {
        "chains": len(scores),
        "either": fmean(score.is_correct(OVERLAP_THRESHOLD) for score in scores),
        "by_ari": fmean(ari >= ARI_THRESHOLD for ari in aris),
        "ari_mean": fmean(aris),
        "ari_sd": pstdev(aris),
    }


def _list_reference_names(evaluations: Sequence[ChainEvaluation]) -> list[str]:
    return sorted({name for evaluation in evaluations for name in evaluation.domain_counts})
