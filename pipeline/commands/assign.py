"""`chopboard assign`"""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pipeline.commands.method_options import add_method_option, add_other_method_options, select_parameter_set
from pipeline.commands.options import chain_option, format_option, jobs_option, paths_argument, predicted_option
from pipeline.commands.per_chain import ChainOptions, Rows, get_structure_kind, print_chain_rows
from pipeline.domains.methods import load_method

if TYPE_CHECKING:
    from pipeline.arrays import Floats
    from pipeline.domains.chopping import Chopping
    from pipeline.structure.chain import Chain

_COLUMNS = (
    "num_domains",
    "chopping",
    "score",
    "rank",
    "length",
    "ambiguity",
    "boundaries",
    "structure_kind",
    "domain_pae",
)


@click.command()
@paths_argument
@add_method_option
@chain_option
@click.option("--all", "alternatives", is_flag=True, help="Add the ranked alternatives.")
@predicted_option
@jobs_option
@format_option
@add_other_method_options
def assign(
    paths: tuple[Path, ...],
    method_name: str | None,
    chain: str | None,
    alternatives: bool,
    is_predicted: bool | None,
    jobs: int,
    format_name: str,
    **option_values: Any,
) -> None:
    """Cut the protein chains in files, directories and archives into domains.

    Both methods take --numdomains, --mindomainsize and --min-plddt. The other parameters are KluDo's.
    """
    method_name, parameters = select_parameter_set(method_name, option_values)
    build_rows = partial(_build_rows, method_name, parameters, alternatives, format_name == "json")
    print_chain_rows(build_rows, _COLUMNS, paths, ChainOptions(chain, is_predicted, with_pae=True), jobs, format_name)


def _build_rows(
    method_name: str, parameters: object, alternatives: bool, is_json: bool, chain: Chain, pae: Floats | None
) -> Rows:
    return [
        {
            "num_domains": len(candidate.chopping),
            "chopping": candidate.chopping.to_ted(chain.labels),
            "score": candidate.score and round(candidate.score, 5),
            "rank": rank,
            "length": len(chain),
            "ambiguity": candidate.ambiguity and round(candidate.ambiguity, 5),
            "boundaries": " ".join(
                f"{chain.labels[index]}:{confidence:.2f}" for index, confidence in candidate.boundaries or ()
            ),
            "structure_kind": get_structure_kind(chain),
            "domain_pae": None if pae is None else _format_domain_pae(pae, candidate.chopping, is_json),
        }
        for rank, candidate in enumerate(load_method(method_name).assign(chain, parameters, alternatives), 1)
    ]


def _format_domain_pae(pae: Floats, chopping: Chopping, is_json: bool) -> list[float] | str:
    from pipeline.structure.aligned_error import compute_mean_pae

    mean_errors = [round(compute_mean_pae(pae, segments), 2) for segments in chopping.domains]
    return mean_errors if is_json else ",".join(f"{mean:.2f}" for mean in mean_errors)
