"""The registry of analyses: what is computed for each chain, apart from the methods' choppings.

A new analysis is a module with one function, a table, and one call of `register_analysis` here. Staleness, computing,
saving and invalidation follow from that. Importing the registry imports none of the computing code.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from pipeline.domains.kludo.feature_names import FEATURES_VERSION
from pipeline.solubility.version import get_shipped_version

if TYPE_CHECKING:
    from pipeline.structure.chain import Chain

type AnalysisResult = dict[str, dict[str, object]]  # for each table name, the column values of the chain's one row


@dataclass(frozen=True)
class Analysis:
    """The declaration of an analysis. It is pickled with each task, so a worker process needs no registration.

    Attributes:
        name: Its key in `ANALYSES`.
        version: A string, or a module-level function that returns one. A result of any other version is stale.
        function: The `module:name` of a function that takes a `Chain` and returns an `AnalysisResult`.
        table: The table that has one row for each analysed chain. The store fills in its columns `chain_id`,
            `input_checksum` and `version_column`. `chain_id` refers to the table `chain`, with ON DELETE CASCADE.
        version_column: The column of `table` that stores `version`.
        dependent_tables: Further tables, in which the result may have a row. The store fills in their `chain_id`,
            which refers to `table`, with ON DELETE CASCADE.
    """

    name: str
    version: str | Callable[[], str]
    function: str
    table: str
    version_column: str = "version"
    dependent_tables: tuple[str, ...] = ()

    def get_version(self) -> str:
        return self.version if isinstance(self.version, str) else self.version()

    def compute_result(self, chain: Chain) -> AnalysisResult:
        """Import and call `function`. Raise `ValueError` unless its result has `table`, and only declared tables."""
        result = resolve_name(self.function)(chain)
        if result.keys() - set(self.dependent_tables) != {self.table}:
            raise ValueError(
                f"{self.function} returned rows for {sorted(result)}; "
                f"expected {self.table!r}, and optionally {list(self.dependent_tables)}"
            )
        return result


ANALYSES: dict[str, Analysis] = {}


def register_analysis(analysis: Analysis) -> None:
    """Add `analysis` to `ANALYSES`. Raise `ValueError` if its name is registered already."""
    if analysis.name in ANALYSES:
        raise ValueError(f"an analysis named {analysis.name!r} is registered already")
    ANALYSES[analysis.name] = analysis


register_analysis(
    Analysis(
        name="annotation",
        version=FEATURES_VERSION,
        function="pipeline.analyses.annotation:compute_annotation",
        table="chain_annotation",
        version_column="features_version",
        dependent_tables=("kludo_feature_set",),
    )
)
register_analysis(
    Analysis(
        name="solubility",
        version=get_shipped_version,
        function="pipeline.analyses.solubility:compute_solubility",
        table="solubility_prediction",
        version_column="model_version",
        dependent_tables=("graph_feature_set",),
    )
)
