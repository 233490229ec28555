"""Readers of the wwPDB's lists of current and obsolete entries."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, date, datetime
from typing import Any, TextIO

from pipeline.errors import InputError
from pipeline.io.files import check_size
from pipeline.references.lines import build_line_reader, build_prefix_matcher
from pipeline.references.records import Content, ObsoleteEntry, Record, ReferenceFormat
from pipeline.references.regions import parse_entry_id

MAX_JSON_BYTES = 128 << 20  # ten times the largest published file


def read_holdings(stream: TextIO) -> dict[str, datetime]:
    """Read `released_structures_last_modified_dates.json`, and return the modification time of each entry's mmCIF."""
    return {entry_id: _parse_timestamp(modified_at) for entry_id, modified_at in _read_json_by_entry(stream).items()}


def _parse_obsolete(fields: list[str]) -> list[ObsoleteEntry]:
    """Parse `OBSLTE  31-JUL-94 116L  216L`, with up to four successors."""
    try:
        obsolete_on = date.strptime(fields[1], "%d-%b-%y")
        entry_id = fields[2]
    except ValueError, IndexError:
        raise InputError("expected a date such as 31-JUL-94, an entry and its successors") from None
    return [ObsoleteEntry(parse_entry_id(entry_id), obsolete_on, sorted(map(parse_entry_id, fields[3:])))]


def _read_removed(stream: TextIO) -> Iterator[Record]:
    """Read `all_removed_entries.json`. Theoretical models that moved to another archive have no date or successor."""
    for entry_id, attributes in _read_json_by_entry(stream).items():
        if not isinstance(attributes, dict):
            raise InputError(f"{entry_id} is not mapped to a JSON object")
        superseded_by = attributes.get("superseded_by") or []
        successors = (
            superseded_by if isinstance(superseded_by, list) else [superseded_by]
        )  # a few have one id in place of a list
        obsolete_on = _parse_timestamp(attributes["obsolete_date"]).date() if "obsolete_date" in attributes else None
        yield ObsoleteEntry(entry_id, obsolete_on, sorted(parse_entry_id(str(successor)) for successor in successors))


def _read_json_by_entry(stream: TextIO) -> dict[str, Any]:
    text = stream.read(MAX_JSON_BYTES + 1)
    check_size(len(text), MAX_JSON_BYTES)
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"not valid JSON ({error})") from None
    if not document or not isinstance(document, dict):
        raise InputError("no entries found")
    return {parse_entry_id(key): value for key, value in document.items()}


def _parse_timestamp(text: Any) -> datetime:
    try:
        timestamp = datetime.fromisoformat(text)
    except TypeError, ValueError:
        raise InputError(f"{str(text)[:40]!r} is not a date") from None
    return timestamp if timestamp.tzinfo else timestamp.replace(tzinfo=UTC)


# An entry stays obsolete, so the two lists can add to each other.
OBSOLETE_DAT = ReferenceFormat(
    "wwpdb", build_line_reader(build_prefix_matcher("OBSLTE"), _parse_obsolete), Content.OBSOLETE, is_cumulative=True
)
REMOVED_ENTRIES = ReferenceFormat(
    "wwpdb", _read_removed, Content.OBSOLETE, signature=re.compile(r'\A\s*\{\s*"\w+"\s*:\s*\{'), is_cumulative=True
)
