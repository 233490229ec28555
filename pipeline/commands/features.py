"""`chopboard features`"""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from pipeline.commands.console import Console
from pipeline.commands.options import chain_option, format_option, jobs_option, paths_argument
from pipeline.commands.output import write_rows
from pipeline.commands.per_chain import ChainOptions, Rows, map_structures, print_chain_rows
from pipeline.domains.kludo.feature_names import FEATURES, build_feature_dict
from pipeline.errors import InputError
from pipeline.solubility.feature_names import GRAPH_COLUMNS

if TYPE_CHECKING:
    from pipeline.structure.chain import Chain
    from pipeline.structure.inputs import StructureInput

_COLUMNS_BY_SET = {"all": [*FEATURES, *GRAPH_COLUMNS], "kludo": list(FEATURES), "graph": list(GRAPH_COLUMNS)}


@click.command()
@paths_argument
@click.option("--set", "set_name", type=click.Choice(list(_COLUMNS_BY_SET), case_sensitive=False), default="all")
@click.option(
    "--whole-entry", is_flag=True, help="One row for each file: the graph features of all its chains together."
)
@chain_option
@jobs_option
@format_option
def features(
    paths: tuple[Path, ...], set_name: str, whole_entry: bool, chain: str | None, jobs: int, format_name: str
) -> None:
    """Print KluDo's 78 features and the 15 graph features, for each protein chain."""
    if not whole_entry:
        print_chain_rows(
            partial(_build_rows, set_name), _COLUMNS_BY_SET[set_name], paths, ChainOptions(chain), jobs, format_name
        )
        return
    if chain or set_name == "kludo":
        raise click.UsageError("--whole-entry cannot go with --chain or --set kludo")

    with Console() as console:
        results = map_structures(console, _build_entry_row, paths, jobs)
        rows = ({"file": str(location), **row} for location, row in results)
        write_rows(["file", "chains", *GRAPH_COLUMNS], rows, format_name)


def _build_rows(set_name: str, chain: Chain, _pae: object) -> Rows:
    from pipeline.domains.kludo.features import compute_kludo_features
    from pipeline.solubility.features import compute_graph_features

    kludo_features = {} if set_name == "graph" else build_feature_dict(compute_kludo_features(chain))
    return [_round_features(kludo_features | ({} if set_name == "kludo" else compute_graph_features([chain])))]


def _build_entry_row(structure: StructureInput) -> dict[str, object]:
    from pipeline.solubility.features import compute_graph_features
    from pipeline.structure.reading import read_entry

    entry = read_entry(structure.file)
    for name, reason in entry.rejected.items():
        raise InputError(f"chain {name}: {reason}")
    names = sorted(entry.chains)
    return {
        "chains": ",".join(names),
        **_round_features(compute_graph_features([entry.chains[name] for name in names])),
    }


def _round_features(values: Mapping[str, float | None]) -> dict[str, object]:
    return {name: float(f"{value:.9g}") if isinstance(value, float) else value for name, value in values.items()}
