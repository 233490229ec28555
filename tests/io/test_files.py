import io
from compression import zstd

import pytest

from pipeline.errors import LimitError
from pipeline.io.files import StreamFile, open_decompressed

CONTENTS = b"".join(bytes([value]) * (1 << 20) for value in range(65, 99))  # 34 MiB: more than is kept in memory


@pytest.fixture(scope="module")
def compressed_file():
    return StreamFile("large.pdb.zst", io.BytesIO(zstd.compress(CONTENTS)))


def test_contents_that_are_spooled_to_disk_are_complete(compressed_file):
    with open_decompressed(compressed_file, len(CONTENTS)) as stream:
        is_identical = stream.read() == CONTENTS  # on failure, pytest would compare the bytes one by one
    assert is_identical


def test_oversized_contents_are_not_spooled_to_disk(compressed_file, monkeypatch):
    monkeypatch.setattr("tempfile.TemporaryFile", lambda **_: pytest.fail("spooled to disk"))
    with pytest.raises(LimitError, match="limit of 33 MiB"), open_decompressed(compressed_file, 33 << 20):
        pass
