"""Checking a curator's request against the chain as it is now, and resolving it to a verdict's content."""

from collections.abc import Sequence
from dataclasses import dataclass

from pipeline.domains.cases import VERDICT_SOURCE
from pipeline.domains.chopping import Chopping
from pipeline.errors import ConflictError, InputError
from pipeline.references.locating import ChoppingDraft, locate_draft
from pipeline.review.basis import compute_basis_token, is_same_basis
from pipeline.review.verdict_copies import VerdictContent
from pipeline.store.models import Decision
from pipeline.store.models.views import VerdictHistoryView
from pipeline.store.review.choppings import SourceChopping
from pipeline.store.review.verdicts import ReviewedChain

CONFIRMED = "confirmed"  # a request only: what is stored is the decision that it confirms


@dataclass(frozen=True)
class Proposal:
    decision: str  # a Decision, or CONFIRMED
    source: str | None = None  # the key of the chopping to accept
    draft: ChoppingDraft | None = None  # the edited chopping
    note: str = ""
    identical: bool = False  # whether to copy it to the chains with the same sequence
    replaces: int | None = None  # the id of the latest verdict that the curator saw
    basis: str | None = None  # the `compute_basis_token` of the choppings that they saw
    expected_chopping: str | None = None  # the text of the chopping to accept, as they saw it


def resolve_proposal(
    proposal: Proposal, chain: ReviewedChain, choppings: Sequence[SourceChopping], latest: VerdictHistoryView | None
) -> VerdictContent:
    """Return the content to store. `latest` is the chain's latest verdict, withdrawn or not.

    Raises ConflictError if the chain's verdict or choppings are not those that the curator saw, and InputError if the
    proposal does not fit the chain.
    """
    by_key = {chopping.key: chopping for chopping in choppings}
    _check_unchanged(proposal, chain, by_key, latest)
    is_confirmation = proposal.decision == CONFIRMED or proposal.source == VERDICT_SOURCE
    if is_confirmation or proposal.decision == Decision.WITHDRAWN:
        if not latest or latest.decision == Decision.WITHDRAWN:
            raise ConflictError(f"{chain.chain_id} has no verdict to {'confirm' if is_confirmation else 'withdraw'}.")
        if is_confirmation:
            return _confirm_verdict(latest, by_key.get(VERDICT_SOURCE), proposal.note)
    chopping = None
    if proposal.source is not None:
        chopping = _get_accepted_chopping(chain.chain_id, by_key, proposal.source)
    elif proposal.draft is not None and not (chopping := locate_draft(proposal.draft, chain.residue_labels)):
        raise InputError("An edit needs at least one domain. Mark a chain that has none as unpacked or as a fragment.")
    return VerdictContent(proposal.decision, proposal.source, chopping, proposal.note)


def _check_unchanged(
    proposal: Proposal, chain: ReviewedChain, choppings: dict[str, SourceChopping], latest: VerdictHistoryView | None
) -> None:
    if not latest and proposal.replaces is not None:
        raise ConflictError(f"{chain.chain_id} has no verdict to replace.")
    if latest and latest.verdict_id != proposal.replaces:
        raise ConflictError(
            f"{latest.curator} has since recorded verdict {latest.verdict_id} ({latest.decision}) on {chain.chain_id}."
        )
    accepted = choppings.get(proposal.source or "")
    current_token = compute_basis_token(chain.checksum, list(choppings.values()))
    if proposal.basis is not None and not is_same_basis(proposal.basis, current_token, accepted):
        raise ConflictError(f"The structure or the choppings of {chain.chain_id} have changed since you saw them.")
    if accepted and accepted.text is not None and proposal.expected_chopping not in (None, accepted.text):
        raise ConflictError(
            f"chopping: {accepted.key} now gives {accepted.text or 'no domain'} for {chain.chain_id}, "
            "which is not the chopping that was sent."
        )


def _confirm_verdict(verdict: VerdictHistoryView, located: SourceChopping | None, added_note: str) -> VerdictContent:
    """`located` is the verdict's chopping on the chain's current residues, if it has one that fits them."""
    if verdict.chopping is not None and not located:
        raise InputError(
            f"The verdict's chopping {verdict.chopping} does not fit the current residues of {verdict.chain_id}, "
            "so it cannot be confirmed. Record a new verdict."
        )
    note = "\n\n".join(filter(None, dict.fromkeys([verdict.note, added_note])))
    chopping = located.chopping if located else None
    return VerdictContent(verdict.decision, verdict.source, chopping, note, is_confirmation=True)


def _get_accepted_chopping(chain_id: str, choppings: dict[str, SourceChopping], key: str) -> Chopping:
    if not (accepted := choppings.get(key)):
        available_keys = [other.key for other in choppings.values() if other.chopping is not None]
        raise InputError(f"source: {chain_id} has choppings from {', '.join(available_keys) or 'no source'}.")
    if accepted.chopping is None:
        raise InputError(f"source: {key} has no chopping that fits {chain_id}: {accepted.reason}.")
    if not accepted.is_complete:
        raise InputError(
            f"source: {key} is {accepted.state} for {chain_id}: {accepted.reason}. "
            "Edit its chopping to complete it, and record the decision edited."
        )
    return accepted.chopping
