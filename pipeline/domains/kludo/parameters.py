"""KluDo's parameters, and its declaration for the registry. The defaults are those of the paper's Table 1."""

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

CONTACT_DISTANCE = 4.0  # Å
KERNEL_NAMES = ("LED", "MD", "MED", "RL")
CLUSTERING_NAMES = ("SP", "KK")
DEFAULT_BANDWIDTHS = {
    ("LED", "SP"): 0.004,
    ("MD", "SP"): 0.8,
    ("MED", "SP"): 0.35,
    ("RL", "SP"): 0.022,
    ("LED", "KK"): 0.006,
    ("MD", "KK"): 0.25,
    ("MED", "KK"): 0.4,
    ("RL", "KK"): 0.021,
}


@dataclass(frozen=True)
class KludoParameters:
    """The field names are stored as JSON keys. Sizes are in residues."""

    kernel: str = "LED"
    clustering: str = "SP"
    min_domains: int = 1
    max_domains: int = 99
    min_segment_size: int = 27
    min_domain_size: int = 27
    max_helix_size: int = 30  # the longest α helix that is kept whole
    max_segment_ratio: float = 1.5  # segments per domain
    bandwidth_a: float | None = None  # by default, the paper's for this kernel and clustering
    bandwidth_b: float = 2.0
    contact_distance: float = CONTACT_DISTANCE  # Å; for the kernel only, since the features use the default
    min_hydrophobicity: float = 2.0  # residues above this enter the silhouette
    min_plddt: float = 70.0  # a predicted model's tails and linkers below this are unassigned
    restarts: int = 100
    seed: int = 0
    multi_domain_threshold: float | None = None  # the vote at which a chain is cut; by default, the classifier's own
    classifier: Path | None = None  # by default, the shipped one

    @property
    def bandwidth_factor(self) -> float:
        return self.bandwidth_a or DEFAULT_BANDWIDTHS[self.kernel, self.clustering]

    def compute_bandwidth(self, radius_of_gyration: float) -> float:
        """Return a × Rg^b, for a radius of gyration in Å."""
        return self.bandwidth_factor * radius_of_gyration**self.bandwidth_b


# The flags are those of the original program, where it has the parameter.
_PARAMETER_SPECS = (
    ParameterSpec("kernel", "--kernel", str, "The diffusion kernel.", choices=KERNEL_NAMES),
    ParameterSpec("clustering", "--clustering", str, "Spectral, or kernel k-means.", choices=CLUSTERING_NAMES),
    MIN_DOMAINS_SPEC,
    MAX_DOMAINS_SPEC,
    ParameterSpec("min_segment_size", "--minsegsize", int, "Fewest residues in a segment.", 1),
    MIN_DOMAIN_SIZE_SPEC,
    ParameterSpec("max_helix_size", "--maxalphahelix", int, "Longest α helix that is kept whole.", 0),
    ParameterSpec("max_segment_ratio", "--maxsegdomratio", float, "Most segments per domain.", 1),
    ParameterSpec("bandwidth_a", "--bw_a", float, "The bandwidth is a × Rg^b. By default, the paper's a.", 1e-9, 1e6),
    ParameterSpec("bandwidth_b", "--bw_b", float, "The bandwidth's exponent.", -5, 5),
    ParameterSpec("contact_distance", "--contact-distance", float, "Atoms within this many Å are in contact.", 2, 10),
    ParameterSpec(
        "min_hydrophobicity", "--min-hydrophobicity", float, "The silhouette uses residues above this.", -5, 5
    ),
    MIN_PLDDT_SPEC,
    ParameterSpec("restarts", "--restarts", int, "Restarts of k-means.", 1, 100_000),
    ParameterSpec("seed", "--seed", int, "The seed of those restarts.", 0),
    ParameterSpec(
        "multi_domain_threshold", "--multi-threshold", float, "The classifier's vote that cuts a chain.", 0, 1
    ),
    ParameterSpec(
        "classifier",
        "--classifier",
        Path,
        "From `train classifier`.",
        loader="pipeline.domains.kludo.classifier:load_forest",
    ),
)

KLUDO_SPEC = MethodSpec(
    name="kludo",
    title="KluDo",
    module="pipeline.domains.kludo.method",
    parameters_type=KludoParameters,
    parameter_specs=_PARAMETER_SPECS,
    score_type=ScoreType.SILHOUETTE,
    allows_reruns=True,
)
