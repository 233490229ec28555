"""The reads and writes that place the current releases on chains."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, case, delete, func, select

from pipeline.references.placement import Placement
from pipeline.references.records import Content, ReferenceDomain
from pipeline.store.models import ChainRow, DomainClassRow, PlacementRow, ReferenceDomainRow, ReleaseRow, StructureRow
from pipeline.store.models.bulk import copy_rows, match_any
from pipeline.store.references.assumed_chains import resolve_assumed_chains
from pipeline.store.results.chopping_columns import build_chopping_columns


class DomainRelease(NamedTuple):
    """A current release of domains. `is_method` is true for another tool's answers."""

    release_id: int
    source: str
    is_method: bool


class PlacementTarget(NamedTuple):
    """A chain on which releases are placed. `predicted_atoms` is None unless it is a predicted model."""

    chain_id: str
    entry_id: str
    author_chain: str | None
    source_file: str | None
    is_official: bool
    entry_evidence: str | None
    fits_reference: bool
    residue_labels: list[str]
    predicted_atoms: bytes | None


def list_domain_releases(connection: Connection) -> list[DomainRelease]:
    query = select(ReleaseRow.release_id, ReleaseRow.source, ReleaseRow.is_method)
    query = query.where(ReleaseRow.is_current, ReleaseRow.content == Content.DOMAINS)
    return [DomainRelease(*row) for row in connection.execute(query)]


def load_placement_targets(
    connection: Connection, chain_ids: Collection[str], only_confirmed: bool
) -> list[PlacementTarget]:
    """Return the chains of `chain_ids`; with `only_confirmed`, only those whose `fits_reference` is true."""
    query = (
        select(ChainRow.chain_id, ChainRow.entry_id, ChainRow.author_chain, ChainRow.source_file, ChainRow.is_official)
        .add_columns(ChainRow.entry_evidence, ChainRow.fits_reference, StructureRow.residue_labels)
        .add_columns(case((ChainRow.is_predicted, StructureRow.atoms)))
        .join_from(ChainRow, StructureRow)
        .where(match_any(ChainRow.chain_id, chain_ids), match_any(StructureRow.chain_id, chain_ids))
    )
    if only_confirmed:
        query = query.where(ChainRow.fits_reference)
    return [PlacementTarget(*row) for row in connection.execute(query)]


def load_release_domains(
    connection: Connection, release_ids: Sequence[int], chain_ids: Collection[str]
) -> dict[tuple[int, str], list[ReferenceDomain]]:
    """Return the published domains by release id and chain id.

    As in the view `reference_domains`, a domain without a classification takes that of its source's current class list.
    """
    domain = ReferenceDomainRow
    class_release = ReleaseRow.__table__.alias()
    listed_class = (
        select(DomainClassRow.classification)
        .join(class_release, class_release.c.release_id == DomainClassRow.release_id)
        .where(class_release.c.is_current, class_release.c.source == ReleaseRow.source)
        .where(DomainClassRow.chain_id == domain.chain_id, DomainClassRow.name == domain.name)
        .scalar_subquery()
    )
    columns = {name: getattr(domain, name) for name in ReferenceDomain._fields}
    columns["classification"] = func.coalesce(func.nullif(domain.classification, ""), listed_class, "")
    query = select(domain.release_id, *columns.values()).join_from(domain, ReleaseRow)
    query = query.where(domain.release_id.in_(release_ids), match_any(domain.chain_id, chain_ids))
    domains = defaultdict(list)
    for release_id, *values in connection.execute(query.order_by(domain.name)):
        record = ReferenceDomain(*values)
        domains[release_id, record.chain_id].append(record)
    return resolve_assumed_chains(connection, domains, release_ids, chain_ids)


def replace_placements(
    connection: Connection,
    chain_ids: Collection[str],
    placements: Sequence[tuple[PlacementTarget, Mapping[DomainRelease, Placement]]],
) -> None:
    """Make `placements` the only placements on `chain_ids`."""
    rows = [
        {
            "chain_id": chain.chain_id,
            "source": release.source,
            "release_id": release.release_id,
            "state": placement.state,
            "reason": placement.reason,
            "coverage": placement.coverage,
            "names": [domain.name for domain in placement.domains],
            "classifications": [domain.classification for domain in placement.domains],
            **build_chopping_columns(placement.chopping, chain.residue_labels),
        }
        for chain, placements_by_release in placements
        for release, placement in placements_by_release.items()
    ]
    connection.execute(delete(PlacementRow).where(match_any(PlacementRow.chain_id, chain_ids)))
    copy_rows(connection, PlacementRow, rows)
