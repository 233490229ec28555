"""Reporting a run's progress and failures."""

import re
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from fnmatch import translate
from typing import Protocol

from pipeline.errors import sanitise_text

_MAX_SUBJECT_CHARACTERS = 600  # within the limit of an index entry
_MAX_REASONS_PER_SUBJECT = 5

type ProgressCallback = Callable[[int, int | None], None]  # takes the completed count, and the total if it is known


class Observer(Protocol):
    """Receives a run's messages, failures and progress."""

    def log_info(self, message: str) -> None: ...

    def log_failure(self, subject: object, reason: str) -> None: ...

    def show_progress(self, activity: str) -> AbstractContextManager[ProgressCallback]: ...


class FailureLog:
    """Reports each failure to `observer` once, though a step may be repeated after a lost connection.

    A subject is a path, a URL or an id. One that matches a glob pattern in `ignore_patterns` is never reported.
    """

    def __init__(self, observer: Observer, ignore_patterns: Sequence[str] = ()) -> None:
        self._observer = observer
        self._ignore_pattern = re.compile("|".join(map(translate, ignore_patterns))) if ignore_patterns else None
        self._reported_failures: set[tuple[str, str]] = set()
        self._unsaved_reasons: dict[str, list[str]] = {}
        self.skipped_input_count = 0  # failed or ignored inputs; an archive or a feed that has one is read again

    def __len__(self) -> int:
        return len(self._reported_failures)

    def is_ignored(self, subject: str) -> bool:
        """Return whether a pattern matches all of `subject` or its last path component. If so, count it as skipped."""
        if not self._ignore_pattern or not any(map(self._ignore_pattern.match, (subject, subject.rpartition("/")[2]))):
            return False
        self.skipped_input_count += 1
        return True

    def add_chain_failure(self, chain_id: str, reason: str) -> None:
        """Report a failed chain. Nothing is saved, since the chain's row has `reason`."""
        if not self.is_ignored(chain_id):
            self._report_failure(chain_id, reason)

    def add_input_failure(self, subject: object, reason: str) -> None:
        """Report a failed input, and buffer `reason` until `mark_saved`."""
        if self.is_ignored(name := sanitise_text(subject)):
            return
        self.skipped_input_count += 1
        self._report_failure(name, reason)
        reasons = self._unsaved_reasons.setdefault(name[:_MAX_SUBJECT_CHARACTERS], [])
        if len(reasons) < _MAX_REASONS_PER_SUBJECT and sanitise_text(reason) not in reasons:
            reasons.append(sanitise_text(reason))

    def get_unsaved_reasons(self) -> dict[str, str]:
        """Return the joined reasons of each input that has failed since `mark_saved`, by subject."""
        return {subject: "; ".join(reasons) for subject, reasons in self._unsaved_reasons.items()}

    def mark_saved(self) -> None:
        self._unsaved_reasons.clear()

    def _report_failure(self, subject: str, reason: str) -> None:
        if (subject, reason) not in self._reported_failures:
            self._reported_failures.add((subject, reason))
            self._observer.log_failure(subject, reason)
