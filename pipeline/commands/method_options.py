"""Selection of a registered method and its parameters, from a command's options or a sources file's table."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import Any

import click

from pipeline.commands.parameter_options import (
    add_parameter_options,
    build_parameter_options,
    build_parameters,
    extract_overrides,
)
from pipeline.domains.method_spec import MethodSpec
from pipeline.domains.methods import DEFAULT_METHOD, KLUDO, METHODS, list_rerun_methods
from pipeline.errors import InputError

type ParameterSet = tuple[str, Any]  # a method's name, and an instance of its `parameters_type`

_MAX_COMBINATIONS = 64


def _list_other_methods() -> list[MethodSpec]:
    return [method for method in METHODS.values() if method.name != DEFAULT_METHOD]


def add_method_option[Command: Callable[..., Any]](command: Command) -> Command:
    """Add `--method`, followed by the options that only the default method has."""
    other_flags = {spec.flag for method in _list_other_methods() for spec in method.parameter_specs}
    options = [
        option for option in build_parameter_options([METHODS[DEFAULT_METHOD]]) if option.flag not in other_flags
    ]
    other_titles = " or ".join(method.title for method in _list_other_methods())
    return click.option(
        "--method",
        "method_name",
        type=click.Choice(list(METHODS), case_sensitive=False),
        help=f"By default {DEFAULT_METHOD}, unless an option that only {other_titles} has is given.",
    )(add_parameter_options(options)(command))


def add_other_method_options[Command: Callable[..., Any]](command: Command) -> Command:
    """Add the parameter options that `add_method_option` does not. Pass all values to `select_parameter_set`."""
    other_flags = {spec.flag for method in _list_other_methods() for spec in method.parameter_specs}
    options = [option for option in build_parameter_options(list(METHODS.values())) if option.flag in other_flags]
    return add_parameter_options(options)(command)


def add_stored_parameter_options[Command: Callable[..., Any]](command: Command) -> Command:
    """Add the options whose values can be stored. Pass the values to `select_stored_parameter_set`."""
    return add_parameter_options(build_parameter_options(list_rerun_methods(), only_storable=True))(command)


def select_parameter_set(method_name: str | None, option_values: Mapping[str, Any]) -> ParameterSet:
    """Without `method_name`, select the default method, or else the first that takes every option that is set."""
    methods = [METHODS[method_name]] if method_name else [METHODS[DEFAULT_METHOD], *_list_other_methods()]
    return _select_first_method(methods, option_values)


def select_stored_parameter_set(option_values: Mapping[str, Any]) -> ParameterSet:
    """Select the first method that allows reruns and takes every option that is set."""
    return _select_first_method(list_rerun_methods(), option_values)


def _select_first_method(methods: Sequence[MethodSpec], option_values: Mapping[str, Any]) -> ParameterSet:
    override_names = extract_overrides(option_values).keys()
    for method in methods:
        if override_names <= _get_parameter_names(method):
            return method.name, build_parameters(method, option_values)
    # With one method, report the options that it lacks; with several, those that any of them lacks.
    rejected_names = override_names - set.intersection(*map(_get_parameter_names, methods))
    raise click.UsageError(_describe_option_owners(rejected_names))


def _get_parameter_names(method: MethodSpec) -> set[str]:
    return {spec.name for spec in method.parameter_specs}


def _describe_option_owners(parameter_names: set[str]) -> str:
    """Return, for example, `only --method kludo takes --kernel, --seed; only --method chopboard takes --model`."""
    owners_by_flag: dict[str, dict[str, None]] = {}
    for method in METHODS.values():
        for spec in method.parameter_specs:
            if spec.name in parameter_names:
                owners_by_flag.setdefault(spec.flag, {})[method.name] = None
    flags_by_owners: dict[str, list[str]] = {}
    for flag, owners in owners_by_flag.items():
        flags_by_owners.setdefault(" or ".join(owners), []).append(flag)
    return "; ".join(f"only --method {owners} takes {', '.join(flags)}" for owners, flags in flags_by_owners.items())


def parse_parameter_sets(table: Mapping[str, Any]) -> list[ParameterSet]:
    """Return the parameter sets of one `methods` table in a sources file.

    The key `name` selects the method, and the other keys are the names of its options. Where values are lists, the
    result has every combination of their elements. Raise InputError for an invalid key or value.
    """
    method = METHODS.get(str(table.get("name", KLUDO)).lower())
    if not method or not method.allows_reruns:
        rerun_names = " or ".join(method.name for method in list_rerun_methods())
        raise InputError(f"name: only {rerun_names} takes other parameters here")
    options_by_key = {
        option.flag.removeprefix("--").replace("-", "_"): option
        for option in build_parameter_options([method], only_storable=True)
    }
    values_by_name = {}
    for key, value in table.items():
        if key == "name":
            continue
        if not (option := options_by_key.get(key.replace("-", "_"))):
            raise InputError(f"{key}: not one of {', '.join(options_by_key)}")
        elements = value if isinstance(value, list) else [value]
        try:
            values_by_name[option.name] = [option.click_type.convert(str(element), None, None) for element in elements]
        except click.BadParameter as error:
            raise InputError(f"{key}: {error.message}") from error
    if not 0 < math.prod(map(len, values_by_name.values())) <= _MAX_COMBINATIONS:
        raise InputError(f"a table must give from 1 to {_MAX_COMBINATIONS} combinations")
    return [
        (method.name, build_parameters(method, dict(zip(values_by_name, combination, strict=True))))
        for combination in product(*values_by_name.values())
    ]
