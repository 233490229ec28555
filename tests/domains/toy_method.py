"""A complete method in one module: it divides a chain into pieces of equal length."""

from dataclasses import dataclass

import numpy as np

from pipeline.domains.chopping import Candidate, Chopping
from pipeline.domains.method_spec import MIN_DOMAIN_SIZE_SPEC, MethodSpec, ParameterSpec, ScoreType


@dataclass(frozen=True)
class ToyParameters:
    piece_count: int = 2
    min_domain_size: int = 27


TOY_SPEC = MethodSpec(
    name="toy",
    title="Toy",
    module=__name__,
    parameters_type=ToyParameters,
    parameter_specs=(ParameterSpec("piece_count", "--pieces", int, "Number of pieces.", 1, 9), MIN_DOMAIN_SIZE_SPEC),
    score_type=ScoreType.SILHOUETTE,
    allows_reruns=True,
)


def get_version():
    return "1"


def was_trained_on(chain):
    return False


def assign(chain, parameters, alternatives):
    domain_count = max(1, min(parameters.piece_count, len(chain) // parameters.min_domain_size))
    membership = np.arange(len(chain)) * domain_count // len(chain)
    return [Candidate(Chopping.from_membership(membership), 1 / domain_count)]
