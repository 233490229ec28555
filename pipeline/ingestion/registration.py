"""Registering files' chains, without ever destroying a stored structure. docs/ingestion.md lists the rules."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from sqlalchemy import Connection

from pipeline.ingestion.comparisons import refresh_comparisons
from pipeline.ingestion.conflicts import Change, becomes_source_file, has_same_origin, merge_evidence
from pipeline.ingestion.rearrangement import rearrange_chains
from pipeline.ingestion.resolution import Resolution, Resolver, list_possible_names, list_related_names
from pipeline.ingestion.verdict_transfer import transfer_verdict
from pipeline.store.chains.chain_writer import ChainWriter
from pipeline.store.chains.file_history import FileHistories, FileHistory
from pipeline.store.chains.records import PackedChain, PackedEntry
from pipeline.store.chains.runs import add_new_chain_counts
from pipeline.store.chains.stored_chains import StoredChain, StoredChains
from pipeline.store.references.wwpdb_entries import refresh_is_wwpdb
from pipeline.store.results.entry_features import delete_entry_features
from pipeline.structure.identifiers import build_chain_id, parse_wwpdb_id
from pipeline.structure.identity import Evidence


@dataclass
class Registration:
    """The result of registering one chain of a file."""

    entry_id: str
    chain_id: str
    change: Change
    refusal: str | None = None  # for a conflict
    notes: list[str] = field(default_factory=list)  # one message for each stored chain that the file has renamed
    affects_other_files: bool = False  # other files that contained the stored chain must be read again


def register_entries(
    connection: Connection, entries: list[PackedEntry], run_id: int, may_replace: bool
) -> list[list[Registration]]:
    """Store the new and changed chains as pending, and return the registrations of each of `entries`.

    The entries are all official, or none is. The transaction must hold Lock.INGESTION, and share Lock.REFERENCES.
    """
    entries = [entry if _may_be_wwpdb(entry) else replace(entry, evidence=Evidence.NONE) for entry in entries]
    registrar = _Registrar(connection, run_id, may_replace)
    registrations = registrar.register_entries(entries)
    registrar.finish_batch()
    return registrations


def _may_be_wwpdb(entry: PackedEntry) -> bool:
    return bool(parse_wwpdb_id(entry.name)) and not entry.is_upload and not entry.is_predicted


class _Registrar:
    """Applies each file's `Resolution`. Files that affect disjoint entries are written in one batch."""

    def __init__(self, connection: Connection, run_id: int, may_replace: bool) -> None:
        self._connection = connection
        self._run_id = run_id
        self._may_replace = may_replace
        self._writer = ChainWriter(connection, run_id)
        self._registrations_by_chain_id: dict[str, list[Registration]] = defaultdict(list)
        self._written_entry_ids: set[str] = set()
        self._regrouped_entry_ids: set[str] = set()  # their sets of chains have changed, so their features are stale
        self._outdated_chain_ids: set[str] = set()  # their references and cases must be refreshed
        self._new_chain_count = 0

    def register_entries(self, entries: Sequence[PackedEntry]) -> list[list[Registration]]:
        histories = FileHistories(self._connection, entries)
        all_names = {name for entry in entries for name in list_related_names(entry, histories.get_history(entry))}
        all_chain_ids = [chain_id for entry in entries for chain_id in _list_possible_chain_ids(entry)]
        initial_chains = StoredChains(self._connection, all_names, all_chain_ids)
        results = []
        for entry in entries:
            history = histories.get_history(entry)
            stored_chains = self._reload_affected_chains(entry, history) or initial_chains
            plan = Resolution(entry)
            if entry.chains:
                plan = Resolver(entry, history, stored_chains, self._may_replace).build_plan()
            registrations = self._apply_plan(plan)
            histories.add_file(entry, {registration.entry_id for registration in registrations})
            results.append(registrations)
        return results

    def finish_batch(self) -> None:
        """Flush the writer, and refresh everything that is derived from the written chains and entries."""
        self._writer.flush()
        if self._regrouped_entry_ids:
            delete_entry_features(self._connection, self._regrouped_entry_ids)
        if self._written_entry_ids:
            refresh_is_wwpdb(self._connection, self._written_entry_ids)
        if self._new_chain_count:
            add_new_chain_counts(self._connection, {self._run_id: self._new_chain_count})
        if self._outdated_chain_ids:
            refresh_comparisons(self._connection, sorted(self._outdated_chain_ids))

    def _reload_affected_chains(self, entry: PackedEntry, history: FileHistory) -> StoredChains | None:
        """Return the chains related to `entry`, or None if no earlier file in this batch has affected them."""
        names = list_related_names(entry, history)
        chain_ids = _list_possible_chain_ids(entry)
        if self._written_entry_ids.isdisjoint(names) and self._registrations_by_chain_id.keys().isdisjoint(chain_ids):
            return None
        if self._writer.is_any_buffered(names, chain_ids):
            self._writer.flush()
        return StoredChains(self._connection, names, chain_ids)

    def _apply_plan(self, plan: Resolution) -> list[Registration]:
        entry = plan.entry
        for chain, stored in plan.predecessors.items():
            if stored.has_verdict and stored.checksum != chain.checksum:
                transfer_verdict(self._connection, stored.chain_id, stored.atoms, chain.unpacked)
        # The evidence may need the stored atoms, which can no longer be loaded once a chain is renamed.
        evidence = {chain: merge_evidence(entry, chain, stored) for chain, stored in plan.predecessors.items()}
        notes = self._rearrange_chains(plan) if plan.rearranged_entry_ids else []

        registrations = []
        for chain_id, chain in entry.chains_by_id.items():
            if duplicate := plan.duplicates.get(chain):
                registration = Registration(duplicate.entry_id, duplicate.chain_id, Change.UNCHANGED)
            elif plan.refusals:
                registration = Registration(entry.name, chain_id, Change.CONFLICT, plan.refusals.get(chain))
            elif chain in plan.predecessors:
                registration = self._update_chain(chain_id, entry, chain, plan.predecessors[chain], evidence[chain])
            else:
                self._store_chain(chain_id, entry, chain, entry.evidence)
                self._new_chain_count += 1
                was_displaced = any(displaced.chain_id == chain_id for displaced in plan.displaced)
                registration = Registration(entry.name, chain_id, Change.CHANGED if was_displaced else Change.NEW)
            self._registrations_by_chain_id[registration.chain_id].append(registration)
            registrations.append(registration)
        if notes:
            registrations[0].notes = notes
        return registrations

    def _store_chain(self, chain_id: str, entry: PackedEntry, chain: PackedChain, evidence: Evidence) -> None:
        self._writer.store_chain(chain_id, entry, chain, evidence)
        self._written_entry_ids.add(entry.name)
        self._regrouped_entry_ids.add(entry.name)
        if evidence.needs_confirmation:
            self._outdated_chain_ids.add(chain_id)

    def _update_chain(
        self, chain_id: str, entry: PackedEntry, chain: PackedChain, stored: StoredChain, evidence: Evidence
    ) -> Registration:
        """Write a chain that has a predecessor. Its results stay unless its atoms or `is_predicted` have changed."""
        may_reclassify = self._may_replace or entry.is_official or stored.is_example or has_same_origin(entry, stored)
        is_example_copy = entry.source_file is None and not stored.is_example
        is_reclassified = stored.is_predicted != entry.is_predicted and may_reclassify and not is_example_copy
        if stored.checksum != chain.checksum or is_reclassified:
            is_official = entry.is_official or (stored.is_official and stored.checksum == chain.checksum)
            self._store_chain(chain_id, replace(entry, is_official=is_official), chain, evidence)
            self._outdated_chain_ids.add(chain_id)
            # When the wwPDB revises an entry, a user's copy of the old version is not stored again.
            return Registration(entry.name, chain_id, Change.CHANGED, affects_other_files=not entry.is_official)

        evidence = Evidence.NONE if stored.is_predicted else evidence
        is_new_source_file = becomes_source_file(entry, stored) or stored.chain_id != chain_id
        values = {
            "source_file": entry.source_file if is_new_source_file else stored.source_file,
            "is_official": entry.is_official or stored.is_official,
            "is_withdrawn": stored.is_withdrawn and not is_new_source_file,
            "entry_evidence": evidence,
        }
        self._writer.update_chain(chain_id, entry, values)
        self._written_entry_ids.add(entry.name)
        if is_new_source_file:
            self._writer.store_entry(entry)
        if chain.full_sequence and (is_new_source_file or not stored.is_official):
            self._writer.update_full_sequence(chain_id, chain)
        if is_new_source_file and (stored.is_withdrawn or stored.source_file != entry.source_file):
            self._regrouped_entry_ids.add(entry.name)
        is_evidence_unchanged = stored.is_official if stored.is_legacy else evidence == stored.evidence
        if not is_evidence_unchanged or values["is_official"] != stored.is_official or stored.is_withdrawn:
            self._outdated_chain_ids.add(chain_id)
        return Registration(entry.name, chain_id, Change.UNCHANGED, affects_other_files=stored.chain_id != chain_id)

    def _rearrange_chains(self, plan: Resolution) -> list[str]:
        """Rename the stored chains as planned, and return a note for each."""
        self._writer.flush()
        renamings = rearrange_chains(self._connection, plan)
        # Earlier files of this batch have registrations under the old ids.
        registrations = [self._registrations_by_chain_id.pop(renaming.old_id, []) for renaming in renamings]
        for renaming, chain_registrations in zip(renamings, registrations, strict=True):
            self._registrations_by_chain_id[renaming.new_id] = chain_registrations
            for registration in chain_registrations:
                registration.entry_id = renaming.new_entry_id
                registration.chain_id = renaming.new_id
        self._outdated_chain_ids |= {renaming.new_id for renaming in renamings}
        entry_ids = {renaming.new_entry_id for renaming in renamings} | plan.rearranged_entry_ids
        self._written_entry_ids |= entry_ids
        self._regrouped_entry_ids |= entry_ids
        return [renaming.note for renaming in renamings]


def _list_possible_chain_ids(entry: PackedEntry) -> list[str]:
    return [build_chain_id(name, chain.name) for name in list_possible_names(entry) for chain in entry.chains]
