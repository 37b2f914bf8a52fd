"""A finished model, opened so that a run can start from it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lesionseg.inference.model_file import WEIGHTS_FILE
from lesionseg.inference.segmenter import Segmenter
from lesionseg.nets.network import Network
from lesionseg.nets.store import load_network


@dataclass(frozen=True)
class TrainedModel:
    network: Network
    settings: dict[str, Any]
    segmenter: Segmenter


def load_trained(model: str | Path) -> TrainedModel:
    segmenter = Segmenter(model, threads=1)
    return TrainedModel(*load_network(segmenter.path.with_name(WEIGHTS_FILE)), segmenter)
