"""Run the named benchmarks, or all of them: `make bench ARGS="per_chain cores"`."""

import sys

from threadpoolctl import threadpool_limits

from benchmarks import (
    accuracy,
    availability,
    chaos,
    ingestion,
    installing,
    learned,
    namespaces,
    scale,
    solubility,
    speed,
)
from pipeline.commands.output import write_scores
from tests.corpus import CORPUS
from tests.domains import upstream

BENCHMARKS = {
    "candidates": upstream.compare_candidates,
    "features": upstream.compare_features,
    "accuracy": accuracy.benchmark_accuracy,
    "figure_11": accuracy.benchmark_figure_11,
    "confidences": learned.benchmark_confidences,
    "warning_signs": learned.benchmark_warning_signs,
    "reduced_chains": learned.benchmark_reduced_chains,
    "disorder": learned.benchmark_disorder,
    "learned_time": speed.benchmark_learned_time,
    "per_chain": speed.benchmark_per_chain,
    "cores": speed.benchmark_cores,
    "long_chains": speed.benchmark_long_chains,
    "start_up": speed.benchmark_start_up,
    "scale": scale.benchmark_scale,
    "installing": installing.benchmark_installing,
    "solubility_accuracy": solubility.benchmark_solubility_accuracy,
    "solubility_time": solubility.benchmark_solubility_time,
    "loading": ingestion.benchmark_loading,
    "worker_memory": ingestion.benchmark_worker_memory,
    "unchanged": ingestion.benchmark_unchanged,
    "limits": ingestion.benchmark_limits,
    "availability": availability.benchmark_availability,
    "chaos": chaos.benchmark_chaos,
    "namespaces": namespaces.benchmark_namespaces,
}

if not CORPUS.exists():
    sys.exit(f"The benchmarks need the labelled corpus at {CORPUS}. CHOPBOARD_SHARED names another directory.")
if not set(sys.argv[1:]) <= BENCHMARKS.keys():
    sys.exit(f"The benchmarks are: {' '.join(BENCHMARKS)}")
with threadpool_limits(1):
    for name in sys.argv[1:] or BENCHMARKS:
        print(f"\n# {name}: {BENCHMARKS[name].__doc__}", flush=True)
        write_scores(list(BENCHMARKS[name]()))
