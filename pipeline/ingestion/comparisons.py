"""Updating the reference placements of chains, and the cases that depend on them."""

from collections.abc import Mapping, Sequence

from sqlalchemy import Connection

from pipeline.references import cath
from pipeline.references.applicability import assess_sources
from pipeline.references.placement import Placement, PlacementState, place_reference
from pipeline.references.records import ReferenceDomain
from pipeline.review.cases import refresh_cases
from pipeline.store.chains.records import is_upload
from pipeline.store.references.chain_placements import (
    DomainRelease,
    PlacementTarget,
    list_domain_releases,
    load_placement_targets,
    load_release_domains,
    replace_placements,
)
from pipeline.store.references.wwpdb_entries import save_reference_fits
from pipeline.structure.chain import Chain
from pipeline.structure.confidence import filter_disordered
from pipeline.structure.identifiers import build_chain_id, parse_wwpdb_id
from pipeline.structure.identity import Evidence


def refresh_comparisons(connection: Connection, chain_ids: Sequence[str]) -> None:
    """Place the current releases on `chain_ids`, and recompute their cases.

    The transaction must have acquired Lock.REFERENCES before it wrote any row of these chains.
    """
    releases = list_domain_releases(connection)
    # Without releases, the only work is to reset the chains that a removed release had confirmed.
    chains = load_placement_targets(connection, chain_ids, only_confirmed=not releases)
    aliases = {
        chain.chain_id: build_chain_id(chain.entry_id, cath.BLANK_CHAIN_NAME)
        for chain in chains
        if not chain.author_chain
    }
    release_ids = [release.release_id for release in releases]
    published = load_release_domains(connection, release_ids, [*chain_ids, *aliases.values()]) if releases else {}

    placements = []
    changed_fits = {}
    for chain in chains:
        alias = aliases.get(chain.chain_id, "")
        domains_by_release = {
            release: domains
            for release in releases
            if (
                domains := published.get((release.release_id, chain.chain_id))
                or published.get((release.release_id, alias))
            )
        }
        placements_by_release, fits_reference = _place_releases(chain, domains_by_release)
        placements.append((chain, placements_by_release))
        if fits_reference != chain.fits_reference:
            changed_fits[chain.chain_id] = fits_reference
    if changed_fits:
        entry_ids = {chain.entry_id for chain in chains if chain.chain_id in changed_fits}
        save_reference_fits(connection, changed_fits, entry_ids)
    replace_placements(connection, chain_ids, placements)
    refresh_cases(connection, chain_ids)


def _place_releases(
    chain: PlacementTarget, domains_by_release: Mapping[DomainRelease, Sequence[ReferenceDomain]]
) -> tuple[dict[DomainRelease, Placement], bool]:
    """Return the placement of each release that describes the chain, and the new value of `fits_reference`."""
    if not domains_by_release or is_upload(chain.source_file):
        return {}, False
    domains_by_source = {release.source: domains for release, domains in domains_by_release.items()}
    # Only a source that was computed from a file states the chain's length.
    wwpdb_sources = [
        release.source
        for release, domains in domains_by_release.items()
        if parse_wwpdb_id(chain.entry_id) and not release.is_method and not domains[0].chain_length
    ]
    applicability = assess_sources(
        domains_by_source, wwpdb_sources, chain.residue_labels, _get_unconfirmed_evidence(chain)
    )
    disordered = filter_disordered(Chain.unpack(chain.predicted_atoms, True)) if chain.predicted_atoms else None
    placements = {
        release: Placement(PlacementState.MISFIT, reason)
        if (reason := applicability.misfits.get(release.source))
        else place_reference(domains, chain.residue_labels, disordered, is_method=release.is_method)
        for release, domains in domains_by_release.items()
        if release.source not in applicability.unrelated
    }
    return placements, applicability.is_confirmed


def _get_unconfirmed_evidence(chain: PlacementTarget) -> Evidence | None:
    """Return the chain's evidence, or None for an official chain, a bundled example, or one that is not assessed."""
    is_authentic = chain.entry_evidence == Evidence.RECORDS and (chain.is_official or chain.source_file is None)
    return None if is_authentic or not chain.entry_evidence else Evidence(chain.entry_evidence)
