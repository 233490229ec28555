"""Click options for the parameters that methods declare, and the conversion of their values to parameters."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import click

from pipeline.commands.options import FiniteRange
from pipeline.domains.method_spec import DOMAIN_COUNTS_FLAG, MAX_DOMAIN_COUNT, MethodSpec, ParameterSpec

_DOMAIN_COUNTS_NAME = "domain_counts"


class DomainCounts(click.ParamType):  # type: ignore[type-arg]  # generic only in recent releases of Click
    """A count or a range of counts, converted to `(min_domains, max_domains)`."""

    name = "N|N-M|-M|N-"

    def convert(self, value: str, parameter: click.Parameter | None, context: click.Context | None) -> tuple[int, int]:
        if match := re.fullmatch(r"(\d{1,2})?(-)?(\d{1,2})?(?<=.)", value.strip()):
            lower_text, dash, upper_text = match.groups()
            min_domains = int(lower_text or 1)
            max_domains = int((upper_text or MAX_DOMAIN_COUNT) if dash else lower_text)
            if 1 <= min_domains <= max_domains and (dash or not upper_text):
                return min_domains, max_domains
        raise click.BadParameter(
            f"{value!r} is not a count from 1 to {MAX_DOMAIN_COUNT}, or a range such as 2-4, 2- or -3"
        )


@dataclass(frozen=True)
class ParameterOption:
    flag: str
    name: str  # the keyword under which Click passes the value
    click_type: Any
    help_text: str


def build_parameter_options(methods: Sequence[MethodSpec], only_storable: bool = False) -> list[ParameterOption]:
    """Return one option for each flag that any of `methods` declares, in declaration order."""
    defaults_by_spec: dict[ParameterSpec, set[object]] = {}
    for method in methods:
        for spec in method.storable_parameter_specs if only_storable else method.parameter_specs:
            defaults_by_spec.setdefault(spec, set()).add(getattr(method.default_parameters, spec.name))
    return list({spec.flag: _build_option(spec, defaults) for spec, defaults in defaults_by_spec.items()}.values())


def _build_option(spec: ParameterSpec, defaults: set[object]) -> ParameterOption:
    """The help text states the default only if all methods that have the parameter agree on it."""
    if spec.flag == DOMAIN_COUNTS_FLAG:
        return ParameterOption(spec.flag, _DOMAIN_COUNTS_NAME, DomainCounts(), "A number of domains, or a range.")
    default = next(iter(defaults)) if len(defaults) == 1 else None
    help_text = spec.description if default is None else f"{spec.description} By default, {default}."
    return ParameterOption(spec.flag, spec.name, _build_click_type(spec), help_text)


def _build_click_type(spec: ParameterSpec) -> Any:
    if spec.choices:
        return click.Choice(spec.choices, case_sensitive=False)
    if spec.value_type is Path:
        return click.Path(exists=True, dir_okay=False, path_type=Path)
    if spec.value_type is str:
        return click.STRING
    range_type: Any = click.IntRange if spec.value_type is int else FiniteRange
    return range_type(spec.minimum, spec.maximum)


def add_parameter_options[Command: Callable[..., Any]](
    options: Iterable[ParameterOption],
) -> Callable[[Command], Command]:
    """Return a decorator that adds `options` to a command. An option that the user omits has the value None."""
    decorators = [
        click.option(option.flag, option.name, type=option.click_type, help=option.help_text) for option in options
    ]

    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def extract_overrides(option_values: Mapping[str, Any]) -> dict[str, Any]:
    """Return the values of the options that the user set, by parameter name."""
    overrides = {name: value for name, value in option_values.items() if value is not None}
    if domain_counts := overrides.pop(_DOMAIN_COUNTS_NAME, None):
        overrides["min_domains"], overrides["max_domains"] = domain_counts
    return overrides


def build_parameters(method: MethodSpec, option_values: Mapping[str, Any]) -> Any:
    """Return `method`'s parameters. Files are loaded here, so that an invalid one fails once and not per chain."""
    overrides = extract_overrides(option_values)
    for spec in method.parameter_specs:
        if spec.loader and spec.name in overrides:
            resolve_name(spec.loader)(overrides[spec.name])
    return method.parameters_type(**overrides)
