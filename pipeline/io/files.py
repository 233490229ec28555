"""Opening and decompressing input files, within a size limit."""

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Iterator
from compression import zstd
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any, NamedTuple

from pipeline.errors import InputError, LimitError, describe_error

MAX_STRUCTURE_BYTES = 1 << 30  # after decompression
MAX_REFERENCE_BYTES = 4 << 30
BLOCK_BYTES = 1 << 20
_MAX_IN_MEMORY_BYTES = 32 << 20  # larger contents are spooled to disk until they are known to be within the limit

# gzip and bzip2 report corrupt data as an OSError with no errno.
DECOMPRESSION_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError)


class Compression(NamedTuple):
    name: str
    open_stream: Callable[[IO[bytes]], Any]


COMPRESSIONS = {
    "gz": Compression("gzip", gzip.open),
    "zst": Compression("zstd", zstd.open),
    "bz2": Compression("bzip2", bz2.open),
    "xz": Compression("xz", lzma.open),
}


@dataclass(frozen=True)
class StreamFile:
    """A file with no path: a download, or a member of an archive."""

    name: str
    stream: IO[bytes]
    pae_file: StreamFile | None = None  # the predicted aligned error that came with a model


File = Path | StreamFile


def check_size(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise LimitError(f"larger than the limit of {max_bytes >> 20} MiB")


def get_compression(file_name: str) -> Compression | None:
    """Return the compression that the last extension of `file_name` names, if any."""
    _, separator, extension = file_name.rpartition(".")
    return COMPRESSIONS.get(extension.lower()) if separator else None


@contextmanager
def open_binary(file: File) -> Iterator[IO[bytes]]:
    """Open the raw bytes of `file` at offset 0. The stream of a `StreamFile` stays open afterwards."""
    if isinstance(file, Path):
        with file.open("rb") as stream:
            yield stream
    else:
        file.stream.seek(0)
        yield file.stream


def read_blocks(file: File, max_bytes: int) -> Iterator[bytes]:
    """Yield at most `max_bytes` bytes of contents, decompressed if the last extension is in `COMPRESSIONS`."""
    size = 0
    has_text = False
    compression = get_compression(file.name)
    try:
        if isinstance(file, Path):
            check_size(file.stat().st_size, max_bytes)
        with ExitStack() as stack:
            stream = stack.enter_context(open_binary(file))
            if compression:
                if stream.seekable():
                    reject_html(stream.read(200))
                    stream.seek(0)
                stream = stack.enter_context(compression.open_stream(stream))
            while block := stream.read(BLOCK_BYTES):
                if not has_text:
                    reject_html(block)
                    has_text = not block.isspace()
                size += len(block)
                check_size(size, max_bytes)
                yield block
    except DECOMPRESSION_ERRORS as error:
        if compression and not getattr(error, "errno", None):
            raise InputError(f"corrupt {compression.name} file ({error})") from error
        raise InputError(describe_error(error)) from error
    if not has_text:
        raise InputError("the file is empty")


def check_contents(file: File, max_bytes: int) -> None:
    """Raise InputError if `file` is unreadable, corrupt, empty, HTML, or larger than `max_bytes` when decompressed."""
    for _ in read_blocks(file, max_bytes):
        pass


@contextmanager
def open_decompressed(file: File, max_bytes: int) -> Iterator[IO[bytes]]:
    """Yield a seekable copy of the contents, which are complete and at most `max_bytes` bytes long.

    Compressed contents are measured before they are spooled to disk, so that a decompression bomb cannot fill it.
    """
    needs_size_check = bool(get_compression(file.name) and get_file_size(file))  # a pipe can be read only once
    max_block_count = _MAX_IN_MEMORY_BYTES // BLOCK_BYTES if needs_size_check else None
    with SpooledTemporaryFile(_MAX_IN_MEMORY_BYTES) as copy:
        copy.writelines(islice(read_blocks(file, max_bytes), max_block_count))
        if needs_size_check and copy.tell() >= _MAX_IN_MEMORY_BYTES:
            check_contents(file, max_bytes)
            copy.seek(0)
            copy.writelines(read_blocks(file, max_bytes))
        copy.seek(0)
        yield copy


def read_bytes(file: File) -> bytes:
    """Return the decompressed contents of `file`, which may have up to `MAX_STRUCTURE_BYTES`."""
    with open_decompressed(file, MAX_STRUCTURE_BYTES) as stream:
        return stream.read()


def is_gzipped(file: File) -> bool:
    return file.name.lower().endswith(".gz")


def get_file_size(file: File) -> int:
    """Return the size in bytes before decompression, or 0 for a pipe or an unreadable file."""
    try:
        return file.stat().st_size if isinstance(file, Path) else file.stream.seek(0, io.SEEK_END)
    except OSError:
        return 0


def reject_html(start: bytes) -> None:
    if start[:200].lstrip().lower().startswith((b"<!doctype html", b"<html")):
        raise InputError("the file is an HTML page, probably from a failed download")
