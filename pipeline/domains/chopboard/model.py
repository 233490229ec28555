"""A trained model: one ONNX file, with the network as its graph and everything else in its metadata."""

import hashlib
import json
import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit

from pipeline.arrays import Floats
from pipeline.domains.chopboard.inputs import Inputs
from pipeline.domains.chopboard.kernel import OUTPUT_NAMES
from pipeline.domains.chopboard.sketches import SequenceSketches
from pipeline.errors import ChopboardError

SHIPPED_MODEL = Path(__file__).with_name("model.onnx")
METADATA_KEY = "chopboard-domains-1"  # increment it when the inputs or the proposals' features change


class Network:
    """An ONNX inference session for one chain at a time."""

    def __init__(self, onnx_bytes: bytes) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # this must precede the import
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # chains run in parallel instead
        options.enable_mem_pattern = False  # it would cache a memory plan for each chain length
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(onnx_bytes, options, providers=["CPUExecutionProvider"])

    def __call__(self, inputs: Inputs) -> list[Floats]:
        batch = {name: array[None] for name, array in inputs._asdict().items()}
        return [output[0] for output in self._session.run(OUTPUT_NAMES, batch)]

    def read_metadata(self) -> dict[str, Any]:
        return json.loads(self._session.get_modelmeta().custom_metadata_map[METADATA_KEY])


@dataclass(frozen=True)
class LogisticModel:
    """A logistic regression. The field names are keys in a model file's metadata."""

    weights: list[float]
    bias: float

    def predict_probability(self, features: Floats) -> Floats:
        """Map `features`, of shape (samples, features), to probabilities of shape (samples,)."""
        return expit(features @ np.array(self.weights) + self.bias)


@dataclass(frozen=True)
class Calibration:
    """The field names are keys in a model file's metadata."""

    cath: LogisticModel  # the probability that a chopping is correct against CATH
    either: LogisticModel  # the same, against CATH or SCOP
    boundary: LogisticModel  # the probability that CATH or SCOP has a boundary near a predicted one


@dataclass(frozen=True)
class Model:
    network: Network
    calibration: Calibration
    sketches: SequenceSketches


@cache
def load_model(path: Path | None = None) -> Model:
    """Load a file from `chopboard train domains`, or the shipped model if `path` is None."""
    onnx_bytes = (path or SHIPPED_MODEL).read_bytes()
    try:
        network = Network(onnx_bytes)
        metadata = network.read_metadata()
        calibration = Calibration(**{name: LogisticModel(**fields) for name, fields in metadata["calibration"].items()})
        sketches = SequenceSketches.from_text(metadata["fingerprints"])
    except MemoryError, ImportError:
        raise
    except Exception as error:  # onnxruntime's exceptions have no narrower base class
        raise ChopboardError(f"{path or SHIPPED_MODEL}: not a model from `chopboard train domains`") from error
    return Model(network, calibration, sketches)


@cache
def get_shipped_checksum() -> str:
    return hashlib.sha256(SHIPPED_MODEL.read_bytes()).hexdigest()
