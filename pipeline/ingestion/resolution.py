"""Choosing a file's entry name, and planning the changes to the stored chains that it affects. This only reads."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from pipeline.ingestion.conflicts import (
    CollisionOutcome,
    has_precedence,
    has_same_origin,
    is_moved,
    may_share_entry,
    resolve_collision,
)
from pipeline.ingestion.pairing import pair_chains
from pipeline.store.chains.file_history import FileHistory
from pipeline.store.chains.records import PackedChain, PackedEntry
from pipeline.store.chains.stored_chains import StoredChain, StoredChains
from pipeline.structure.file_names import get_structure_extension
from pipeline.structure.identifiers import parse_wwpdb_id
from pipeline.structure.identity import Evidence

_SUFFIX_LENGTH = 8
_SUFFIX_PATTERN = re.compile(rf"-[0-9a-f]{{{_SUFFIX_LENGTH}}}\Z")
# Lower is better. PQR and PDBQT files lack B values or atoms, and .pdb1 files are assemblies.
_FORMAT_RANKS = {"cif": 0, "mmcif": 0, "pdbx": 0, "bcif": 0, "pdb": 1, "ent": 1}
_WORST_FORMAT_RANK = 2


@dataclass
class Resolution:
    """The plan for one file. Its chains that are in none of the mappings are new."""

    entry: PackedEntry  # with its final name
    predecessors: dict[PackedChain, StoredChain] = field(default_factory=dict)  # the same chain, or an earlier version
    duplicates: dict[PackedChain, StoredChain] = field(default_factory=dict)  # the stored copy stays as it is
    refusals: dict[PackedChain, str] = field(default_factory=dict)  # if there is one, the file changes nothing
    displaced: list[StoredChain] = field(default_factory=list)  # to be renamed, since the file needs their entry name
    superseded: list[StoredChain] = field(default_factory=list)  # to be deleted, or renamed if they have a verdict

    @property
    def moves(self) -> dict[PackedChain, StoredChain]:
        """The predecessors whose id changes."""
        return {chain: stored for chain, stored in self.predecessors.items() if is_moved(self.entry, chain, stored)}

    @property
    def rearranged_entry_ids(self) -> set[str]:
        """The entries in which a chain is renamed or deleted."""
        return {stored.entry_id for stored in (*self.displaced, *self.superseded, *self.moves.values())}


def add_suffix(name: str, *distinguishing_parts: str | None) -> str:
    """Append a hyphen and a hexadecimal digest of `distinguishing_parts` to `name`."""
    digest = hashlib.sha256("".join(filter(None, distinguishing_parts)).encode()).hexdigest()
    return f"{name}-{digest[:_SUFFIX_LENGTH]}"


def remove_suffix(name: str) -> str:
    return _SUFFIX_PATTERN.sub("", name)


def list_possible_names(entry: PackedEntry) -> list[str]:
    """Return the file's own name, a name for its path, and a name for its path and contents."""
    checksums = (chain.checksum for chain in entry.chains)
    return [
        entry.name,
        add_suffix(entry.name, entry.source_file),
        add_suffix(entry.name, entry.source_file, *checksums),
    ]


def list_related_names(entry: PackedEntry, history: FileHistory) -> list[str]:
    """Return the names of all entries that `Resolver` reads."""
    legacy_names = [entry.legacy_name, add_suffix(entry.legacy_name, entry.source_file)] if entry.legacy_name else []
    return list(dict.fromkeys([*history.entry_ids, *list_possible_names(entry), *legacy_names]))


class Resolver:
    """Plans the registration of one file."""

    def __init__(self, entry: PackedEntry, history: FileHistory, stored: StoredChains, may_replace: bool) -> None:
        self._entry = entry
        self._history = history
        self._stored_chains = stored
        self._may_replace = may_replace
        related_chains = stored.list_chains(list_related_names(entry, history))
        self._own_chains = [
            chain for chain in related_chains if entry.source_file and chain.source_file == entry.source_file
        ]
        self._other_format_chains = [chain for chain in related_chains if chain.source_file in history.other_formats]
        own_ids = {chain.chain_id for chain in self._own_chains}
        self._reread_ids = own_ids & history.get_reread_chain_ids(entry.fingerprint)

    def build_plan(self) -> Resolution:
        if duplicates := self._find_duplicates_in_other_format():
            return Resolution(self._entry, duplicates=duplicates)
        for name in self._list_candidate_names():
            evidence = self._entry.evidence if parse_wwpdb_id(name) else Evidence.NONE
            if resolution := self._plan_for_name(replace(self._entry, name=name, evidence=evidence)):
                return resolution
        reason = f"the chain ids of {self._entry.name} belong to other structures; rename the file"
        return Resolution(self._entry, refusals=dict.fromkeys(self._entry.chains, reason))

    def _list_candidate_names(self) -> list[str]:
        """Return the entry names to try, in order. The stored name is first, unless the file may take its own name."""
        entry = self._entry
        if entry.is_official:
            return [entry.name]
        checksums = {chain.checksum for chain in entry.chains}
        own_chains = sorted(self._own_chains, key=lambda chain: (chain.checksum not in checksums, chain.is_withdrawn))
        earlier_names = [*(chain.entry_id for chain in own_chains), *self._history.own_entry_ids]
        names = [name for name in earlier_names if entry.name in (name, remove_suffix(name))]
        if self._may_replace and entry.evidence != Evidence.NONE:
            names.insert(0, entry.name)
        return list(dict.fromkeys([*names, *list_possible_names(entry)]))

    def _find_duplicates_in_other_format(self) -> dict[PackedChain, StoredChain]:
        """Return the stored chains of a file with this one's directory and stem, if that has all of these chains."""
        if self._may_replace or any(not chain.is_withdrawn for chain in self._own_chains):
            return {}
        rank = _rank_format(self._entry.source_file)
        preferred_chains = [chain for chain in self._other_format_chains if _rank_format(chain.source_file) <= rank]
        return self._pair_all_chains([chain for chain in preferred_chains if not chain.is_withdrawn])

    def _pair_all_chains(self, stored_chains: Sequence[StoredChain]) -> dict[PackedChain, StoredChain]:
        """Pair every chain of the file with one of `stored_chains` by coordinates, or return no pairs."""
        pairs = pair_chains(self._entry.chains, stored_chains, needs_same_coordinates=True).predecessors
        return pairs if len(pairs) == len(self._entry.chains) else {}

    def _list_earlier_versions(self, entry: PackedEntry) -> list[StoredChain]:
        """Return the stored chains that the file may revise under this name, and move to it."""
        chains = [chain for chain in self._stored_chains.list_chains([entry.name]) if has_same_origin(entry, chain)]
        if entry.is_official or entry.is_upload:
            return chains
        other_entry_chains = [
            chain for chain in self._own_chains if chain.entry_id != entry.name and not chain.is_official
        ]
        misnamed_chains = [chain for chain in other_entry_chains if chain.chain_id in self._reread_ids]
        if not misnamed_chains:
            current_chains = [chain for chain in other_entry_chains if not chain.is_withdrawn]
            misnamed_chains = list(self._pair_all_chains(current_chains).values())
        rank = _rank_format(entry.source_file)
        worse_format_chains = [chain for chain in self._other_format_chains if _rank_format(chain.source_file) > rank]
        pairing = pair_chains(entry.chains, worse_format_chains, needs_same_coordinates=True)
        return [*chains, *misnamed_chains, *pairing.predecessors.values()]

    def _plan_for_name(self, entry: PackedEntry) -> Resolution | None:
        """Return the plan for storing the file under `entry.name`, or None if that belongs to another structure."""
        stored_by_chain = {
            chain: self._stored_chains.by_id.get(chain_id) for chain_id, chain in entry.chains_by_id.items()
        }
        identical = {
            chain: stored for chain, stored in stored_by_chain.items() if stored and _is_identical(entry, chain, stored)
        }
        earlier_versions = [chain for chain in self._list_earlier_versions(entry) if chain not in identical.values()]
        pairing = pair_chains(entry.chains, earlier_versions, self._reread_ids, excluded=identical)
        plan = Resolution(entry, identical | pairing.predecessors, superseded=pairing.superseded)
        reassigned_chains = {*plan.predecessors.values(), *plan.superseded}
        for chain, stored in stored_by_chain.items():
            if not stored or stored in reassigned_chains:
                continue
            match resolve_collision(entry, chain, stored, self._may_replace):
                case CollisionOutcome.RENAME:
                    return None
                case CollisionOutcome.REVISE if chain not in plan.predecessors:
                    plan.predecessors[chain] = stored
                case CollisionOutcome.KEEP if chain not in plan.predecessors:
                    plan.duplicates[chain] = stored
                case CollisionOutcome.REFUSE_TRUNCATED | CollisionOutcome.REFUSE_EDITED as outcome:
                    plan.refusals[chain] = _describe_refusal(outcome, chain, stored)
                case _:
                    plan.displaced.append(stored)
        if plan.refusals:
            return Resolution(entry, duplicates=identical, refusals=plan.refusals)
        return plan if self._resolve_remaining_chains(plan) else None

    def _resolve_remaining_chains(self, plan: Resolution) -> bool:
        """Return whether the file may share the entry with its other chains. Add those to displace to `plan`."""
        entry = plan.entry
        linked_chains = {*plan.predecessors.values(), *plan.duplicates.values()}
        is_linked = any(stored.entry_id == entry.name for stored in linked_chains)
        is_fully_stored = len(linked_chains) == len(entry.chains) and not any(
            stored.entry_id != entry.name or (stored.is_legacy and stored in self._own_chains)
            for stored in linked_chains
        )
        displaced_files = {stored.source_file for stored in plan.displaced}
        planned_chains = linked_chains | {*plan.displaced, *plan.superseded}
        for stored in self._stored_chains.list_chains([entry.name]):
            is_own = has_same_origin(entry, stored)
            if (
                stored in planned_chains
                or stored.chain_id in self._reread_ids
                or (is_linked and (is_own or stored.is_withdrawn))
            ):
                continue
            if stored.source_file in displaced_files:
                plan.displaced.append(stored)
            elif may_share_entry(entry, stored) or (is_fully_stored and not entry.is_official):
                continue
            elif has_precedence(entry, stored):
                plan.displaced.append(stored)
            else:
                return False
        return True


def _is_identical(entry: PackedEntry, chain: PackedChain, stored: StoredChain) -> bool:
    return (stored.entry_id, stored.checksum, stored.is_upload) == (entry.name, chain.checksum, entry.is_upload)


def _rank_format(source_file: str | None) -> int:
    return _FORMAT_RANKS.get(get_structure_extension(source_file or ""), _WORST_FORMAT_RANK)


def _describe_refusal(outcome: CollisionOutcome, chain: PackedChain, stored: StoredChain) -> str:
    if outcome == CollisionOutcome.REFUSE_TRUNCATED:
        return (
            f"the file looks truncated: it stops after {len(chain.labels)} of the {stored.length} residues of "
            f"{stored.chain_id}, which is kept; copy it again, or use --replace if it is whole"
        )
    return (
        f"{stored.chain_id} is stored with other atoms, from {stored.source_file}; "
        "use --as-model to keep both, or --replace"
    )
