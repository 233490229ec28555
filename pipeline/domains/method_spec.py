"""What a domain method declares about itself. Importing this module loads no numerical library."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any


class ScoreType(StrEnum):
    """The meaning of `Candidate.score`."""

    CONFIDENCE = "confidence"  # the calibrated probability that the chopping is correct, from 0 to 1
    SILHOUETTE = "silhouette"  # the separation of the domains as clusters, from -1 to 1


@dataclass(frozen=True)
class ParameterSpec:
    """A field of a method's parameters that users may set. Methods that have the same parameter share one spec."""

    name: str
    flag: str  # the command-line option; without its leading dashes, also the key in a sources file
    value_type: type[int] | type[float] | type[str] | type[Path]
    description: str
    minimum: float | None = None  # inclusive
    maximum: float | None = None  # inclusive
    choices: tuple[str, ...] = ()
    loader: str | None = None  # for a file, the `module:function` that reads it and raises if it is invalid

    @property
    def is_storable(self) -> bool:
        """Whether the database can store it. A worker has only the database, so it could not read a file."""
        return self.value_type is not Path


@dataclass(frozen=True)
class MethodSpec:
    """Everything about a method that is known without importing its implementation."""

    name: str  # in `--method`, the sources file, the views and the API
    title: str  # as pages show it
    module: str  # the dotted path of a module that implements `pipeline.domains.methods.Method`
    parameters_type: type[Any]  # a frozen dataclass; its defaults are the method's, and its fields are stored as JSON
    parameter_specs: tuple[ParameterSpec, ...]
    score_type: ScoreType
    allows_reruns: bool  # whether results of other parameter sets than the default may be stored

    @property
    def default_parameters(self) -> Any:
        return self.parameters_type()

    @property
    def storable_parameter_specs(self) -> tuple[ParameterSpec, ...]:
        """The parameters that `ingest`, a sources file and a rerun may set."""
        return tuple(spec for spec in self.parameter_specs if self.allows_reruns and spec.is_storable)


# The parameters that several methods have. One option sets both domain counts.
DOMAIN_COUNTS_FLAG = "--numdomains"
MAX_DOMAIN_COUNT = 99
MIN_DOMAINS_SPEC = ParameterSpec("min_domains", DOMAIN_COUNTS_FLAG, int, "Fewest domains.", 1, MAX_DOMAIN_COUNT)
MAX_DOMAINS_SPEC = ParameterSpec("max_domains", DOMAIN_COUNTS_FLAG, int, "Most domains.", 1, MAX_DOMAIN_COUNT)
MIN_DOMAIN_SIZE_SPEC = ParameterSpec("min_domain_size", "--mindomainsize", int, "Fewest residues in a domain.", 1)
MIN_PLDDT_SPEC = ParameterSpec(
    "min_plddt", "--min-plddt", float, "Predicted tails and linkers below this are left out.", 0, 100
)
