"""A model is one ONNX file that describes itself."""

import json
import math
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from lesionseg import __version__
from lesionseg.errors import LesionsegError, check_format

MODEL_VERSION = 2
MODEL_FILE = "model.onnx"
WEIGHTS_FILE = "weights.safetensors"
METADATA_KEY = "lesionseg"
BUILTIN = "builtin"


@dataclass(frozen=True)
class Thresholds:
    """Where a result stops being `ok`. The defaults serve a model with too few validation cases."""

    review_confidence: float = 0.77
    """A confidence this low is probably a poor outline."""
    review_novelty: float = 3.0
    """A picture farther than this from the training photos is unfamiliar."""
    no_lesion_peak: float = -2.0
    """With no logit this high, the picture is bare skin."""
    confidence_weights: Sequence[float] = (-0.2, 3.0)
    """Of the logistic regression from an outline's `Signs` to its IoU. Missing ones are 0."""

    def confidence(self, signs: Sequence[float]) -> float:
        terms = zip(self.confidence_weights, signs, strict=False)
        return 1 / (1 + math.exp(-sum(weight * sign for weight, sign in terms)))


@dataclass(frozen=True)
class ModelInfo:
    network: str
    size: int
    data: list[str]
    """The names of the sets that it was trained on."""
    seen: list[str] = field(default_factory=list, repr=False)
    """Fingerprints of the cases that it, its starting model or its teachers have seen."""
    thresholds: Thresholds = field(default_factory=Thresholds)
    precision: str = "float32"
    lesionseg_version: str = __version__
    signatures: str = field(default="", repr=False)
    """Of the same cases' pictures, by which a copy that was saved again is known."""

    def to_json(self) -> str:
        return json.dumps({"format_version": MODEL_VERSION, **asdict(self)})


def find_models(model: str | os.PathLike[str]) -> list[Path]:
    """`model` is `builtin`, a run folder, an ONNX file, or a folder of runs."""
    path = Path(__file__).parents[1] / BUILTIN if model == BUILTIN else Path(model)
    if path.suffix in (".ckpt", ".safetensors", ".pt", ".pth"):
        raise LesionsegError(
            f"{path} holds weights for training. Give the folder of its run, and if that run is "
            "unfinished, first finish it with --resume."
        )
    runs = [run.parent for run in sorted(path.glob("*/run.json"))] if path.is_dir() else []
    if runs and not (path / MODEL_FILE).exists():
        return [file for run in runs for file in find_models(run)]
    if not (path := path / MODEL_FILE if path.is_dir() else path).is_file():
        raise LesionsegError(
            f"There is no model at {path}. Give a finished run's folder, its {MODEL_FILE}, or "
            f"'{BUILTIN}'."
        )
    return [path]


def read_info(text: str, path: Path) -> ModelInfo:
    try:
        described = json.loads(text)
        check_format(version := described.pop("format_version"), MODEL_VERSION, path)
        thresholds = Thresholds(**described.pop("thresholds"))
        return ModelInfo(
            **described, thresholds=_from_version_1(thresholds) if version == 1 else thresholds
        )
    except (KeyError, TypeError, ValueError) as error:
        raise LesionsegError(f"{path} has a damaged description. Copy it again.") from error


def _from_version_1(stored: Thresholds) -> Thresholds:
    """Its confidence was the plain sharpness, and its `no_lesion` threshold lost faint lesions."""
    return Thresholds(
        review_confidence=stored.confidence([1, stored.review_confidence]),
        review_novelty=stored.review_novelty,
        no_lesion_peak=min(stored.no_lesion_peak, Thresholds.no_lesion_peak),
    )
