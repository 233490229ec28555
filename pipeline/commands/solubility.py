"""`chopboard solubility`"""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from pipeline.commands.options import (
    chain_option,
    format_option,
    jobs_option,
    model_option,
    paths_argument,
    predicted_option,
)
from pipeline.commands.per_chain import ChainOptions, Rows, get_structure_kind, print_chain_rows

if TYPE_CHECKING:
    from pipeline.structure.chain import Chain

_COLUMNS = ("solubility", "low", "high", "eocc_membership", "eocc_soluble", "drivers", "structure_kind")


@click.command()
@paths_argument
@model_option
@click.option("--esm", "with_esm", is_flag=True, help="Use our model that adds ESM-2. It needs the extra `esm`.")
@chain_option
@predicted_option
@jobs_option
@format_option
def solubility(
    paths: tuple[Path, ...],
    model: Path | None,
    with_esm: bool,
    chain: str | None,
    is_predicted: bool | None,
    jobs: int,
    format_name: str,
) -> None:
    """Predict each protein chain's solubility, from 0 to 1, with a 90% interval and what drives it."""
    if model and with_esm:
        raise click.UsageError("--esm chooses a model, so it cannot go with --model")
    build_rows = partial(_build_rows, load_checked_model(model, with_esm), format_name == "json")
    print_chain_rows(build_rows, _COLUMNS, paths, ChainOptions(chain, is_predicted), jobs, format_name)


def load_checked_model(path: Path | None, with_esm: bool = False) -> Path:
    """Load the selected model and return its path, so that an unusable one fails once and not per chain."""
    from pipeline.solubility.esm import load_network
    from pipeline.solubility.model import SHIPPED_ESM_MODEL, SHIPPED_MODEL, load_model

    if load_model(path := path or (SHIPPED_ESM_MODEL if with_esm else SHIPPED_MODEL)).needs_esm:
        load_network()
    return path


def _build_rows(model_path: Path, is_json: bool, chain: Chain, _pae: object) -> Rows:
    from pipeline.solubility.features import compute_graph_features
    from pipeline.solubility.model import load_model

    assessment = load_model(model_path).predict_solubility(chain, compute_graph_features([chain]))
    drivers, membership, is_soluble = (assessment[name] for name in ("drivers", "eocc_membership", "eocc_soluble"))
    row = {
        "solubility": round(assessment["predicted"], 4),
        "low": round(assessment["predicted_low"], 4),
        "high": round(assessment["predicted_high"], 4),
        "eocc_membership": membership and float(f"{membership:.4g}"),
        "eocc_soluble": is_soluble if is_json or is_soluble is None else str(is_soluble).lower(),
        "drivers": drivers if is_json else "; ".join(f"{name} {effect:+.3f}" for name, effect in drivers.items()),
        "structure_kind": get_structure_kind(chain),
    }
    return [row]
