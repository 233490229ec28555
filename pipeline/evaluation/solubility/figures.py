"""The solubility paper's figures, for a measurement set."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from pipeline.arrays import Ints
from pipeline.evaluation.solubility.measured_set import INSOLUBLE_THRESHOLD, SOLUBLE_THRESHOLD
from pipeline.evaluation.solubility.paper_values import FRACTAL_DIMENSIONS
from pipeline.evaluation.solubility.study import Study, Trial
from pipeline.solubility.statistics import fit_scaling_dimension

_COLOURS = {"soluble": "#0072b2", "insoluble": "#e69f00", "both": "#586474"}


def draw_figures(study: Study, trials: Mapping[str, Sequence[Trial]]) -> Iterator[tuple[str, Figure]]:
    """Yield each figure with its file stem. `trials` is keyed by scenario; if it is empty, Figure 5 is omitted."""
    yield "figure-1-solubility", _draw_solubilities(study)
    yield "figure-2-fractal-dimension", _draw_scaling(study)
    yield "figure-3-distances-and-degrees", _draw_topology(study)
    yield "figure-4-principal-components", _draw_components(study)
    if trials:
        yield "figure-5-memberships", _draw_memberships(trials)


def _create_panels(panel_count: int) -> tuple[Figure, Any]:
    figure = Figure(figsize=(4.6 * panel_count, 3.8), layout="constrained")
    return figure, figure.subplots(1, panel_count, squeeze=False)[0]


def _draw_solubilities(study: Study) -> Figure:
    figure, (axes,) = _create_panels(1)
    solubilities = np.sort([molecule.share for molecule in study.all_molecules])
    axes.plot(solubilities / (solubilities.max() or 1), color=_COLOURS["both"])
    axes.axhspan(
        SOLUBLE_THRESHOLD,
        1,
        color=_COLOURS["soluble"],
        alpha=0.15,
        label=f"{study.is_soluble.sum()} soluble (paper: 77)",
    )
    axes.axhspan(
        0,
        INSOLUBLE_THRESHOLD,
        color=_COLOURS["insoluble"],
        alpha=0.15,
        label=f"{(~study.is_soluble).sum()} insoluble (377)",
    )
    axes.set(xlabel="Proteins, in order", ylabel="Solubility, over the highest")
    axes.legend()
    return figure


def _draw_scaling(study: Study) -> Figure:
    figure, panels = _create_panels(3)
    for axes, (name, is_member) in zip(panels, study.classes.items(), strict=True):
        lengths = study.columns["V"][is_member]
        radii = study.columns["RG"][is_member]
        dimension, r2 = fit_scaling_dimension(lengths, radii)
        title = f"{name.capitalize()}: D {dimension:.2f} (paper: {FRACTAL_DIMENSIONS[name][1]}), R² {r2:.2f}"
        axes.set(title=title, xlabel="log₁₀ residues", ylabel="log₁₀ RG")
        if np.isfinite(dimension):
            x, y = np.log10([lengths, radii])
            axes.scatter(x, y, 6, _COLOURS[name], alpha=0.6)
            axes.axline((x.mean(), y.mean()), slope=1 / dimension, color="black", linewidth=1)
    return figure


def _draw_topology(study: Study) -> Figure:
    figure, (closeness_axes, degree_axes, distance_axes) = _create_panels(3)
    closeness_axes.scatter(study.columns["V"], study.columns["ACC"], 6, _COLOURS["both"], alpha=0.6)
    closeness_axes.set(xlabel="Vertices", ylabel="Mean closeness (ACC)")
    _draw_distribution(degree_axes, [molecule.degree_counts for molecule in study.molecules], 0)
    degree_axes.set(xlabel="Degree", ylabel="Share of vertices")
    _draw_distribution(distance_axes, [molecule.distance_counts[1:] for molecule in study.molecules], 1)
    distance_axes.set(xlabel="Edges on the shortest path", ylabel="Share of pairs")
    return figure


def _draw_distribution(axes: Any, histograms: Sequence[Ints], first_value: int) -> None:
    total = np.zeros(max(map(len, histograms)))
    for histogram in histograms:
        total[: len(histogram)] += histogram
    visible_counts = np.trim_zeros(np.where(total > total.sum() / 10_000, total, 0), "b")
    axes.bar(first_value + np.arange(len(visible_counts)), visible_counts / max(total.sum(), 1), color=_COLOURS["both"])


def _draw_components(study: Study) -> Figure:
    figure, panels = _create_panels(2)
    scores = study.factors.compute_scores(study.feature_table)
    variance_fractions = study.factors.variance_fractions
    for component_index, axes in enumerate(panels, 1):
        for name in ("insoluble", "soluble"):
            axes.scatter(
                *scores[study.classes[name]][:, [0, component_index]].T, 8, _COLOURS[name], alpha=0.7, label=name
            )
        axes.set(
            xlabel=f"PC1 ({variance_fractions[0]:.0%})",
            ylabel=f"PC{component_index + 1} ({variance_fractions[component_index]:.0%})",
        )
        axes.legend()
    return figure


def _draw_memberships(trials: Mapping[str, Sequence[Trial]]) -> Figure:
    figure, (curve_axes, mean_axes) = _create_panels(2)
    for scenario, style in zip(trials, ("-", ":"), strict=True):
        for name, is_target, colour in (("targets", True, "soluble"), ("others", False, "insoluble")):
            values = np.sort(
                np.concatenate([trial.memberships[trial.is_target == is_target] for trial in trials[scenario]])
            )
            curve_axes.plot(
                np.linspace(0, 1, len(values)), values, style, color=_COLOURS[colour], label=f"{scenario} {name}"
            )
            mean_axes.bar(
                f"{scenario}\n{name}", values.mean(), color=_COLOURS[colour], alpha=1 if style == "-" else 0.5
            )
    curve_axes.set(xlabel="Test patterns of all runs, in order", ylabel="Membership")
    curve_axes.legend()
    mean_axes.set(ylabel="Mean membership")
    return figure
