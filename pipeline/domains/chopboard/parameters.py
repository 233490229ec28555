"""The `chopboard` method's parameters, and its declaration for the registry."""

from dataclasses import dataclass
from pathlib import Path

from pipeline.domains.method_spec import (
    MAX_DOMAINS_SPEC,
    MIN_DOMAIN_SIZE_SPEC,
    MIN_DOMAINS_SPEC,
    MIN_PLDDT_SPEC,
    MethodSpec,
    ParameterSpec,
    ScoreType,
)


@dataclass(frozen=True)
class ChopboardParameters:
    """The field names are stored as JSON keys."""

    min_domains: int = 1  # a chain that is too short or too disordered has no domain, regardless of this
    max_domains: int = 99
    min_domain_size: int = 27  # residues
    min_plddt: float = 70.0  # a predicted model's tails and linkers below this are unassigned
    model: Path | None = None  # by default, the shipped model


CHOPBOARD_SPEC = MethodSpec(
    name="chopboard",
    title="Chopboard",
    module="pipeline.domains.chopboard.method",
    parameters_type=ChopboardParameters,
    parameter_specs=(
        MIN_DOMAINS_SPEC,
        MAX_DOMAINS_SPEC,
        MIN_DOMAIN_SIZE_SPEC,
        MIN_PLDDT_SPEC,
        ParameterSpec(
            "model",
            "--model",
            Path,
            "From `train domains`. By default, ours.",
            loader="pipeline.domains.chopboard.model:load_model",
        ),
    ),
    score_type=ScoreType.CONFIDENCE,
    allows_reruns=False,
)
