"""Timing the command line as users run it."""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

from tests.helpers import CHOPBOARD

# A child's peak memory starts at its parent's, so a small process in between does the measuring.
_TIMER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)
"""


@dataclass(frozen=True)
class Measurement:
    seconds: float  # by the clock, start-up included
    megabytes: float  # the largest process's peak
    output: str


def measure_command(*arguments: object) -> Measurement:
    command = [sys.executable, "-S", "-c", _TIMER, CHOPBOARD, *map(str, arguments)]
    result = subprocess.run(command, check=True, capture_output=True, text=True)
    seconds, kilobytes = map(float, result.stderr.split()[-2:])
    return Measurement(seconds, kilobytes / 1024, result.stdout)


def measure_median_seconds(*arguments: object, repeats: int = 5) -> float:
    return sorted(measure_command(*arguments).seconds for _ in range(repeats))[repeats // 2]


def read_peak_megabytes(process_id: int) -> float:
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process_id}/status").read_text())[1]) / 1024


@contextmanager
def create_temporary_database() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as home, patch.dict(os.environ, CHOPBOARD_HOME=home, CHOPBOARD_DATABASE_URL=""):
        try:
            measure_command("db", "upgrade")
            yield measure_command("db", "url").output.strip()
        finally:
            measure_command("db", "stop")
