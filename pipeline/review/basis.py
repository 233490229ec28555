"""The basis of a verdict: the evidence that the curator saw, and the token that identifies it."""

import hashlib
import json
from collections.abc import Sequence

from pipeline.domains.cases import SourceType
from pipeline.store.review.choppings import SourceChopping

_ANSWERS, _ALTERNATIVES, _RERUNS = _TOKEN_PARTS = range(3)


def compute_basis_token(checksum: str, choppings: Sequence[SourceChopping]) -> str:
    """Return three digests joined by dots: of a chain's answers, of its alternatives and of its reruns.

    They are separate so that a rerun does not invalidate a verdict that has nothing to do with it.
    """

    def compute_digest(part: int) -> str:
        members = [chopping for chopping in select_evidence(choppings) if _get_token_part(chopping) == part]
        content = [checksum, sorted((chopping.key, chopping.text, chopping.state) for chopping in members)]
        return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]

    return ".".join(map(compute_digest, _TOKEN_PARTS))


def is_same_basis(token: str, current_token: str, accepted: SourceChopping | None) -> bool:
    """Compare two basis tokens in the answers, and in the part that covers the `accepted` chopping."""
    digests, current_digests = token.split("."), current_token.split(".")
    parts = {_ANSWERS, _get_token_part(accepted) if accepted else _ANSWERS}
    return len(digests) == len(current_digests) and all(digests[part] == current_digests[part] for part in parts)


def select_evidence(choppings: Sequence[SourceChopping]) -> list[SourceChopping]:
    """Return the choppings that a verdict is based on: all that fit the chain, except the verdict's own."""
    return [
        chopping
        for chopping in choppings
        if chopping.chopping is not None and chopping.source_type != SourceType.VERDICT
    ]


def _get_token_part(chopping: SourceChopping) -> int:
    if chopping.setting_id:
        return _RERUNS
    return _ANSWERS if chopping.is_answer else _ALTERNATIVES
