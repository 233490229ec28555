"""Listing the members of a zip or tar archive, within limits. Nothing is extracted under a member's own name."""

import stat
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import IO, NamedTuple, Self

from pipeline.errors import InputError, LimitError, describe_error
from pipeline.io.files import (
    BLOCK_BYTES,
    DECOMPRESSION_ERRORS,
    MAX_STRUCTURE_BYTES,
    File,
    get_file_size,
    open_binary,
    reject_html,
)
from pipeline.structure.file_names import is_pae_name

_MAX_EXPANSION_RATIO = 200  # structures and PAE files compress by a factor of 4 to 30
_RATIO_EXEMPT_MEMBER_BYTES = 64 << 20
_RATIO_EXEMPT_TOTAL_BYTES = 2 << 30
_MAX_EXTENDED_HEADER_BYTES = 1 << 20
_MAX_PATH_LENGTH = 4096
_INDEX_BYTES_PER_MEMBER = 256  # an allowance for the mean size of a member's name and zip record
_MAX_IN_MEMORY_BYTES = 32 << 20
_NOT_REGULAR_FILE = "the member is a link or a special file, not a regular file"
_ZIP_ENCRYPTED_FLAG, _ZIP_UTF8_FLAG = 0x1, 0x800
_EXTENDED_HEADER_TYPES = (
    tarfile.GNUTYPE_LONGNAME,
    tarfile.GNUTYPE_LONGLINK,
    tarfile.XHDTYPE,
    tarfile.XGLTYPE,
    tarfile.SOLARIS_XHDTYPE,
)
_FORMAT_ERRORS = (*DECOMPRESSION_ERRORS, tarfile.TarError, zipfile.BadZipFile, ValueError, RuntimeError, OverflowError)


@dataclass(frozen=True)
class ArchiveLimits:
    """Upper bounds for one archive. The sizes are those after the archive's own compression is undone."""

    max_member_count: int = 2_000_000  # AlphaFold DB's Swiss-Prot archives have about 550,000
    max_member_bytes: int = MAX_STRUCTURE_BYTES
    max_total_bytes: int = 1 << 40

    def restrict_by_ratio(self, archive_bytes: int) -> ArchiveLimits:
        """Return these limits, lowered to what an archive of `archive_bytes` plausibly expands to."""
        expanded_bytes = archive_bytes * _MAX_EXPANSION_RATIO
        return ArchiveLimits(
            self.max_member_count,
            min(self.max_member_bytes, max(expanded_bytes, _RATIO_EXEMPT_MEMBER_BYTES)),
            min(self.max_total_bytes, max(expanded_bytes, _RATIO_EXEMPT_TOTAL_BYTES)),
        )

    def check_totals(self, member_count: int, total_bytes: int = 0, index_bytes: int = 0) -> None:
        if member_count > self.max_member_count:
            raise LimitError(f"the archive has more than the limit of {self.max_member_count:,} members")
        if index_bytes > (max_index_bytes := self.max_member_count * _INDEX_BYTES_PER_MEMBER + BLOCK_BYTES):
            raise LimitError(f"the archive's member list is larger than the limit of {max_index_bytes >> 20} MiB")
        if total_bytes > self.max_total_bytes:
            raise LimitError(f"the archive expands to more than its limit of {self.max_total_bytes >> 20} MiB")


class IndexEntry(NamedTuple):
    size: int
    read_data: Callable[[], bytes]
    error: str | None = None  # why the member cannot be read


@dataclass
class ArchiveIndex:
    limits: ArchiveLimits
    entries: dict[str, IndexEntry] = field(default_factory=dict)  # by normalised path, in archive order
    is_truncated: bool = False  # then `entries` has the complete members before the damage

    def add_entry(self, path: str, entry: IndexEntry) -> None:
        """Add a member. It supersedes an earlier one with the same path, as it does in extraction."""
        path = "/".join(part for part in path.replace("\\", "/").split("/") if part not in ("", "."))
        if len(path) > _MAX_PATH_LENGTH:
            raise LimitError(f"a member's path is longer than the limit of {_MAX_PATH_LENGTH} characters")
        if entry.size > self.limits.max_member_bytes:
            reason = f"larger than the limit of {self.limits.max_member_bytes >> 20} MiB for a member of this archive"
            entry = entry._replace(error=reason)
        self.entries.pop(path, None)
        self.entries[path] = entry

    def read_member(self, path: str) -> bytes:
        """Return a member's bytes. In a compressed tar archive, only PAE files are cheap to read out of order."""
        entry = self.entries[path]
        if entry.error:
            raise InputError(entry.error)
        try:
            return entry.read_data()
        except NotImplementedError as error:
            raise InputError(f"the member uses an unsupported zip feature ({error}); extract it first") from error
        except _FORMAT_ERRORS as error:
            raise InputError(f"corrupt archive member ({error})") from error


@contextmanager
def open_archive(file: File, limits: ArchiveLimits, with_pae: bool) -> Iterator[ArchiveIndex]:
    """Yield the index of `file`. Raise InputError if the archive as a whole is unreadable or exceeds `limits`."""
    is_zip = file.name.lower().endswith(".zip")
    index = ArchiveIndex(limits.restrict_by_ratio(get_file_size(file)))
    with ExitStack() as stack:
        try:
            stream = stack.enter_context(open_binary(file))
            reject_html(stream.read(200))
            stream.seek(0)
            if is_zip:
                _index_zip(stream, index, stack)
            else:
                _index_tar(stream, index, stack, with_pae)
        except _FORMAT_ERRORS as error:
            if getattr(error, "errno", None):
                raise InputError(describe_error(error)) from error
            raise InputError(
                f"not a {'zip' if is_zip else 'tar'} archive, or one that is cut short or corrupt"
            ) from error
        yield index


def _index_zip(stream: IO[bytes], index: ArchiveIndex, stack: ExitStack) -> None:
    # ZipFile loads the whole central directory, and has no public way to get its size first.
    if end_record := zipfile._EndRecData(stream):  # type: ignore[attr-defined]
        *_, member_count, directory_bytes = end_record[:6]
        index.limits.check_totals(member_count, index_bytes=directory_bytes)
    archive = stack.enter_context(zipfile.ZipFile(stream))
    for header in archive.infolist():
        path, error = header.filename, None
        if not header.flag_bits & _ZIP_UTF8_FLAG:
            with suppress(UnicodeError):  # macOS writes UTF-8 names without the flag
                path = path.encode("cp437").decode()
        if header.flag_bits & _ZIP_ENCRYPTED_FLAG:
            error = "the member is encrypted; extract it with its password first"
        elif stat.S_ISLNK(header.external_attr >> 16):
            error = _NOT_REGULAR_FILE
        if not path.endswith(("/", "\\")):
            index.add_entry(path, IndexEntry(header.file_size, partial(_read_zip_member, archive, header), error))
    total_bytes = sum(entry.size for entry in index.entries.values() if not entry.error)
    index.limits.check_totals(len(index.entries), total_bytes)


def _read_zip_member(archive: zipfile.ZipFile, header: zipfile.ZipInfo) -> bytes:
    with archive.open(header) as member:
        return member.read(header.file_size + 1)  # without a size, a false header would not bound the decompression


class _StrictTarInfo(tarfile.TarInfo):
    """A header whose extensions are bounded, and whose absence or corruption is an error and not the archive's end."""

    __slots__ = ()

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if not archive.offset or type(error).__name__ == "EOFHeaderError":
                raise
            raise EOFError(error) from error

    def _proc_member(self, archive: tarfile.TarFile) -> Self:
        if self.type in _EXTENDED_HEADER_TYPES and self.size > _MAX_EXTENDED_HEADER_BYTES:
            raise LimitError(f"a member's header is larger than the limit of {_MAX_EXTENDED_HEADER_BYTES >> 20} MiB")
        return super()._proc_member(archive)  # type: ignore[misc]


def _index_tar(stream: IO[bytes], index: ArchiveIndex, stack: ExitStack, with_pae: bool) -> None:
    # `stream=True`, which the type stubs lack, stops tarfile from keeping every header.
    archive = tarfile.open(fileobj=stream, tarinfo=_StrictTarInfo, stream=True)  # type: ignore[call-overload]  # noqa: SIM115
    contents: IO[bytes] = stack.enter_context(archive).fileobj
    is_compressed, index_bytes = contents is not stream, 0
    # Each backward seek in a compressed stream decompresses it from the start, so PAE files are spooled in this pass.
    spool = stack.enter_context(SpooledTemporaryFile(_MAX_IN_MEMORY_BYTES))  # noqa: SIM115
    try:
        for member_count, header in enumerate(iter(archive.next, None), 1):
            index_bytes += len(header.name)
            index.limits.check_totals(member_count, archive.offset if is_compressed else 0, index_bytes)
            if header.isdir():
                continue
            if not header.isfile() or header.issparse():
                index.add_entry(header.name, IndexEntry(0, bytes, _NOT_REGULAR_FILE))
                continue
            source, offset = contents, header.offset_data
            if is_compressed and with_pae and header.size <= index.limits.max_member_bytes and _is_pae_file(header):
                source, offset = spool, spool.tell()
                spool.write(_read_range(contents, header.offset_data, header.size))
            elif header.size:
                _read_range(contents, offset + header.size - 1, 1)  # a truncated member must not be listed
            index.add_entry(header.name, IndexEntry(header.size, partial(_read_range, source, offset, header.size)))
    except EOFError, tarfile.ReadError:
        index.is_truncated = True
    if is_compressed:
        # The checksum comes last. If it fails, any member may be corrupt, and the error rejects the whole archive.
        try:
            while contents.read(BLOCK_BYTES):
                index.limits.check_totals(0, contents.tell())
        except EOFError:
            index.is_truncated = True


def _is_pae_file(header: tarfile.TarInfo) -> bool:
    return is_pae_name(header.name.rpartition("/")[2])


def _read_range(stream: IO[bytes], offset: int, size: int) -> bytes:
    stream.seek(offset)
    data = stream.read(size)
    if len(data) < size:
        raise EOFError(f"expected {size} bytes at offset {offset}, got {len(data)}")
    return data
