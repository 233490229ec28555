"""The scatter plots of the solubility page."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple
from urllib.parse import quote

import numpy as np
from markupsafe import Markup

_SHADE_COUNT = 5  # of solubility; the style sheet has a class for each
_DOT_TEMPLATE = '<a href="/chains/{0}" tabindex="-1"><circle cx="{1:.1f}%" cy="{2:.1f}%" class="shade-{3}"{4}/></a>'
_HOLLOW_ATTRIBUTES = ' fill-opacity="0.1" stroke="#7d8ea3"'


class Scatter(NamedTuple):
    dots: Markup
    x_range: tuple[float, float]
    y_range: tuple[float, float]


def _draw_scatter(points: Sequence[dict[str, Any]], shaded_by: str, *axes: Any, is_fit: bool = False) -> Scatter:
    """Outliers are clamped to the frame. If `is_fit`, both axes are solubilities, and excluded chains are hollow."""
    ranges = [
        (0.0, 1.0) if is_fit else (float(np.quantile(axis, 0.002)) - 0.3, float(np.quantile(axis, 0.998)) + 0.3)
        for axis in axes
    ]
    percentages = [np.interp(axis, limits, (0, 100)).tolist() for axis, limits in zip(axes, ranges, strict=True)]
    dots = (
        _DOT_TEMPLATE.format(
            quote(point["chain_id"]),
            x,
            100 - y,
            min(int(point[shaded_by] * _SHADE_COUNT), _SHADE_COUNT - 1),
            _HOLLOW_ATTRIBUTES if is_fit and point["exclusion"] else "",
        )
        for point, x, y in zip(points, *percentages, strict=True)
    )
    return Scatter(Markup("".join(dots)), *ranges)


def draw_scatter_plots(summary: Mapping[str, Any], shaded_by: str) -> dict[str, Scatter]:
    """Return the plots PC2 and PC3, each against PC1, and for measured chains the plot `fit`."""
    if not (points := summary["points"]):
        return {}
    first, *others = np.array([point["components"] for point in points]).T
    plots = {f"PC{number}": _draw_scatter(points, shaded_by, first, other) for number, other in enumerate(others, 2)}
    if summary["is_of_measured"]:
        values = np.array([(point["measured"], point["predicted"]) for point in points]).T
        plots["fit"] = _draw_scatter(points, shaded_by, *values, is_fit=True)
    return plots
