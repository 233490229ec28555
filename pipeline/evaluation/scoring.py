"""Running the methods on a labelled chain, and comparing each answer with the chain's references."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from pipeline.domains.agreement import Agreement, AgreementKind, combine_agreements, compare_choppings
from pipeline.domains.chopboard import method as chopboard_method
from pipeline.domains.chopboard.parameters import ChopboardParameters
from pipeline.domains.chopping import Chopping
from pipeline.domains.kludo import method as kludo_method
from pipeline.domains.kludo.parameters import KludoParameters
from pipeline.domains.methods import DEFAULT_METHOD
from pipeline.errors import UnsuitableChainError
from pipeline.evaluation.confidence import ScoredChain, score_candidates
from pipeline.evaluation.labelled import Answers, LabelledChain, LoadedChain
from pipeline.references.locating import Locator, MisfitError

NO_ANSWER = Chopping(())  # never correct


@dataclass(frozen=True)
class AnswerScore:
    """The agreement of one answer with each of a chain's references."""

    by_reference: dict[str, Agreement]

    @property
    def joint(self) -> Agreement:
        return combine_agreements(list(self.by_reference.values()))

    @property
    def best_ari(self) -> float:
        return max(agreement.ari for agreement in self.by_reference.values())

    def is_correct(self, threshold: float) -> bool:
        """Return whether a reference has the same domain count, and an overlap of at least `threshold`."""
        return any(
            agreement.boundary_shift is not None and agreement.overlap >= threshold
            for agreement in self.by_reference.values()
        )


@dataclass(frozen=True)
class ChainEvaluation:
    domain_counts: dict[str, int]  # by reference
    scores: dict[str, AnswerScore]  # by method
    forced_scores: dict[str, AnswerScore]  # of KluDo's best multi-domain candidate, if every reference is multi-domain
    ranking: ScoredChain  # of the default method


@dataclass(frozen=True)
class EvaluationTask:
    """A labelled chain, with the external methods' answers for its files."""

    labelled: LabelledChain
    answers: dict[str, Answers]  # by method

    @classmethod
    def from_answers(cls, labelled: LabelledChain, answers: Mapping[str, Answers]) -> EvaluationTask:
        """Keep only the answers for this chain's files, so that little is sent to the worker process."""
        file_names = [file.name for file in labelled.files]
        return cls(
            labelled,
            {method: {name: by_file.get(name, {}) for name in file_names} for method, by_file in answers.items()},
        )


def score_answer(chopping: Chopping, loaded: LoadedChain) -> AnswerScore:
    return AnswerScore({name: compare_choppings(chopping, reference) for name, reference in loaded.references.items()})


def _compute_kludo_choppings(loaded: LoadedChain, parameters: KludoParameters, alternatives: bool) -> list[Chopping]:
    try:
        return [candidate.chopping for candidate in kludo_method.assign(loaded.chain, parameters, alternatives)]
    except UnsuitableChainError:
        return [NO_ANSWER]


def is_kludo_correct(loaded: LoadedChain, parameters: KludoParameters) -> bool:
    return (
        score_answer(_compute_kludo_choppings(loaded, parameters, alternatives=False)[0], loaded).joint.kind
        == AgreementKind.CORRECT
    )


def evaluate_chain(
    task: EvaluationTask, kludo_parameter_sets: Mapping[str, KludoParameters], chopboard_parameters: ChopboardParameters
) -> ChainEvaluation:
    """Evaluate KluDo with each of the named parameter sets, the `chopboard` method, and the external answers."""
    loaded = task.labelled.load()
    is_multi_domain = task.labelled.is_multi_domain_by_all
    scores = {}
    forced_scores = {}
    for name, parameters in kludo_parameter_sets.items():
        choppings = _compute_kludo_choppings(loaded, parameters, alternatives=is_multi_domain)
        scores[name] = score_answer(choppings[0], loaded)
        if is_multi_domain:
            forced_scores[name] = score_answer(
                next((chopping for chopping in choppings if len(chopping) > 1), NO_ANSWER), loaded
            )
    candidates = chopboard_method.assign(loaded.chain, chopboard_parameters, alternatives=True)
    scores[DEFAULT_METHOD] = score_answer(candidates[0].chopping, loaded)
    ranking = score_candidates(
        candidates, np.stack([reference.to_membership(len(loaded.chain)) for reference in loaded.references.values()])
    )
    for name, answers in task.answers.items():
        by_chain = answers[loaded.file_name]
        domains = by_chain.get(loaded.chain_name) or by_chain.get("", [])
        try:
            scores[name] = score_answer(Locator(loaded.chain.labels).locate_chopping(domains), loaded)
        except MisfitError:
            scores[name] = score_answer(NO_ANSWER, loaded)
    return ChainEvaluation(
        {name: len(chopping) for name, chopping in loaded.references.items()}, scores, forced_scores, ranking
    )
