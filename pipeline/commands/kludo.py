"""`chopboard kludo`, with the original KluDo program's options and output."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pipeline.commands.console import Console
from pipeline.commands.kludo_options import add_kludo_options, build_kludo_parameters
from pipeline.errors import InputError

if TYPE_CHECKING:
    from pipeline.domains.chopping import Candidate
    from pipeline.structure.chain import Chain


@click.command()
@click.option(
    "--pdb", "path", required=True, type=click.Path(path_type=Path), help="A structure file, or an archive of them."
)
@click.option("--chainid", "chain_name", required=True, help="The author chain id, which is case-sensitive.")
@click.option("--dispall", is_flag=True, help="Print a table of every candidate.")
@click.option("--dssppath", expose_value=False, help="Accepted and unused: no DSSP program is needed.")
@add_kludo_options
def kludo(path: Path, chain_name: str, dispall: bool, **option_values: Any) -> None:
    """Cut one chain, as the original KluDo program does."""
    from pipeline.domains.kludo.method import assign
    from pipeline.structure.inputs import StructureInputs
    from pipeline.structure.reading import read_entry

    parameters = build_kludo_parameters(option_values)
    is_predicted = None if option_values["min_plddt"] else False  # the original program assigns every residue
    with Console() as console:
        for structure in StructureInputs([path], console.log_failure):
            subject = str(structure.location)
            try:
                entry = read_entry(structure.file, is_predicted)
                subject += f": chain {chain_name}"
                chain = entry.get_chain(chain_name)
                candidates = assign(chain, parameters, alternatives=dispall)
            except InputError as error:
                console.log_failure(subject, str(error))
            else:
                _print_result(structure.name[:4].upper(), chain_name, chain, candidates, dispall)


def _print_result(name: str, chain_name: str, chain: Chain, candidates: Sequence[Candidate], dispall: bool) -> None:
    formatted_choppings = [
        [f"({','.join(map('-'.join, domain))})" for domain in candidate.chopping.get_label_ranges(chain.labels)]
        for candidate in candidates
    ]
    if not dispall:
        print(name, chain_name, len(formatted_choppings[0]), *formatted_choppings[0], sep="\t")
        return
    rows = [
        (str(len(domains)), "".join(domains), "----" if candidate.score is None else str(round(candidate.score, 5)))
        for candidate, domains in zip(candidates, formatted_choppings, strict=True)
    ]
    _print_table(f"PDB ID: {name}   Chain ID: {chain_name}", rows)


def _print_table(title: str, rows: list[tuple[str, str, str]]) -> None:
    rows = [("Num. domains", "Domain decomposition", "Sil. score"), *rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    separator = "+" + "+".join("-" * (width + 2) for width in widths) + "+"
    print("+" + "-" * (len(separator) - 2) + "+", f"|{title:^{len(separator) - 2}}|", separator, sep="\n")
    for domain_count, domains, score in rows:
        print(f"| {domain_count:^{widths[0]}} | {domains:<{widths[1]}} | {score:^{widths[2]}} |", separator, sep="\n")
