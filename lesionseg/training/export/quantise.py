"""Putting the encoder, which is most of the work, in INT8."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper
from onnxruntime import quantization

from lesionseg.geometry import Array
from lesionseg.training.export.graph import quietly
from lesionseg.training.fit.samples import Sample

OPERATORS = ["Conv", "Add", "Relu", "MaxPool"]
LARGEST_WEIGHT = 64
"""Two products of 255 and this fit in 16 bits, which x86 CPUs without VNNI need."""


def gains_from_int8(graph: onnx.ModelProto) -> bool:
    """An encoder with other operators, as EfficientNet has, runs slower than in float32."""
    used = {node.op_type for node in graph.graph.node if node.name.startswith("encoder")}
    return bool(used) and used <= set(OPERATORS)


def quantise_encoder(graph: onnx.ModelProto, samples: Iterable[Sample]) -> onnx.ModelProto:
    """`samples` set the ranges of the activations."""
    nodes = [n for n in graph.graph.node if n.name.startswith("encoder")]
    with tempfile.TemporaryDirectory() as scratch, quietly():
        source, target = Path(scratch, "float.onnx"), Path(scratch, "int8.onnx")
        onnx.save(graph, source)
        quantization.quantize_static(
            source,
            target,
            _Feed(samples),
            nodes_to_quantize=[node.name for node in nodes],
            op_types_to_quantize=OPERATORS,
            per_channel=True,
            activation_type=quantization.QuantType.QUInt8,
            reduce_range=True,
            # A typical picture's range, since the extreme of all would waste most of the levels.
            extra_options={"CalibMovingAverage": True},
        )
        small = onnx.load(target)
    stored = {tensor.name: tensor for tensor in small.graph.initializer}
    for tensor in graph.graph.initializer:
        if len(tensor.dims) == 4 and (rounded := stored.get(f"{tensor.name}_quantized")):
            scales = numpy_helper.to_array(stored[f"{tensor.name}_scale"]).reshape(-1, 1, 1, 1)
            weights = round_kernels(numpy_helper.to_array(tensor) / scales)
            rounded.CopyFrom(numpy_helper.from_array(weights, rounded.name))
    return small


def round_kernels(weights: Array) -> Array:
    """Round (out, in, h, w) weights so that each kernel keeps its sum.

    Neighbouring activations are alike, so it is the error of the sum that reaches the output.
    Rounding each weight to its nearest value doubles the error of the logits.
    """
    kernels = weights.reshape(*weights.shape[:2], -1)
    floors = np.floor(kernels)
    fractions = kernels - floors
    ranks = (-fractions).argsort(2).argsort(2)
    rounded = floors + (ranks < fractions.sum(2, keepdims=True).round())
    return rounded.clip(-LARGEST_WEIGHT, LARGEST_WEIGHT).astype(np.int8).reshape(weights.shape)


class _Feed(quantization.CalibrationDataReader):
    def __init__(self, samples: Iterable[Sample]) -> None:
        self.feeds = (
            {"images": sample.images[None].numpy(), "hints": sample.hints[None].numpy()}
            for sample in samples
        )

    def get_next(self) -> dict[str, Array] | None:
        return next(self.feeds, None)
