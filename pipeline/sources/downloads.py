"""HTTP downloads with a rate limit, retries and conditional requests."""

import hashlib
import json
import re
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from importlib.metadata import version
from pathlib import PurePosixPath
from typing import IO
from urllib.parse import unquote, urlsplit

import requests
import tenacity
import urllib3

from pipeline.errors import InputError, LimitError
from pipeline.io.files import BLOCK_BYTES, StreamFile, check_contents, check_size, is_gzipped
from pipeline.sources.providers import DownloadSettings

_MAX_RETRY_DELAY_SECONDS = 300  # also caps Retry-After
_MIN_BYTES_PER_SECOND = 10_000
_MAX_HOST_FAILURES = 5  # consecutive files for which a host was unavailable
_UNAVAILABLE_STATUSES = (429, 502, 503, 504)
_CONDITION_HEADERS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}


class RemoteFileNotFoundError(InputError):
    """Status 404 or 410."""


class ForbiddenError(InputError):
    """Status 403, which object stores also return for a path that does not exist."""


class HostDownError(InputError):
    def __init__(self, host: str) -> None:
        super().__init__("the host is unavailable, so its other files are left for the next run")
        self.host = host


class _TransientDownloadError(InputError):
    def __init__(self, reason: str, is_unavailable: bool = False, retry_after: float = 0) -> None:
        super().__init__(reason)
        self.is_unavailable = is_unavailable
        self.retry_after = retry_after  # seconds


@dataclass(frozen=True)
class Download:
    file: StreamFile
    fingerprint: str  # the headers of the next conditional request, as JSON; it is stored
    modified_at: datetime | None


def is_url(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))


def format_location(location: str) -> str:
    return remove_credentials(location) if is_url(location) else location


def remove_credentials(url: str) -> str:
    """Return `url` without its user information, and with a digest in place of its query, which may hold a token.

    >>> remove_credentials("https://me:secret@example.org/a.gz?token=secret")
    'https://example.org/a.gz?1359227d'
    """
    address, _, query = re.sub(r"(?<=://)[^/?]*@", "", url, count=1).partition("?")
    return f"{address}?{hashlib.sha256(query.encode()).hexdigest()[:8]}" if query else address


class Downloader:
    """An HTTP client that gives up on a host after `_MAX_HOST_FAILURES` consecutive unavailable files."""

    def __init__(self, settings: DownloadSettings) -> None:
        self.settings = settings
        self._session = requests.Session()
        # Without a content encoding, a gzipped file's own CRC verifies the body.
        self._session.headers.update({"User-Agent": f"chopboard/{version('chopboard')}", "Accept-Encoding": "identity"})
        self._next_request_time = 0.0
        self._failure_counts: Counter[str] = Counter()

    def download(
        self, url: str, output_stream: IO[bytes], max_bytes: int, fingerprint: str | None = None
    ) -> Download | None:
        """Write up to `max_bytes` from `url` to `output_stream`, or return None if the file still has `fingerprint`.

        A truncated body or an HTML page is retried, and raises InputError after the last attempt.
        """
        try:
            host = urlsplit(remove_credentials(url)).netloc
        except ValueError:
            raise InputError("not a valid URL") from None
        if self._failure_counts[host] >= _MAX_HOST_FAILURES:
            raise HostDownError(host)
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(_TransientDownloadError),
            stop=tenacity.stop_after_attempt(self.settings.tries),
            wait=self._compute_retry_delay,
            reraise=True,
        )
        previous_failure_count = self._failure_counts.pop(host, 0)
        try:
            return retrying(self._download_once, url, output_stream, max_bytes, fingerprint)
        except _TransientDownloadError as error:
            if error.is_unavailable:
                self._failure_counts[host] = previous_failure_count + 1
            raise InputError(f"{error}, in {self.settings.tries} tries") from error

    def download_first(
        self, urls: Sequence[str], output_stream: IO[bytes], max_bytes: int, fingerprint: str | None = None
    ) -> Download | None:
        """Download from the first of `urls` that has the file. If none has, raise the first one's error."""
        try:
            return self.download(urls[0], output_stream, max_bytes, fingerprint)
        except RemoteFileNotFoundError, ForbiddenError:
            for url in urls[1:]:
                with suppress(RemoteFileNotFoundError, ForbiddenError):
                    return self.download(url, output_stream, max_bytes, fingerprint)
            raise

    def _compute_retry_delay(self, state: tenacity.RetryCallState) -> float:
        retry_after = getattr(state.outcome and state.outcome.exception(), "retry_after", 0)
        return min(_MAX_RETRY_DELAY_SECONDS, max(retry_after, self.settings.back_off * 2 ** (state.attempt_number - 1)))

    def _download_once(
        self, url: str, output_stream: IO[bytes], max_bytes: int, fingerprint: str | None
    ) -> Download | None:
        time.sleep(max(0, self._next_request_time - time.monotonic()))
        self._next_request_time = time.monotonic() + 1 / self.settings.requests_per_second
        file = StreamFile(unquote(PurePosixPath(urlsplit(url).path).name), output_stream)
        conditions = json.loads(fingerprint or "{}")
        try:
            with self._session.get(url, headers=conditions, stream=True, timeout=self.settings.timeout) as response:
                if response.status_code == HTTPStatus.NOT_MODIFIED and conditions:
                    return None
                _check_status(response)
                self._save_body(response, file, max_bytes)
        except requests.Timeout, urllib3.exceptions.TimeoutError:
            raise _TransientDownloadError(
                f"no answer within {self.settings.timeout:g} s", is_unavailable=True
            ) from None
        except requests.exceptions.SSLError:
            raise _TransientDownloadError("no secure connection; is the server's certificate trusted?", True) from None
        except requests.ConnectionError:
            raise _TransientDownloadError("cannot connect", is_unavailable=True) from None
        except urllib3.exceptions.HTTPError:
            raise _TransientDownloadError("the download was cut off") from None
        except requests.RequestException as error:  # its message may hold a password
            raise InputError(f"cannot be requested ({type(error).__name__})") from None
        _check_body(file, max_bytes)
        headers = response.headers
        conditions = {condition: headers[name] for name, condition in _CONDITION_HEADERS.items() if name in headers}
        return Download(file, json.dumps(conditions), _parse_http_date(headers.get("Last-Modified", "")))

    def _save_body(self, response: requests.Response, file: StreamFile, max_bytes: int) -> None:
        check_size(response.raw.length_remaining or 0, max_bytes)
        file.stream.seek(0)
        file.stream.truncate()
        deadline = time.monotonic() + self.settings.timeout
        # Some servers declare a gzipped file's own compression as a content encoding.
        while block := response.raw.read1(BLOCK_BYTES, decode_content=not is_gzipped(file)):
            file.stream.write(block)
            check_size(file.stream.tell(), max_bytes)
            if time.monotonic() > deadline + file.stream.tell() / _MIN_BYTES_PER_SECOND:
                raise _TransientDownloadError("the download is too slow", is_unavailable=True)


def _check_status(response: requests.Response) -> None:
    status = response.status_code
    reason = f"the server answers {status}"
    if status in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE):
        raise RemoteFileNotFoundError(f"not found ({reason})")
    if status == HTTPStatus.FORBIDDEN:
        raise ForbiddenError(reason)
    if status >= 500 or status in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS):
        retry_after = response.headers.get("Retry-After", "").strip()
        retry_time = _parse_http_date(retry_after)
        seconds = retry_time.timestamp() - time.time() if retry_time else 0
        if retry_after.isdecimal():
            seconds = int(retry_after[:9])
        raise _TransientDownloadError(reason, status in _UNAVAILABLE_STATUSES, seconds)
    if status != HTTPStatus.OK:
        raise InputError(reason)


def _check_body(file: StreamFile, max_bytes: int) -> None:
    try:
        check_contents(file, max_bytes)
    except LimitError:
        raise
    except InputError as error:
        raise _TransientDownloadError(str(error)) from error


def _parse_http_date(text: str) -> datetime | None:
    try:
        return parsedate_to_datetime(text).astimezone()
    except ValueError, OverflowError:
        return None
