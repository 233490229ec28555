"""Sequence embeddings from the first layers of the protein language model ESM-2 (Lin et al. 2023), in numpy.

Later layers predict solubility less well, and three layers are fast enough without PyTorch.
"""

import json
import math
import os
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import erf, softmax

from pipeline.arrays import Floats
from pipeline.errors import ChopboardError

MODEL_NAME = "facebook/esm2_t12_35M_UR50D"
_REVISION = "6fbf070e65b0b7291e7bbcd451118c216cff79d8"  # the revision that the shipped model was trained with
LAYER_COUNT = 3
_MAX_SEGMENT_LENGTH = 1022  # residues, ESM-2's context length; a longer sequence is split evenly
_UNMASKED_FRACTION = 1 - 0.15 * 0.8  # ESM-2 scales its inputs by the fraction of tokens left unmasked in training


class Network(NamedTuple):
    weights: dict[str, Floats]
    token_ids: dict[str, int]
    head_count: int


@cache
def load_network() -> Network:
    """Load ESM-2 from the directory `CHOPBOARD_ESM_FOLDER` if set, and otherwise through Hugging Face's cache."""
    try:
        from huggingface_hub import snapshot_download
        from huggingface_hub.utils.tqdm import disable_progress_bars
        from safetensors import safe_open
    except ImportError as error:
        raise ChopboardError("this model needs ESM-2; install Chopboard with its extra, as `chopboard[esm]`") from error
    disable_progress_bars()
    local_directory = os.environ.get("CHOPBOARD_ESM_FOLDER")
    file_names = ["config.json", "vocab.txt", "model.safetensors"]
    try:
        directory = Path(
            local_directory or snapshot_download(MODEL_NAME, revision=_REVISION, allow_patterns=file_names)
        )
        config, vocabulary = ((directory / name).read_text(encoding="utf-8") for name in file_names[:2])
        weight_prefixes = ("esm.embeddings.word", *(f"esm.encoder.layer.{layer}." for layer in range(LAYER_COUNT)))
        with safe_open(directory / file_names[2], "numpy") as tensors:
            weights = {name: tensors.get_tensor(name) for name in tensors.keys() if name.startswith(weight_prefixes)}  # noqa: SIM118
    except Exception as error:
        raise ChopboardError(
            f"{local_directory or MODEL_NAME}: ESM-2 cannot be loaded ({' '.join(str(error).split())})"
        ) from error
    token_ids = {token: index for index, token in enumerate(vocabulary.split())}
    return Network(weights, token_ids, json.loads(config)["num_attention_heads"])


def embed_sequence(sequence: str) -> Floats:
    """Return the (channels,) mean over residues of the hidden states after `LAYER_COUNT` layers."""
    network = load_network()
    segment_count = math.ceil(len(sequence) / _MAX_SEGMENT_LENGTH)
    segment_length = math.ceil(len(sequence) / segment_count)
    segment_states = [
        _compute_hidden_states(network, sequence[start : start + segment_length])
        for start in range(0, len(sequence), segment_length)
    ]
    return np.concatenate(segment_states).mean(axis=0)


def _compute_hidden_states(network: Network, sequence: str) -> Floats:
    ids = [network.token_ids.get(token, network.token_ids["<unk>"]) for token in ("<cls>", *sequence, "<eos>")]
    states = network.weights["esm.embeddings.word_embeddings.weight"][ids] * np.float32(_UNMASKED_FRACTION)
    for layer in range(LAYER_COUNT):
        states = _apply_layer(network, f"esm.encoder.layer.{layer}", states)
    return states[1:-1]


def _apply_layer(network: Network, prefix: str, states: Floats) -> Floats:
    def apply_dense(name: str, values: Floats) -> Floats:
        return values @ network.weights[f"{prefix}.{name}.weight"].T + network.weights[f"{prefix}.{name}.bias"]

    def apply_layer_norm(name: str, values: Floats) -> Floats:
        values = (values - values.mean(axis=1, keepdims=True)) / np.sqrt(values.var(axis=1, keepdims=True) + 1e-5)
        return values * network.weights[f"{prefix}.{name}.weight"] + network.weights[f"{prefix}.{name}.bias"]

    inputs = apply_layer_norm("attention.LayerNorm", states)
    query, key, value = (
        apply_dense(f"attention.self.{name}", inputs).reshape(len(states), network.head_count, -1).swapaxes(0, 1)
        for name in ("query", "key", "value")
    )
    attention = softmax(
        _apply_rotary_embedding(query * query.shape[2] ** -0.5) @ _apply_rotary_embedding(key).swapaxes(1, 2), axis=2
    )
    states = states + apply_dense("attention.output.dense", (attention @ value).swapaxes(0, 1).reshape(states.shape))
    intermediate = apply_dense("intermediate.dense", apply_layer_norm("LayerNorm", states))
    return states + apply_dense("output.dense", intermediate * (1 + erf(intermediate * 0.5**0.5)) / 2)


def _apply_rotary_embedding(values: Floats) -> Floats:
    """Apply the rotary position embedding (Su et al. 2021) to the (heads, positions, channels) `values`."""
    first, second = np.split(values, 2, axis=2)
    angles = np.outer(range(values.shape[1]), 10_000 ** -np.linspace(0, 1, first.shape[2], endpoint=False))
    cosines, sines = np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)
    return np.concatenate([first * cosines - second * sines, second * cosines + first * sines], axis=2)
