"""Converting choppings to and from their columns. Python's indices count from 0, and stored positions from 1."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from pipeline.domains.chopping import Boundary, Candidate, Chopping

_RANGE_PATTERN = re.compile(r"(\d+),(\d+)")


def build_chopping_columns(chopping: Chopping | None, labels: Sequence[str]) -> dict[str, Any]:
    """Return the values for COPY of `num_domains`, `chopping` and `domains`, which is an array of int4multirange."""
    if chopping is None:
        return dict.fromkeys(("num_domains", "chopping", "domains"))
    multiranges = [",".join(f"[{start + 1},{stop + 1})" for start, stop in domain) for domain in chopping.domains]
    return {
        "num_domains": len(chopping),
        "chopping": chopping.to_ted(labels),
        "domains": [f"{{{ranges}}}" for ranges in multiranges],
    }


def build_candidate_columns(candidate: Candidate, labels: Sequence[str]) -> dict[str, Any]:
    """Return the values for COPY of the columns of the table `candidate`, except for its key."""
    boundaries = candidate.boundaries
    return build_chopping_columns(candidate.chopping, labels) | {
        "score": candidate.score,
        "ambiguity": candidate.ambiguity,
        "boundary_positions": None if boundaries is None else [boundary.position + 1 for boundary in boundaries],
        "boundary_confidences": None if boundaries is None else [boundary.confidence for boundary in boundaries],
    }


def parse_stored_boundaries(positions: Sequence[int] | None, confidences: Sequence[float]) -> list[Boundary] | None:
    """Return the boundaries in the columns `boundary_positions` and `boundary_confidences`, or None for NULL."""
    if positions is None:
        return None
    return [Boundary(position - 1, confidence) for position, confidence in zip(positions, confidences, strict=True)]


@lru_cache(maxsize=32768)
def parse_stored_chopping(domains: str) -> Chopping:
    """Parse the text of a `domains` column.

    >>> parse_stored_chopping('{"{[1,5),[9,12)}","{[5,9)}"}')
    Chopping(domains=(((0, 4), (8, 11)), ((4, 8),)))
    """
    domain_ranges = filter(None, map(_RANGE_PATTERN.findall, domains.split("}")))
    return Chopping.from_segments(
        [(int(start) - 1, int(stop) - 1) for start, stop in ranges] for ranges in domain_ranges
    )
