"""Agreement with the original KluDo program's recorded answers and features."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean

import numpy as np

from pipeline.domains.agreement import compare_choppings
from pipeline.domains.chopping import parse_ted
from pipeline.domains.kludo.feature_names import FEATURES
from pipeline.domains.kludo.features import compute_kludo_features
from pipeline.domains.kludo.method import rank_choppings
from pipeline.domains.kludo.parameters import KludoParameters
from pipeline.references.locating import Locator
from tests.corpus import read_only_chain, read_peer_rows, unpack_structures

# Each group's (relative, absolute) tolerance. docs/benchmarks.md says why the last three cannot be exact.
TOLERANCES = {
    "exact": (1e-4, 1e-6),
    "hopkins": (0, 0.01),
    "accessibility correlations": (0, 0.02),
    "other accessibility": (0.04, 0),
}


def get_feature_group(name: str) -> str:
    if "accessibility" in name or "burial" in name:
        return "accessibility correlations" if "correlation" in name else "other accessibility"
    return "hopkins" if name == "hopkins" else "exact"


def compare_candidates() -> Iterator[dict[str, object]]:
    """With `--numdomains 2-`: how often the best candidate has upstream's count and an IoU of 0.9, or equals it."""
    results = defaultdict(list)
    for row in read_peer_rows("kludo-candidates"):
        if row["rank"] == "1":
            chain = read_only_chain(unpack_structures("domains-test") / row["file"])
            expected = Locator(chain.labels).locate_chopping(parse_ted(row["chopping"]))
            candidates = rank_choppings(chain, KludoParameters(row["kernel"], row["clustering"], min_domains=2))
            actual = candidates[0].chopping if candidates else None
            is_close = bool(actual and len(actual) == len(expected) and compare_choppings(actual, expected).iou >= 0.9)
            results[row["clustering"], row["kernel"]].append((is_close, actual == expected))
    for (clustering, kernel), outcomes in sorted(results.items()):
        close_fraction, identical_fraction = map(fmean, zip(*outcomes, strict=True))
        yield {
            "kernel": kernel,
            "clustering": clustering,
            "chains": len(outcomes),
            "close": close_fraction,
            "same": identical_fraction,
        }


def compare_features() -> Iterator[dict[str, object]]:
    """Yield the largest errors in each group of features, and the number of values outside its tolerance."""
    rows = read_peer_rows("kludo-features")
    expected = np.array([[float(row[f"f{number}"]) for number in range(1, len(FEATURES) + 1)] for row in rows])
    actual = np.array(
        [compute_kludo_features(read_only_chain(unpack_structures("domains-test") / row["file"])) for row in rows]
    )
    for group, (relative, absolute) in TOLERANCES.items():
        is_in_group = [get_feature_group(name) == group for name in FEATURES]
        errors = np.abs(actual - expected)[:, is_in_group]
        magnitudes = np.abs(expected)[:, is_in_group]
        yield {
            "group": group,
            "features": sum(is_in_group),
            "largest_absolute": f"{errors.max():.2g}",
            "largest_relative": f"{(errors / np.maximum(magnitudes, 1e-6)).max():.2g}",
            "outside": int((~(errors <= absolute + relative * magnitudes)).sum()),
        }
