"""Resolving the chain of a tool's row that names only an entry."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import PurePath
from typing import NamedTuple

from sqlalchemy import Connection, Select, func, select

from pipeline.references.records import ReferenceDomain
from pipeline.store.models import ChainRow, ReferenceDomainRow
from pipeline.store.models.bulk import match_any, match_any_or_all
from pipeline.structure.identifiers import BLANK_CHAIN_NAME, build_chain_id, split_file_name

type DomainsByChain = dict[tuple[int, str], list[ReferenceDomain]]  # by release id and chain id

_RELATIVE_LENGTH_TOLERANCE = 0.1  # tools differ in which modified residues they count


class _CandidateChain(NamedTuple):
    chain_id: str
    entry_id: str
    sequence: str
    source_file: str | None


def resolve_assumed_chains(
    connection: Connection, domains_by_chain: DomainsByChain, release_ids: Sequence[int], chain_ids: Collection[str]
) -> DomainsByChain:
    """Return `domains_by_chain` with each row that names no chain moved to the chain that it fits.

    A row that fits no single chain keeps `is_chain_assumed`, and is listed for the entry's first chain.
    """
    resolved = {key: domains for key, domains in domains_by_chain.items() if not domains[0].is_chain_assumed}
    names = {name for chain_id in chain_ids for name in (chain_id, chain_id.rpartition("_")[0])}
    if not (assumed_domains := _load_assumed_domains(connection, release_ids, names)):
        return resolved
    chains_by_name = _load_chains(connection, {name for _, name in assumed_domains})
    for (release_id, name), domains in assumed_domains.items():
        if not (chains := chains_by_name.get(name)):
            continue
        if chain := _select_chain(domains[0], chains):
            domains = [_move_domain(domain, chain.chain_id) for domain in domains]
        resolved.setdefault((release_id, (chain or chains[0]).chain_id), domains)
    return resolved


def select_candidate_chains(release_ids: Sequence[int], listed_ids: Collection[str] | None) -> Select[str]:
    """Select the chains that a row without a chain may be for, among the rows listed under `listed_ids` if given."""
    name = func.left(ReferenceDomainRow.chain_id, -len(build_chain_id("", BLANK_CHAIN_NAME)))
    query = select(ChainRow.chain_id).join(
        ReferenceDomainRow, (ChainRow.entry_id == name) | (ChainRow.chain_id == name)
    )
    query = query.where(ReferenceDomainRow.release_id.in_(release_ids), ReferenceDomainRow.is_chain_assumed)
    return query.where(match_any_or_all(ReferenceDomainRow.chain_id, listed_ids))


def _load_assumed_domains(connection: Connection, release_ids: Sequence[int], names: set[str]) -> DomainsByChain:
    """Return the rows without a chain that give one of `names`, by release id and name."""
    columns = ReferenceDomainRow.__table__.c
    query = select(columns.release_id, *columns[ReferenceDomain._fields]).order_by(columns.name)
    query = query.where(columns.release_id.in_(release_ids), columns.is_chain_assumed)
    query = query.where(match_any(columns.chain_id, (build_chain_id(name, BLANK_CHAIN_NAME) for name in names)))
    assumed_domains: DomainsByChain = defaultdict(list)
    for release_id, *fields in connection.execute(query):
        assumed_domains[release_id, fields[0].rpartition("_")[0]].append(ReferenceDomain(*fields))
    return assumed_domains


def _load_chains(connection: Connection, names: set[str]) -> dict[str, list[_CandidateChain]]:
    """Return the chains of each entry in `names`, in order. A name that is no entry's may be a chain's id."""
    query = select(ChainRow.chain_id, ChainRow.entry_id, ChainRow.sequence, ChainRow.source_file)
    query = query.where(match_any(ChainRow.entry_id, names) | match_any(ChainRow.chain_id, names))
    chains = list(map(_CandidateChain._make, connection.execute(query.order_by(ChainRow.chain_id))))
    chains_by_entry: dict[str, list[_CandidateChain]] = defaultdict(list)
    for chain in chains:
        chains_by_entry[chain.entry_id].append(chain)
    return {chain.chain_id: [chain] for chain in chains} | chains_by_entry


def _select_chain(domain: ReferenceDomain, chains: Sequence[_CandidateChain]) -> _CandidateChain | None:
    """Return the chain with the row's checksum or length, or None if there is none or several that differ.

    Of identical chains the first is taken, as the tools do by default.
    """
    if len(chains) == 1 and not split_file_name(PurePath(chains[0].source_file or "").name)[1]:
        return chains[0]  # unless its file is named like `1abc_B.pdb`, and so has only a part of the entry
    matches = [chain for chain in chains if _compute_md5(chain.sequence) == domain.sequence_md5]
    if length := domain.chain_length:
        for tolerance in (0, _RELATIVE_LENGTH_TOLERANCE * length):
            matches = matches or [chain for chain in chains if abs(len(chain.sequence) - length) <= tolerance]
    return matches[0] if len({chain.sequence for chain in matches}) == 1 else None


def _move_domain(domain: ReferenceDomain, target_id: str) -> ReferenceDomain:
    name = domain.name.replace(domain.chain_id, target_id, 1)
    return domain._replace(chain_id=target_id, name=name, is_chain_assumed=False)


def _compute_md5(sequence: str) -> str:
    return hashlib.md5(sequence.encode(), usedforsecurity=False).hexdigest()
