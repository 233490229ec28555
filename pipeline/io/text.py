"""Decoding users' text files."""

import io
import json
from typing import IO

from pipeline.io.files import File, read_bytes


def open_text(stream: IO[bytes]) -> io.TextIOWrapper:
    """Decode the seekable `stream` from its start as UTF-8, UTF-16 or UTF-32, with universal newlines."""
    stream.seek(0)
    encoding = json.detect_encoding(stream.read(4))
    stream.seek(0)
    return io.TextIOWrapper(stream, encoding=encoding, errors="replace")


def read_lines(file: File) -> list[str]:
    """Return the lines of `file`, decompressed and decoded, each with its line feed."""
    return list(open_text(io.BytesIO(read_bytes(file))))
