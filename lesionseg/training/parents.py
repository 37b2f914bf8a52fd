"""Trained models that a run starts from or is taught by."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lesionseg.files import file_hash
from lesionseg.inference.model_file import WEIGHTS_FILE, ModelInfo, find_model, open_model
from lesionseg.nets.network import Network
from lesionseg.nets.store import load_network


@dataclass(frozen=True)
class Parent:
    network: Network
    settings: dict[str, Any]
    info: ModelInfo
    path: Path
    """Its ONNX file."""
    hash: str


def load_parent(model: str | Path) -> Parent:
    path = find_model(model)
    _, info = open_model(path, threads=1)
    return Parent(*load_network(path.with_name(WEIGHTS_FILE)), info, path, file_hash(path))
