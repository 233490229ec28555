"""Placing a reference's domains on a chain, and deciding whether methods can be compared with them."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from pipeline.arrays import Mask
from pipeline.domains.chopping import UNASSIGNED, Chopping, LabelRange, find_true_runs, parse_ted
from pipeline.references.locating import Locator, MisfitError
from pipeline.references.records import ReferenceDomain, Role

MIN_COVERAGE = 0.8
_RELATIVE_LENGTH_TOLERANCE = 0.1  # tools differ in which modified residues they count
MIN_MISSING_DOMAIN_LENGTH = 40  # residues; 99% of the domains of CATH's multi-domain chains are at least this long


class PlacementState(StrEnum):
    COMPLETE = "complete"  # the only state that is compared
    PARTIAL = "partial"
    TAG = "tag"
    MULTICHAIN = "multichain"
    MISFIT = "misfit"


@dataclass(frozen=True)
class Placement:
    state: PlacementState
    reason: str | None = None
    chopping: Chopping | None = None
    domains: Sequence[ReferenceDomain] = ()  # in the chopping's order
    coverage: float | None = None  # the fraction of residues in a domain, excluding tags, fragments and disorder


def place_reference(
    records: Sequence[ReferenceDomain], labels: Sequence[str], disordered: Mask | None = None, is_method: bool = False
) -> Placement:
    """Place the `records` that one release has for one chain, whose residues have the author `labels`.

    `disordered` has the shape (residues,), and marks residues that need no domain. With `is_method`, the placement is
    never partial, since unassigned residues are part of a method's answer.
    """
    if multichain_names := [record.name for record in records if record.role == Role.MULTICHAIN]:
        return Placement(PlacementState.MULTICHAIN, f"{multichain_names[0]} spans several chains")
    if records[0].is_chain_assumed:
        return Placement(PlacementState.MISFIT, "the row names no chain, and fits no single chain of the entry")
    if (stated_length := records[0].chain_length) and abs(
        stated_length - len(labels)
    ) > _RELATIVE_LENGTH_TOLERANCE * len(labels):
        return Placement(
            PlacementState.MISFIT, f"it is for a chain of {stated_length} residues, and this one has {len(labels)}"
        )
    domains = [record for record in records if record.role == Role.DOMAIN]
    if not domains and any(record.role == Role.TAG for record in records):
        return Placement(PlacementState.TAG, "only an expression tag is listed")

    locator = Locator(labels)
    try:
        if len(domains) == 1 and not domains[0].ranges:
            chopping = Chopping.uncut(len(labels))
        elif not all(domain.ranges for domain in domains):
            raise MisfitError("a domain that is the whole chain is listed beside others")
        else:
            located = locator.locate_domains(map(_parse_ranges, domains))
            chopping = Chopping.from_segments(located)
            domains = [domain for _, domain in sorted(zip(map(min, located), domains, strict=True))]
    except MisfitError as error:
        return Placement(PlacementState.MISFIT, str(error))

    is_uncovered = chopping.to_membership(len(labels)) == UNASSIGNED
    covered_count = int((~is_uncovered).sum())
    if disordered is not None:
        is_uncovered &= ~disordered
    for record in records:
        for first, last in _parse_ranges(record) if record.role in (Role.TAG, Role.FRAGMENT) and record.ranges else ():
            is_uncovered[slice(*locator.locate_segment(first, last) or (0, 0))] = False
    coverage = covered_count / max(1, covered_count + int(is_uncovered.sum()))
    longest_gap = max((stop - start for start, stop in find_true_runs(is_uncovered)), default=0)
    reason = None if is_method else _find_partial_reason(domains, coverage, longest_gap)
    return Placement(PlacementState.PARTIAL if reason else PlacementState.COMPLETE, reason, chopping, domains, coverage)


def _parse_ranges(domain: ReferenceDomain) -> list[LabelRange]:
    return parse_ted(domain.ranges)[0]


def _find_partial_reason(domains: list[ReferenceDomain], coverage: float, longest_gap: int) -> str | None:
    """Return why `domains` may be only some of the chain's domains, or None. `longest_gap` is in residues.

    References list classified domains only, and a missing last domain leaves no gap in the ordinals.
    """
    ordinals = {domain.ordinal for domain in domains if domain.ordinal is not None}
    if missing_ordinals := set(range(1, max(ordinals, default=0))) - ordinals:
        return f"domain {min(missing_ordinals)} of the chain is not listed"
    if coverage < MIN_COVERAGE:
        return f"the listed domains cover only {int(100 * coverage)}% of the chain"
    if longest_gap >= MIN_MISSING_DOMAIN_LENGTH and ordinals != {0}:
        return f"{longest_gap} residues in a row are in no listed domain, and could be one"
    return None
