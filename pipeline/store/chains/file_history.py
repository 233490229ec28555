"""Loading what earlier runs stored about the files in a batch, and about the same files in other formats."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from pipeline.store.chains.inputs import StoredInput, find_inputs
from pipeline.store.chains.records import PackedEntry
from pipeline.store.named_sql import load_sql
from pipeline.structure.file_names import get_file_stem


@dataclass(frozen=True)
class FileHistory:
    """The stored input of one file, and the entries of the files whose paths differ only in their extensions."""

    stored_input: StoredInput | None
    other_formats: dict[str, set[str]]  # the entry ids, by location

    @property
    def own_entry_ids(self) -> list[str]:
        return [self.stored_input.entry_id] if self.stored_input and self.stored_input.entry_id else []

    @property
    def entry_ids(self) -> list[str]:
        other_ids = (entry_id for entry_ids in self.other_formats.values() for entry_id in entry_ids)
        return [*self.own_entry_ids, *sorted(other_ids)]

    def get_reread_chain_ids(self, fingerprint: str | None) -> set[str]:
        return self.stored_input.get_reread_chain_ids(fingerprint) if self.stored_input else set()


class FileHistories:
    """The `FileHistory` of each file in a batch."""

    def __init__(self, connection: Connection, entries: Sequence[PackedEntry]) -> None:
        self._stored_inputs = find_inputs(connection, (entry.source_file for entry in entries if entry.source_file))
        self._entry_ids_by_stem: dict[str, dict[str, set[str]]] = defaultdict(dict)
        if stems := {stem for entry in entries if (stem := _get_path_stem(entry))}:
            for location, entry_id in connection.execute(load_sql("inputs_by_stem"), {"stems": list(stems)}):
                self._entry_ids_by_stem[get_file_stem(location)][location] = {entry_id}

    def get_history(self, entry: PackedEntry) -> FileHistory:
        by_location = self._entry_ids_by_stem.get(_get_path_stem(entry), {})
        other_formats = {location: ids for location, ids in by_location.items() if location != entry.source_file}
        return FileHistory(self._stored_inputs.get(entry.source_file or ""), other_formats)

    def add_file(self, entry: PackedEntry, entry_ids: set[str]) -> None:
        """Record the `entry_ids` of a file in this batch, whose input row is not yet written."""
        if entry.source_file and (stem := _get_path_stem(entry)):
            self._entry_ids_by_stem[stem][entry.source_file] = entry_ids


def _get_path_stem(entry: PackedEntry) -> str:
    """Return the path of a user's file without its extensions, or an empty string for any other input."""
    return "" if entry.is_official or entry.is_upload else get_file_stem(entry.source_file or "")
