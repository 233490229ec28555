"""The version of the shipped model. The web process reads it, so this module imports none of the computing code."""

import hashlib
from functools import cache
from pathlib import Path

from pipeline.solubility.feature_names import GRAPH_FEATURES_VERSION

SHIPPED_MODEL = Path(__file__).with_name("model.npz")
_INPUTS_VERSION = "1"  # increment it when a descriptor changes, so that older model files are rejected
FORMAT_VERSION = f"{_INPUTS_VERSION}.{GRAPH_FEATURES_VERSION}"


@cache
def get_shipped_version() -> str:
    """Return a version that changes with the features or the shipped model, which makes stored results stale."""
    return f"{FORMAT_VERSION}+{hashlib.sha256(SHIPPED_MODEL.read_bytes()).hexdigest()[:8]}"
