"""Finding and running PostgreSQL's own programs."""

import ctypes
import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from pipeline.errors import ChopboardError

MIN_MAJOR_VERSION = 15
_LIBC = ctypes.CDLL(None)
_PR_SET_PDEATHSIG = 1
_INSTALL_PATTERNS = (  # below the root: Debian, Red Hat, and Homebrew on Arm and Intel
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "opt/homebrew/opt/postgresql*/bin",
    "usr/local/opt/postgresql*/bin",
)


def find_program(name: str, version: int | None = None) -> Path:
    """Return the path of the program `name` of the major `version`, or else of the newest that is installed."""
    directories = [None, Path(sys.prefix, "postgresql/bin")]  # None searches PATH
    directories += [directory for pattern in _INSTALL_PATTERNS for directory in Path("/").glob(pattern)]
    paths = {Path(path).resolve() for directory in directories if (path := shutil.which(name, path=directory))}
    versions = {path: _read_major_version(path) for path in sorted(paths)}
    matching_paths = [
        path for path, major in versions.items() if major >= MIN_MAJOR_VERSION and version in (None, major)
    ]
    if not matching_paths:
        expected_version = version or f"{MIN_MAJOR_VERSION} or later"
        raise ChopboardError(
            f"`{name}` of PostgreSQL {expected_version} is not installed; run `make`, install the server, "
            "or name another in CHOPBOARD_DATABASE_URL"
        )
    return max(matching_paths, key=versions.__getitem__)


def run_program(
    program: Path, arguments: Sequence[str], script: str = "", memory_limit_mib: int | None = None, **options: Any
) -> str:
    """Run `program` with `script` as standard input, and return its standard output. `options` go to `subprocess.run`.

    `memory_limit_mib` becomes the `RLIMIT_DATA` of the program and of each descendant, unless the hard limit is lower.
    """
    command = [str(program), *arguments]
    if memory_limit_mib:  # through a shell, because `preexec_fn` is unsafe in the threads of the web service
        command = ["/bin/sh", "-c", f'ulimit -S -d {memory_limit_mib * 1024} 2>/dev/null; exec "$@"', "sh", *command]
    options.setdefault("stdout", subprocess.PIPE)
    try:
        result = subprocess.run(command, input=script, stderr=subprocess.PIPE, errors="replace", **options)
    except OSError as error:
        raise ChopboardError(f"{program} cannot be run: {error.strerror}") from error
    if result.returncode:
        cause = " ".join(result.stderr.split()) or f"exit status {result.returncode}"
        raise ChopboardError(f"{program.name} failed: {cause}")
    return result.stdout or ""


def bind_to_parent() -> None:
    """As a `preexec_fn`, make Linux kill the child process when its parent dies."""
    if sys.platform == "linux":
        _LIBC.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


@cache
def _read_major_version(program: Path) -> int:
    version_output = subprocess.run([program, "--version"], capture_output=True, text=True, cwd=os.sep).stdout
    match = re.search(r"\) (\d+)", version_output)
    return int(match[1]) if match else 0
