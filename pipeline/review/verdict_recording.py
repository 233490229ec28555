"""Recording a verdict and its copies. A new verdict supersedes the chain's latest, and both are kept."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy.orm import Session

from pipeline.errors import NotFoundError
from pipeline.review.basis import select_evidence
from pipeline.review.cases import lock_chains, refresh_cases
from pipeline.review.verdict_copies import Exclusion, ExclusionReason, VerdictContent, find_exclusion
from pipeline.review.verdict_proposals import Proposal, resolve_proposal
from pipeline.store.chains.visibility import list_identical_chains
from pipeline.store.models import Decision
from pipeline.store.models.views import VerdictHistoryView
from pipeline.store.review.choppings import SourceChopping, load_choppings
from pipeline.store.review.verdicts import (
    NewVerdict,
    ReviewedChain,
    add_verdict,
    list_copy_holders,
    list_verdicts,
    load_reviewed_chains,
)

_WITHDRAWAL = VerdictContent(Decision.WITHDRAWN, None, None, "")


@dataclass(frozen=True)
class RecordedVerdict:
    verdict: VerdictHistoryView
    copied_to: list[str]
    exclusions: dict[str, Exclusion]  # by the id of each chain that got no copy
    withdrawn_from: list[str]  # those of them whose copy of the superseded verdict was withdrawn


def record_verdict(session: Session, chain_id: str, proposal: Proposal, account_id: int) -> RecordedVerdict:
    """Store a verdict, and copy it to the chains that hold copies from `chain_id` and, on request, to identical ones.

    If a chain holds a copy and cannot have the new verdict, its copy is withdrawn. A confirmation changes nothing that
    the copy says, so then it stays as it is. Raises the errors of `resolve_proposal`.
    """
    connection = session.connection()
    identical_ids = list_identical_chains(connection, chain_id) if proposal.identical else []
    chain_ids = sorted({chain_id, *identical_ids, *list_copy_holders(session, chain_id)})
    lock_chains(connection, chain_ids)
    holder_ids = list_copy_holders(session, chain_id)  # a holder may have got its own verdict before the lock
    chains = load_reviewed_chains(session, chain_ids)
    if not (chain := chains.get(chain_id)):
        raise NotFoundError(f"There is no chain {chain_id}.")
    choppings = load_choppings(connection, chain_ids, alternatives=True, reruns=True)
    latest = next(iter(list_verdicts(session, chain_id, limit=1)), None)
    content = resolve_proposal(proposal, chain, choppings[chain_id], latest)

    copied_to: list[str] = []
    withdrawn_from: list[str] = []
    exclusions: dict[str, Exclusion] = {}
    for other_id in sorted({*identical_ids, *holder_ids} & chains.keys()):
        other = chains[other_id]
        is_holder = other_id in holder_ids
        if other.decision not in (None, Decision.WITHDRAWN) and not is_holder:
            exclusions[other_id] = Exclusion(ExclusionReason.HAS_VERDICT)
        elif content.decision == Decision.WITHDRAWN:
            copied_to += [other_id] if is_holder else []
        elif exclusion := _compare_chains(content, chain, other, choppings):
            exclusions[other_id] = exclusion
            withdrawn_from += [other_id] if is_holder and not content.is_confirmation else []
        else:
            copied_to.append(other_id)

    def build_verdict(target_id: str, target_content: VerdictContent) -> NewVerdict:
        answers = [chopping for chopping in select_evidence(choppings[target_id]) if chopping.is_answer]
        return NewVerdict(chains[target_id], **vars(target_content), basis=answers)

    copies = [build_verdict(other_id, content) for other_id in copied_to]
    withdrawals = [build_verdict(other_id, _WITHDRAWAL) for other_id in withdrawn_from]
    add_verdict(session, account_id, build_verdict(chain_id, content), copies + withdrawals)
    (verdict,) = list_verdicts(session, chain_id, limit=1)
    refresh_cases(connection, sorted({chain_id, *copied_to, *holder_ids}))
    return RecordedVerdict(verdict, copied_to, exclusions, withdrawn_from)


def _compare_chains(
    content: VerdictContent,
    chain: ReviewedChain,
    other: ReviewedChain,
    choppings: Mapping[str, Sequence[SourceChopping]],
) -> Exclusion | None:
    if other.sequence != chain.sequence:
        return Exclusion(ExclusionReason.NOT_IDENTICAL)
    return find_exclusion(content, choppings[chain.chain_id], choppings[other.chain_id])
