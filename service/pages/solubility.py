"""The solubility page."""

from heapq import nlargest
from typing import Any

from flask import Blueprint, render_template
from webargs.flaskparser import use_args

from pipeline.solubility.feature_names import GRAPH_FEATURES
from service.presenters.scatter_plots import draw_scatter_plots
from service.presenters.solubility_summary import build_summary
from service.schemas.solubility import MIN_HEADLINE_SEQUENCES, SummaryQuery

blueprint = Blueprint("solubility_pages", __name__)

_LARGEST_ERROR_COUNT = 10


@blueprint.get("/solubility")
@use_args(SummaryQuery(), location="query")
def show_summary(query: dict[str, Any]) -> str:
    summary = build_summary(query["measured"])
    shaded_by = "measured" if summary["is_of_measured"] else "predicted"
    scored_points = [point for point in summary["points"] if summary["is_of_measured"] and not point["exclusion"]]
    largest_errors = nlargest(
        _LARGEST_ERROR_COUNT, scored_points, key=lambda point: abs(point["measured"] - point["predicted"])
    )
    return render_template(
        "solubility.html",
        summary=summary,
        plots=draw_scatter_plots(summary, shaded_by),
        largest_errors=largest_errors,
        shaded_by=shaded_by,
        features=GRAPH_FEATURES,
        min_sequences=MIN_HEADLINE_SEQUENCES,
    )
