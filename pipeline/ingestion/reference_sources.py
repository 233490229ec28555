"""Loading references from files and URLs."""

import tempfile
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Engine
from sqlalchemy.orm import Session

from pipeline.errors import sanitise_text
from pipeline.ingestion.loader import Loader
from pipeline.ingestion.misattribution import remove_misattributed_answers
from pipeline.ingestion.release_loading import ingest_release
from pipeline.ingestion.release_switching import ActivationResult
from pipeline.io.files import MAX_REFERENCE_BYTES, File
from pipeline.references.predictions import CHAINSAW
from pipeline.references.records import Content, FailedInput
from pipeline.references.releases import ReleaseOptions, open_release
from pipeline.sources.directories import build_file_input
from pipeline.sources.downloads import Downloader, format_location, is_url
from pipeline.sources.providers import build_archive_urls

_RECORD_NOUNS: dict[str, str] = {
    Content.DOMAINS: "domains",
    Content.CLASSES: "classified domains",
    Content.NAMES: "names",
    Content.UNIPROT: "segments",
    Content.OBSOLETE: "obsolete entries",
}
_MAX_LISTED_FAILURES = 5


class _LoadedInput(NamedTuple):
    message: str
    fingerprint: str | None


def load_reference(engine: Engine, downloader: Downloader, location: str, options: ReleaseOptions) -> str:
    """Load the path or URL `location`, and return a message about the result."""
    if not is_url(location):
        return _load_file(engine, Path(location), options)
    loaded = _load_url(engine, downloader, location, options, None)
    assert loaded  # only a conditional request returns None
    return loaded.message


def sync_reference(loader: Loader, downloader: Downloader, location: str, options: ReleaseOptions) -> None:
    """Load the path or URL `location` if its fingerprint has changed since it was last loaded with `options`."""
    input_location = sanitise_text(format_location(location))
    stored_input = loader.find_stored_input(input_location, options)
    fingerprint = stored_input.stamp if stored_input else None
    if is_url(location):
        loaded = _load_url(loader.engine, downloader, location, options, fingerprint)
    else:
        loaded = _load_path(loader.engine, Path(location), options, fingerprint)
    if loaded:
        loader.save_input(input_location, options, loaded.fingerprint)
        loader.observer.log_info(loaded.message)


def describe_load(result: ActivationResult) -> str:
    release = result.release
    state = "was current already" if result.was_current else "is now current"
    size = f"{release.size} {_RECORD_NOUNS[release.content]}"
    if release.content == Content.DOMAINS:
        size += f", for {result.placed_count} of the ingested chains"
    changes = ", ".join(f"{count} {change}" for change, count in sorted(result.change_counts.items()))
    return f"{release.source}: {release.name} {state} ({size})" + (changes and f"; {changes}")


def _load_url(
    engine: Engine, downloader: Downloader, url: str, options: ReleaseOptions, fingerprint: str | None
) -> _LoadedInput | None:
    """Download and load `url`, or return None if it still has `fingerprint`."""
    with tempfile.TemporaryFile() as stream:
        download = downloader.download_first(build_archive_urls(url), stream, MAX_REFERENCE_BYTES, fingerprint)
        if not download:
            return None
        message = _load_file(engine, download.file, options, download.modified_at or date.today(), format_location(url))
    return _LoadedInput(message, download.fingerprint)


def _load_path(engine: Engine, path: Path, options: ReleaseOptions, fingerprint: str | None) -> _LoadedInput | None:
    """Load `path`, or return None if it still has `fingerprint`."""
    input_file = build_file_input(path)
    if input_file.fingerprint == fingerprint:
        return None
    return _LoadedInput(_load_file(engine, path, options, date.today()), input_file.fingerprint)


def _load_file(
    engine: Engine, file: File, options: ReleaseOptions, release_date: date | None = None, url: str | None = None
) -> str:
    """Load `file`, which was downloaded from `url` if that is given, and return a message about the result.

    A release that is named after its file also gets `release_date`, since providers reuse their file names.
    """
    date_suffix = f" of {release_date:%Y-%m-%d}" if release_date else ""
    with open_release(file, options, url) as release, Session(engine) as session, session.begin():
        name = release.stated_name or release.file_name.removesuffix(".gz") + date_suffix
        changed_count = remove_misattributed_answers(session) if release.format is CHAINSAW else 0
        messages = [describe_load(ingest_release(session, release, sanitise_text(name), options.replace))]
        if release.failed_inputs:
            messages.append(_describe_failures(release.failed_inputs))
        if changed_count:
            messages.append(f"other tools' answers for {changed_count} chains are no longer attributed to chainsaw")
    return "; ".join(messages)


def _describe_failures(failed_inputs: Sequence[FailedInput]) -> str:
    names = list(dict.fromkeys(sanitise_text(failure.file_name) for failure in failed_inputs))
    listed_names = ", ".join(names[:_MAX_LISTED_FAILURES]) + (", ..." if len(names) > _MAX_LISTED_FAILURES else "")
    return f"{len(names)} inputs for which the tool failed are left out ({listed_names})"
