"""`chopboard evaluate`"""

from functools import partial
from pathlib import Path
from typing import Any

import click

from pipeline.commands.console import Console
from pipeline.commands.kludo_options import add_kludo_options, list_kludo_combinations
from pipeline.commands.options import add_labelled_set_arguments, add_measurement_options, jobs_option
from pipeline.commands.output import write_tables
from pipeline.domains.methods import DEFAULT_METHOD
from pipeline.errors import ChopboardError

_TABLE_NAMES = ("kernels", "counts", "thresholds", "methods", "confidence")


@click.command()
@add_labelled_set_arguments
@click.option(
    "--answers",
    "answer_files",
    multiple=True,
    type=click.Path(path_type=Path),
    help="Another method's table of `file` and `chopping`. May be repeated.",
)
@click.option("--table", "table_names", multiple=True, type=click.Choice(_TABLE_NAMES), help="By default, all.")
@click.option(
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    help="For solubilities: a folder for the tables and figures.",
)
@click.option("--seeds", type=click.IntRange(1, 1000), default=30, help="For solubilities: EOCC's runs.")
@click.option(
    "--model",
    type=click.Path(True, dir_okay=False, path_type=Path),
    help="From `train domains` or `train solubility`. By default, ours.",
)
@jobs_option
@add_kludo_options
@add_measurement_options
def evaluate(
    labels: Path,
    structures: Path,
    answer_files: tuple[Path, ...],
    table_names: tuple[str, ...],
    output: Path | None,
    seeds: int,
    model: Path | None,
    measurement_options: Any,
    jobs: int,
    **option_values: Any,
) -> None:
    """Print the KluDo paper's tables for known domains, or the solubility paper's for measured solubilities.

    LABELS is a table with the columns `file` and any of `cath`, `scop` and `reference`, or one of Holland's benchmark
    files. STRUCTURES is the directory or archive with its files. The method chopboard runs, and KluDo's eight
    combinations, unless --kernel or --clustering narrows them. For solubilities, LABELS is a table as `labels load`
    takes it.
    """
    from pipeline.evaluation.labelled import is_solubility_table

    if is_solubility_table(labels, measurement_options):
        from pipeline.commands.evaluate_solubility import evaluate_solubility

        if answer_files or table_names or any(value is not None for value in option_values.values()):
            raise click.UsageError(
                f"{labels} contains solubilities, so --answers, --table and KluDo's options do not apply"
            )
        evaluate_solubility(labels, structures, measurement_options, model, output, seeds, jobs)
    elif output:
        raise click.UsageError(f"--output is for a table of solubilities, and {labels} is not one")
    else:
        _evaluate_domains(labels, structures, answer_files, table_names, model, jobs, option_values)


def _evaluate_domains(
    labels: Path,
    structures: Path,
    answer_files: tuple[Path, ...],
    table_names: tuple[str, ...],
    model: Path | None,
    jobs: int,
    option_values: dict[str, Any],
) -> None:
    from pipeline.domains.chopboard.model import load_model
    from pipeline.domains.chopboard.parameters import ChopboardParameters
    from pipeline.evaluation.labelled import read_answers, read_labelled_chains
    from pipeline.evaluation.reports import TABLES
    from pipeline.evaluation.scoring import EvaluationTask, evaluate_chain

    parameter_sets = {
        f"kludo-{parameters.kernel}-{parameters.clustering}": parameters
        for parameters in list_kludo_combinations(option_values)
    }
    load_model(model)  # an invalid file fails once here, and not per chain
    evaluate_task = partial(
        evaluate_chain,
        kludo_parameter_sets={} if table_names == ("confidence",) else parameter_sets,
        chopboard_parameters=ChopboardParameters(model=model),
    )
    method_names = [*parameter_sets, DEFAULT_METHOD, *(path.stem for path in answer_files)]
    answers = {
        path.stem if method_names.count(path.stem) == 1 else str(path): read_answers(path) for path in answer_files
    }
    with Console() as console:
        tasks = [
            EvaluationTask.from_answers(labelled, answers)
            for labelled in read_labelled_chains(labels, structures, console.log_failure)
        ]
        results = console.map(evaluate_task, tasks, jobs, "Chains", lambda task: task.labelled.name)
        if not (evaluations := [evaluation for _, evaluation in results]):
            raise ChopboardError(f"{labels}: none of its chains could be read from {structures}")
        write_tables(
            {name: list(TABLES[name](evaluations, list(parameter_sets))) for name in table_names or _TABLE_NAMES}
        )
