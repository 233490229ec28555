"""Deciding which of the sources that list a chain's id really describe that chain."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from pipeline.references.numbering import NumberingCheck
from pipeline.references.records import ReferenceDomain
from pipeline.structure.identity import Evidence

_UNCONFIRMED_REASONS = {
    Evidence.CHAIN_FILE_NAME: "only the file's name links it to the entry, and no reference's ranges confirm that",
    Evidence.RENUMBERED: "the file was renumbered, and no reference's ranges confirm the new numbering",
}


@dataclass
class Applicability:
    """The sources in neither `misfits` nor `unrelated` are placed on the chain."""

    misfits: dict[str, str] = field(default_factory=dict)  # the reason, by source
    unrelated: Collection[str] = ()  # these describe a wwPDB entry that merely has the chain's name
    is_confirmed: bool = False  # a reference fits so exactly that weak evidence becomes sufficient


def assess_sources(
    domains_by_source: Mapping[str, Sequence[ReferenceDomain]],
    wwpdb_sources: Collection[str],
    labels: Sequence[str],
    evidence: Evidence | None,
) -> Applicability:
    """Assess all sources of one chain together, so that the result does not depend on the order of loading.

    `wwpdb_sources` describe the wwPDB's entry, whereas the others were computed from a file of that name. `evidence` is
    None if the chain is known to be the entry's, in the entry's numbering.
    """
    check = NumberingCheck(labels)
    shifts = {source: reason for source, domains in domains_by_source.items() if (reason := check.find_shift(domains))}
    if evidence is None:
        return Applicability(shifts)
    references = {source: domains_by_source[source] for source in sorted(wwpdb_sources)}
    if evidence != Evidence.NONE and any(map(check.is_confirmed_by, references.values())):
        return Applicability(shifts, is_confirmed=evidence.needs_confirmation)
    if evidence in (Evidence.NONE, Evidence.FILE_NAME):
        return Applicability(shifts, unrelated=wwpdb_sources)

    contradictions = (
        f"the file seems renumbered or relabelled, judging by {source}: {reason}"
        for source, domains in references.items()
        if (reason := check.find_contradiction(domains))
    )
    misfit_reason = next(contradictions, _UNCONFIRMED_REASONS.get(evidence))
    return Applicability(shifts | dict.fromkeys(references, misfit_reason) if misfit_reason else shifts)
