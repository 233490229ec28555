import gzip
import io
from dataclasses import replace
from itertools import pairwise

import pytest

from pipeline.errors import InputError
from pipeline.sources.config import build_download_settings
from pipeline.sources.downloads import Downloader, HostDownError
from tests.helpers import get_example_path

BODY = get_example_path("1a8o").read_bytes()
PATH = "/1a8o.cif.gz"


@pytest.fixture
def download(provider):
    provider.files[PATH] = BODY

    def download(path=PATH, fingerprint=None, max_bytes=1 << 20, downloader=None, **settings):
        downloader = downloader or Downloader(replace(build_download_settings(), **settings))
        return downloader.download(provider.url + path, io.BytesIO(), max_bytes, fingerprint)

    return download


@pytest.mark.parametrize("fault", [500, 503, "html", "truncated", "truncated without length", "disconnect", "timeout"])
def test_transient_fault_is_retried(provider, download, fault):
    provider.faults[PATH].extend([fault, fault])
    assert download(timeout=0.5 if fault == "timeout" else 60).file.stream.getvalue() == BODY
    assert len(provider.log) == 3


@pytest.mark.parametrize(
    ("fault", "cause", "request_count"),
    [
        (500, "answers 500, in 4 tries", 4),
        ("html", "HTML page", 4),
        ("truncated", "cut off", 4),
        ("truncated without length", "corrupt gzip", 4),
        ("timeout", "no answer within 0.5 s", 4),
        (404, "not found", 1),
        (403, "answers 403", 1),
    ],
)
def test_persistent_fault_reports_its_cause(provider, download, fault, cause, request_count):
    provider.faults[PATH].extend([fault] * 9)
    with pytest.raises(InputError, match=cause):
        download(timeout=0.5 if fault == "timeout" else 60)
    assert len(provider.log) == request_count


def test_retry_delays_grow_and_respect_retry_after(provider, download):
    provider.faults[PATH].extend([500, 500, 429])
    download(back_off=0.1)
    delays = [stop - start for start, stop in pairwise(provider.request_times)]
    for delay, min_delay in zip(delays, [0.1, 0.2, 1], strict=True):
        assert delay >= min_delay


def test_requests_respect_rate_limit(provider, download):
    downloader = Downloader(replace(build_download_settings(), requests_per_second=20))
    for _ in range(6):
        download(downloader=downloader)
    assert provider.request_times[-1] - provider.request_times[1] >= 3 / 20


@pytest.mark.parametrize("has_etags", [True, False])
def test_conditional_request_skips_unchanged_file(provider, download, has_etags):
    provider.has_etags = has_etags
    assert download(fingerprint=download().fingerprint) is None
    assert provider.log == [(PATH, 200), (PATH, 304)]


def test_content_encoding_is_decoded_except_for_gzip_files(provider, download):
    provider.files["/plain.txt"] = BODY
    for path, expected in ((PATH, BODY), ("/plain.txt", gzip.decompress(BODY))):
        provider.faults[path].append("encoded")
        assert download(path).file.stream.getvalue() == expected


@pytest.mark.parametrize("max_bytes", [len(BODY) - 1, len(BODY) + 1])
def test_size_limit_applies_before_and_after_decompression(provider, download, max_bytes):
    with pytest.raises(InputError, match="larger than the limit"):
        download(max_bytes=max_bytes)
    assert len(provider.log) == 1


def test_unavailable_host_gets_no_further_requests(provider, download):
    downloader = Downloader(replace(build_download_settings(), tries=1))
    provider.faults[PATH].extend([503] * 9)
    for _ in range(5):
        with pytest.raises(InputError, match="503"):
            download(downloader=downloader)
    with pytest.raises(HostDownError):
        download(downloader=downloader)
    assert len(provider.log) == 5
