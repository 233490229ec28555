"""A network with ESM-2's architecture and synthetic weights."""

import json

import numpy as np
from safetensors.numpy import save_file

VOCABULARY = "<cls> <pad> <eos> <unk> L A G V S E R T I D P K Q N F Y M H W C X B U Z O . - <null_1> <mask>"
CONFIG = {
    **{"model_type": "esm", "vocab_size": 33, "hidden_size": 8, "intermediate_size": 16, "num_attention_heads": 2},
    **{"num_hidden_layers": 4, "position_embedding_type": "rotary", "token_dropout": True, "layer_norm_eps": 1e-5},
    **{"pad_token_id": 1, "mask_token_id": 32, "emb_layer_norm_before": False},
}
_SHAPES = {
    **{f"attention.{name}": (8, 8) for name in ("self.query", "self.key", "self.value", "output.dense")},
    **{"attention.LayerNorm": (8,), "LayerNorm": (8,), "intermediate.dense": (16, 8), "output.dense": (8, 16)},
}


def write_tiny_esm(directory):
    shapes = {"esm.embeddings.word_embeddings.weight": (33, 8)}
    for layer in range(4):
        for name, shape in _SHAPES.items():
            shapes |= {
                f"esm.encoder.layer.{layer}.{name}.weight": shape,
                f"esm.encoder.layer.{layer}.{name}.bias": shape[:1],
            }
    weights = {
        name: np.sin(index + np.arange(np.prod(shape)) ** 2).reshape(shape).astype(np.float32) / 2
        for index, (name, shape) in enumerate(shapes.items())
    }
    directory.mkdir(exist_ok=True)
    save_file(weights, directory / "model.safetensors", {"format": "pt"})
    (directory / "config.json").write_text(json.dumps(CONFIG))
    (directory / "vocab.txt").write_text("\n".join(VOCABULARY.split()))
    return directory
