"""Searching chains and superfamilies by id, name or sequence."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, Text, exists, func, literal, literal_column, select, true
from sqlalchemy.dialects.postgresql import ARRAY, array

from pipeline.store.chains.records import compute_sequence_key
from pipeline.store.chains.visibility import is_visible
from pipeline.store.models import (
    ChainRow,
    ClassNameRow,
    EntryRow,
    PlacementRow,
    ReleaseRow,
    SequenceRow,
    TallyRow,
    UniprotSegmentRow,
)
from pipeline.store.models.base import IDENTIFIER
from pipeline.store.models.bulk import match_any
from pipeline.store.models.structures import ENTRY_WORDS, SEED_LENGTH, SEQUENCE_SEEDS
from pipeline.store.references.class_names import load_superfamily_names, select_superfamily_names
from pipeline.store.references.obsolete import select_successors
from pipeline.structure.identifiers import UNIPROT_ACCESSION, WWPDB_ID, parse_wwpdb_id, split_file_name

MAX_RESULTS = 50
MIN_SEQUENCE_LENGTH = 2 * SEED_LENGTH - 1  # contains an indexed seed at any offset in a chain

_MAX_NAME_LENGTH = 200
_MAX_SEEDS = 400
_MAX_SEQUENCES_PER_SEED = 30  # rare seeds then determine the ranking, and a large family is cheap
_MAX_CHAINS_PER_SEQUENCE = 3
_DOMAIN_NAME_PATTERN = re.compile(rf"[deg]?({WWPDB_ID})\S+|(AF-\S+)_TED\d+", re.IGNORECASE)


class ChainMatch(NamedTuple):
    chain_id: str
    length: int
    status: str
    title: str | None
    matched: str  # the criterion, such as "id" or "identical sequence"


class SuperfamilyMatch(NamedTuple):
    superfamily: str
    name: str | None


@dataclass(frozen=True)
class SearchResults:
    chains: Sequence[ChainMatch] = ()
    superfamilies: Sequence[SuperfamilyMatch] = ()
    successors: Sequence[str] = ()  # if the text is the id of an obsolete entry
    is_truncated: bool = False
    is_by_id: bool = False


def search_chains(connection: Connection, text: str, account_id: int | None) -> SearchResults:
    """Search the chains that `account_id` may see. It is None for an anonymous visitor."""
    # The planner cannot estimate the joint selectivity of words or seeds, and an underestimate would scan a table.
    connection.exec_driver_sql("SET LOCAL enable_seqscan = off")
    if not (text := text.strip()):
        return SearchResults()
    entry_id = parse_wwpdb_id(text)
    successors = (connection.scalar(select_successors(entry_id)) if entry_id else None) or []
    if chains := _search_by_id(connection, text, account_id):
        return SearchResults(chains, [], successors, is_by_id=True)
    if superfamilies := _search_superfamily_by_code(connection, text):
        return SearchResults([], superfamilies, is_by_id=True)
    if not (chains := _search_by_sequence(connection, text, account_id)):
        chains = _search_by_name(connection, text, account_id)
        superfamilies = _search_superfamilies_by_name(connection, text)
    is_truncated = max(len(chains), len(superfamilies)) > MAX_RESULTS
    return SearchResults(chains[:MAX_RESULTS], superfamilies[:MAX_RESULTS], successors, is_truncated)


def _select_chains(account_id: int | None, condition: ColumnElement[bool]) -> Select[str, int, str, str | None]:
    query = select(ChainRow.chain_id, ChainRow.length, ChainRow.status, EntryRow.title).join(ChainRow.entry)
    return query.where(condition, is_visible(ChainRow.entry_id, account_id))


def _fetch_matches(connection: Connection, query: Select[str, int, str, str | None], matched: str) -> list[ChainMatch]:
    return sorted(ChainMatch(*row, matched) for row in connection.execute(query))


def _search_by_id(connection: Connection, text: str, account_id: int | None) -> list[ChainMatch]:
    """Match `text` as the id of a chain or an entry in any common notation, and otherwise as a domain's name."""
    entry_id, _, author_chain = re.sub(r"[.: ](?=\w+$)", "_", text).rpartition("_")
    file_entry_id, file_chain = split_file_name(text)
    chain_ids = [text, f"{parse_wwpdb_id(entry_id) or entry_id}_{author_chain}", f"{file_entry_id}_{file_chain}"]
    entry_ids = [text, text.upper(), text if file_chain else file_entry_id]
    has_id = match_any(ChainRow.chain_id, chain_ids) | match_any(ChainRow.entry_id, entry_ids)
    if chains := _fetch_matches(connection, _select_chains(account_id, has_id), "id"):
        return chains
    if not (match := _DOMAIN_NAME_PATTERN.fullmatch(text)):
        return []
    is_in_entry = ChainRow.entry_id == (parse_wwpdb_id(match[1]) if match[1] else split_file_name(match[2])[0])
    domain_name = func.unnest(PlacementRow.names).column_valued(joins_implicitly=True)
    has_domain = exists().where(PlacementRow.chain_id == ChainRow.chain_id, func.lower(domain_name) == text.lower())
    has_id_in_any_case = func.lower(ChainRow.chain_id).in_([chain_id.lower() for chain_id in chain_ids])
    return _fetch_matches(connection, _select_chains(account_id, is_in_entry & (has_domain | has_id_in_any_case)), "id")


def _search_by_name(connection: Connection, text: str, account_id: int | None) -> list[ChainMatch]:
    """Match `text` as a UniProt accession, as words of a title, or as the prefix of a chain id."""
    limit = MAX_RESULTS + 1
    if re.fullmatch(UNIPROT_ACCESSION, accession := text.upper()):
        mapped_ids = select(UniprotSegmentRow.chain_id).join(UniprotSegmentRow.release)
        mapped_ids = mapped_ids.where(ReleaseRow.is_current, UniprotSegmentRow.accession == accession)
        is_mapped = ChainRow.chain_id.in_(mapped_ids) & EntryRow.is_wwpdb
        criteria = [(_has_id_prefix(f"AF-{accession}-"), "UniProt"), (is_mapped, "UniProt")]
    else:
        entry_ids = select(EntryRow.entry_id).where(literal_column(ENTRY_WORDS).op("@@")(_build_tsquery(text)))
        entry_ids = entry_ids.where(is_visible(EntryRow.entry_id, account_id)).limit(limit)
        has_title = match_any(ChainRow.entry_id, connection.scalars(entry_ids))
        criteria = [(has_title, "name"), (_has_id_prefix(text), "start of id")]
    matches = {
        chain.chain_id: chain
        for condition, matched in criteria
        for chain in _fetch_matches(connection, _select_chains(account_id, condition).limit(limit), matched)
    }
    return list(matches.values())


def _has_id_prefix(text: str) -> ColumnElement[bool]:
    prefix = text[:_MAX_NAME_LENGTH]
    return (ChainRow.chain_id >= prefix) & (ChainRow.chain_id < prefix + chr(0x10FFFF))


def _build_tsquery(text: str) -> ColumnElement[Any]:
    return func.plainto_tsquery(literal_column("'english'"), re.sub(r"[\W_]", " ", text[:_MAX_NAME_LENGTH]))


def _search_superfamily_by_code(connection: Connection, text: str) -> list[SuperfamilyMatch]:
    """Return the superfamily `text` if it has cases. The code of a SCOP family matches its superfamily."""
    code = re.sub(r"^([a-z]\.\d+\.\d+)\.\d+$", r"\1", text[:_MAX_NAME_LENGTH].lower())
    if connection.scalar(select(exists().where(TallyRow.superfamily == code, TallyRow.chains > 0))):
        return [SuperfamilyMatch(code, load_superfamily_names(connection, [code]).get(code))]
    return []


def _search_superfamilies_by_name(connection: Connection, text: str) -> list[SuperfamilyMatch]:
    if not (words := re.findall(r"[^\W_]+", text[:_MAX_NAME_LENGTH])):
        return []
    has_cases = select(1).where(TallyRow.superfamily == ClassNameRow.classification, TallyRow.chains > 0).offset(0)
    query = (
        select_superfamily_names()
        .where(*(ClassNameRow.name.icontains(word) for word in words), exists(has_cases))
        .order_by(func.length(ClassNameRow.name), ClassNameRow.classification)
    )
    return list(map(SuperfamilyMatch._make, connection.execute(query.limit(MAX_RESULTS + 1))))


def _search_by_sequence(connection: Connection, text: str, account_id: int | None) -> list[ChainMatch]:
    """Match `text` as a bare or FASTA sequence: identical chains first, then others by residues in shared k-mers."""
    residues = re.sub(r"^>.*|[\s\d*-]", "", text).upper()
    if not (residues.isascii() and residues.isalpha()) or _is_prose(text):
        return []
    identical = _select_chains(account_id, ChainRow.sequence_key == compute_sequence_key(residues))
    chains = _fetch_matches(connection, identical.limit(MAX_RESULTS + 1), "identical sequence")
    if len(residues) < MIN_SEQUENCE_LENGTH or len(chains) > MAX_RESULTS:
        return chains
    shared_counts = {
        key: _count_shared_residues(residues, target)
        for key, target in _load_similar_sequences(connection, residues).items()
        if target != residues
    }
    key_array = literal(list(shared_counts), ARRAY(ChainRow.sequence_key.type))
    keys = func.unnest(key_array).table_valued("key").render_derived()
    sample = _select_chains(account_id, ChainRow.sequence_key == keys.c.key).limit(_MAX_CHAINS_PER_SEQUENCE).lateral()
    rows = connection.execute(select(keys.c.key, sample).join_from(keys, sample, true()))
    return chains + [
        ChainMatch._make((*columns, f"{shared_counts[key]} of {len(residues)} residues"))
        for key, *columns in sorted(rows, key=lambda row: (-shared_counts[row.key], row.chain_id))
    ]


def _is_prose(text: str) -> bool:
    """A sequence is written as one word, or in blocks of at least ten residues."""
    return any(len(word) < 10 for word in re.findall(r"[A-Za-z*-]+", re.sub(r"^>.*", "", text))[:-1])


def _load_similar_sequences(connection: Connection, residues: str) -> dict[int, str]:
    """Return the sequences that share the most seeds with `residues`, by sequence key.

    The index has the non-overlapping k-mers of each sequence, so a long query is sampled in runs of k k-mers.
    """
    kmers = _list_kmers(residues)
    stride = SEED_LENGTH * -(-len(kmers) // _MAX_SEEDS)
    sampled_kmers = {kmer for index, kmer in enumerate(kmers) if index % stride < SEED_LENGTH}
    seeds = func.unnest(literal(sorted(sampled_kmers), ARRAY(Text))).table_valued("seed").render_derived()
    has_seed = literal_column(SEQUENCE_SEEDS, ARRAY(IDENTIFIER)).op("@>")(array([seeds.c.seed]))
    hits = select(SequenceRow.sequence_key).where(has_seed).limit(_MAX_SEQUENCES_PER_SEED).lateral()
    best_keys = select(hits.c.sequence_key).join_from(seeds, hits, true()).group_by(hits.c.sequence_key)
    best_keys = best_keys.order_by(func.count().desc(), hits.c.sequence_key).limit(MAX_RESULTS)
    query = select(SequenceRow.sequence_key, SequenceRow.residues).where(SequenceRow.sequence_key.in_(best_keys))
    return dict(connection.execute(query).all())


def _list_kmers(residues: str) -> list[str]:
    return [residues[index : index + SEED_LENGTH] for index in range(len(residues) - SEED_LENGTH + 1)]


def _count_shared_residues(residues: str, target: str) -> int:
    """Count the positions of `residues` that are covered by a k-mer of `target`."""
    target_kmers = set(_list_kmers(target))
    shared_count = covered_end = 0
    for index, kmer in enumerate(_list_kmers(residues)):
        if kmer in target_kmers:
            shared_count += min(SEED_LENGTH, index + SEED_LENGTH - covered_end)
            covered_end = index + SEED_LENGTH
    return shared_count
