"""Just-in-time compilation with numba, with a disk cache and a notice to the user when compilation starts."""

import fcntl
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import numba
from numba.core import event

from pipeline.settings import QUIET_VARIABLE

_is_cache_writable = True


def compile_function(**options: Any) -> Callable[[Any], Any]:
    """Return `numba.njit(**options)`, cached beside the source or in the user's cache directory if one is writable."""

    def decorate(function: Any) -> Any:
        global _is_cache_writable
        try:
            return numba.njit(cache=True, **options)(function)
        except RuntimeError:  # neither cache directory is writable
            _is_cache_writable = False
            return numba.njit(**options)(function)

    return decorate


class _CompilationListener(event.Listener):
    def on_start(self, _: event.Event) -> None:
        _report_compilation()

    def on_end(self, _: event.Event) -> None:
        pass


@cache
def _report_compilation() -> None:
    """Print the notice, unless a concurrent process has. The first process holds a file lock until it exits."""
    if os.environ.get(QUIET_VARIABLE):
        return
    with suppress(BlockingIOError):
        fcntl.flock(os.open(__file__, os.O_RDONLY), fcntl.LOCK_EX | fcntl.LOCK_NB)
        frequency = (
            "once after each install"
            if _is_cache_writable
            else "at every start, until NUMBA_CACHE_DIR names a writable directory"
        )
        sys.stderr.write(f"compiling the inner loops, which takes up to half a minute, {frequency}\n")


event.register("numba:compile", _CompilationListener())
