"""Resolving a collision between a new chain and a stored one with its id. docs/ingestion.md lists the rules."""

import os
from enum import Enum, StrEnum, auto

from pipeline.ingestion.pairing import classify_stored_relation
from pipeline.store.chains.records import PackedChain, PackedEntry
from pipeline.store.chains.stored_chains import StoredChain
from pipeline.structure.correspondence import Relation, has_same_numbering
from pipeline.structure.identifiers import build_chain_id, parse_alphafold_version, parse_wwpdb_id
from pipeline.structure.identity import Evidence


class Change(StrEnum):
    """The effect of a file on one of its chains."""

    NEW = "new"
    CHANGED = "changed"
    UNCHANGED = "unchanged"
    CONFLICT = "conflict"  # the file was refused, since it would destroy a stored chain


class CollisionOutcome(Enum):
    """The resolution of a collision between a new chain and a stored chain with other atoms."""

    REVISE = auto()  # the new atoms replace the stored ones, and the verdict carries over
    DISPLACE = auto()  # the new chain takes the id, and the stored one is renamed with its verdict
    KEEP = auto()  # the stored chain is the better copy, so the new one is dropped
    RENAME = auto()  # the new file gets another entry name
    REFUSE_TRUNCATED = auto()
    REFUSE_EDITED = auto()


_OUTCOME_BY_RELATION = {
    Relation.REVISION: CollisionOutcome.REVISE,
    Relation.TRUNCATION: CollisionOutcome.REFUSE_TRUNCATED,
    Relation.FRAGMENT: CollisionOutcome.DISPLACE,
    Relation.DIFFERENT: CollisionOutcome.DISPLACE,
}


def has_same_origin(entry: PackedEntry, stored: StoredChain) -> bool:
    """Return whether `stored` came from this file, or both are official."""
    return stored.source_file == entry.source_file or (stored.is_official and entry.is_official)


def has_precedence(entry: PackedEntry, stored: StoredChain) -> bool:
    """Return whether the file takes precedence over `stored` for its entry name."""
    if stored.is_upload:
        return False
    if entry.is_official:
        return True
    has_records = entry.evidence == Evidence.RECORDS and not has_same_origin(entry, stored)
    return has_records and not stored.is_official and stored.evidence.strength < Evidence.RENUMBERED.strength


def may_share_entry(entry: PackedEntry, stored: StoredChain) -> bool:
    """Return whether the file and `stored` are parts of one wwPDB entry, though they have no chain in common."""
    is_official = entry.is_official or stored.is_official
    min_evidence = Evidence.RENUMBERED if is_official else Evidence.CHAIN_FILE_NAME
    return min(entry.evidence.strength, stored.evidence.strength) >= min_evidence.strength


def resolve_collision(
    entry: PackedEntry, chain: PackedChain, stored: StoredChain, may_replace: bool
) -> CollisionOutcome:
    """Return the outcome for `chain` of `entry` and `stored`, which have the same id and different atoms."""
    if stored.entry_id != entry.name or stored.is_upload or entry.is_upload:
        return CollisionOutcome.RENAME
    if may_replace or entry.is_official or entry.source_file is None:
        return _resolve_privileged_collision(entry, chain, stored, may_replace)
    if has_precedence(entry, stored):
        return CollisionOutcome.DISPLACE
    version_difference = _compare_versions(entry, stored)
    claims_entry = entry.evidence != Evidence.NONE and stored.evidence.strength >= Evidence.RENUMBERED.strength
    if not (version_difference or claims_entry or has_same_origin(entry, stored)):
        return CollisionOutcome.RENAME
    relation = classify_stored_relation(stored, chain)
    if relation == Relation.DIFFERENT:
        return (
            CollisionOutcome.DISPLACE if version_difference > 0 and not stored.is_official else CollisionOutcome.RENAME
        )
    if version_difference < 0:
        return CollisionOutcome.KEEP
    if version_difference > 0:
        return _OUTCOME_BY_RELATION[relation]
    if stored.is_example or has_same_origin(entry, stored):
        return CollisionOutcome.RENAME if relation == Relation.FRAGMENT else _OUTCOME_BY_RELATION[relation]
    return CollisionOutcome.REFUSE_EDITED


def _resolve_privileged_collision(
    entry: PackedEntry, chain: PackedChain, stored: StoredChain, may_replace: bool
) -> CollisionOutcome:
    """Return the outcome for an official file, a bundled example, or any file if `may_replace` is set."""
    relation = classify_stored_relation(stored, chain)
    version_difference = _compare_versions(entry, stored)
    if entry.source_file is None and not stored.is_example:
        return (
            CollisionOutcome.DISPLACE
            if relation == Relation.DIFFERENT and has_precedence(entry, stored)
            else CollisionOutcome.KEEP
        )
    if entry.is_official and not (version_difference or stored.is_example or has_same_origin(entry, stored)):
        return CollisionOutcome.DISPLACE
    if may_replace:
        is_model = entry.evidence == Evidence.NONE or (
            relation == Relation.DIFFERENT and entry.evidence.needs_confirmation
        )
        if is_model and stored.evidence == Evidence.RECORDS and not has_same_origin(entry, stored):
            return CollisionOutcome.RENAME
        return CollisionOutcome.REVISE if relation == Relation.REVISION else CollisionOutcome.DISPLACE
    return (
        CollisionOutcome.KEEP
        if version_difference < 0 and relation != Relation.DIFFERENT
        else _OUTCOME_BY_RELATION[relation]
    )


def _compare_versions(entry: PackedEntry, stored: StoredChain) -> int:
    """Return the new version minus the stored one, for two releases of an AlphaFold DB model, and otherwise 0."""
    new_version = parse_alphafold_version(entry.source_file)
    stored_version = parse_alphafold_version(stored.source_file)
    return new_version - stored_version if new_version and stored_version else 0


def is_moved(entry: PackedEntry, chain: PackedChain, predecessor: StoredChain) -> bool:
    """Return whether `predecessor` needs another chain id or entry id to become `chain`."""
    return (predecessor.entry_id, predecessor.chain_id) != (entry.name, build_chain_id(entry.name, chain.name))


def becomes_source_file(entry: PackedEntry, stored: StoredChain) -> bool:
    """Return whether a file with the same atoms replaces the `source_file` of `stored`."""
    if entry.source_file is None or stored.source_file is None:
        return stored.is_example
    if entry.is_official or stored.is_withdrawn or stored.source_file == entry.source_file:
        return True
    return not (stored.is_official or stored.is_upload or os.path.exists(stored.source_file))  # noqa: PTH110  it never raises


def merge_evidence(entry: PackedEntry, chain: PackedChain, predecessor: StoredChain) -> Evidence:
    """Return the evidence for `chain`. It inherits that of `predecessor` if its id and numbering are unchanged."""
    is_reassessed = has_same_origin(entry, predecessor) and (predecessor.is_legacy or entry.evidence == Evidence.NONE)
    if entry.is_official or is_reassessed or is_moved(entry, chain, predecessor) or not parse_wwpdb_id(entry.name):
        return entry.evidence
    if predecessor.checksum == chain.checksum:
        max_evidence = max(entry.evidence, predecessor.evidence, key=lambda evidence: evidence.strength)
        return Evidence.RENUMBERED if predecessor.evidence == Evidence.RENUMBERED else max_evidence
    if entry.evidence == Evidence.NONE or predecessor.evidence.strength < Evidence.RENUMBERED.strength:
        return entry.evidence
    return predecessor.evidence if has_same_numbering(predecessor.atoms, chain.unpacked) else Evidence.RENUMBERED
