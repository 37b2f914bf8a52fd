"""From a torch network to the ONNX graph that predicts."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from lesionseg.files import write_file
from lesionseg.inference.model_file import METADATA_KEY, ModelInfo
from lesionseg.nets.network import Network
from lesionseg.prompt import HINT_PLANES
from lesionseg.training.export.novelty import Novelty
from lesionseg.training.fit.trainer import building


class Predictor(nn.Module):
    """A network with the outputs that prediction needs: logits less `tighten`, and novelty."""

    def __init__(self, network: Network, novelty: Novelty, tighten: float) -> None:
        super().__init__()
        self.network, self.novelty, self.tighten = network, novelty, tighten

    def forward(self, images: Tensor, hints: Tensor) -> tuple[Tensor, Tensor]:
        prediction = self.network(images, hints)
        return prediction.logits - self.tighten, self.novelty(prediction.features)


def to_onnx(network: Network, novelty: Novelty, tighten: float) -> onnx.ModelProto:
    side = network.size
    example = (
        torch.zeros(1, 3, side, side, dtype=torch.uint8),
        torch.zeros(1, HINT_PLANES, side, side),
    )
    with quietly(), building("model, in the export to ONNX,"):
        program = torch.onnx.export(
            Predictor(network, novelty, tighten).eval(),
            example,
            input_names=["images", "hints"],
            output_names=["logits", "novelty"],
            verbose=False,
        )
    assert program is not None
    graph = program.model_proto
    for index, node in enumerate(graph.graph.node):
        scope = next((note.value for note in node.metadata_props if note.key == "namespace"), "")
        node.name = f"{'encoder' if '/network.encoder' in scope else 'rest'}_{index}"
    # The exporter's notes hold stack traces, and so the paths of this machine.
    body = graph.graph
    for part in (body, *body.node, *body.value_info, *body.input, *body.output, *body.initializer):
        del part.metadata_props[:]
    return graph


def save_model(graph: onnx.ModelProto, info: ModelInfo, path: Path) -> None:
    onnx.helper.set_model_props(graph, {METADATA_KEY: info.to_json()})
    write_file(path, graph.SerializeToString())


@contextmanager
def quietly() -> Iterator[None]:
    """The exporter and the quantiser give advice that is meant for their own developers."""
    logging.disable(logging.WARNING)
    # Without a root handler, the quantiser's `logging.info` would install one that stays.
    logging.root.addHandler(placeholder := logging.NullHandler())
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.root.removeHandler(placeholder)
        logging.disable(logging.NOTSET)
