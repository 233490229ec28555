"""`chopboard train`"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import click

from pipeline.commands.console import Console
from pipeline.commands.kludo_options import add_kludo_options, list_kludo_combinations
from pipeline.commands.options import (
    FiniteRange,
    add_labelled_set_arguments,
    add_measurement_options,
    jobs_option,
    output_file_option,
    seed_option,
)
from pipeline.commands.output import write_scores
from pipeline.commands.train_domains import domains, export_verdicts
from pipeline.errors import ChopboardError

_RESAMPLER_NAMES = ("smote", "borderline-smote", "adasyn", "oversample", "undersample")


@click.group(commands=[domains, export_verdicts])
def train() -> None:
    """Rebuild the domain network, KluDo's classifier or the solubility model, or search for KluDo's bandwidths.

    LABELS and STRUCTURES are as for `evaluate`.
    """


@train.command()
@add_labelled_set_arguments
@output_file_option
@click.option("--trees", type=click.IntRange(1, 10_000), default=190)
@click.option("--resampler", type=click.Choice(_RESAMPLER_NAMES, case_sensitive=False), default="smote")
@click.option(
    "--grid-search",
    is_flag=True,
    help="Try every resampler with 10, 20, ... up to --trees trees, and train the best.",
)
@seed_option
@jobs_option
def classifier(
    labels: Path, structures: Path, output: Path, trees: int, resampler: str, grid_search: bool, seed: int, jobs: int
) -> None:
    """Train the single- or multi-domain classifier, and print its cross-validated scores."""
    from pipeline.evaluation.labelled import read_labelled_chains
    from pipeline.training.kludo.classifier import cross_validate, train_forest
    from pipeline.training.kludo.examples import build_example

    with Console() as console:
        chains = read_labelled_chains(labels, structures, console.log_failure)
        results = console.map(build_example, chains, jobs, "Features", lambda chain: chain.name)
        examples = [example for _, example in results]
        resamplers = _RESAMPLER_NAMES if grid_search else (resampler,)
        tree_counts = [*range(10, trees, 10), trees] if grid_search else [trees]
        grid = [
            point
            for name in console.track(resamplers, len(resamplers), "Cross-validation")
            for point in cross_validate(examples, name, tree_counts, seed, jobs)
        ]
        write_scores([asdict(point) for point in grid], decimals=4)
        best = max(grid, key=lambda point: point.either)
        train_forest(examples, best, seed, jobs).save(output)
        console.log_info(f"{output}: {best.trees} trees with {best.resampler}, from {len(examples)} chains")


@train.command()
@add_labelled_set_arguments
@click.option(
    "--multiple",
    "multiples",
    multiple=True,
    type=FiniteRange(1e-3, 1e3),
    default=(0.25, 0.5, 0.75, 1, 1.5, 2, 4),
    help="A multiple of the factor a to try. May be repeated.",
)
@jobs_option
@add_kludo_options
def bandwidth(labels: Path, structures: Path, multiples: tuple[float, ...], jobs: int, **option_values: Any) -> None:
    """Print the accuracy of each bandwidth on the chains that every reference cuts.

    All eight combinations run, unless --kernel or --clustering narrows them. Pass a factor on with --bw_a.
    """
    from pipeline.evaluation.labelled import read_labelled_chains
    from pipeline.training.kludo.bandwidth import build_bandwidth_grid, evaluate_bandwidths, summarise_bandwidths

    grid = build_bandwidth_grid(list_kludo_combinations(option_values), multiples)
    with Console() as console:
        chains = [
            chain
            for chain in read_labelled_chains(labels, structures, console.log_failure)
            if chain.is_multi_domain_by_all
        ]
        results = console.map(partial(evaluate_bandwidths, grid=grid), chains, jobs, "Chains", lambda chain: chain.name)
        if not (hits := [chain_hits for _, chain_hits in results]):
            raise ChopboardError(f"{labels}: no readable chain is cut by every reference")
        write_scores(summarise_bandwidths(grid, hits))


@train.command()
@add_labelled_set_arguments
@output_file_option
@click.option("--esm", "with_esm", is_flag=True, help="Also learn from ESM-2's embeddings. It needs the extra `esm`.")
@click.option("--folds", type=click.IntRange(0, 100), default=10, help="Of the cross-validation. 0 leaves it out.")
@seed_option
@jobs_option
@add_measurement_options
def solubility(
    labels: Path,
    structures: Path,
    output: Path,
    with_esm: bool,
    folds: int,
    seed: int,
    jobs: int,
    measurement_options: Any,
) -> None:
    """Train the solubility regressor and EOCC, and print the regressor's scores by nested cross-validation."""
    from pipeline.evaluation.solubility.measured_set import load_protein, read_measured_files
    from pipeline.solubility.esm import load_network
    from pipeline.training.solubility.regressors import predict_held_out, score_predictions, split_folds, train_model

    if with_esm:
        load_network()  # a missing network fails once here, and not per chain
    with Console() as console, ThreadPoolExecutor(jobs) as threads:
        files = read_measured_files(labels, structures, measurement_options, console)
        proteins = [
            protein for _, protein in console.map(partial(load_protein, with_esm=with_esm), files, jobs, "Features")
        ]
        model = train_model(proteins, seed)
        model.save(output)
        console.log_info(
            f"{output}: from {len(proteins)} chains" + ", too few at the extremes for EOCC" * (not model.regions)
        )
        if folds > 1:
            by_fold = threads.map(partial(predict_held_out, proteins, seed), split_folds(proteins, folds, seed))
            predictions = [pair for fold in console.track(by_fold, folds, "Cross-validation") for pair in fold]
            write_scores([score_predictions(predictions)])
