"""`chopboard evaluate` for a table of solubilities."""

from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

from pipeline.commands.console import Console
from pipeline.commands.output import write_scores, write_tables
from pipeline.commands.solubility import load_checked_model
from pipeline.errors import ChopboardError
from pipeline.evaluation.solubility.figures import draw_figures
from pipeline.evaluation.solubility.measured_set import load_molecule, read_measured_files
from pipeline.evaluation.solubility.study import Study, Trial
from pipeline.solubility.measurements import MeasurementOptions
from pipeline.training.solubility.one_class import MIN_CLASS_SIZE, compute_split_sizes, run_trial

_MIN_SAMPLE_COUNT = 3


def evaluate_solubility(
    table_path: Path,
    structures: Path,
    options: MeasurementOptions,
    model_path: Path | None,
    output_directory: Path | None,
    seed_count: int,
    jobs: int,
) -> None:
    load = partial(load_molecule, model_path=load_checked_model(model_path))
    if output_directory:
        output_directory.mkdir(parents=True, exist_ok=True)
    with Console() as console:
        files = read_measured_files(table_path, structures, options, console)
        molecules = [molecule for _, molecule in console.map(load, files, jobs, "Features")]
        if not molecules or len((study := Study(molecules)).molecules) < _MIN_SAMPLE_COUNT:
            raise ChopboardError(
                f"{table_path}: too few very soluble or insoluble proteins could be read from {structures}"
            )
        trials = _run_trials(study, seed_count, jobs, console)
        write_tables(tables := study.build_tables(trials))
        if not model_path:
            console.log_info("the shipped model was trained on eSOL, so its scores on eSOL's proteins are optimistic")
        if not output_directory:
            console.log_info("--output DIRECTORY also writes the figures")
            return
        for name, rows in tables.items():
            with (output_directory / f"{name}.tsv").open("w", encoding="utf-8") as stream, redirect_stdout(stream):
                write_scores(rows)
        for name, figure in draw_figures(study, trials):
            figure.savefig(output_directory / f"{name}.png", dpi=150)


def _run_trials(study: Study, seed_count: int, jobs: int, console: Console) -> dict[str, list[Trial]]:
    class_counts = int(study.is_soluble.sum()), int((~study.is_soluble).sum())
    class_description = "{} soluble and {} insoluble proteins".format(*class_counts)
    if min(class_counts) < MIN_CLASS_SIZE:
        console.log_failure("Table 4", f"EOCC needs {MIN_CLASS_SIZE} of each class, and there are {class_description}")
        return {}
    (training_count, *target_counts), (_, *other_counts) = compute_split_sizes(*class_counts)
    split_description = (
        f"validates on {target_counts[0]} and {other_counts[0]}, and tests on {target_counts[1]} and {other_counts[1]}"
    )
    console.log_info(f"{class_description}; each run trains on {training_count}, {split_description}")
    run = partial(run_trial, study.factors.compute_scores(study.feature_table), study.lengths, study.is_soluble)
    return {
        scenario: [
            trial for _, trial in console.map(partial(run, scenario != "normal"), range(seed_count), jobs, "EOCC")
        ]
        for scenario in ("normal", "randomised")
    }
