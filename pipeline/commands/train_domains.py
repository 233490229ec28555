"""`chopboard train domains` and `chopboard train export-verdicts`"""

from importlib.util import find_spec
from pathlib import Path

import click

from pipeline.commands.console import Console
from pipeline.commands.options import (
    StructureSetPath,
    add_labelled_set_arguments,
    jobs_option,
    output_file_option,
    seed_option,
)
from pipeline.commands.output import write_scores
from pipeline.errors import ChopboardError


@click.command()
@add_labelled_set_arguments
@output_file_option
@click.option(
    "--also",
    "extra_sets",
    multiple=True,
    type=(click.Path(path_type=Path), StructureSetPath()),
    metavar="LABELS STRUCTURES",
    help="Another labelled set. Its labels win over an earlier set's for the same sequence. May be repeated.",
)
@click.option("--epochs", type=click.IntRange(1, 10_000), default=10, help="Passes over the chains.")
@seed_option
@jobs_option
def domains(
    labels: Path,
    structures: Path,
    output: Path,
    extra_sets: tuple[tuple[Path, Path], ...],
    epochs: int,
    seed: int,
    jobs: int,
) -> None:
    """Train the method `chopboard`, and print its scores on held-out groups. It needs the extra `train`.

    After an interruption, the same command goes on from the last whole epoch.
    """
    if not all(map(find_spec, ("torch", "onnxscript"))):
        raise ChopboardError("training needs PyTorch: install Chopboard with its extra `train`")
    from pipeline.evaluation.confidence import summarise_scores
    from pipeline.evaluation.labelled import read_labelled_chains
    from pipeline.training.domains.checkpoints import Checkpoint
    from pipeline.training.domains.examples import build_example, merge_sets, split_samples
    from pipeline.training.domains.packaging import package_model
    from pipeline.training.domains.trainer import Trainer

    with Console() as console:
        tables = [read_labelled_chains(*paths, console.log_failure) for paths in ((labels, structures), *extra_sets)]
        results_by_table = (
            console.map(build_example, table, jobs, "Chains", lambda chain: chain.name) for table in tables
        )
        examples = merge_sets([example for _, example in results] for results in results_by_table)
        samples, held_out = split_samples(examples)
        checkpoint_path = output.with_name(f"{output.name}.checkpoint")
        trainer = Trainer(samples, epochs, seed)
        checkpoint = Checkpoint(checkpoint_path, samples, epochs, seed)
        checkpoint.restore(trainer)
        for loss in trainer.run(jobs):
            checkpoint.save(trainer)
            console.log_info(f"epoch {trainer.completed_epoch_count} of {epochs}: loss {loss:.4f}")
        model_bytes, scored_chains = package_model(
            trainer.network, held_out, (example.sequence for example in examples), jobs
        )
        output.write_bytes(model_bytes)
        checkpoint_path.unlink()
        console.log_info(f"{output}: from {len(samples)} chains, and calibrated on {len(held_out)} others")
        write_scores(list(summarise_scores(scored_chains)))


@click.command("export-verdicts")
@click.argument("directory", metavar="FOLDER", type=click.Path(file_okay=False, path_type=Path))
def export_verdicts(directory: Path) -> None:
    """Write the curators' choppings to FOLDER/labels.tsv, and their chains beside it, for `train` and `evaluate`."""
    from pipeline.exports.training import write_labelled_set
    from pipeline.maintenance.schema import open_database
    from pipeline.store.review.export_records import stream_verdict_records

    if directory.exists() and any(directory.iterdir()):
        raise ChopboardError(f"{directory}: the directory is not empty")
    with Console() as console, open_database(create=False) as engine, engine.connect() as connection:
        directory.mkdir(parents=True, exist_ok=True)
        console.log_info(
            f"{directory}: {write_labelled_set(directory, stream_verdict_records(connection))} labelled chains"
        )
