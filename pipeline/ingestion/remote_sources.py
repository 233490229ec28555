"""Downloading and loading entries and models by their ids, and following the wwPDB's holdings."""

import io
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime

from pipeline.errors import InputError
from pipeline.ingestion.loader import Loader
from pipeline.io.files import MAX_STRUCTURE_BYTES, open_decompressed, read_bytes
from pipeline.io.text import open_text
from pipeline.references.wwpdb import MAX_JSON_BYTES, read_holdings
from pipeline.sources.downloads import Downloader, HostDownError, RemoteFileNotFoundError, remove_credentials
from pipeline.sources.identifiers import Identifier
from pipeline.sources.input_files import InputFile, ReadOptions
from pipeline.sources.providers import build_archive_urls, select_model_urls
from pipeline.store.chains.inputs import load_entry_revisions
from pipeline.store.references.obsolete import find_successors

_OFFICIAL_OPTIONS = ReadOptions(is_official=True)

type _Request = tuple[Identifier, datetime | None]  # with its revision time in the holdings


def load_ids(loader: Loader, downloader: Downloader, identifiers: Sequence[Identifier]) -> None:
    requests = [(identifier, None) for identifier in dict.fromkeys(identifiers)]
    loader.load_files(_download_inputs(loader, downloader, requests), _OFFICIAL_OPTIONS)


def load_holdings(loader: Loader, downloader: Downloader, since: date) -> None:
    """Load the entries that were revised on or after `since` and are newer than their stored revision."""
    url = downloader.settings.holdings_url
    options = f"since {since}"  # stored with the input
    location = remove_credentials(url)
    skipped_count_before = loader.failures.skipped_input_count
    stored_input = loader.find_stored_input(location, options)
    fingerprint = stored_input.stamp if stored_input else None
    if not (holdings := downloader.download_first(build_archive_urls(url), io.BytesIO(), MAX_JSON_BYTES, fingerprint)):
        return
    with open_decompressed(holdings.file, MAX_JSON_BYTES) as stream, loader.engine.connect() as connection:
        released_revisions = read_holdings(open_text(stream))
        stored_revisions = load_entry_revisions(connection)
    requests = [
        (Identifier(entry_id, False), revised_at)
        for entry_id, revised_at in sorted(released_revisions.items())
        if revised_at.date() >= since and (entry_id not in stored_revisions or stored_revisions[entry_id] < revised_at)
    ]
    loader.load_files(_download_inputs(loader, downloader, requests), _OFFICIAL_OPTIONS, len(requests))
    if loader.failures.skipped_input_count == skipped_count_before:
        loader.save_input(location, options, holdings.fingerprint)


def _download_inputs(loader: Loader, downloader: Downloader, requests: Iterable[_Request]) -> Iterator[InputFile]:
    settings = downloader.settings
    for identifier, revised_at in requests:
        text = identifier.text
        urls = [settings.build_prediction_url(text)] if identifier.is_predicted else settings.build_entry_urls(text)
        location = remove_credentials(urls[0])
        if any(map(loader.failures.is_ignored, filter(None, (text, identifier.model_id, location)))):
            continue
        try:
            if identifier.is_predicted:
                yield from _download_models(loader, downloader, urls[0], identifier)
            else:
                yield from _download_entry(loader, downloader, urls, text, revised_at)
        except HostDownError as error:
            loader.failures.add_input_failure(error.host, str(error))
        except InputError as error:
            loader.failures.add_input_failure(location, str(error))


def _download_entry(
    loader: Loader, downloader: Downloader, urls: Sequence[str], entry_id: str, revised_at: datetime | None
) -> Iterator[InputFile]:
    """Download from the first of `urls` that has the entry. Its location is `urls[0]` even if another one serves it."""
    location = remove_credentials(urls[0])
    stored_input = None if revised_at else loader.find_stored_input(location, _OFFICIAL_OPTIONS)
    try:
        download = downloader.download_first(
            urls, io.BytesIO(), MAX_STRUCTURE_BYTES, stored_input.stamp if stored_input else None
        )
    except RemoteFileNotFoundError:
        with loader.engine.connect() as connection:
            successors = find_successors(connection, entry_id)
        if successors is None:
            raise
        if not stored_input:  # a stored entry that became obsolete gets a qualifier, and is not a failure
            replacement = f", and replaced by {', '.join(successors)}" if successors else ""
            raise InputError(f"{entry_id} is obsolete{replacement}") from None
        download = None
    if download:
        yield InputFile(location, download.file, download.fingerprint, revised_at or download.modified_at, entry_id)
    elif stored_input:
        loader.count_unchanged(stored_input.chain_ids)


def _download_models(
    loader: Loader, downloader: Downloader, api_url: str, identifier: Identifier
) -> Iterator[InputFile]:
    """Download the models of `identifier`. A model's URL includes its version, so a stored URL is not requested."""
    response = downloader.download(api_url, io.BytesIO(), MAX_JSON_BYTES)
    assert response  # only a conditional request returns None
    for url in select_model_urls(read_bytes(response.file), identifier.text, identifier.model_id):
        if stored_input := loader.find_stored_input(remove_credentials(url), _OFFICIAL_OPTIONS):
            loader.count_unchanged(stored_input.chain_ids)
        elif download := downloader.download(url, io.BytesIO(), MAX_STRUCTURE_BYTES):
            yield InputFile(remove_credentials(url), download.file, download.fingerprint)
