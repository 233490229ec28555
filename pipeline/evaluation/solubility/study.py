"""The solubility paper's analysis of a measurement set, as tables that include the published values."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import numpy as np

from pipeline.arrays import Floats, Mask
from pipeline.evaluation.solubility import paper_values
from pipeline.evaluation.solubility.measured_set import Molecule, assign_paper_classes, build_feature_table
from pipeline.solubility.feature_names import GRAPH_FEATURES
from pipeline.solubility.statistics import (
    Factors,
    compute_auc,
    compute_information_correlation,
    compute_regression_scores,
    fit_scaling_dimension,
)

type Row = Mapping[str, object]


class Trial(NamedTuple):
    """One run of EOCC."""

    measures: dict[str, float]
    length_auc: float  # of chain length alone, on the same test set
    memberships: Floats  # (test samples,)
    is_target: Mask  # (test samples,)


class Study:
    """The analysis of the soluble and insoluble classes. As in the paper, proteins between them are excluded."""

    def __init__(self, all_molecules: Sequence[Molecule]) -> None:
        is_extreme, is_soluble = assign_paper_classes(all_molecules)
        self.all_molecules = all_molecules
        self.is_soluble = is_soluble[is_extreme]
        self.molecules = [
            molecule for molecule, is_selected in zip(all_molecules, is_extreme, strict=True) if is_selected
        ]
        self.feature_table = build_feature_table(self.molecules)
        self.lengths = np.array([molecule.length for molecule in self.molecules])
        symbols = [feature.symbol for feature in GRAPH_FEATURES.values()]
        self.columns = dict(zip(symbols, self.feature_table.T, strict=True))
        self.columns["SOL"] = np.array([molecule.share for molecule in self.molecules])
        self.classes = {"soluble": self.is_soluble, "insoluble": ~self.is_soluble, "both": is_extreme[is_extreme]}

    @cached_property
    def factors(self) -> Factors:
        return Factors.fit(self.feature_table)

    def build_tables(self, trials: Mapping[str, Sequence[Trial]]) -> dict[str, list[Row]]:
        """Return the non-empty tables by name. `trials` is keyed by scenario, and may be empty."""
        tables = {
            "table-1-loadings": self._build_loading_rows(),
            "table-2-mutual-information": self._build_information_rows(paper_values.INFORMATION[0]),
            "table-3-mutual-information": self._build_information_rows(paper_values.INFORMATION[1]),
            "table-4-eocc": _build_classification_rows(trials),
            "fractal-dimension": self._build_dimension_rows(),
            "trained-model": self._build_model_rows(),
        }
        return {name: rows for name, table in tables.items() if (rows := list(table))}

    def _build_loading_rows(self) -> Iterator[Row]:
        """A factor's sign is arbitrary, so each takes the sign that is closer to the paper's."""
        published = np.array(list(paper_values.LOADINGS.values()))
        loadings = self.factors.loadings * np.where((self.factors.loadings * published).sum(axis=0) < 0, -1, 1)
        for symbol, feature_loadings, published_loadings in zip(
            paper_values.LOADINGS, loadings, published, strict=True
        ):
            row: dict[str, object] = {"feature": symbol}
            for number, (loading, published_loading) in enumerate(
                zip(feature_loadings, published_loadings, strict=True), 1
            ):
                row |= {
                    f"factor_{number}": loading if np.ptp(self.columns[symbol]) else None,
                    f"paper_{number}": published_loading,
                }
            yield row

    def _build_information_rows(self, published: Mapping[str, Sequence[float]]) -> Iterator[Row]:
        values = (value for row in published.values() for value in row)
        for (first, second), published_value in zip(combinations(published, 2), values, strict=True):
            information = compute_information_correlation(self.columns[first], self.columns[second])
            yield {"first": first, "second": second, "information": information, "paper": published_value}

    def _build_dimension_rows(self) -> Iterator[Row]:
        results = [
            (int(is_member.sum()), *fit_scaling_dimension(self.columns["V"][is_member], self.columns["RG"][is_member]))
            for is_member in self.classes.values()
        ]
        dimensions = [
            value for molecule in self.molecules if (value := molecule.features["fractal_dimension"]) is not None
        ]
        results.append((len(dimensions), float(np.mean(dimensions)) if dimensions else np.nan, np.nan))
        column_names = ("proteins", "dimension", "r2", "paper_proteins", "paper_dimension", "paper_r2")
        for (name, published), result in zip(paper_values.FRACTAL_DIMENSIONS.items(), results, strict=True):
            yield {"set": name, **dict(zip(column_names, (*result, *published), strict=True))}

    def _build_model_rows(self) -> Iterator[Row]:
        """Score the regressor on all proteins, and its EOCC on the two classes."""
        names = ("predicted", "predicted_low", "predicted_high")
        values = np.array(
            [
                [min(molecule.share, 1), *(molecule.assessment[name] for name in names)]
                for molecule in self.all_molecules
            ]
        )
        memberships = np.array([molecule.assessment["eocc_membership"] for molecule in self.molecules], float)
        is_known = ~np.isnan(memberships)
        yield compute_regression_scores(*values.T) | {
            "eocc_auc": compute_auc(memberships[is_known], self.is_soluble[is_known])
        }


def _build_classification_rows(trials: Mapping[str, Sequence[Trial]]) -> Iterator[Row]:
    column_names = ("scenario", "measure", "mean", "sd", "paper_mean", "paper_sd")
    for scenario, scenario_trials in trials.items():
        by_measure = {name: [trial.measures[name] for trial in scenario_trials] for name in scenario_trials[0].measures}
        by_measure["auc_of_length_alone"] = [trial.length_auc for trial in scenario_trials]
        published = [*paper_values.CLASSIFICATION[scenario], (None, None)]
        for (name, values), published_values in zip(by_measure.items(), published, strict=True):
            yield dict(
                zip(column_names, (scenario, name, np.mean(values), np.std(values), *published_values), strict=True)
            )
