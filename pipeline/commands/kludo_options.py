"""KluDo's options, for the commands that run only KluDo: `kludo`, and the paper's evaluation and training."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from pipeline.commands.parameter_options import add_parameter_options, build_parameter_options, build_parameters
from pipeline.domains.kludo.parameters import CLUSTERING_NAMES, KERNEL_NAMES, KLUDO_SPEC, KludoParameters


def add_kludo_options[Command: Callable[..., Any]](command: Command) -> Command:
    """Add an option for each of KluDo's parameters. Pass the values to `build_kludo_parameters`."""
    return add_parameter_options(build_parameter_options([KLUDO_SPEC]))(command)


def build_kludo_parameters(option_values: Mapping[str, Any]) -> KludoParameters:
    return build_parameters(KLUDO_SPEC, option_values)


def list_kludo_combinations(option_values: Mapping[str, Any]) -> list[KludoParameters]:
    """Return a parameter set for each pair of kernel and clustering that `option_values` does not exclude."""
    parameters = build_kludo_parameters(option_values)
    return [
        replace(parameters, kernel=kernel, clustering=clustering)
        for clustering in CLUSTERING_NAMES
        for kernel in KERNEL_NAMES
        if option_values["kernel"] in (None, kernel) and option_values["clustering"] in (None, clustering)
    ]
