"""Time and memory without a database."""

import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from statistics import fmean, median

from benchmarks.long_chains import write_long_chain
from benchmarks.timing import measure_command, measure_median_seconds
from pipeline.domains.chopboard import method as learned
from pipeline.domains.kludo.method import assign
from pipeline.domains.kludo.parameters import CLUSTERING_NAMES, KERNEL_NAMES, KludoParameters
from pipeline.structure.chain import Chain
from tests.corpus import CORPUS, link_valid_training_structures, read_only_chain, read_peer_rows, unpack_structures

_PEERS_CALIBRATION = 0.18  # what the corpus's `calibrate` printed where the peers were timed


def benchmark_per_chain() -> Iterator[dict[str, object]]:
    """CPU time from file to answer on upstream's 100 timed chains, here and scaled to upstream's machine."""
    calibration = _calibration()
    rows = read_peer_rows("kludo-features")
    files = [unpack_structures("domains-test") / row["file"] for row in rows]
    upstream = fmean(float(row["cpu_seconds"]) for row in rows)

    settings = [(KludoParameters(), False)]
    settings += [(KludoParameters(kernel, name), True) for name, kernel in product(CLUSTERING_NAMES, KERNEL_NAMES)]
    for parameters, alternatives in settings:
        here = _cpu_seconds(partial(assign, parameters=parameters, alternatives=alternatives), files, 3)
        scaled = here * _PEERS_CALIBRATION / calibration
        yield {
            "setting": f"{parameters.kernel} {parameters.clustering}{' --all' * alternatives}",
            "ms": 1000 * here,
            "calibrate": calibration,
            "scaled_ms": 1000 * scaled,
            "times_upstream": upstream / scaled,
        }


def benchmark_learned_time() -> Iterator[dict[str, object]]:
    """The method chopboard: CPU time from file to all alternatives on domains-test and on long chains."""
    calibration = _calibration()
    files = sorted(unpack_structures("domains-test").iterdir())

    def timed(name: str, paths: list[Path], repeats: int) -> dict[str, object]:
        here = 1000 * _cpu_seconds(partial(learned.assign, alternatives=True), paths, repeats)
        return {"input": name, "ms": here, "scaled_ms": here * _PEERS_CALIBRATION / calibration, "MB": None}

    yield timed("domains-test", files, 3)
    with tempfile.TemporaryDirectory() as directory:
        for length in (1250, 2500, 5000, 10_000):
            write_long_chain(files, length, file := Path(directory, f"long-{length}.cif"))
            yield timed(f"{length} residues", [file], 1) | {"MB": measure_command("assign", file, "--all").megabytes}


def benchmark_cores() -> Iterator[dict[str, object]]:
    """`assign` on one core and on two, with start-up (the time for one small chain) and without."""
    start = measure_median_seconds("assign", unpack_structures("domains-test") / "1a91_A.pdb.gz")
    for name, repeats in (("domains-test", 5), ("domains-train", 1)):
        one, two = (
            measure_median_seconds(
                "assign",
                (link_valid_training_structures() if name == "domains-train" else unpack_structures(name)),
                "--jobs",
                jobs,
                repeats=repeats,
            )
            for jobs in (1, 2)
        )
        gains = {"gain": one / two, "gain_after_start": (one - start) / (two - start)}
        yield {"set": name, "one_core_s": one, "two_cores_s": two, **gains}


def benchmark_long_chains() -> Iterator[dict[str, object]]:
    """`assign --all` on long chains, start-up included."""
    sources = sorted(unpack_structures("domains-test").iterdir())
    cases = [(3000, *pair) for pair in product(KERNEL_NAMES, CLUSTERING_NAMES)] + [(10_000, "LED", "SP")]
    with tempfile.TemporaryDirectory() as directory:
        for length, kernel, clustering in cases:
            if not (file := Path(directory, f"long-{length}.cif")).exists():
                write_long_chain(sources, length, file)
            result = measure_command("assign", file, "--all", "--kernel", kernel, "--clustering", clustering)
            yield {"residues": length, "setting": f"{kernel} {clustering}", "s": result.seconds, "MB": result.megabytes}


def benchmark_start_up() -> Iterator[dict[str, object]]:
    """The shortest commands."""
    yield {"command": "--help", "s": measure_median_seconds("--help")}
    yield {
        "command": "assign 1jx4_A",
        "s": measure_median_seconds("assign", unpack_structures("domains-train") / "1jx4_A.pdb.gz"),
    }


def _calibration() -> float:
    return float(subprocess.check_output([sys.executable, CORPUS / "calibrate"]))


def _cpu_seconds(cut: Callable[[Chain], object], files: list[Path], repeats: int) -> float:
    """From file to answer, for each chain: the median of so many passes."""
    passes = timeit.repeat(
        lambda: [cut(read_only_chain(file)) for file in files], "gc.enable()", time.process_time, repeats, number=1
    )
    return median(passes) / len(files)
