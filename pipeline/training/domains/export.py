"""Export of the network to ONNX."""

import json
import logging
import warnings
from collections.abc import Mapping

import numpy as np
import onnx
import torch
from torch import Tensor

from pipeline.domains.chopboard.inputs import FRAGMENT_SIZE, Inputs, Trace, build_inputs
from pipeline.domains.chopboard.kernel import OUTPUT_NAMES
from pipeline.domains.chopboard.model import METADATA_KEY
from pipeline.training.domains.network import Network

_MIN_HALF_PRECISION_SIZE = 1000  # elements per array


class _InferenceNetwork(torch.nn.Module):
    """The network, without the outputs that only training needs."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, letters: Tensor, residues: Tensor, neighbours: Tensor, edges: Tensor, pairs: Tensor) -> object:
        return self.network(letters, residues, neighbours, edges, pairs)[: len(OUTPUT_NAMES)]


def export_network(network: Network) -> onnx.ModelProto:
    """Export `network` for a batch of one chain, with a dynamic fragment count."""
    residue_count = 7 * FRAGMENT_SIZE
    trace = Trace(
        np.random.default_rng(0).normal(0, 9, (residue_count, 3)),
        np.zeros(residue_count, int),
        np.arange(residue_count),
    )
    example_inputs = tuple(torch.from_numpy(array[None]) for array in build_inputs(trace))
    fragment_count = torch.export.Dim("fragments")
    shapes = (*[{1: FRAGMENT_SIZE * fragment_count}] * 4, {2: fragment_count, 3: fragment_count})
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            _InferenceNetwork(network).eval(),
            example_inputs,
            input_names=Inputs._fields,
            output_names=OUTPUT_NAMES,
            dynamic_shapes=shapes,
            verbose=False,
        )
    model = program.model_proto
    graph = model.graph
    for message in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        message.ClearField("metadata_props")  # stack traces, which contain local paths
    _convert_to_half_precision(graph)
    return model


def serialise_model(model: onnx.ModelProto, metadata: Mapping[str, object]) -> bytes:
    onnx.helper.set_model_props(model, {METADATA_KEY: json.dumps(metadata)})
    return model.SerializeToString()


def _convert_to_half_precision(graph: onnx.GraphProto) -> None:
    """Store the large arrays in half precision, with a node that casts each back to single precision."""
    for weights in graph.initializer:
        if weights.data_type == onnx.TensorProto.FLOAT and np.prod(weights.dims) >= _MIN_HALF_PRECISION_SIZE:
            name = weights.name
            half_name = f"{weights.name}.half"
            weights.CopyFrom(onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(weights).astype("f2"), half_name))
            graph.node.insert(0, onnx.helper.make_node("Cast", [half_name], [name], to=onnx.TensorProto.FLOAT))
