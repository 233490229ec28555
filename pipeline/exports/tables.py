"""Tabular formats of choppings, for any number of chains."""

import hashlib
import re
from collections.abc import Iterable, Iterator

from pipeline.domains.chopping import UNASSIGNED, Segment, find_true_runs
from pipeline.domains.qualifiers import Qualifier
from pipeline.exports.records import ExportRecord, sanitise_name
from pipeline.io.table_writers import Rows, format_delimited_lines, format_json_lines
from pipeline.references.placement import PlacementState

_COLUMNS = (
    *("chain_id", "chain", "length", "source", "rank", "num_domains", "chopping", "score", "state"),
    *(f"is_{qualifier}" for qualifier in Qualifier),
)
_TED_COLUMNS = (
    "chain_id",
    "sequence_md5",
    "nres",
    "ndom",
    "chopping",
    "score",
    "source",
    "rank",
    "state",
    "qualifiers",
)


def format_tsv(records: Iterable[ExportRecord]) -> Iterator[str]:
    return format_delimited_lines(_COLUMNS, _build_rows(records))


def format_json(records: Iterable[ExportRecord]) -> Iterator[str]:
    return format_json_lines(_COLUMNS, _build_rows(records))


def format_ted(records: Iterable[ExportRecord]) -> Iterator[str]:
    """Yield the six columns that TED's tools and Chainsaw write, then four of ours. A missing value is NULL."""

    def build_row(record: ExportRecord) -> list[object]:
        checksum = hashlib.md5(record.sequence.encode(), usedforsecurity=False).hexdigest()
        chopping = record.chopping.to_ted(record.labels) or "NULL"
        score = "NULL" if record.score is None else record.score
        provenance = [record.source, record.rank, record.state, ",".join(record.qualifiers) or "NULL"]
        return [record.chain_id, checksum, len(record.labels), len(record.chopping), chopping, score, *provenance]

    return format_delimited_lines(_TED_COLUMNS, map(build_row, records))


def format_domall(records: Iterable[ExportRecord]) -> Iterator[str]:
    """Yield a comment and a line of CATH's CDF 2.0 for each chain. Residues in no domain are fragments.

    A line of that format accounts for the whole chain, so a partial reference is written only as a comment.
    """
    for record in records:
        name = sanitise_name(record.entry_id + record.chain_name if record.is_wwpdb else record.chain_id)
        if record.state != PlacementState.COMPLETE:
            yield f"# {name} {record.description} is omitted; it lists only {record.chopping.to_ted(record.labels)}\n"
            continue
        fragments = find_true_runs(record.chopping.to_membership(len(record.labels)) == UNASSIGNED)
        parts = [f"{name} D{len(record.chopping):02} F{len(fragments):02}"]
        for domain in record.chopping.domains:
            parts += [str(len(domain)), *(_format_domall_segment(record, segment) for segment in domain)]
        parts += [f"{_format_domall_segment(record, (start, stop))} ({stop - start})" for start, stop in fragments]
        yield f"# {name} {record.description}\n{'  '.join(parts)}\n"


def _build_rows(records: Iterable[ExportRecord]) -> Rows:
    for record in records:
        yield (
            *(record.chain_id, record.chain_name, len(record.labels), record.source, record.rank),
            *(len(record.chopping), record.chopping.to_ted(record.labels), record.score, record.state),
            *(qualifier in record.qualifiers for qualifier in Qualifier),
        )


def _format_domall_segment(record: ExportRecord, segment: Segment) -> str:
    endpoints = (re.findall(r"(-?\d+)(.*)", record.labels[index])[0] for index in (segment[0], segment[1] - 1))
    return " ".join(
        f"{sanitise_name(record.chain_name)} {number:>4} {insertion_code or '-'}"
        for number, insertion_code in endpoints
    )
