"""A trained solubility model, with its regressors and EOCC, and its `.npz` file format."""

import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.errors import ChopboardError
from pipeline.solubility.feature_names import GRAPH_FEATURES
from pipeline.solubility.regions import MIN_ACCEPTED_MEMBERSHIP, Regions
from pipeline.solubility.regressor import Observation, Regressor, View
from pipeline.solubility.statistics import Factors
from pipeline.solubility.version import FORMAT_VERSION
from pipeline.solubility.version import SHIPPED_MODEL as SHIPPED_MODEL
from pipeline.structure.chain import Chain

SHIPPED_ESM_MODEL = Path(__file__).with_name("model-esm.npz")
MAX_DRIVER_COUNT = 5
_REGRESSOR_NAMES = ("for_models", "for_experiments", "from_sequence")


@dataclass(frozen=True)
class Model:
    """The array names in a model file are the field names of this class and of its components, so those are fixed."""

    for_models: Regressor
    for_experiments: Regressor  # for experimental structures, which lack disordered tails and loops
    from_sequence: Regressor  # for a chain that lacks side chains
    factors: Factors
    regions: Regions | None  # None if the measurement set had too few proteins with extreme values

    @property
    def needs_esm(self) -> bool:
        return any(view.name == "embedding" for view in self.for_models.views)

    def predict_solubility(self, chain: Chain, features: Mapping[str, float | None]) -> dict[str, Any]:
        """Return the prediction, its interval, its drivers and EOCC's decision for `chain` and its graph `features`."""
        regressor = self.for_models if chain.is_predicted else self.for_experiments
        if not chain.has_side_chains:
            regressor = self.from_sequence
        prediction = regressor.predict(Observation.from_chain(chain, self.needs_esm))
        scores = self.factors.compute_scores(np.array([[features[name] for name in GRAPH_FEATURES]]))
        # EOCC is trained on graphs of chains with side chains, and does not apply to others.
        membership = (
            float(self.regions.compute_membership(scores)[0]) if self.regions and chain.has_side_chains else None
        )
        return {
            "predicted": prediction.solubility,
            "predicted_low": prediction.low,
            "predicted_high": prediction.high,
            "eocc_membership": membership,
            "eocc_soluble": None if membership is None else membership >= MIN_ACCEPTED_MEMBERSHIP,
            "drivers": {name: round(effect, 3) for name, effect in list(prediction.drivers.items())[:MAX_DRIVER_COUNT]},
        }

    def save(self, path: Path) -> None:
        arrays: dict[str, Any] = {"version": FORMAT_VERSION}
        for name in (*_REGRESSOR_NAMES, "factors", "regions"):
            if component := getattr(self, name):
                arrays |= {f"{name}.{key}": value for key, value in vars(component).items() if key != "views"}
                for index, view in enumerate(getattr(component, "views", ())):
                    arrays |= {f"{name}.{index}.{field.name}": getattr(view, field.name) for field in fields(view)}
        with path.open("wb") as stream:
            np.savez_compressed(stream, **arrays)


@cache
def load_model(path: Path = SHIPPED_MODEL) -> Model:
    """Load a file that `Model.save` wrote. Raise ChopboardError if it is invalid or has another format version."""

    def load_component(component_type: type[Any], prefix: str, **overrides: Any) -> Any:
        return component_type(
            **overrides,
            **{
                field.name: arrays[f"{prefix}.{field.name}"][()]
                for field in fields(component_type)
                if field.name not in overrides
            },
        )

    def load_regressor(name: str) -> Regressor:
        prefixes = [key.removesuffix(".steps") for key in arrays if key.startswith(name) and key.endswith(".steps")]
        views = [load_component(View, prefix) for prefix in prefixes]
        return load_component(
            Regressor, name, views=views, descriptor_names=arrays[f"{name}.descriptor_names"].tolist()
        )

    try:
        with np.load(path) as arrays:
            if arrays["version"] != FORMAT_VERSION:
                raise ChopboardError(
                    f"{path}: its format version is {arrays['version']}, not {FORMAT_VERSION}; train it again"
                )
            regions = load_component(Regions, "regions") if "regions.weights" in arrays else None
            return Model(
                **{name: load_regressor(name) for name in _REGRESSOR_NAMES},
                factors=load_component(Factors, "factors"),
                regions=regions,
            )
    except (OSError, ValueError, KeyError, EOFError, TypeError, zipfile.BadZipFile) as error:
        raise ChopboardError(f"{path}: not a model from `chopboard train solubility`") from error
