"""Reading and writing backup files, which are archives in pg_dump's custom format."""

import fcntl
import os
import re
import secrets
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import dropwhile, islice
from pathlib import Path

from pipeline.store.postgres.programs import find_program, run_program

_PARTIAL_PREFIX = ".chopboard-backup-"


def verify_archive(path: Path) -> None:
    """Read the whole archive, and raise `ChopboardError` if it is truncated, corrupt or of another format."""
    run_program(find_program("pg_restore"), ["--format=custom", f"--file={os.devnull}", str(path.absolute())])


def list_entries(path: Path, excluded_table: str) -> str:
    """Return the archive's table of contents for `pg_restore --use-list`, without the rows of `excluded_table`."""
    entries = run_program(find_program("pg_restore"), ["--list", str(path.absolute())])
    return re.sub(rf"(?m)^\d+; \d+ \d+ TABLE DATA .+ {excluded_table} .*\n", "", entries)


def read_first_row(path: Path, table: str) -> str | None:
    """Return the first row of `table` in the archive as COPY text, or None if the table is missing or empty."""
    command = [str(find_program("pg_restore")), "--data-only", f"--table={table}", "--file=-", str(path.absolute())]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        lines = dropwhile(lambda line: not line.startswith(b"COPY "), process.stdout or ())
        row = next(islice(lines, 1, None), rb"\.").decode(errors="replace").strip()
        process.kill()
    return None if row == r"\." else row


@contextmanager
def replace_atomically(path: Path) -> Iterator[int]:
    """Yield the descriptor of a new file with mode 0600, which replaces `path` once it is complete and on disk.

    Until then the file has no name, so a killed process leaves nothing. On a file system without `O_TMPFILE`, such as
    NFS, it has a hidden name, and the next call removes it.
    """
    _remove_abandoned_files(path.parent)
    partial_path = path.with_name(_PARTIAL_PREFIX + secrets.token_hex(8))
    try:
        descriptor = os.open(path.parent, os.O_TMPFILE | os.O_WRONLY, 0o600)
    except AttributeError, OSError:
        descriptor = os.open(partial_path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600)
    try:
        with suppress(OSError):  # where locks are unsupported, `_remove_abandoned_files` removes nothing
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield descriptor
        os.fsync(descriptor)
        if not partial_path.exists():
            os.link(f"/proc/self/fd/{descriptor}", partial_path, follow_symlinks=True)
        partial_path.replace(path)
    finally:
        partial_path.unlink(missing_ok=True)
        os.close(descriptor)


def _remove_abandoned_files(directory: Path) -> None:
    for path in directory.glob(f"{_PARTIAL_PREFIX}*"):
        with suppress(OSError), path.open("r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            path.unlink()
