"""The solubility model's accuracy on structures that it has not seen, and its time."""

import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from pipeline.commands.console import Console
from pipeline.evaluation.solubility.measured_set import load_protein, read_measured_files
from pipeline.processes.pool import count_available_cores
from pipeline.solubility.features import compute_graph_features
from pipeline.solubility.measurements import MeasurementOptions
from pipeline.solubility.model import SHIPPED_ESM_MODEL, SHIPPED_MODEL, load_model
from pipeline.solubility.statistics import compute_r2
from pipeline.training.solubility.regressors import exclude_proteins, score_predictions, split_folds, train_regressor
from tests.corpus import CORPUS, get_labels_path, read_only_chain, unpack_structures


def benchmark_solubility_accuracy() -> Iterator[dict[str, object]]:
    """Ten outer folds of solubility-models. An entry is predicted by the fold that lacks its protein."""
    console, cores = Console(quiet=True), count_available_cores()
    models, entries = (
        [protein for _, protein in console.map(load_protein, files, cores, "")]
        for name in ("solubility-models", "solubility-entries")
        for files in [
            read_measured_files(get_labels_path(name), unpack_structures(name), MeasurementOptions(), console)
        ]
    )

    def run_fold(held_out: np.ndarray) -> dict[str, list]:
        training_set, unseen = exclude_proteins(models, held_out), [models[index] for index in held_out]
        solved = [protein for protein in entries if protein.group in {model.group for model in unseen}]
        modelled = [protein for protein in unseen if protein.group in {entry.group for entry in solved}]
        for_models, for_experiments = train_regressor(training_set, 0), train_regressor(training_set, 0, trimmed=True)
        trials = {
            "models": (for_models, unseen),
            "entries": (for_experiments, solved),
            "entries, by the regressor for models": (for_models, solved),
            "entries, from sequence alone": (
                train_regressor(training_set, 0, trimmed=True, from_sequence=True),
                solved,
            ),
            "the models of those entries' proteins": (for_models, modelled),
        }
        return {
            name: [(protein, regressor.predict(protein.whole)) for protein in proteins]
            for name, (regressor, proteins) in trials.items()
        }

    outcomes = defaultdict(list)
    with ThreadPoolExecutor(cores) as threads:
        for fold in threads.map(run_fold, split_folds(models, 10, 0)):
            for name, pairs in fold.items():
                outcomes[name] += pairs
    for name, pairs in outcomes.items():
        values = np.array(
            [(result.solubility, known.solubility, sum(result.drivers.values())) for known, result in pairs]
        )
        draws = np.random.default_rng(0).choice(values, (1000, len(values)))
        low, high = np.quantile([compute_r2(*sample.T[:2]) for sample in draws], [0.025, 0.975])
        explained = np.corrcoef(values[:, 0], values[:, 2])[0, 1] ** 2
        yield {
            "set": name,
            **score_predictions(pairs),
            "r2_low": low,
            "r2_high": high,
            "explained_by_drivers": explained,
        }


def benchmark_solubility_time() -> Iterator[dict[str, object]]:
    """CPU time on one core from file to features and prediction, on every fourth of solubility-models."""
    calibration = float(subprocess.check_output([sys.executable, CORPUS / "calibrate"]))
    files = sorted(unpack_structures("solubility-models").iterdir())[::4]
    for path in (SHIPPED_MODEL, SHIPPED_ESM_MODEL):
        model, times = load_model(path), []
        for file in [files[0], *files]:
            start = time.process_time()
            chain = read_only_chain(file)
            model.predict_solubility(chain, compute_graph_features([chain]))
            times.append(1000 * (time.process_time() - start))
        measured = {"mean ms": np.mean(times[1:]), "median ms": np.median(times[1:]), "worst ms": max(times[1:])}
        yield {"model": path.name, **measured, "calibrate": calibration}
