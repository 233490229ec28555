"""Fitting and measuring the recognition of predicted models: `python -m benchmarks.structure_kind`."""

import sys
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from pipeline.commands.output import write_scores
from pipeline.errors import InputError
from pipeline.structure.b_value_profile import MIN_PROFILE_LENGTH, compute_profile_features
from pipeline.structure.chain import Chain
from pipeline.structure.confidence import MIN_CONFIDENT_PLDDT, get_plddt
from pipeline.structure.discovery import find_structure_files
from pipeline.structure.prediction import MIN_LOG_ODDS, is_predicted_model
from pipeline.structure.reading import read_entry
from tests.corpus import SHARED, unpack_structures

TRAINING_SETS = ("solubility-models", "domains-train")
_FOLD_COUNT = 5
_ORIGINAL_WEIGHT = 5  # of an unmodified chain, relative to one of its variants
_MIN_CROP_LENGTH = 30


class Sample(NamedTuple):
    group: str  # the accession or the entry id
    is_predicted: bool
    is_original: bool
    features: dict[str, float]


def read_chains(directory: Path) -> Iterator[tuple[str, list[Chain]]]:
    for path in find_structure_files([directory]):
        try:
            entry = read_entry(path, is_predicted=False)
            entry.get_chain(entry.chain_names[0])  # raises the reason if every chain was rejected
        except InputError as error:
            print(f"skipped {path.name}: {error}", file=sys.stderr)
        else:
            yield path.name, list(entry.chains.values())


def build_variants(chain: Chain, is_predicted: bool, generator: np.random.Generator) -> Iterator[Chain]:
    """Yield what users have and the corpus lacks: fragments, trimmed or unconfident models, and high B factors."""
    values, indices = get_plddt(chain), np.arange(len(chain))
    length = generator.integers(min(_MIN_CROP_LENGTH, len(chain)), len(chain) + 1)
    start = generator.integers(len(chain) - length + 1)
    yield chain.select((indices >= start) & (indices < start + length))
    if is_predicted:
        yield chain.select(values >= MIN_CONFIDENT_PLDDT)
        yield replace(chain, b_values=values * generator.uniform(0.4, 0.9))
    else:
        minimum = generator.uniform(20, 75)
        rescaled = np.interp(values, (values.min(), values.max()), (minimum, generator.uniform(minimum + 15, 100)))
        yield replace(chain, b_values=rescaled, residue_numbers=indices + 1)


def build_samples(files: Iterable[tuple[str, list[Chain]]]) -> Iterator[Sample]:
    generator = np.random.default_rng(0)
    for name, chains in files:
        is_predicted, chain = name.startswith("AF-"), max(chains, key=len)
        group = name.split("-")[1] if is_predicted else name[:4]
        for variant in [chain, *build_variants(chain, is_predicted, generator)] if np.ptp(chain.b_values) else []:
            if len(variant) >= MIN_PROFILE_LENGTH and 0 <= get_plddt(variant).min() < get_plddt(variant).max() <= 100:
                yield Sample(group, is_predicted, variant is chain, compute_profile_features(variant))


def fit_weights(samples: list[Sample]) -> tuple[dict[str, float], list[dict[str, object]]]:
    """Return the weights for `pipeline.structure.prediction`, and the error counts by grouped cross-validation."""
    features = np.array([list(sample.features.values()) for sample in samples])
    is_predicted = np.array([sample.is_predicted for sample in samples])
    is_original = np.array([sample.is_original for sample in samples])
    weights = np.where(is_original, _ORIGINAL_WEIGHT, 1)
    model = LogisticRegression(C=10, max_iter=1000, tol=1e-6).fit(features, is_predicted, weights)
    folds = PredefinedSplit([zlib.crc32(sample.group.encode()) % _FOLD_COUNT for sample in samples])
    log_odds = cross_val_predict(
        model, features, is_predicted, cv=folds, method="decision_function", params={"sample_weight": weights}
    )
    is_wrong = (log_odds > MIN_LOG_ODDS) != is_predicted
    rows: list[dict[str, object]] = [
        {
            "chains": f"{kind}, {form}",
            "count": int((mask := in_kind & in_form).sum()),
            "wrong": int(is_wrong[mask].sum()),
        }
        for kind, in_kind in (("predicted", is_predicted), ("experimental", ~is_predicted))
        for form, in_form in (("original", is_original), ("variants", ~is_original))
    ]
    return {"intercept": model.intercept_[0], **dict(zip(samples[0].features, model.coef_[0], strict=True))}, rows


def count_errors(set_name: str, files: list[tuple[str, list[Chain]]]) -> dict[str, object]:
    """Judge each file by its atoms alone, with the shipped weights."""
    wrong = [name for name, chains in files if is_predicted_model(chains, b"", "", "") != name.startswith("AF-")]
    return {"set": set_name, "files": len(files), "wrong": len(wrong), "names": " ".join(wrong)}


def main() -> None:
    directories = {name: unpack_structures(name) for name in (*TRAINING_SETS, "domains-test", "solubility-entries")}
    sets = {name: list(read_chains(path)) for name, path in (directories | {"entries": SHARED / "entries"}).items()}
    weights, cross_validation = fit_weights(list(build_samples(file for name in TRAINING_SETS for file in sets[name])))
    write_scores([{"feature": name, "weight": float(weight)} for name, weight in weights.items()], decimals=2)
    write_scores(cross_validation)
    write_scores([count_errors(name, files) for name, files in sets.items()])


if __name__ == "__main__":
    main()
