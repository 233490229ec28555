"""The registry of domain methods.

A new method is a module that implements `Method`, a `MethodSpec`, and a call of `register_method` at the end of this
file, which every process imports. The commands' options, the sources file's tables and the rerun form follow from it.
"""

from dataclasses import fields
from importlib import import_module
from itertools import product
from typing import TYPE_CHECKING, Any, Protocol, cast

from pipeline.domains.chopboard.parameters import CHOPBOARD_SPEC
from pipeline.domains.kludo.parameters import KLUDO_SPEC
from pipeline.domains.method_spec import MethodSpec

if TYPE_CHECKING:
    from pipeline.domains.chopping import Candidate
    from pipeline.structure.chain import Chain

METHODS: dict[str, MethodSpec] = {}
DEFAULT_METHOD = CHOPBOARD_SPEC.name
KLUDO = KLUDO_SPEC.name  # the method of a rerun or a sources file's table that names none


class Method(Protocol):
    """The functions of a method's module."""

    def get_version(self) -> str:
        """Return a string that changes whenever results may change, which makes the stored results stale."""

    def was_trained_on(self, chain: Chain) -> bool | None:
        """Return whether the training set has `chain`'s sequence or a near duplicate, or None if that is unknown."""

    def assign(self, chain: Chain, parameters: Any, alternatives: bool) -> list[Candidate]:
        """Return the best chopping of `chain`, followed by the other candidates in rank order if `alternatives`."""


def register_method(spec: MethodSpec) -> None:
    """Add `spec` to `METHODS`. Raise ValueError if it is inconsistent, or conflicts with a registered method."""
    if spec.name in METHODS:
        raise ValueError(f"method {spec.name!r} is already registered")
    field_names = {field.name for field in fields(spec.parameters_type)}
    if unknown_names := sorted({parameter.name for parameter in spec.parameter_specs} - field_names):
        raise ValueError(f"method {spec.name!r}: {spec.parameters_type.__name__} lacks the fields {unknown_names}")
    for other in METHODS.values():
        for parameter, other_parameter in product(spec.parameter_specs, other.parameter_specs):
            has_collision = parameter.name == other_parameter.name or parameter.flag == other_parameter.flag
            if has_collision and parameter not in other.parameter_specs:
                raise ValueError(
                    f"method {spec.name!r}: {parameter.name} ({parameter.flag}) conflicts with {other_parameter.name} "
                    f"({other_parameter.flag}) of {other.name!r}; share its ParameterSpec, or use another name and flag"
                )
    METHODS[spec.name] = spec


def list_rerun_methods() -> list[MethodSpec]:
    """Return the methods whose results may be stored for other parameter sets than the default."""
    return [spec for spec in METHODS.values() if spec.allows_reruns]


def load_method(name: str) -> Method:
    """Import the implementation of the method `name`. This may load numba, so the web process never calls it."""
    return cast(Method, import_module(METHODS[name].module))


register_method(KLUDO_SPEC)
register_method(CHOPBOARD_SPEC)
