"""Ingestion while its processes are killed and its database crashes."""

import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import create_temporary_database, measure_command
from tests.corpus import CATH_B, SCOPE, link_valid_training_structures
from tests.jobs.fault_injection import inject_faults
from tests.snapshots import read_result_snapshot


def benchmark_chaos() -> Iterator[dict[str, object]]:
    """100 kills and 10 crashes of PostgreSQL during one sync of domains-train and the references, with two workers."""
    with tempfile.TemporaryDirectory() as directory:
        sources = Path(directory, "sources.toml")
        sources.write_text(f'folders = "{link_valid_training_structures()}"\nreferences = ["{CATH_B}", "{SCOPE}"]\n')
        with create_temporary_database() as url:
            measure_command("sync", sources)
            clean = read_result_snapshot(url)
        with create_temporary_database() as url:
            start = time.perf_counter()
            events = inject_faults(sources, url, kills=100, crashes=10, pause=1.2, seed=int(os.environ.get("SEED", 0)))
            yield {
                **events,
                "s": time.perf_counter() - start,
                "same as a clean run": read_result_snapshot(url) == clean,
            }
